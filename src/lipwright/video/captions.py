"""Captions: the user's own text, a sentence or two lines at a time."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline, Word
from lipwright.video.fonts import Lettering
from lipwright.video.options import Size
from lipwright.video.wording import MARKUP, wording

_LINES = 2
_LINE_WIDTH, _LETTER_HEIGHT = 0.9, 1 / 20  # of the picture's width, and of its shorter side
_LONG_PAUSE, _LINGER = 1.0, 0.6  # seconds: one ends a caption, which stays for the other
_ENDS_A_CAPTION = re.compile(r"(\n|[.!?…。！？؟।]\W*)\s*\Z")


class Caption(NamedTuple):
    lines: tuple[str, ...]
    start: float
    end: float


class Captions:
    def __init__(self, timelines: Sequence[Timeline], size: Size, font: Path | None) -> None:
        words = [list(_written_words(timeline)) for timeline in timelines]
        if not any(words):
            raise LipwrightError("Captions need a transcript. Put NAME.txt beside the recording, or pass --text.")
        self._size, self._height = size, max(round(min(size) * _LETTER_HEIGHT), 8)
        self._lettering = Lettering("".join(word.text for own in words for word in own), self._height, font)
        self.all = sorted((caption for own in words for caption in self._grouped(own)), key=lambda found: found.start)
        self._starts = [caption.start for caption in self.all]

    def at(self, time: float) -> Caption | None:
        index = bisect_right(self._starts, time) - 1
        return self.all[index] if index >= 0 and time < self.all[index].end + _LINGER else None

    def picture(self, caption: Caption) -> Image.Image:
        """The size of the video, and clear but for the letters."""
        picture = Image.new("RGBA", self._size)
        for row, line in enumerate(reversed(caption.lines)):
            baseline = self._size[1] - self._height * (1 + 1.3 * row)
            self._lettering.draw(ImageDraw.Draw(picture), line, self._size[0] / 2, baseline, self._height // 12 + 1)
        return picture

    def _grouped(self, words: Sequence[Word]) -> Iterator[Caption]:
        first = 0
        for index, word in enumerate(words):
            following = words[index + 1 : index + 2]
            if (
                not following
                or _ENDS_A_CAPTION.search(word.text)
                or following[0].start - word.end > _LONG_PAUSE
                or len(self._wrapped(words[first : index + 2])) > _LINES
            ):
                yield Caption(self._wrapped(words[first : index + 1]), words[first].start, word.end)
                first = index + 1

    def _wrapped(self, words: Sequence[Word]) -> tuple[str, ...]:
        def fits(text: str) -> bool:
            return self._lettering.width(text.strip()) <= _LINE_WIDTH * self._size[0]

        lines = [""]
        for word in words:
            for part in [word.text] if fits(word.text) else word.text:
                if fits(lines[-1] + part):
                    lines[-1] += part
                else:
                    lines.append(part)
        return tuple(" ".join(line.split()) for line in lines)


def _written_words(timeline: Timeline) -> Iterator[Word]:
    """Each word as it is written, with the punctuation and the space that belong to it."""
    pieces = wording(timeline)
    for place, (text, index) in enumerate(pieces):
        if index is not None:
            before, after = (
                MARKUP.sub("", pieces[near].text) if 0 <= near < len(pieces) and pieces[near].word is None else ""
                for near in (place - 1, place + 1)
            )
            opening = re.split(r"\s", before)[-1] if place == 1 or re.search(r"\s", before) else ""
            # What follows a line end is another speaker's, or a label. What follows the last space opens the next word.
            closing = re.match(r".*\n|.*\s|.*" if place + 2 < len(pieces) else r".*", after)
            yield timeline.words[index]._replace(text=opening + text + (closing[0] if closing else ""))

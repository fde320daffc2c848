"""What a video shows at each frame: the mouth, the face around it, and the words beneath."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lipwright.model.timeline import Word
from lipwright.video import character
from lipwright.video.canvas import INK

_PAPER, _SPOKEN, _UNSPOKEN = "#fdf3e3", "#d9344f", "#a8979a"
_LEAST_WIDTH = 640
_TEXT_HEIGHT = 1 / 26  # of the width
_LONG_PAUSE = 1.0  # seconds, after which a new caption starts
_BLINK, _BLINK_EVERY = 0.1, 2.3  # seconds; 26 blinks a minute, as in conversation
_PLAIN = str.maketrans("‘’“”„«»–—øØłŁđĐı", '\'\'"""""--oOlLdDi', "¿¡") | str.maketrans(
    {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE"}
)


class Shot(NamedTuple):
    """All that can differ between two frames."""

    drawing: str
    blinking: bool
    word: int  # the last that has begun, or -1
    speaking: bool  # that word has not ended


class Scene:
    def __init__(self, mouths: Mapping[str, Image.Image], words: Sequence[Word], *, face: bool) -> None:
        width, height = character.SIZE if face else next(iter(mouths.values())).size
        self._mouths, self._words = mouths, _printable(words)
        across = max(width, _LEAST_WIDTH)
        self._font = ImageFont.load_default(across * _TEXT_HEIGHT)
        self._gap = 0.33 * across * _TEXT_HEIGHT
        strip = round(2.4 * across * _TEXT_HEIGHT) if self._words else 0
        self.size = (across + across % 2, height + strip + (height + strip) % 2)  # H.264 takes only even sizes
        self._baseline = height + strip // 2
        self._mouth_at = character.MOUTH_AT if face else ((across - width) // 2, 0)
        self._backdrops = [Image.new("RGB", self.size, _PAPER)]
        if face:
            self._mouths = {name: mouth.resize(character.MOUTH_SIZE) for name, mouth in mouths.items()}
            self._backdrops.append(self._backdrops[0].copy())
            for blinking, backdrop in enumerate(self._backdrops):
                drawn = character.draw_face(blinking=bool(blinking))
                backdrop.paste(drawn, mask=drawn)
        self._captions = self._break_lines()

    def shots(self, drawings: Sequence[str], fps: float) -> list[Shot]:
        """A shot for each frame, given its drawing."""
        times = (np.arange(len(drawings)) + 0.5) / fps
        begun = np.searchsorted([word.start for word in self._words], times, side="right") - 1
        speaking = times < np.array([*(word.end for word in self._words), 0.0])[begun]
        # The sine keeps the blinks from ticking like a clock.
        blinking = (times + 0.6 * np.sin(times) + 0.4) % _BLINK_EVERY < _BLINK * (1 + 0.6 * np.cos(times))
        blinking &= len(self._backdrops) > 1
        return [*map(Shot, drawings, blinking.tolist(), begun.tolist(), speaking.tolist())]

    def draw(self, shot: Shot) -> Image.Image:
        frame, mouth = self._backdrops[shot.blinking].copy(), self._mouths[shot.drawing]
        frame.paste(mouth, self._mouth_at, mouth)
        if self._words:
            caption, draw = self._captions[max(shot.word, 0)], ImageDraw.Draw(frame)
            x = (self.size[0] - sum(map(self._advance, caption))) / 2 + self._gap / 2
            for index in caption:
                colour = _UNSPOKEN if index > shot.word else _SPOKEN if index == shot.word and shot.speaking else INK
                draw.text((round(x), self._baseline), self._words[index].text, colour, self._font, "ls")
                x += self._advance(index)
        return frame

    def _advance(self, index: int) -> float:
        return self._font.getlength(self._words[index].text) + self._gap

    def _break_lines(self) -> list[list[int]]:
        """For each word, the words that are on screen with it."""
        captions: list[list[int]] = []
        line: list[int] = []
        room = 0.0
        for index, word in enumerate(self._words):
            room -= self._advance(index)
            if room < 0 or word.start - self._words[index - 1].end > _LONG_PAUSE:
                line, room = [], 0.94 * self.size[0] - self._advance(index)
            line.append(index)
            captions.append(line)
        return captions


def _printable(words: Sequence[Word]) -> list[Word]:
    """The words without their accents, or none if they are in another script: Pillow's font has only ASCII."""
    plain = []
    for word in words:
        letters = unicodedata.normalize("NFKD", " ".join(word.text.split()).translate(_PLAIN))
        plain.append(word._replace(text="".join(letter for letter in letters if not unicodedata.combining(letter))))
    return plain if all(word.text.isascii() for word in plain) else []

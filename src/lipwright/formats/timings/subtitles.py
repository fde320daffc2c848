"""SubRip (.srt) and WebVTT (.vtt). A cue is read as one word that holds all its text."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from lipwright.formats.marks import Mark, timeline_of, whole_words
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

_CLOCK = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,:]\d{1,9})?"
_TIMES = re.compile(rf"^[^\S\n]*+({_CLOCK})[^\S\n]*+--?>[^\S\n]*+({_CLOCK})(?!\S).*", re.MULTILINE)
_WORD_TIME = re.compile(f"<({_CLOCK})>")
_MARKUP = re.compile(r"<rt>[^<]*+|</?[a-z][^<>\n]*+>|\{\\[^{}\n]*+\}", re.IGNORECASE)
_UNDERLINED = re.compile("<u>([^<]*+)</u>", re.IGNORECASE)
_NOT_A_CUE = re.compile(r"\n[^\S\n]*+\n(?:NOTE|STYLE|REGION)\b(?:[^\n]|\n(?![^\S\n]*+\n))*+")


def recognise(text: str) -> bool:
    return bool(_TIMES.search(text))


def read(text: str) -> Timeline:
    cues = list(_cues(_NOT_A_CUE.sub("", text) if "webvtt" in text[:100].lower() else text))
    cues = whole_words(cues)
    if 2 * sum(len(_UNDERLINED.findall(cue.label)) == 1 for cue in cues) > len(cues) > 2:
        # Whisper's highlighted words: the whole sentence again for each word, with that one underlined.
        cues = [cue._replace(label=" ".join(_UNDERLINED.findall(cue.label))) for cue in cues]
    if _WORD_TIME.search(text):
        cues = [cues[0], *(_without_repeat(before, cue) for before, cue in pairwise(cues))] if cues else []
    return timeline_of(words=[word for cue in cues for word in _words(cue)])


def _cues(text: str) -> Iterator[Mark]:
    found = list(_TIMES.finditer(text))
    for times, following in zip_longest(found, found[1:]):
        body = text[times.end() : following.start() if following else None].partition("\n")[2]
        lines = [line.strip() for line in body.split("\n")]
        if broken := next((line for line in lines if re.search(r"\d ?--> ?-?\d", line)), None):
            raise LipwrightError(f"{broken[:60]!r} is not a cue's times. Write them as 00:00:01,000 --> 00:00:02,500.")
        said = [line for line in lines if line]
        # What stands right above the next cue's times is its number or name.
        is_named = len(lines) > 2 and lines[-2] and not lines[-3]
        if following and said and (is_named or (said[-1].isdecimal() and len(said) > 1)):
            said.pop()
        indent = " " if body.lstrip("\n").startswith(" ") else ""  # whisper.cpp's sign that a word starts here
        yield Mark(indent + "\n".join(said), _seconds(times[1]), _seconds(times[2]))


def _without_repeat(before: Mark, cue: Mark) -> Mark:
    """Rolling captions show each line again above the next."""
    first, _, rest = cue.label.partition("\n")
    is_repeat = not _WORD_TIME.search(first) and _plain(first) == _plain(before.label.rpartition("\n")[2])
    return cue._replace(label=rest) if is_repeat else cue


def _words(cue: Mark) -> Iterator[Mark]:
    parts = _WORD_TIME.split(cue.label)
    times = [cue.start, *(min(max(_seconds(clock), cue.start), cue.end) for clock in parts[1::2]), cue.end]
    for part, (start, end) in zip(parts[::2], pairwise(times), strict=True):
        yield Mark(_plain(part), start, end)


def _plain(text: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", _WORD_TIME.sub("", text))).split())


def _seconds(clock: str) -> float:
    parts = re.sub(r"^(\d+:\d+:\d+):", r"\1.", clock).replace(",", ".").split(":")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))

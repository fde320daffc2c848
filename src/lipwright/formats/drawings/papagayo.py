"""Papagayo's project file: voices hold phrases, which hold words, which hold drawings.

Frames count from 0, and a span includes its end frame. Outside every word the mouth rests.
"""

import math
import os
import re
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, groupby
from pathlib import Path
from typing import NamedTuple

from lipwright.formats.drawings.drawn import BLAIR_NAMES, check_names, drawn_timeline
from lipwright.formats.marks import Mark
from lipwright.formats.options import Options
from lipwright.formats.records import Record, has_key, parse
from lipwright.model.clip import Clip, Cue
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Note, Timeline, Word
from lipwright.motion.cues import frame_count

_HEADER = re.compile(r"\s*lipsync\s+version\s", re.IGNORECASE)
_NUMBER = r"(-?\d{1,9})"
_NO_WORDS = "..."  # stands for a stretch of voice without a transcript, since a word cannot be empty


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    clip = clips[0]
    check_names(clip)
    if clip.fps != round(clip.fps):
        raise LipwrightError(f"Papagayo takes only whole frame rates, not {clip.fps:g}. Bake with --fps 24 or 30.")
    if spaced := [name for name in clip.rig.drawings.values() if len(name.split()) > 1]:
        raise LipwrightError(f"Papagayo cannot name a drawing {spaced[0]!r}, with a space. Use --rig preston-blair.")
    phrases = [_phrase(cues, words, clip.fps) for cues, words in _stretches(clip)]
    lines = [
        "lipsync version 1",
        _sound_path(clip.audio, path),
        f"{clip.fps:.0f}",
        str(frame_count(clip.cues[-1].end, clip.fps)),
        "1",
        "\t" + " ".join(clip.name.split()),
        "\t" + "|".join(phrase[0].strip() for phrase in phrases),
        f"\t{len(phrases)}",
        *(line for phrase in phrases for line in phrase),
    ]
    return {path: "".join(line + "\n" for line in lines).encode("utf-8", "replace")}


def _sound_path(audio: Path | None, path: Path) -> str:
    """Relative where it can be, so that the folder can move."""
    if audio is None:
        return ""
    audio, folder = Path(os.path.abspath(audio)), os.path.abspath(path.parent)  # noqa: PTH100 (links must stay)
    return " ".join(str(audio.relative_to(folder) if audio.is_relative_to(folder) else audio).splitlines())


def _stretches(clip: Clip) -> list[tuple[list[Cue], list[Word]]]:
    """The cues between one rest and the next, and the words spoken over them."""
    rest = clip.rig.drawings.get("X")
    stretches = [list(cues) for resting, cues in groupby(clip.cues, lambda cue: cue.drawing == rest) if not resting]
    starts = [cues[0].start for cues in stretches[1:]]
    spoken: list[list[Word]] = [[] for _ in stretches]
    for word in clip.timeline.words if stretches else ():
        spoken[bisect_right(starts, (word.start + word.end) / 2)].append(word)
    return list(zip(stretches, spoken, strict=True))


def _phrase(cues: Sequence[Cue], words: Sequence[Word], fps: float) -> list[str]:
    """The words share out every frame of the cues, since Papagayo would show a rest in any gap between them."""
    frames = [round(cue.start * fps) for cue in cues]
    first, end = frames[0], frame_count(cues[-1].end, fps)
    texts: dict[int, list[str]] = {}
    for word in words:
        start = min(max(math.floor(word.start * fps), next(reversed(texts)) + 1), end - 1) if texts else first
        texts.setdefault(start, []).extend(word.text.replace("|", " ").split())
    names = {start: "_".join(parts) or _NO_WORDS for start, parts in (texts or {first: []}).items()}
    lines = [f"\t\t{field}" for field in (" ".join(names.values()), first, end - 1, len(names))]
    for (start, name), stop in zip(names.items(), [*list(names)[1:], end], strict=True):
        shown = range(bisect_right(frames, start) - 1, bisect_right(frames, stop - 1))
        lines.append(f"\t\t\t{name} {start} {stop - 1} {len(shown)}")
        lines += [f"\t\t\t\t{max(frames[index], start)} {cues[index].drawing}" for index in shown]
    return lines


def recognise(text: str) -> bool:
    return bool(_HEADER.match(text)) or all(has_key(text, key) for key in ("voices", "phrases", "fps"))


class _Word(NamedTuple):
    text: str
    first: float  # frames
    last: float
    keys: list[tuple[float, str]]  # a frame and a drawing


class _Voice(NamedTuple):
    name: str
    drawings: list[Mark]
    words: list[Mark]


class _Lines:
    def __init__(self, text: str) -> None:
        # An empty name or text is a lone tab, so only lines without one are blank.
        numbered = dropwhile(lambda line: not line[1].strip(), enumerate(text.split("\n"), 1))
        self._left = deque((number, line.strip()) for number, line in numbered if line.strip() or "\t" in line)

    def peek(self) -> str:
        return self._left[0][1] if self._left else ""

    def take(self, what: str, pattern: str = "(.*)") -> tuple[str, ...]:
        if not self._left:
            raise LipwrightError(f"it ends where {what} should be. Save it again from Papagayo.")
        number, line = self._left.popleft()
        if found := re.fullmatch(pattern, " ".join(line.split())):
            return found.groups()
        raise LipwrightError(f"line {number} ({line[:40]!r}) should be {what}. Mend it or save it again from Papagayo.")

    def number(self, what: str) -> int:
        return int(self.take(what, _NUMBER)[0])


def read(text: str) -> Timeline:
    """The first voice that has drawings, from a .pgo or from Papagayo-NG's .pg2, which is JSON."""
    voices, duration = _read_lines(text) if _HEADER.match(text) else _read_json(text)
    voices = [voice for voice in voices if voice.drawings]
    if not voices:
        raise LipwrightError("no voice in it has phonemes. Run Phonetic Breakdown in Papagayo and save it again.")
    name, drawings, words = voices[0]
    timeline = drawn_timeline(drawings, words, usual=BLAIR_NAMES, duration=duration)
    if len(voices) > 1:
        message = f"Of {len(voices)} voices only the first, {name!r}, was read. Save each in a file of its own."
        return replace(timeline, notes=(*timeline.notes, Note("timing", 0.0, timeline.duration, message)))
    return timeline


def _read_json(text: str) -> tuple[list[_Voice], float]:
    project = parse(text)[0]
    fps = _checked_rate(project.number("fps"))
    return [_json_voice(voice, fps) for voice in project.records("voices")], project.number(
        "sound_duration", default=0
    ) / fps


def _json_voice(voice: Record, fps: float) -> _Voice:
    words = [
        _Word(
            word.string("text", default=""),
            word.number("start_frame"),
            word.number("end_frame"),
            [(key.number("frame"), key.string("text")) for key in word.records("phonemes")],
        )
        for phrase in voice.records("phrases")
        for word in phrase.records("words")
    ]
    return _voice(voice.string("name", default=""), words, fps)


def _checked_rate(fps: float) -> float:
    if fps < 1:
        raise LipwrightError(f"its frame rate is {fps:g}. Set one in Papagayo and save it again.")
    return fps


def _read_lines(text: str) -> tuple[list[_Voice], float]:
    lines = _Lines(text)
    if int(lines.take("the header", f"(?i)lipsync version {_NUMBER}.*")[0]) > 1:
        raise LipwrightError("it is of a newer version than 1, the one that Lipwright knows. Save it as version 1.")
    if not lines.peek().isdecimal():
        lines.take("the sound's path")
    fps, frames = _checked_rate(lines.number("the frame rate")), lines.number("the length")
    return [_listed_voice(lines, fps) for _ in range(lines.number("the number of voices"))], frames / fps


def _listed_voice(lines: _Lines, fps: float) -> _Voice:
    (name,), _ = lines.take("a voice's name"), lines.take("a voice's text")
    words = []
    for _ in range(lines.number("the number of phrases")):
        lines.take("a phrase's text")
        lines.number("a phrase's first frame")
        lines.number("a phrase's last frame")
        for _ in range(lines.number("the number of words")):
            text, first, last, count = lines.take("a word and three numbers", f"(?:(.*?) )??{' '.join([_NUMBER] * 3)}")
            keys = [lines.take("a frame and a phoneme", _NUMBER + " ?(.*)") for _ in range(int(count))]
            words.append(_Word(text or "", int(first), int(last), [(int(frame), drawing) for frame, drawing in keys]))
    return _voice(name, words, fps)


def _voice(name: str, words: Sequence[_Word], fps: float) -> _Voice:
    drawings: list[Mark] = []
    spoken: list[Mark] = []
    for text, first, last, keys in words:
        end = max(last + 1, first, 0) / fps
        if text != _NO_WORDS:
            spoken.append(Mark(text, max(first, 0) / fps, end))
        starts = [max(frame, 0) / fps for frame, _ in keys]
        spans = zip(keys, starts, [*starts[1:], end], strict=False)
        drawings += (Mark(drawing, start, stop) for (_, drawing), start, stop in spans if stop > start)
    return _Voice(name, drawings, spoken)

"""A scene of two speakers, made of the project's own recordings, with its script in each format."""

import wave
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import lipwright
from lipwright.media import audio

RATE = 16000
DATA, DEMO = Path(__file__).with_name("data"), Path(lipwright.__file__).with_name("data") / "demo.flac"
OVERLAP = 0.8


class Said(NamedTuple):
    speaker: str
    text: str
    phones: list  # as the line's own recording gives them, at their times in the scene
    words: list

    @property
    def span(self):
        return self.phones[0].start, self.phones[-1].end


@cache
def scene():
    """The samples and the turns. MAX starts his last line before ADA has ended hers."""
    plan = [("ADA", DATA / "young_man.flac", 1), ("MAX", DEMO, 0.25), ("ADA", DATA / "leisure.flac", 0.6)]
    mix, turns, end = np.zeros(40 * RATE, np.float32), [], 0.0
    for speaker, path, gap in [*plan, ("MAX", DATA / "amiable.flac", -OVERLAP)]:
        samples, alone = audio.load(path).samples, lipwright.align(path)
        spoken = [phone for phone in alone.phones if phone.phoneme != "SIL"]
        shift = round(end + gap - spoken[0].start, 2)
        mix[round(shift * RATE) :][: len(samples)] += 0.05 * samples / samples.std()
        moved = (
            [it._replace(start=it.start + shift, end=it.end + shift) for it in its] for its in (spoken, alone.words)
        )
        turns.append(Said(speaker, alone.text, *moved))
        end = turns[-1].span[1]
    return mix[: round((end + 1) * RATE)], turns


def record(path="scene.wav", samples=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(((scene()[0] if samples is None else samples) * 32767).astype("<i2").tobytes())
    return Path(path)


def subtitles(form="{}: {}", turns=None, shift=0.0):
    def clock(seconds):
        return f"00:00:{seconds + shift:06.3f}"

    cues = (
        f"{clock(t.span[0])} --> {clock(t.span[1])}\n{form.format(t.speaker, t.text)}\n" for t in turns or scene()[1]
    )
    return "\n".join(cues)


def screenplay(turns=None):
    speeches = (f"{turn.speaker:>24}\n{'':10}{turn.text}\n" for turn in turns or scene()[1])
    return "\n".join(["INT. LIBRARY - NIGHT\n", "Max comes in and shuts the door.\n", *speeches])


def textgrid(**names):
    """`names` gives the name of each speaker's tier of "phones", "words" or "lines"."""
    tiers = []
    for speaker in ("ADA", "MAX"):
        own = [turn for turn in scene()[1] if turn.speaker == speaker]
        for kind, name in names.items():
            marks = [mark for t in own for mark in ([(t.text, *t.span)] if kind == "lines" else getattr(t, kind))]
            rows = "".join(f'{start:.3f}\n{end:.3f}\n"{label}"\n' for label, start, end, *_ in marks)
            tiers.append(f'"IntervalTier"\n"{name.format(speaker)}"\n0\n30\n{len(marks)}\n{rows}')
    return f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n30\n<exists>\n{len(tiers)}\n' + "".join(tiers)

"""How well each speaker of a scene gets their own lines: python benchmarks/scenes.py FOLDER

FOLDER holds short recordings with transcripts, named SPEAKER_LINE.flac and SPEAKER_LINE.txt. They are joined into
scenes of two speakers, in which every third turn starts before the last has ended. A speaker's timeline of the scene is
compared with the timelines of their lines alone, frame by frame.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

import lipwright
from lipwright.media import audio
from lipwright.model.arrays import Floats
from lipwright.model.timeline import FRAME_RATE, Phone

RATE, TURNS, NAMES = audio.ANALYSIS_RATE, 6, ("ADA", "MAX")
OVERLAP, GAP = (0.4, 1.2), (0.1, 0.7)  # seconds
SLOPPY = 0.3  # seconds by which each edge of a rough cue may be off
NEAR = 8  # frames


class Spoken(NamedTuple):
    speaker: str
    text: str
    phones: list[Phone]  # at their times in the scene


def scene_of(recordings: Sequence[Sequence[Path]], chance: random.Random) -> tuple[Floats, list[Spoken]]:
    mix, turns, end = np.zeros(120 * RATE, np.float32), [], 2.0
    for number in range(TURNS):
        path = recordings[number % 2][number // 2]
        samples, alone = audio.load(path).samples, lipwright.align(path)
        phones = [phone for phone in alone.phones if phone.phoneme != "SIL"]
        start = end + (-chance.uniform(*OVERLAP) if number % 3 == 2 else chance.uniform(*GAP))
        shift = round(max(start - phones[0].start, 0), 2)
        mix[round(shift * RATE) :][: len(samples)] += 0.05 * samples / samples.std()
        phones = [phone._replace(start=phone.start + shift, end=phone.end + shift) for phone in phones]
        turns.append(Spoken(NAMES[number % 2], alone.text, phones))
        end = max(end, phones[-1].end)
    return mix[: round((end + 1) * RATE)], turns


def subtitles(turns: Sequence[Spoken], chance: random.Random, error: float) -> str:
    def clock(seconds: float) -> str:
        return "00:{:02.0f}:{:06.3f}".format(*divmod(seconds + chance.uniform(-error, error), 60))

    cues = (f"{clock(t.phones[0].start)} --> {clock(t.phones[-1].end)}\n{t.speaker}: {t.text}" for t in turns)
    return "\n\n".join(cues)


def visemes(phones: Sequence[Phone], frames: int) -> Floats:
    rows = np.full(frames, "sil")
    for phone in phones:
        rows[round(phone.start * FRAME_RATE) : round(phone.end * FRAME_RATE)] = phone.viseme
    return rows


def compare(turns: Sequence[Spoken], speaker: str, phones: Sequence[Phone], frames: int) -> Counter[str]:
    own, others = ([p for t in turns if (t.speaker == speaker) == it for p in t.phones] for it in (True, False))
    right, found, busy = visemes(own, frames), visemes(phones, frames), visemes(others, frames) != "sil"
    speaks = right != "sil"
    listens = busy & ~np.convolve(speaks, np.ones(2 * NEAR + 1), "same").astype(bool)
    counts = Counter({"listening": listens.sum(), "mouthed": (listens & (found != "sil")).sum()})
    for name, rows in (("alone", speaks & ~busy), ("overlap", speaks & busy)):
        counts.update({name: rows.sum(), f"{name} right": (rows & (right == found)).sum()})
    for middle in (round((p.start + p.end) / 2 * FRAME_RATE) for p in own if p.viseme == "PP"):
        if busy[middle]:
            counts.update({"closures": 1, "closures right": int("PP" in found[middle - NEAR : middle + NEAR + 1])})
    return counts


def trials(samples: Floats, turns: Sequence[Spoken], chance: random.Random, file: Path) -> Iterator[tuple[str, dict]]:
    for name, error in (("exact subtitles", 0.0), ("rough subtitles", SLOPPY)):
        file.write_text(subtitles(turns, chance, error), "utf-8")
        yield name, lipwright.align_scene(samples, sample_rate=RATE, timing=file)
    script = "\n\n".join(f"{turn.speaker}\n{turn.text}" for turn in turns)
    yield "screenplay", lipwright.align_scene(samples, sample_rate=RATE, text=script)
    for speaker in NAMES:
        file.write_text(subtitles([turn for turn in turns if turn.speaker == speaker], chance, SLOPPY), "utf-8")
        yield "one character's rough subtitles", {speaker: lipwright.align(samples, sample_rate=RATE, timing=file)}
    whole = lipwright.align(samples, sample_rate=RATE, text=script, speaker="all")
    yield "every line on one face", dict.fromkeys(NAMES, whole)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scenes", type=int, default=30)
    arguments, chance = parser.parse_args(), random.Random(0)
    paths = sorted(arguments.folder.glob("*.flac"))
    speakers = [list(its) for _, its in groupby(paths, lambda path: path.stem.rpartition("_")[0])]
    speakers = [its for its in speakers if len(its) >= TURNS // 2]
    totals: dict[str, Counter[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(arguments.scenes):
            samples, turns = scene_of([chance.sample(its, TURNS // 2) for its in chance.sample(speakers, 2)], chance)
            for name, timelines in trials(samples, turns, chance, Path(folder, "scene.srt")):
                total = totals.setdefault(name, Counter())
                total["wrong casts"] += not set(timelines) <= set(NAMES)
                for speaker in timelines.keys() & NAMES:
                    total += compare(turns, speaker, timelines[speaker].phones, len(samples) * FRAME_RATE // RATE)
    print("| Input | Visemes right, alone | in overlaps | Closures kept in overlaps | Other's speech mouthed |")
    for name, total in totals.items():
        shares = [total[f"{kind} right"] / total[kind] for kind in ("alone", "overlap", "closures")]
        cells = [f"{share:.1%}" for share in (*shares, total["mouthed"] / total["listening"])]
        print(f"| {name} | {' | '.join(cells)} |", f"{total['wrong casts']} wrong casts" * bool(total["wrong casts"]))


if __name__ == "__main__":
    main()

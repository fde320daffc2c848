"""How fast timing files are read, and how well silence that they leave unmarked is found.

python benchmarks/timings.py             each format at a minute and at an hour of speech
python benchmarks/timings.py FOLDER      silence, on NAME.flac with its labels in NAME.phones.tsv
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from lipwright.formats.timings import TIMELINE_WRITERS, read_timing
from lipwright.formats.timings.checks import fit_to_audio
from lipwright.media import audio
from lipwright.model.phones import PHONES, SILENCE
from lipwright.model.timeline import FRAME_RATE, Phone, Timeline, Word, fill_gaps

PHONE, WORD = 0.08, 0.4  # seconds


def files_of(seconds: float) -> dict[str, bytes]:
    chance = random.Random(0)
    phones = [Phone(chance.choice(PHONES), at, at + PHONE) for at in np.arange(0, seconds, PHONE).round(2).tolist()]
    words = [Word("word", at, at + WORD) for at in np.arange(0, seconds, WORD).round(2).tolist()]

    def clock(at: float) -> str:
        return f"{at // 3600:02.0f}:{at // 60 % 60:02.0f}:{at % 60:06.3f}"

    characters = {
        "characters": ["word "[index % 5] for index in range(len(phones))],
        "character_start_times_seconds": [phone.start for phone in phones],
        "character_end_times_seconds": [phone.end for phone in phones],
    }
    texts = {
        "htk": "".join(f"{phone.start * 1e7:.0f} {phone.end * 1e7:.0f} {phone.phoneme}\n" for phone in phones),
        "list": json.dumps([{"phoneme": p.phoneme, "start_time": p.start, "duration": PHONE} for p in phones]),
        "azure": json.dumps([{"audioOffset": p.start * 1e7, "visemeId": chance.randrange(22)} for p in phones]),
        "polly": "\n".join(json.dumps({"time": p.start * 1e3, "type": "viseme", "value": "a"}) for p in phones),
        "elevenlabs": json.dumps(characters),
        "whisper": json.dumps({"words": [{"word": text, "start": start, "end": end} for text, start, end, _ in words]}),
        "srt": "".join(f"1\n{clock(word.start)} --> {clock(word.end)}\n{word.text}\n\n" for word in words),
    }
    timeline = Timeline(fill_gaps(phones, seconds), tuple(words))
    ours = {name: writer.encode(timeline) for name, writer in TIMELINE_WRITERS.items()}
    return ours | {name: text.encode("utf-8") for name, text in texts.items()}


def time_readers() -> None:
    lengths = [files_of(seconds) for seconds in (3, 60, 3600)]
    print("format      CPU ms for 3 s, 1 min, 1 h")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "timing")

        def cost(content: bytes) -> float:
            path.write_bytes(content)
            start = time.process_time()
            read_timing(path)
            return 1000 * (time.process_time() - start)

        for name in lengths[0]:
            cost(lengths[0][name])  # imports the reader
            print(f"{name:12}", *(f"{cost(files[name]):8.1f}" for files in lengths))


def speaking(timeline: Timeline, frames: int) -> np.ndarray:
    mask = np.zeros(frames, bool)
    for phoneme, start, end, _ in timeline.phones:
        mask[round(start * FRAME_RATE) : round(end * FRAME_RATE)] = phoneme != SILENCE
    return mask


def score_silence(folder: Path) -> None:
    """Each phone is stretched up to the next, as services that mark no silence give them."""
    count: Counter[str] = Counter()
    for path in sorted(folder.glob("*.phones.tsv")):
        sound, truth = audio.load(path.with_name(path.name.replace(".phones.tsv", ".flac"))), read_timing(path)
        spoken = [phone for phone in truth.phones if phone.phoneme != SILENCE]
        edges = [0.0, *(phone.start for phone in spoken[1:]), sound.duration]
        stretched = [Phone(phone.phoneme, *span) for phone, *span in zip(spoken, edges, edges[1:], strict=False)]
        found = fit_to_audio(Timeline(tuple(stretched)), sound)
        said, shown = (speaking(timeline, round(sound.duration * FRAME_RATE)) for timeline in (truth, found))
        count.update(speech=said.sum(), lost=(said & ~shown).sum(), quiet=(~said).sum(), found=(~said & ~shown).sum())
        count.update(
            closures=sum(phone.viseme == "PP" for phone in spoken),
            kept=sum(phone.viseme == "PP" for phone in found.phones),
        )
    print(
        f"silence found {count['found'] / count['quiet']:.1%}, speech lost {count['lost'] / count['speech']:.2%}, "
        f"closures {count['kept']} of {count['closures']}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    labelled = parser.parse_args().folder
    score_silence(labelled) if labelled else time_readers()

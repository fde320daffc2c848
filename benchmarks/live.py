"""Live lip sync's figures: python benchmarks/live.py FOLDER [PART...]

FOLDER has ID.flac and ID.phones.tsv. The parts are quality, stream and hour.
"""

import argparse
import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import numpy as np
import psutil
import score

from lipwright import Frame, Live, Speaker
from lipwright.live.core import LOOKAHEAD
from lipwright.media import audio

CHUNK = 0.02
LOOKAHEADS = (0.01, 0.03, LOOKAHEAD, 0.07, 0.12)
RATES = (8000, 16000, 22050, 24000, 44100, 48000)


def chunks(sound: audio.Audio, rate: int) -> list[np.ndarray]:
    samples, size = (sound.resampled(rate).samples.clip(-1, 1) * 32767).astype("<i2"), round(CHUNK * rate)
    return [samples[at : at + size] for at in range(0, len(samples), size)]


def joined(paths: list[Path], seconds: float) -> audio.Audio:
    return audio.Audio(np.resize(np.concatenate([audio.load(p).samples for p in paths]), round(seconds * 16000)), 16000)


def lags(frames: list[Frame], pushed: int, spent: float) -> list[float]:
    """From the moment of each frame's sound, through the wait for its chunk to fill, to the end of the work."""
    return [pushed * CHUNK - frame.time + spent for frame in frames]


def p99(seconds: list[float]) -> float:
    return round(1000 * float(np.percentile(seconds, 99)), 1)


def quality(paths: list[Path], sizes: argparse.Namespace) -> Iterator[dict]:
    for lookahead, rate in [*((lookahead, 16000) for lookahead in LOOKAHEADS), (LOOKAHEAD, 8000), (LOOKAHEAD, 44100)]:
        total, late = Counter(), []
        for path in paths:
            live, frames = sizes.kind("arkit", rate, 100, lookahead=lookahead), []
            for pushed, chunk in enumerate(chunks(audio.load(path), rate), 1):
                frames += (made := live.push(chunk))
                late += lags(made, pushed, 0)
            truth = score.read_frames(path.with_suffix(".phones.tsv"), predicted=False)
            guess = [score.VISEMES.index(frame.viseme) for frame in frames + live.flush()]
            total += score.count(truth, np.array(guess + [score.SILENCE] * len(truth))[: len(truth)])
        yield {"lookahead": lookahead, "rate": rate, "wait_ms": p99(late), **score.summarise(total)}


def stream(paths: list[Path], sizes: argparse.Namespace) -> Iterator[dict]:
    sound = joined(paths, sizes.seconds)
    for rate, fps in [*((rate, 100) for rate in RATES), (24000, 60)]:
        live, pieces, late = sizes.kind("arkit", rate, fps), chunks(sound, rate), []
        before = time.process_time()
        for pushed, chunk in enumerate(pieces, 1):
            began = time.perf_counter()
            late += lags(live.push(chunk), pushed, time.perf_counter() - began)
        share = (time.process_time() - before) / sound.duration
        yield {"rate": rate, "fps": fps, "latency_p99_ms": p99(late), "core_percent": round(100 * share, 2)}

    speaker, sounds = Speaker(), [audio.load(path) for path in paths[:20]]
    speaker.queue(sounds[0], text="Loads the lexicon.")
    before = time.process_time()
    ends = [
        speaker.queue(s, text=p.with_suffix(".txt").read_text("utf-8")).end
        for s, p in zip(sounds, paths[:20], strict=True)
    ]
    queued = time.process_time()
    poses = len([speaker.pose(position).time for position in np.arange(0, ends[-1], 1 / 60)])
    yield {
        "queue_ms_per_sentence": round(1000 * (queued - before) / len(ends), 1),
        "pose_us": round(1e6 * (time.process_time() - queued) / poses),
    }


def hour(paths: list[Path], sizes: argparse.Namespace) -> Iterator[dict]:
    """One passage over and over: with no drift, the last time looks like the second and is no later."""
    pieces, live, passes, pushed = chunks(joined(paths, 30), 44100), sizes.kind("arkit", 44100, 100), [], 0
    for _ in range(max(round(2 * sizes.minutes), 3)):
        frames = []
        for chunk in pieces:
            frames += [frame._replace(weights={}) for frame in live.push(chunk)]
        pushed += len(pieces)
        passes[2:] = [(frames, pushed * CHUNK - frames[-1].time, psutil.Process().memory_info().rss)]
    (early, lag, memory), (late, last_lag, last_memory) = passes[1:]
    yield {
        "minutes": pushed * CHUNK / 60,
        "memory_growth_mb": round((last_memory - memory) / 1e6, 1),
        "drift_ms": round(1000 * (last_lag - lag), 3),
        "same_visemes_percent": round(
            100 * np.mean([a.viseme == b.viseme for a, b in zip(early, late, strict=True)]), 1
        ),
    }


PARTS = {part.__name__: part for part in (quality, stream, hour)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--every", type=int, default=1, help="use one file in this many")
    parser.add_argument("--seconds", type=float, default=20, help="of each timed stream")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--numpy", action="store_true", help="run Live in NumPy, as on Windows and macOS")
    given = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    given.kind = import_module("streams").ArrayLive if given.numpy else Live
    for name in given.parts:
        for row in PARTS[name](sorted(given.folder.glob("*.flac"))[:: given.every], given):
            print(name, json.dumps(row), flush=True)

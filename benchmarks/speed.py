"""Speed beside Rhubarb, in one run: python benchmarks/speed.py SPEECH

SPEECH is a folder of 800 or more short recordings, ID.wav or ID.flac with ID.txt. Every figure is a whole process,
start-up included.
With no `rhubarb` on PATH the peer is PocketSphinx (pip install pocketsphinx), recognising words and then aligning
their phones, which is what Rhubarb does.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipwright.media import audio
from lipwright.speech import features, listener

LIPWRIGHT = [sys.executable, "-m", "lipwright"]
LINES = 800  # an afternoon's recording. They differ, since repeated words would be looked up only once
PEER_LINES = 20
MODES = {"no transcript": ["--no-text"], "transcript": []}
POCKETSPHINX = """
import sys, wave, pocketsphinx
with wave.open(sys.argv[1]) as file:
    samples = file.readframes(file.getnframes())
decoder = pocketsphinx.Decoder(loglevel="FATAL")
for then in (decoder.set_alignment, decoder.get_alignment):
    decoder.start_utt(); decoder.process_raw(samples, full_utt=True); decoder.end_utt(); then()
"""
# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def run(*command: object) -> Cost:
    done = subprocess.run([sys.executable, "-Sc", LAUNCHER, *map(str, command)], capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def peer(path: Path, *, text: bool) -> Cost:
    if shutil.which("rhubarb"):
        return run("rhubarb", "--threads", 1, "-q", path, *(["-d", path.with_suffix(".txt")] if text else []))
    return run(sys.executable, "-c", POCKETSPHINX, path)


def save(path: Path, samples: np.ndarray, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, audio.ANALYSIS_RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    path.with_suffix(".txt").write_text(text, "utf-8")
    return path


def folder(work: Path, lines: list[tuple[np.ndarray, str]]) -> None:
    paths = [save(work / "in" / f"{n}.wav", *line) for n, line in enumerate(lines)]
    seconds = [len(samples) / audio.ANALYSIS_RATE for samples, _ in lines]
    print("folder, seconds of audio per CPU second")
    for name, flags in MODES.items():
        theirs = sum(seconds[:PEER_LINES]) / sum(peer(path, text=not flags).cpu for path in paths[:PEER_LINES])
        ours = sum(seconds) / run(*LIPWRIGHT, "bake", work / "in", "-o", work / name, "--jobs", 1, *flags).cpu
        print(f"  {name}: peer {theirs:.2f}, ours {ours:.0f}, {ours / theirs:.0f} times as much")
    inputs = [
        np.zeros((len(s) // features.HOP // listener.STRIDE, listener.STRIDE * features.BANDS), "f4") for s, _ in lines
    ]
    network, start = listener.network("bake"), time.process_time()
    for steps in inputs:
        network.run(None, {"features": steps})
    print(f"  the network alone: {sum(seconds) / (time.process_time() - start):.0f}")


def cold(work: Path, lines: list[tuple[np.ndarray, str]]) -> None:
    """The five lines nearest to 3 s, since the peer's time depends on what is said."""
    nearest = sorted(lines, key=lambda line: abs(len(line[0]) - 3 * audio.ANALYSIS_RATE))[:5]
    paths = [save(work / f"line{n}.wav", *line) for n, line in enumerate(nearest)] * 2
    print("one 3 s line, seconds")
    for name, flags in MODES.items():
        command = [*LIPWRIGHT, "bake", "-o", work / "line.csv", *flags]
        pairs = [(peer(path, text=not flags), run(*command, path)) for path in paths]
        for clock in ("wall", "cpu"):
            theirs, ours = (statistics.median(getattr(cost, clock) for cost in its) for its in zip(*pairs, strict=True))
            print(f"  {name}, {clock}: peer {theirs:.3f}, ours {ours:.3f}, {theirs / ours:.1f} times as fast")


def lengths(work: Path, lines: list[tuple[np.ndarray, str]]) -> None:
    head = listener.MODELS / "head.glb"
    commands = {
        "align to JSON": ["align", "--no-text", "-o", "out.json"],
        "align with transcript": ["align", "-o", "text.json"],
        "bake to CSV": ["bake", "--no-text", "-o", "out.csv"],
        "bake with transcript": ["bake", "-o", "text.csv"],
        "bake onto a head": ["bake", "--no-text", "--rig", head, "-o", "out.glb"],
        "bake Rhubarb's cues": ["bake", "--no-text", "-o", "out.tsv"],
        "preview page": ["preview", "--no-text", "-o", "out.html"],
    }
    rng = np.random.default_rng(0)
    mean_seconds = np.mean([len(samples) for samples, _ in lines]) / audio.ANALYSIS_RATE
    for seconds in (1, 10, 600, 3400):
        chosen = [lines[index] for index in rng.integers(len(lines), size=max(1, round(seconds / mean_seconds)))]
        samples = np.concatenate([samples for samples, _ in chosen])[: None if seconds > 1 else audio.ANALYSIS_RATE]
        path = save(work / str(seconds) / "take.wav", samples, " ".join(text for _, text in chosen))
        os.chdir(path.parent)
        print(f"{len(samples) / audio.ANALYSIS_RATE:.0f} s of audio")
        for name, (verb, *flags) in commands.items():
            cost = run(*LIPWRIGHT, verb, path, *flags)
            print(f"  {name:24} {cost.wall:6.2f} s, CPU {cost.cpu:6.2f} s {cost.megabytes:5.0f} MB")


def main(speech: Path, parts: list[str]) -> None:
    print("peer:", shutil.which("rhubarb") or "no rhubarb on PATH, so PocketSphinx's word recognition plus alignment")
    paths = sorted(path for path in speech.iterdir() if path.suffix in (".flac", ".wav"))[:LINES]
    lines = [(audio.load(path).samples, path.with_suffix(".txt").read_text("utf-8")) for path in paths]
    with tempfile.TemporaryDirectory() as work:
        # An installed package has its bytecode, and a checkout may not. One run makes it.
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(work, "bytecode"))}
        run(*LIPWRIGHT, "bake", paths[0], "-o", Path(work, "first.csv"))
        for part in (folder, cold, lengths):
            if not parts or part.__name__ in parts:
                part(Path(work), lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

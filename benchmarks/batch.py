"""Time and memory of `lipwright bake` on a folder, and what is left after killing it.

    python benchmarks/batch.py               1,000 lines on one and two jobs, 10,000 on two, and their reruns
    python benchmarks/batch.py --kills 20    kill a small run 20 times, and compare it with a clean one

The lines are 16-bit WAV copies of a few recordings, each with its transcript, mixed to a mean length of 3.6 s.
Wall times mean something only on an otherwise idle machine.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import wave
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from lipwright.media import audio

MEAN_SECONDS = 3.6
LINES_PER_FOLDER = 250
COPIES_PER_FILE = 500  # NTFS allows a file 1,023 links


class Cost(NamedTuple):
    wall: float
    cpu: float
    main: float  # peak resident megabytes
    worker: float


def lay_out(recordings: Path, folder: Path, count: int, rate: int) -> float:
    """Fill the folder with lines, and give their seconds."""
    paths = sorted(path for path in recordings.iterdir() if path.suffix.lower() in audio.SUFFIXES)
    lengths = {path: audio.duration(path) for path in paths}
    short = [path for path in paths if lengths[path] <= MEAN_SECONDS] or paths
    long = [path for path in paths if lengths[path] > MEAN_SECONDS] or paths
    made: dict[tuple[Path, int], Path] = {}
    seconds = 0.0
    for number in range(count):
        choices = long if seconds < number * MEAN_SECONDS else short
        source = choices[number % len(choices)]
        seconds += lengths[source]
        line = folder / f"scene{number // LINES_PER_FOLDER}" / f"line{number}.wav"
        line.parent.mkdir(parents=True, exist_ok=True)
        if (first := made.setdefault((source, number // COPIES_PER_FILE), line)) != line:
            line.hardlink_to(first)
        else:
            with wave.open(str(line), "wb") as file:
                file.setparams((1, 2, rate, 0, "NONE", ""))
                file.writeframes((audio.load(source, rate).samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
        if source.with_suffix(".txt").exists():
            shutil.copy(source.with_suffix(".txt"), line.with_suffix(".txt"))
    return seconds


def start(folder: Path, out: Path, jobs: int, flags: list[str]) -> subprocess.Popen:
    command = [sys.executable, "-m", "lipwright", "bake", folder, "-o", out, "--jobs", str(jobs), "--quiet", *flags]
    return subprocess.Popen(command)


def measure(folder: Path, out: Path, jobs: int, flags: list[str]) -> Cost:
    before, began = os.times(), time.perf_counter()
    process = start(folder, out, jobs, flags)
    main = worker = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            watched = psutil.Process(process.pid)
            main = max(main, watched.memory_info().rss)
            worker = max([worker, *(child.memory_info().rss for child in watched.children())])
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.25)
    wall, after = time.perf_counter() - began, os.times()
    if process.returncode:
        sys.exit("The bake failed.")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(wall, cpu, main / 1e6, worker / 1e6)


def speeds(arguments: argparse.Namespace, scratch: Path, flags: list[str]) -> None:
    lay_out(arguments.recordings, scratch / "1", 1, arguments.rate)
    measure(scratch / "1", scratch / "warm", 1, flags)
    start_up = measure(scratch / "1", scratch / "cold", 1, flags)
    print(f"One line, which is taken as the start-up: {start_up.wall:.2f} s, {start_up.cpu:.2f} CPU s\n")
    print("| Lines | Hours | Jobs | Wall s | CPU ms/line | Audio s/CPU s | Speed-up | Main MB | Worker MB | Rerun s |")
    print("|---" * 10 + "|")
    alone = 0.0  # one job's wall time for a line
    for size in sorted(arguments.sizes):
        seconds = lay_out(arguments.recordings, folder := scratch / str(size), size, arguments.rate)
        for jobs in (1, arguments.jobs) if arguments.whole or not alone else (arguments.jobs,):
            cost = measure(folder, out := scratch / f"{size}-{jobs}", jobs, flags)
            rerun = measure(folder, out, jobs, flags)
            shutil.rmtree(out)
            if jobs == 1:
                alone = (cost.wall - start_up.wall) / size
            print(
                f"| {size:,} | {seconds / 3600:.1f} | {jobs} | {cost.wall:.1f} | {cost.cpu / size * 1000:.2f} "
                f"| {seconds / cost.cpu:.0f} | {(start_up.wall + alone * size) / cost.wall:.2f} | {cost.main:.0f} "
                f"| {cost.worker or cost.main:.0f} | {rerun.wall:.2f} ({rerun.cpu:.2f} CPU) |",
                flush=True,
            )
    if not arguments.whole:
        print("\nAt the larger sizes one job's time is scaled up from the smallest; --whole measures it.")


def kills(arguments: argparse.Namespace, scratch: Path, flags: list[str]) -> None:
    """Each kill comes at a random moment after its run has begun to write, or just as it starts."""
    flags = ["--format", "csv,godot-library", *flags]
    lay_out(arguments.recordings, folder := scratch / "lines", 30 * arguments.kills, arguments.rate)
    measure(folder, scratch / "clean", arguments.jobs, flags)
    clean, out, chance = _files(scratch / "clean"), scratch / "killed", random.Random(arguments.seed)
    journal = out / ".lipwright" / "journal.jsonl"
    killed = finished = 0
    while killed < arguments.kills:
        was = journal.stat().st_size if journal.exists() else 0
        process = start(folder, out, arguments.jobs, flags)
        if chance.random() > 0.1:
            with suppress(OSError):
                while process.poll() is None and (journal.stat().st_size if journal.exists() else 0) == was:
                    time.sleep(0.002)
        time.sleep(chance.expovariate(1 / 0.05))
        if process.poll() is None:
            process.kill()
            killed += 1
        if process.wait() == 0:  # it ran out of lines, so check it and begin again
            finished += 1
            _compare(_files(out), clean)
            shutil.rmtree(out)
        whole = {name: content for name, content in _files(out).items() if not name.name.startswith(".")}
        whole.pop(journal.relative_to(out), None)
        _compare(whole, {name: clean.get(name) for name in whole})
        print(f"Kill {killed}: {len(whole)} of {len(clean)} files, all whole", flush=True)
    measure(folder, out, arguments.jobs, flags)
    _compare(_files(out), clean)
    print(f"After {killed} kills in {finished + 1} passes, all {len(clean)} files equal those of a clean run.")


def _files(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _compare(found: dict, wanted: dict) -> None:
    if differing := [name for name in found.keys() | wanted.keys() if found.get(name) != wanted.get(name)]:
        sys.exit(f"These differ from a clean run's: {differing}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--recordings", type=Path, default=Path(__file__).parents[1] / "tests" / "data")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--rate", type=int, default=16_000, help="the lines' sample rate")
    parser.add_argument("--whole", action="store_true", help="run one job at every size")
    parser.add_argument("--kills", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    arguments, flags = parser.parse_known_args()  # the rest, such as --no-text, go to `lipwright bake`
    with tempfile.TemporaryDirectory() as scratch:
        (kills if arguments.kills else speeds)(arguments, Path(scratch), flags)


if __name__ == "__main__":
    main()

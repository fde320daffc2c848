"""Readability and speed of 2D mouths: `python benchmarks/drawings.py FOLDER` (of NAME.flac, .txt, .phones.tsv)."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import lipwright
from lipwright.formats.options import Options
from lipwright.formats.timings import read_timing
from lipwright.formats.writers import WRITERS, render_clips
from lipwright.media import audio
from lipwright.model.phones import VOWELS
from lipwright.motion.cues import cues
from lipwright.rigs.drawings import RHUBARB
from lipwright.video import save_video

FORMATS = ("rhubarb-tsv", "rhubarb-xml", "rhubarb-json", "moho", "papagayo", "spine", "live2d")
SKELETON = {"slots": [{"name": "mouth"}], "skins": {"default": {"mouth": {shape: {} for shape in RHUBARB}}}}


def cpu_seconds(work, repeats=1):
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats


def shows(shown, phone, drawings, margin):
    return any(
        cue.drawing in drawings and cue.start < phone.end + margin and cue.end > phone.start - margin for cue in shown
    )


def readability(lines):
    print(
        "fps, closures shown within half a frame, vowels of 0.1 s open, shortest hold, longest in speech, cues a second"
    )
    for fps in (8, 12, 24, 30, 60):
        closures, vowels, holds, count = [], [], [], 0
        for line in lines:
            shown = cues(line, RHUBARB, fps=fps)
            count += len(shown)
            holds += [cue.end - cue.start for cue in shown if cue.drawing != "X"]
            for phone in line.phones:
                if phone.viseme == "PP":
                    closures.append(shows(shown, phone, "A", 0.5 / fps))
                elif phone.phoneme in VOWELS and phone.end - phone.start >= 0.1:
                    vowels.append(shows(shown, phone, "BCDEF", 0))
        rate = count / sum(line.duration for line in lines)
        print(
            f"{fps}, {np.mean(closures):.1%} of {len(closures)}, {np.mean(vowels):.1%} of {len(vowels)}, "
            f"{min(holds):.3f} s, {max(holds):.2f} s, {rate:.1f}"
        )


def speed(sound, scratch):
    short = lipwright.align(sound)
    copies = round(600 / short.duration)
    shifts = [copy * short.duration for copy in range(copies)]
    phones, words = (
        tuple(span._replace(start=span.start + shift, end=span.end + shift) for shift in shifts for span in spans)
        for spans in (short.phones, short.words)
    )
    long = replace(short, phones=phones, words=words, prosody=None)
    (scratch / "hero.json").write_text(json.dumps(SKELETON), encoding="utf-8")
    options, heard = Options(into=scratch / "hero.json"), audio.load(sound)
    analysis = cpu_seconds(lambda: lipwright.align(heard, text=short.text), 5)
    print(f"analysis of {short.duration:.1f} s: {analysis * 1e3:.1f} ms")
    for line, repeats in ((short, 50), (long, 1)):
        spent = {"cues": cpu_seconds(lambda line=line: cues(line, RHUBARB, fps=30), repeats)}
        for name in FORMATS:
            arguments = [lipwright.bake(line, rig=WRITERS[name].default_rig)], scratch / "out", WRITERS[name], options
            render_clips(*arguments)
            spent[name] = cpu_seconds(lambda arguments=arguments: render_clips(*arguments), repeats)
        print(
            f"{line.duration:.1f} s, in ms:",
            ", ".join(f"{name} {seconds * 1e3:.2f}" for name, seconds in spent.items()),
        )
    clip = lipwright.bake(sound, rig="rhubarb")
    for path in (scratch / name for name in ("line.mp4", "line.gif", "line.png")):
        print(f"{path.name}: {cpu_seconds(lambda path=path: save_video(clip, path)):.2f} s")
    for arguments in (["--version"], ["-d", sound.with_suffix(".txt"), sound]):
        before = sum(os.times()[2:4])
        for _ in range(5):
            subprocess.run(["lipwright-rhubarb", *arguments], capture_output=True, check=True)
        print(f"lipwright-rhubarb {arguments[0]}: {(sum(os.times()[2:4]) - before) / 5:.2f} s")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    readability([read_timing(path) for path in sorted(folder.glob("*.phones.tsv"))])
    with tempfile.TemporaryDirectory() as scratch:
        speed(min(folder.glob("*.flac")), Path(scratch))

"""Time every clip writer against the analysis of the same line, and count the keys that reduction keeps.

    python benchmarks/writers.py RECORDINGS [--head HEAD.glb] [--fbx HEAD.fbx] [--skeleton SPINE.json] [--anims SET.glb]

The short line is the recording nearest to 3 s, and the long one is all of them, joined and repeated to 10 minutes.
"""

import argparse
import tempfile
import time
import wave
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np

import lipwright
from lipwright.formats.options import Options
from lipwright.formats.tracks import keys_of, motion_of
from lipwright.formats.writers import WRITERS, save_clips
from lipwright.media import audio
from lipwright.rigs import load_rig

SHORT, LONG = 3, 600  # seconds
OTHER_RIGS = {"unreal": "arkit", "vrma": "vrm"}


def cpu_ms(work, repeats):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return 1000 * float(np.median([once() for _ in range(repeats)]))


def count_keys(timelines, rigs):
    print("| Rig | Tolerance | Keys a second | Every frame of the curves that move | Share |")
    print("|---|---|---|---|---|")
    for rig in rigs:
        clips = [lipwright.bake(timeline, rig=rig) for timeline in timelines]
        motions, seconds = [motion_of(clip) for clip in clips], sum(clip.duration for clip in clips)
        moving = sum(motion.weights.size + motion.bone_contacts.size for motion in motions)
        for tolerance in (0.01, Options.tolerance, 0.05):
            keys = (keys_of(motion, Options(tolerance=tolerance)) for motion in motions)
            kept = sum(len(frames) for curves, bones in keys for frames in curves + bones)
            print(f"| {rig.name} | {tolerance} | {kept / seconds:.0f} | {moving / seconds:.0f} | {kept / moving:.0%} |")


def time_writers(lines, heads, targets, folder):
    timelines = [lipwright.align(path, text="") for path, _ in lines]
    print("\n| CPU milliseconds | 3 s line | 10 minutes |\n|---|---|---|")
    analysis = (cpu_ms(lambda path=path: lipwright.align(path, text=""), repeats) for path, repeats in lines)
    print("| The analysis | {:.2f} | {:.0f} |".format(*analysis))
    clips = {}
    for writer in WRITERS.values():
        rig = OTHER_RIGS.get(writer.name) or heads.get(writer.takes[0], writer.default_rig)
        if not rig or (writer.name in targets and not targets[writer.name]):
            continue
        if rig not in clips:
            baked = (lipwright.bake(timeline, rig=rig) for timeline in timelines)
            clips[rig] = [
                replace(clip, name="f_0000000000000001", audio=path)
                for clip, (path, _) in zip(baked, lines, strict=True)
            ]
        options, output = Options(into=targets.get(writer.name)), folder / f"{writer.name}{writer.suffix}"
        times = []
        for clip, (_, repeats) in zip(clips[rig], lines, strict=True):
            times.append(cpu_ms(lambda: save_clips([clip], output, writer.name, options), repeats))  # noqa: B023
        print("| `{}` | {:.2f} | {:.0f} |".format(writer.name, *times))


def write_long_line(recordings, path):
    samples = np.concatenate([recording.samples for recording in recordings])
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, recordings[0].rate, 0, "NONE", ""))
        file.writeframes((np.resize(samples, LONG * recordings[0].rate).clip(-1, 1) * 32767).astype("<i2").tobytes())
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--head", type=Path, default=files("lipwright") / "data/head.glb")
    parser.add_argument("--skeleton", type=Path, help="a Spine skeleton, without which that writer is left out")
    parser.add_argument("--fbx", type=Path, help="likewise for FBX")
    parser.add_argument("--anims", type=Path, help="likewise for Cyberpunk")
    arguments = parser.parse_args()
    recordings = {
        path: audio.load(path) for path in sorted(arguments.recordings.iterdir()) if path.suffix in audio.SUFFIXES
    }
    head = load_rig(arguments.head)
    count_keys([lipwright.align(path) for path in recordings], [load_rig("oculus"), load_rig("arkit"), head])
    short = min(recordings, key=lambda path: abs(recordings[path].duration - SHORT))
    with tempfile.TemporaryDirectory() as folder:
        lines = [(short, 21), (write_long_line(list(recordings.values()), Path(folder, "long.wav")), 3)]
        heads = {"head": head, "fbx": arguments.fbx and load_rig(arguments.fbx)}
        time_writers(lines, heads, {"spine": arguments.skeleton, "cyberpunk": arguments.anims}, Path(folder))


main()

"""How the face follows the effort in a voice: python benchmarks/acting.py TAKES HEAD.glb

TAKES holds LINE_MANNER.flac, and each line has a take whose manner is "neutral". A take's opening is the 90th
percentile of the lip gap while the lips are parted, as lip_gap.py measures it. The head is measured while speech lasts.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import lip_gap
import numpy as np

import lipwright
from lipwright.live import Live
from lipwright.media import audio
from lipwright.model.clip import Clip

FPS, PARTED_MM = 30, 1.0


def opening(lips: lip_gap.Lips, curves: dict[str, np.ndarray]) -> float:
    gap = lips.gap_mm(curves)
    return float(np.percentile(gap[gap > PARTED_MM], 90)) if gap.max() > PARTED_MM else PARTED_MM


def head_motion(clip: Clip) -> list[float]:
    """The deviation of pitch, yaw and roll in degrees, and the mean speed in degrees a second."""
    spoken = [phone for phone in clip.timeline.phones if phone.phoneme != "SIL"]
    turns = np.degrees(clip.turns[(clip.times >= spoken[0].start) & (clip.times <= spoken[-1].end), :3])
    return [*turns.std(axis=0), np.linalg.norm(np.diff(turns, axis=0), axis=1).mean() * FPS]


def streamed(path: Path, rig: lipwright.Rig) -> dict[str, np.ndarray]:
    sound = audio.load(path)
    frames = Live(rig, sound.rate, FPS).push(sound.samples)
    return {control: np.array([frame.weights[control] for frame in frames]) for control in rig.controls}


def main(takes: Path, head: Path) -> None:
    lips, rig, measured = lip_gap.read_lips(head), lipwright.load_rig(head), defaultdict(dict)
    for path in sorted(takes.glob("*.flac")):
        line, manner = path.stem.rsplit("_", 1)
        clip = lipwright.bake(path, rig=rig, fps=FPS)
        measured[manner][line] = [opening(lips, clip.curves), opening(lips, streamed(path, rig)), *head_motion(clip)]
    for manner, lines in measured.items():
        values = np.array(list(lines.values()))
        ratios = values[:, :2] / [measured["neutral"][line][:2] for line in lines]
        figures = {
            "opening baked, live": np.median(ratios, axis=0).round(2),
            "percent wider": (100 * (ratios > 1).mean(axis=0)).round(),
            "head deviation": np.median(values[:, 2:5], axis=0).round(1),
            "head speed": np.median(values[:, 5]).round(1),
        }
        print(json.dumps({"manner": manner, **{name: figure.tolist() for name, figure in figures.items()}}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))

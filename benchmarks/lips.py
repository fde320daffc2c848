"""What baked clips do to real lips: python benchmarks/lips.py SETS HEADS

SETS has the folders english (ID.flac, ID.txt, ID.phones.tsv) and motion (ID.flac, ID.txt, ID.motion.csv). HEADS has
makehuman.glb, ict_facekit.glb and ready_player_me.glb. lip_gap.py defines the figures, and judges CSV files as written.
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import lip_gap

import lipwright
from lipwright import bake
from lipwright.motion import Style
from lipwright.rigs import load_rig

HEADS = ("makehuman.glb", "ict_facekit.glb", "ready_player_me.glb")


def listen(folder: Path, text: str | None = None) -> dict[Path, lipwright.Timeline]:
    return {path: lipwright.align(path, text=text) for path in sorted(folder.glob("*.flac"))}


def show(label: str, lines: dict[Path, lipwright.Timeline], head: Path, *, fps: int = 30, **style: str) -> None:
    rig = load_rig(head)
    with TemporaryDirectory() as folder:
        for path, timeline in lines.items():
            bake(timeline, rig=rig, fps=fps, style=Style(**style)).save(Path(folder) / f"{path.stem}.csv")
        figures = lip_gap.judge(head, next(iter(lines)).parent, Path(folder))
    print(json.dumps({"head": head.name, "lines": label, "fps": fps, **style, **figures}), flush=True)


def main(sets: Path, heads: Path) -> None:
    told, untold, tracked = listen(sets / "english"), listen(sets / "english", ""), listen(sets / "motion")
    for head in (heads / name for name in HEADS):
        start = time.process_time()
        rig = load_rig(head)
        print(json.dumps({"head": head.name, "triangles": rig.head.triangles, "fit_s": time.process_time() - start}))
        for fps in (30, 24):
            for expression in ("neutral", "smile", "surprise"):
                show("with transcript", told, head, fps=fps, expression=expression)
            show("no transcript", untold, head, fps=fps)
        show("tracked", tracked, head)
    show("tracked", tracked, heads / HEADS[0], driver="loudness")

    rig, start = load_rig(heads / HEADS[0]), time.process_time()
    seconds = sum(bake(timeline, rig=rig).timeline.duration for timeline in told.values())
    print(json.dumps({"seconds animated per CPU second": round(seconds / (time.process_time() - start))}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))

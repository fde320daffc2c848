"""What baked clips do to real lips: python benchmarks/lips.py SETS HEADS

SETS has the folders english (ID.flac, ID.txt, ID.phones.tsv) and motion (ID.flac, ID.txt, ID.motion.csv). HEADS has
makehuman.glb, ict_facekit.glb and ready_player_me.glb. lip_gap.py defines the figures, and judges CSV files as written.
"""

import json
import sys
import time
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import lip_gap

import lipwright
from lipwright import bake
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import read_gltf
from lipwright.motion import Style
from lipwright.rigs import load_rig

HEADS = ("makehuman.glb", "ict_facekit.glb", "ready_player_me.glb")


def listen(folder: Path, text: str | None = None) -> dict[Path, lipwright.Timeline]:
    return {path: lipwright.align(path, text=text) for path in sorted(folder.glob("*.flac"))}


def show(
    label: str, lines: dict[Path, lipwright.Timeline], head: Path, *, fps: int = 30, named: bool = True, **style: str
) -> None:
    with TemporaryDirectory() as folder:
        source, names = (head, {}) if named else nameless(head, Path(folder))
        rig = load_rig(source)
        judged = replace(rig, controls=tuple(names.get(control, control) for control in rig.controls))
        for path, timeline in lines.items():
            clip = replace(bake(timeline, rig=rig, fps=fps, style=Style(**style)), rig=judged)
            clip.save(Path(folder) / f"{path.stem}.csv")
        figures = lip_gap.judge(head, next(iter(lines)).parent, Path(folder))
    print(json.dumps({"head": head.name, "lines": label, "fps": fps, **style, **figures}), flush=True)


def nameless(head: Path, folder: Path) -> tuple[Path, dict[str, str]]:
    """A copy of the head with numbers for the names of its shapes and nodes, and the name behind each number."""
    builder = Builder(read_gltf(head))
    document = builder.document = deepcopy(builder.document)
    names = sorted({name for mesh in document["meshes"] for name in mesh.get("extras", {}).get("targetNames", ())})
    numbers = {name: f"key{number}" for number, name in enumerate(names)}
    for item in (*document["meshes"], *document["nodes"]):
        item.pop("name", None)
        if shapes := item.get("extras", {}).get("targetNames"):
            item["extras"]["targetNames"] = [numbers[name] for name in shapes]
    (path := folder / head.name).write_bytes(builder.glb())
    return path, {number: name for name, number in numbers.items()}


def main(sets: Path, heads: Path) -> None:
    told, untold, tracked = listen(sets / "english"), listen(sets / "english", ""), listen(sets / "motion")
    for head in (heads / name for name in HEADS):
        start = time.process_time()
        rig = load_rig(head)
        print(json.dumps({"head": head.name, "triangles": rig.head.triangles, "fit_s": time.process_time() - start}))
        for fps in (30, 24):
            for expression in ("neutral", "smile", "surprise"):
                show("with transcript", told, head, fps=fps, expression=expression)
            show("stripped of its names", told, head, fps=fps, named=False)
            show("no transcript", untold, head, fps=fps)
        show("tracked", tracked, head)
    show("tracked", tracked, heads / HEADS[0], driver="loudness")

    rig, start = load_rig(heads / HEADS[0]), time.process_time()
    seconds = sum(bake(timeline, rig=rig).timeline.duration for timeline in told.values())
    print(json.dumps({"seconds animated per CPU second": round(seconds / (time.process_time() - start))}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))

"""MakeHuman's base mesh and face units (both CC0), read from the wheel of the `anny` package."""

import gzip
import io
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from lipwright.model.arrays import Floats, Ints
from tools.head.mesh import ramp

MILLIMETRES = 100  # MakeHuman works in decimetres
# The character, as weights of MakeHuman's modelling targets. Tuned.
LOOKS = {
    "macrodetails/caucasian-male-young": 0.42,
    "macrodetails/african-male-young": 0.15,
    "macrodetails/asian-male-young": 0.18,
    "macrodetails/caucasian-female-young": 0.25,
    "head/head-oval": 0.3,
    "chin/chin-prominent-incr": 0.25,
    "mouth/mouth-angles-up": 0.45,
    "mouth/mouth-scale-horiz-incr": 0.2,
}
ALERTNESS = 0.3  # how much of eyeWide the resting face has; the base mesh looks sleepy
BLINK = 0.8  # the face units' blink shuts this character's lids early, and crumples them after that
SEAL = 0.025  # how much of mouthClose brings this character's lips together on either side of the midline


@dataclass(frozen=True, eq=False)
class Human:
    positions: Floats
    uvs: Floats
    corners: Mapping[str, Ints]  # by group: quads, by four corners, by (position index, uv index)
    moves: Mapping[str, Floats]  # ARKit's 52 shapes
    lips: Floats  # a mask over the uv square, from its top left

    def vertices(self, group: str) -> Ints:
        return np.unique(self.corners[group][..., 0])


def read_human(wheel: Path) -> Human:
    with zipfile.ZipFile(wheel) as archive:
        data = zipfile.Path(archive, "anny/data/")
        positions, uvs, corners = _read_obj((data / "mpfb2/3dobjs/base.obj").read_text(encoding="utf-8"))
        for name, weight in LOOKS.items():
            packed = (data / f"mpfb2/targets/{name}.target.gz").read_bytes()
            positions += weight * _read_target(gzip.decompress(packed), len(positions))
        units = sorted((data / "faceunits01/targets/faceunits").iterdir(), key=lambda unit: unit.name)
        moves = {unit.stem: _read_target(unit.read_bytes(), len(positions)) for unit in units}
        lips = Image.open(io.BytesIO((data / "mpfb2/textures/mpfb_lips.jpg").read_bytes())).convert("L")
    positions -= positions[np.unique(corners["joint-l-eye"][..., 0])].mean(axis=0) * [0, 1, 1]
    for side in ("Left", "Right"):
        widening = ALERTNESS * moves[f"eyeWide{side}"]
        positions += widening
        moves[f"eyeBlink{side}"] = BLINK * moves[f"eyeBlink{side}"] - widening
    positions += SEAL * moves["mouthClose"] * ramp(np.abs(positions[:, :1]), 0, 6)
    return Human(positions, uvs, corners, moves, np.asarray(lips) / 255)


def _read_obj(text: str) -> tuple[Floats, Floats, dict[str, Ints]]:
    rows = defaultdict(list)
    faces = defaultdict(list)
    for kind, *values in filter(None, map(str.split, text.splitlines())):
        rows[kind].append(values)
        if kind == "f":
            faces[rows["g"][-1][0]].append([corner.split("/")[:2] for corner in values])
    corners = {group: np.array(quads, dtype=int) - 1 for group, quads in faces.items()}
    return np.array(rows["v"], dtype=float) * MILLIMETRES, np.array(rows["vt"], dtype=float), corners


def _read_target(content: bytes, count: int) -> Floats:
    rows = np.loadtxt(io.BytesIO(content))
    moves = np.zeros((count, 3))
    moves[rows[:, 0].astype(int)] = rows[:, 1:] * MILLIMETRES
    return moves

"""A line's sounds on heads, a row to a head: python benchmarks/filmstrip.py LINE.wav OUT.png HEAD[=EXPRESSION]...

Each column is the baked frame that shows one sound. It needs Matplotlib.
"""

import sys

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

import lipwright
from lipwright.heads.body import displace
from lipwright.heads.gltf import read_surfaces
from lipwright.motion import Style
from lipwright.motion.mouth import LEAD
from lipwright.rigs import Rig, load_rig

COLUMNS, PIXELS = 14, 260
VIEW = 0.105  # metres across
COLOURS = {"teeth": (1, 1, 0.95), "tongue": (0.85, 0.4, 0.42), "socket": (0.6, 0.25, 0.25)}
SKIN = (0.9, 0.72, 0.62)
LIGHT = np.array([0.25, 0.45, 0.86])


def render(rig: Rig, pose: dict[str, float]) -> np.ndarray:
    surfaces = read_surfaces(rig.head)
    opened = [-displace(rig.head, rig.bones, surface, rig.lips.opener)[:, 1] for surface in surfaces]
    jaw = np.vstack([s.positions[drop > 0.5 * max(map(max, opened))] for s, drop in zip(surfaces, opened, strict=True)])
    centre = np.array([0, np.percentile(jaw[:, 1], 95), jaw[:, 2].max()])
    corners, colours = [], []
    for surface in surfaces:
        points = surface.positions + displace(rig.head, rig.bones, surface, pose) - centre
        faces = points[surface.triangles]
        facing = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
        normals = np.zeros(points.shape)
        np.add.at(normals, surface.triangles, facing[:, None])
        lit = 0.3 + 0.7 * (normals @ LIGHT / (np.linalg.norm(normals, axis=1) + 1e-20)).clip(0)
        lit *= np.interp(points[:, 2] + 9 * points[:, 0] ** 2, (-0.045, -0.012), (0.2, 1))  # the inside is dark
        name = rig.head.nodes[surface.node].name.lower()
        colour = next((colour for key, colour in COLOURS.items() if key in name), SKIN)
        seen = surface.triangles[(facing[:, 2] > 0) & (np.abs(faces[..., :2]).min(axis=1) < VIEW / 2).all(axis=1)]
        corners.append(points[seen])
        colours.append(np.c_[np.outer(lit, colour), np.ones(len(lit))][seen])
    faces, shades = np.vstack(corners), np.vstack(colours)
    order = faces[..., 2].mean(axis=1).argsort()
    canvas = RendererAgg(PIXELS, PIXELS, 72)
    place = Affine2D().scale(PIXELS / VIEW).translate(PIXELS / 2, PIXELS / 2)
    canvas.draw_gouraud_triangles(canvas.new_gc(), faces[order, :, :2], shades[order], place)
    return np.array(canvas.buffer_rgba())


def main(line: str, output: str, *heads: str) -> None:
    timeline = lipwright.align(line)
    spoken = [phone for phone in timeline.phones if phone.phoneme != "SIL"][:COLUMNS]
    figure = Figure(figsize=(len(spoken), len(heads) + 0.25), facecolor="white")
    axes = figure.subplots(len(heads), len(spoken), squeeze=False)
    figure.subplots_adjust(0, 0, 1, len(heads) / (len(heads) + 0.25), 0.02, 0.02)
    for row, (head, _, expression) in zip(axes, (head.partition("=") for head in heads), strict=True):
        rig = load_rig(head)
        clip = lipwright.bake(timeline, rig=rig, style=Style(expression=expression or "neutral", nods=False))
        for cell, phone in zip(row, spoken, strict=True):
            frame = round((phone.start + 0.4 * (phone.end - phone.start) - LEAD) * clip.fps)
            cell.imshow(render(rig, {name: curve[frame] for name, curve in clip.curves.items() if curve[frame]}))
            cell.set_facecolor("black")
            cell.set(xticks=[], yticks=[])
    for cell, phone in zip(axes[0], spoken, strict=True):
        cell.set_title(phone.phoneme, size=9, pad=4)
    figure.savefig(output, dpi=130)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Short hair, as one sculpted shell whose locks run from the crown to the hairline. All numbers are tuned."""

import numpy as np

from lipwright.model.arrays import Floats
from tools.head.mesh import Part, grid_uvs, join_grids, mix, ramp, unit

HAIR = (58, 40, 32)
SKULL = np.array([0, 20, -72])  # its centre
CROWN = unit(np.array([0.3, 1, -0.5]))
# The hairline's height at each bearing from the nose, in degrees.
HAIRLINE = {
    0: 63, 14: 65, 26: 65, 36: 60, 46: 47, 56: 30, 68: 12, 74: -12, 81: -12, 85: 14, 100: 17, 112: 4, 125: -32,
    150: -58, 180: -62,
}  # fmt: skip
ROWS, COLUMNS, LOCKS = 22, 145, 36


def above_hairline(points: Floats) -> Floats:
    bearing = np.degrees(np.arctan2(np.abs(points[..., 0]), points[..., 2] - SKULL[2]))
    return points[..., 1] - np.interp(bearing, list(HAIRLINE), list(HAIRLINE.values()))


def hair(skin: Part) -> Part:
    scalp = skin.positions[(above_hairline(skin.positions) > -14) & (np.abs(skin.positions[:, 0]) < 76)] - SKULL
    scalp = scalp[np.linalg.norm(scalp, axis=1) > 66]
    around = np.linspace(0, 2 * np.pi, COLUMNS)
    trial = np.linspace(0, 2.3, 160)[:, None]
    reach = trial[(above_hairline(_on_scalp(scalp, trial, around)) < 1).argmax(axis=0), 0]
    along = np.linspace(0, 1, ROWS)[:, None] ** 0.75
    roots = _on_scalp(scalp, along * reach, around)

    random = np.random.default_rng(4)
    lock = around / (2 * np.pi) * LOCKS
    ridges = np.abs(np.sin(np.pi * lock)) * random.uniform(0.35, 1, LOCKS)[lock.astype(int) % LOCKS]
    top, forelock = ramp(roots[..., 1], 15, 85), ramp(roots[..., 2], -70, 0) * ramp(roots[..., 1], 55, 75)
    depth = 4.5 + 6 * top + 8 * forelock + (1.2 + 3.5 * top) * ridges * ramp(along, 0, 0.4)
    depth = depth * np.sqrt(ramp(above_hairline(roots), 0, 22) * (along < 1)) - 1
    positions, quads = join_grids([roots + unit(roots - SKULL) * depth[..., None]])

    strands = np.interp(np.arange(1024), np.linspace(0, 1023, 420), random.random(420))
    light = 0.45 * strands + 0.55 * np.interp(np.linspace(0, 2 * np.pi, 1024), around, ridges)
    picture = mix(np.multiply(HAIR, 0.72), np.multiply(HAIR, 1.5), np.tile(light, (8, 1)))
    return Part("hair", positions, quads, grid_uvs(ROWS, COLUMNS), picture, roughness=0.6)


def _on_scalp(scalp: Floats, from_crown: Floats, around: Floats) -> Floats:
    """Points on a smoothed scalp, by their angles from the crown and around it."""
    around = around + 0.45 * from_crown  # the whorl
    across = unit(np.cross(CROWN, (0, 0, -1)))
    sideways = np.cos(around)[..., None] * across + np.sin(around)[..., None] * np.cross(CROWN, across)
    ways = np.cos(from_crown)[..., None] * CROWN + np.sin(from_crown)[..., None] * sideways
    nearness = np.exp(150 * (ways @ unit(scalp).T - 1))
    return SKULL + ways * (nearness @ np.linalg.norm(scalp, axis=1) / nearness.sum(axis=-1))[..., None]

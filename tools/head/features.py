"""Eyes, teeth, tongue and collar. MakeHuman has only rough guides for the first two, whose moves ours follow."""

import numpy as np

from lipwright.model.arrays import Floats
from tools.head.makehuman import Human
from tools.head.mesh import Part, grid_uvs, join_grids, mix, ramp

EYE_RADIUS = 14.6
EYE_LATITUDES = np.radians([0, 9, 18, 27, 38, 52, 68, 86, 110])
# From the midline back, each tooth's width, height and thickness. Tuned.
UPPER_TEETH = ((8.4, 11, 3), (6.6, 10, 3), (7.2, 10.6, 4.6), (6.6, 9, 7), (6.6, 8.6, 7.5), (9.6, 8, 9))
LOWER_TEETH = ((5.4, 9.5, 3), (5.8, 9.5, 3), (6.6, 10, 4.2), (6.8, 9, 6.5), (7, 8.6, 7.5), (10.4, 8, 9))
# The collar's rings, from inside the neck to under the chest: height, half width, half depth, centre's z, tilt.
COLLAR = (
    (-146, 30, 34, -88, 0.36), (-139, 54, 57, -88, 0.36), (-138, 59, 62, -88, 0.36), (-142, 62, 65, -88, 0.36),
    (-156, 65, 68, -89, 0.36), (-162, 65, 68, -90, 0.36), (-163, 70, 71, -91, 0.35), (-174, 92, 79, -94, 0.28),
    (-190, 116, 86, -97, 0.17), (-206, 130, 90, -98, 0.07), (-218, 133, 91, -98, 0), (-222, 129, 88, -98, 0),
    (-222, 0, 0, -98, 0),
)  # fmt: skip


def _follow(human: Human, guide: str, positions: Floats, prefix: str) -> dict[str, Floats]:
    """The moves of points that are fixed to a guide, for the shapes whose names start with `prefix`."""
    vertices = human.vertices(guide)
    fit = np.insert(positions, 3, 1, axis=1) @ np.linalg.pinv(np.insert(human.positions[vertices], 3, 1, axis=1))
    return {name: fit @ move[vertices] for name, move in human.moves.items() if name.startswith(prefix)}


def _stack(first: dict[str, Floats], second: dict[str, Floats]) -> dict[str, Floats]:
    return {name: np.concatenate([first[name], second[name]]) for name in first}


def eyes(human: Human) -> Part:
    latitude, longitude = np.meshgrid(EYE_LATITUDES, np.linspace(0, 2 * np.pi, 21), indexing="ij")
    disc = np.stack([np.cos(longitude), np.sin(longitude)], axis=-1)
    ball = EYE_RADIUS * np.dstack([disc * np.sin(latitude)[..., None], np.cos(latitude)])
    balls = [ball + human.positions[human.vertices(f"joint-{side}-eye")].mean(axis=0) for side in "lr"]
    moves = [
        _follow(human, f"helper-{side}-eye", ball.reshape(-1, 3), "eyeLook")
        for side, ball in zip("lr", balls, strict=True)
    ]
    uvs = np.tile(0.5 + (disc * (1, -1) * latitude[..., None] / (2 * EYE_LATITUDES[-1])).reshape(-1, 2), (2, 1))
    return Part("eyes", *join_grids(balls), uvs, _eye_picture(), roughness=0.15, moves=_stack(*moves))


def _eye_picture() -> Floats:
    down, across = (np.mgrid[:512, :512] / 255.5 - 1) * np.degrees(EYE_LATITUDES[-1])
    down -= 5  # the lids' opening lies a little below the eyeball's centre
    degrees = np.hypot(across, down)
    fibres = np.interp(np.arctan2(down, across), np.linspace(-np.pi, np.pi, 90), np.random.default_rng(2).random(90))
    iris = mix((112, 72, 34), (78, 104, 84), ramp(degrees, 10, 19)) * (0.8 + 0.4 * fibres[..., None])
    iris = mix(mix((10, 8, 8), iris, ramp(degrees, 10, 12)), (30, 34, 32), ramp(degrees, 21, 26))
    white = mix((236, 230, 224), (196, 150, 142), ramp(degrees, 35, 80))
    return mix(iris, white, ramp(degrees, 25, 27.5)) * (1 - 0.4 * ramp(down, 0, -24))[..., None]  # the lid's shadow


def teeth(human: Human) -> Part:
    upper_guide = human.positions[human.vertices("helper-upper-teeth")]
    bite, front = upper_guide[:, 1].min(), upper_guide[:, 2].max()
    upper, upper_gums = _arch(UPPER_TEETH, bite - 3.8, front - 0.5, 1)
    lower, lower_gums = _arch(LOWER_TEETH, bite - 2.4, front - 3.5, -1)
    grids = [*upper, upper_gums, *lower, lower_gums]
    positions, quads = join_grids(grids)
    is_gum = np.concatenate([np.full(grid.size // 3, grid is upper_gums or grid is lower_gums) for grid in grids])
    is_lower = np.arange(len(positions)) >= len(positions) // 2
    moves = _follow(human, "helper-lower-teeth", positions, "jaw")
    uvs = np.column_stack([np.clip((front - positions[:, 2]) / 40, 0.02, 0.98), 0.25 + 0.5 * is_gum])
    picture = np.repeat([[(250, 244, 230)], [(176, 88, 90)]], 16, axis=0) * _dusk(64)[:, None]
    return Part(
        "teeth", positions, quads, uvs, picture, 0.35, {name: move * is_lower[:, None] for name, move in moves.items()}
    )


def _dusk(count: int) -> Floats:
    """Light fading towards the throat, painted in, since few viewers cast shadows there."""
    return 0.16 + 0.84 * np.linspace(1, 0, count) ** 1.8


def _arch(
    sizes: tuple[tuple[float, float, float], ...], edge: float, front: float, up: int
) -> tuple[list[Floats], Floats]:
    """A jaw's teeth and its gum, whose roots point along `up`."""
    x = np.linspace(-32, 32, 257)
    z = front - 0.016 * x**2 - 2.9e-5 * x**4
    length = np.cumsum(np.hypot(np.gradient(x), np.gradient(z)))
    length -= length[128]

    def bend(along: Floats, height: Floats, out: Floats) -> Floats:
        heading = np.interp(along, length, np.arctan2(np.gradient(z), np.gradient(x)))
        depth = np.interp(along, length, z) + out * np.cos(heading)
        rise = edge + up * height + 0.11 * (front - depth)
        return np.dstack([np.interp(along, length, x) - out * np.sin(heading), rise, depth])[:, ::-up]

    ring = np.linspace(0, 2 * np.pi, 9) + np.pi / 8
    heights, widths, depths = np.array([(0, 0, 0), (0, 0.86, 0.45), (0.1, 1, 0.8), (0.55, 1, 1), (1.1, 0.7, 0.8)]).T[
        ..., None
    ]
    crowns, start = [], 0.0
    for width, height, thickness in sizes:
        for side in (-1, 1):
            along = side * (start + width / 2) + 0.55 * width * widths * np.cos(ring)
            crowns.append(bend(along, height * heights + 0 * ring, thickness / 2 * (depths * np.sin(ring) - 1)))
        start += width
    along = np.linspace(start, -start, 21) + np.zeros((5, 1))
    heights, outs = np.array([(15, -11), (7.5, -7), (7.5, -1.2), (10, 0.4), (17, -0.6)]).T[..., None]
    return crowns, bend(along, heights + 0 * along, outs + 0 * along)


def tongue(human: Human) -> Part:
    vertices, quads = np.unique(human.corners["helper-tongue"][..., 0], return_inverse=True)
    positions = human.positions[vertices]
    uvs = np.column_stack([(positions[:, 2].max() - positions[:, 2]) / 48, 0.5 + positions[:, 0] / 50]).clip(0.02, 0.98)
    groove = 1 - 0.14 * np.exp(-(np.linspace(-9, 9, 32) ** 2))
    picture = np.outer(groove, _dusk(64))[..., None] * (168, 78, 82)
    moves = {name: move[vertices] for name, move in human.moves.items()}
    return Part("tongue", positions, quads.reshape(-1, 4), uvs, picture, roughness=0.45, moves=moves)


def collar() -> Part:
    height, width, depth, centre, tilt = np.array(COLLAR, dtype=float).T[..., None]
    around = np.linspace(0, 2 * np.pi, 49)
    forward = -depth * np.cos(around)
    rings = np.dstack([-width * np.sin(around), height - tilt * forward, centre + forward])
    ribs = np.outer(np.linspace(0, 1, 64) < 5 / 12, np.arange(512) % 4 < 2)
    picture = mix((52, 96, 112), (42, 80, 95), ribs)
    return Part("collar", *join_grids([rings]), grid_uvs(*rings.shape[:2]), picture, roughness=0.95)

"""A head as the page draws it: flat arrays, framed on the face, with what each control does to them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lipwright.formats.tracks import places_of
from lipwright.heads.gltf import read_surfaces, read_transforms
from lipwright.heads.gltf.container import Json, read_gltf, understanding
from lipwright.model.arrays import Floats, Ints
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head, Surface
from lipwright.model.rig import Rig
from lipwright.model.rotations import from_vectors, multiply
from lipwright.model.rotations import to_matrices as rotation_matrix
from lipwright.studio.materials import appearance, picture
from lipwright.studio.wire import floats, indices

MAX_TRIANGLES = 1_000_000
BONE_STEPS = 9
# In heights from the mouth to the top of the head: the view's centre above the mouth, and its reach. Tuned.
CENTRE, REACH = 0.3, 0.8

Targets = Sequence[Sequence[tuple[int | None, str, float]]]  # by control, each node, shape or bone, and share


class _Effect(NamedTuple):
    control: int
    vertices: Ints
    amounts: Floats  # a shape's moves, or a bone's hold


class _Joint(NamedTuple):
    nodes: frozenset[int]  # the bone and all that hangs from it
    turns: Floats  # 4 by 4 matrices, from rest to even steps of weight, in the scene's space


def scene(rig: Rig, head: Head, speaking: Sequence[int]) -> Json:
    """`speaking` are controls that move the mouth, by which the face is found on a model of any size or heading."""
    if head.triangles > MAX_TRIANGLES:
        raise LipwrightError(f"{head.path} has more than the {MAX_TRIANGLES:,} triangles that the page can draw.")
    gltf, surfaces, places = read_gltf(head.path), read_surfaces(head), places_of(rig)
    targets = [places(control) for control in rig.controls]
    with understanding(head.path):
        surfaces = tuple(_sculpted(gltf.document, head, surface, targets) for surface in surfaces)
    joints = {
        column: _joint(head, node, rig, control)
        for column, control in enumerate(rig.controls)
        for node, _, _ in targets[column]
        if len(rig.bone_poses.get(control, ())) == 1 and node is not None
    }
    # A jaw turns before the head that carries it.
    joints = dict(sorted(joints.items(), key=lambda item: len(item[1].nodes)))
    effects = [list(_effects(surface, targets, joints)) for surface in surfaces]
    view, mouth = _framing(head, surfaces, effects, joints, speaking)
    images: list[int] = []
    with understanding(head.path):
        drawn = [
            _surface(surface, moves, view) | appearance(gltf, surface, images)
            for surface, moves in zip(surfaces, effects, strict=True)
        ]
        pictures = [picture(gltf, image) for image in images]
    return {
        "surfaces": sorted(drawn, key=lambda surface: surface["material"]["blended"]),
        "pictures": pictures,
        "bones": {
            column: (view @ joint.turns @ np.linalg.inv(view))[:, :3].reshape(BONE_STEPS, -1).tolist()
            for column, joint in joints.items()
        },
        "mouth": mouth,
    }


def _sculpted(document: Json, head: Head, surface: Surface, targets: Targets) -> Surface:
    """With the shapes that no control drives at their default weights, which often make the character's looks."""
    node = document["nodes"][surface.node]
    defaults = node.get("weights") or document["meshes"][node["mesh"]].get("weights", ())
    driven = {shape for places in targets for owner, shape, _ in places if owner == surface.node}
    weights = zip(head.nodes[surface.node].shapes, defaults, strict=False)
    moves = (weight * surface.moves[shape] for shape, weight in weights if weight and shape not in driven)
    return replace(surface, positions=sum(moves, surface.positions))


def _joint(head: Head, node: int, rig: Rig, control: str) -> _Joint:
    ((name, move),) = rig.bone_poses[control].items()
    rotations = multiply(rig.joints[name].rotation, from_vectors(np.outer(np.linspace(0, 1, BONE_STEPS), move.turn)))
    world, parent = read_transforms(head), head.nodes[node].parent
    frame = np.eye(4) if parent is None else world[parent].copy()
    frame[:3, 3] = world[node][:3, 3]
    turns = np.tile(np.eye(4), (BONE_STEPS, 1, 1))
    for turn, rotation in zip(turns, rotations, strict=True):
        turn[:3, :3] = rotation_matrix(rotation) @ rotation_matrix(head.nodes[node].rotation).T
    carried = frozenset(index for index in range(len(head.nodes)) if node in head.lineage(index))
    return _Joint(carried, frame @ turns @ np.linalg.pinv(frame))


def _effects(surface: Surface, targets: Targets, joints: dict[int, _Joint]) -> Iterator[_Effect]:
    for column, places in enumerate(targets):
        shapes = [(shape, share) for node, shape, share in places if node == surface.node and shape in surface.moves]
        if shapes and column not in joints:
            moves = np.sum([share * surface.moves[shape] for shape, share in shapes], axis=0)
            vertices = np.flatnonzero(moves.any(axis=1))
            yield _Effect(column, vertices, moves[vertices])
    for column, joint in joints.items():
        hold = np.full(len(surface.positions), float(not surface.skin and surface.node in joint.nodes))
        for node in joint.nodes & surface.skin.keys():
            hold += surface.skin[node]
        if len(vertices := np.flatnonzero(hold)):
            yield _Effect(column, vertices, hold[vertices])


def _framing(
    head: Head,
    surfaces: Sequence[Surface],
    effects: Sequence[Sequence[_Effect]],
    joints: dict[int, _Joint],
    speaking: Sequence[int],
) -> tuple[Floats, float]:
    """The matrix that puts the face at the origin, looking along +Z and one unit tall each way, and the mouth's y."""
    places: list[Floats] = [np.zeros((0, 3))]
    moves = places.copy()
    for surface, found in zip(surfaces, effects, strict=True):
        for control, vertices, amounts in found:
            if control in speaking:
                points = surface.positions[vertices]
                places.append(points)
                joint = joints.get(control)
                moves.append(amounts[:, None] * (_apply(joint.turns[-1], points) - points) if joint else amounts)
    moving, shares = np.concatenate(places), (np.concatenate(moves) ** 2).sum(axis=1)
    if not shares.any():
        raise LipwrightError(f"Speech moves nothing that can be drawn in {head.path}.")
    mouth = np.average(moving, axis=0, weights=shares)
    size = np.sqrt(np.average(((moving - mouth) ** 2).sum(axis=1), weights=shares))
    everything = np.concatenate([surface.positions for surface in surfaces])
    # Hats, wings and scenery are left out of the skull by their distance, in sizes of the mouth.
    skull = everything[(everything[:, 1] >= mouth[1]) & (np.linalg.norm(everything - mouth, axis=1) <= 12 * size)]
    middle = (skull.min(axis=0) + skull.max(axis=0)) / 2
    height = max(skull[:, 1].max() - mouth[1], 2 * size)
    if not height > 0:
        raise LipwrightError(f"The mouth in {head.path} has no size.")
    across, _, along = mouth - middle
    quarters = round(np.arctan2(across, along) / (np.pi / 2)) if np.hypot(across, along) > size / 4 else 0
    view = np.eye(4)
    view[:3, :3] = rotation_matrix((0, -np.sin(quarters * np.pi / 4), 0, np.cos(quarters * np.pi / 4)))
    view[:3, :3] /= REACH * height
    view[:3, 3] = -view[:3, :3] @ (middle[0], mouth[1] + CENTRE * height, middle[2])
    view[0, 3] -= _apply(view, mouth)[0]
    return view, -CENTRE / REACH


def _apply(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _surface(surface: Surface, effects: Sequence[_Effect], view: Floats) -> Json:
    positions = _apply(view, surface.positions)
    _, firsts, groups = np.unique(positions.round(5) + 0.0, axis=0, return_index=True, return_inverse=True)
    return {
        "positions": floats(positions),
        "triangles": indices(surface.triangles),
        "welds": indices(firsts[groups]),
        "effects": [
            {
                "control": control,
                "vertices": indices(vertices),
                "amounts": floats(amounts @ view[:3, :3].T if amounts.ndim == 2 else amounts),
            }
            for control, vertices, amounts in effects
        ],
    }

"""A head as the renderer draws it: flat arrays, framed on the face, with what each control does to them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lipwright.formats.tracks import places_of
from lipwright.heads import read_appearances, read_surfaces, read_transforms
from lipwright.model.arrays import Floats, Ints
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Appearance, Head, Surface
from lipwright.model.rig import Rig
from lipwright.model.rotations import to_matrices
from lipwright.model.skeleton import joint_matrix
from lipwright.video.framing import MOUTH_HEIGHT, transformed, view_of
from lipwright.video.materials import CLAY, PLAIN, Pictures, material_of
from lipwright.video.wire import Json, floats, indices

MAX_TRIANGLES = 1_000_000


class Model(NamedTuple):
    document: Json
    notes: tuple[str, ...]


class _DrivenShape(NamedTuple):
    control: int
    node: int
    name: str
    share: float


def model_of(rig: Rig, head: Head) -> Model:
    if head.triangles > MAX_TRIANGLES:
        raise LipwrightError(f"{head.path} has more than the {MAX_TRIANGLES:,} triangles that can be drawn.")
    surfaces, places, pictures = read_surfaces(head), places_of(rig), Pictures()
    if not surfaces:
        raise LipwrightError(f"{head.path} has no mesh to draw.")
    shapes = [
        _DrivenShape(column, node, name, share)
        for column, control in enumerate(rig.controls)
        if control not in rig.bone_poses
        for node, name, share in places(control)
        if node is not None
    ]
    view = view_of(rig, head, surfaces)
    joints, carriers = _skeleton(rig, head, view)
    drawn = []
    for surface, appearance in sorted(zip(surfaces, read_appearances(head), strict=True), key=_drawing_order):
        own = [shape for shape in shapes if shape.node == surface.node and shape.name in surface.morphs]
        material = appearance.material or (CLAY if appearance.colours is None else PLAIN)
        drawn.append(
            _geometry(surface, appearance, _sculpted(head, surface, own), view)
            | {
                "shapes": [*_moves(surface, own, view)],
                "holds": [*_holds(surface, carriers)],
                "material": material_of(material, rig, head, pictures),
            }
        )
    binary = [name for name, rule in head.rules.items() if rule.binary]
    document = {
        "surfaces": drawn,
        "pictures": pictures.files,
        "joints": joints,
        "binary": [column for column, control in enumerate(rig.controls) if control in binary],
        "mouth": MOUTH_HEIGHT,
    }
    return Model(document, pictures.notes(head))


def _drawing_order(part: tuple[Surface, Appearance]) -> int:
    return part[1].material.order if part[1].material else 0


def _sculpted(head: Head, surface: Surface, driven: Sequence[_DrivenShape]) -> Floats:
    """Positions with the shapes that no control drives at their default weights, which often make the looks."""
    node, names = head.nodes[surface.node], {shape.name for shape in driven}
    defaults = zip(node.shapes, node.weights, strict=False)
    moves = (
        weight * surface.moves[name] for name, weight in defaults if weight and name in surface.morphs.keys() - names
    )
    return sum(moves, surface.positions)


def _geometry(surface: Surface, appearance: Appearance, positions: Floats, view: Floats) -> Json:
    positions = transformed(view, positions)
    _, firsts, groups = np.unique(positions.round(5) + 0.0, axis=0, return_index=True, return_inverse=True)
    normals = None if appearance.normals is None else appearance.normals @ view[:3, :3].T
    optional = {"normals": normals, "uvs": appearance.uvs, "colours": appearance.colours}
    return {
        "positions": floats(positions),
        "triangles": indices(surface.triangles),
        "welds": indices(firsts[groups]),
        **{name: floats(values) for name, values in optional.items() if values is not None},
    }


def _moves(surface: Surface, shapes: Sequence[_DrivenShape], view: Floats) -> Iterator[Json]:
    for shape in shapes:
        vertices, offsets = surface.morphs[shape.name]
        if len(vertices):
            moves = shape.share * offsets @ view[:3, :3].T
            yield {"control": shape.control, "vertices": indices(vertices), "moves": floats(moves)}


def _holds(surface: Surface, carriers: Ints) -> Iterator[Json]:
    """How firmly each of the rig's joints holds each vertex, by itself or through the bones that hang from it."""
    skinned = surface.joints.shape[1] > 0
    nodes = surface.joints if skinned else np.full((len(surface.positions), 1), surface.node)
    held_by, shares = carriers[nodes], surface.weights if skinned else 1.0
    for joint in np.unique(held_by[held_by >= 0]).tolist():
        hold = ((held_by == joint) * shares).sum(axis=1)
        if len(vertices := np.flatnonzero(hold)):
            yield {"joint": joint, "vertices": indices(vertices), "shares": floats(hold[vertices])}


def _skeleton(rig: Rig, head: Head, view: Floats) -> tuple[list[Json], Ints]:
    """The rig's joints, parents first, and for each node the nearest of them at or above it, or -1."""
    world, effects = view @ read_transforms(head), joint_matrix(rig)
    present = [
        (joint.node, column, joint) for column, joint in enumerate(rig.joints.values()) if joint.node is not None
    ]
    present.sort(key=lambda entry: len(head.lineage(entry[0])))
    numbers = {node: number for number, (node, _, _) in enumerate(present)}
    lines = (reversed(head.lineage(node)) for node in range(len(head.nodes)))
    carriers = np.array([next((numbers[node] for node in line if node in numbers), -1) for line in lines])
    joints = []
    for node, column, joint in present:
        parent = head.nodes[node].parent
        joints.append(
            {
                "parent": -1 if parent is None else int(carriers[parent]),
                # From the view's space into the bone's at rest, and from its parent's space back into the view's.
                "into": (np.diag([*head.nodes[node].scale, 1]) @ np.linalg.pinv(world[node]))[:3].tolist(),
                "back": (view if parent is None else world[parent])[:3].tolist(),
                "rest": np.column_stack([to_matrices(joint.rotation), joint.translation]).tolist(),
                "effects": [
                    {"control": control, "amounts": effect.tolist()}
                    for control, effect in enumerate(effects[:, column])
                    if effect.any()
                ],
            }
        )
    return joints, carriers

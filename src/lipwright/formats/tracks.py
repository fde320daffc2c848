"""What a clip moves: the step from a rig's controls to the shapes and bones of a scene, and to their keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lipwright.formats.keys import reduce_keys
from lipwright.formats.options import Options
from lipwright.heads.body import find_node
from lipwright.heads.gltf.transforms import slerp
from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Bone, Rig


class Track(NamedTuple):
    node: int | None  # in the head: the mesh's, or the bone itself. None for a rig with no head
    name: str  # of the shape or the bone
    bone: Bone | None
    curve: int  # its column in `Motion.weights`; the same shape on several meshes has one


@dataclass(frozen=True, eq=False)
class Motion:
    tracks: tuple[Track, ...]
    weights: Floats  # a row per frame
    contacts: Bools  # per frame and curve. Eyes and brows have no part in a closure


@dataclass(frozen=True, eq=False)
class Keys:
    """The keys of all curves, curve after curve."""

    frames: Ints
    values: Floats
    bounds: Ints  # where each curve's keys begin, and then where the last one's end

    def span(self, curve: int) -> slice:
        return slice(self.bounds[curve], self.bounds[curve + 1])

    def rotations(self, bone: Bone, curve: int) -> Floats:
        return slerp(bone.closed, bone.open, self.values[self.span(curve)])


def moving_controls(clip: Clip) -> list[int]:
    """A track at rest would overwrite what the engine does with that shape, so only these are written.
    A silent line moves nothing, and holds the whole face at rest."""
    rest = np.array([clip.rig.rest.get(control, 0.0) for control in clip.rig.controls], clip.weights.dtype)
    return np.flatnonzero((clip.weights != rest).any(axis=0)).tolist() or list(range(len(rest)))


def motion_of(clip: Clip) -> Motion:
    rig, places = clip.rig, places_of(clip.rig)
    sums: dict[tuple[int | None, str, Bone | None], list[tuple[int, float]]] = {}
    for column in moving_controls(clip):
        for node, name, share in places(rig.controls[column]):
            sums.setdefault((node, name, rig.bones.get(rig.controls[column])), []).append((column, share))
    if not sums:
        raise LipwrightError(
            f"The clip {clip.name} would move nothing: the head has none of the controls that {rig.name} drives. "
            "`lipwright rig HEAD` lists those that it has."
        )
    curves: dict[tuple[tuple[int, float], ...], int] = {}
    tracks = tuple(Track(*place, curves.setdefault(tuple(terms), len(curves))) for place, terms in sums.items())
    shares = np.zeros((len(rig.controls), len(curves)), np.float32)
    for terms, curve in curves.items():
        for column, share in terms:
            shares[column, curve] += share
    weights = clip.weights @ shares
    summed = np.count_nonzero(shares, axis=0) > 1
    weights[:, summed] = np.minimum(weights[:, summed], 1)
    lower = np.array([control not in rig.mixing.upper_face for control in rig.controls]) @ (shares != 0)
    return Motion(tracks, weights, clip.contacts[:, None] & lower)


def places_of(rig: Rig) -> Callable[[str], Sequence[tuple[int | None, str, float]]]:
    """A function from a control to each (node, shape or bone, share) that it drives."""
    if not (head := rig.head):
        return lambda control: [(None, control, 1.0)]
    owners: dict[str, list[int]] = {}
    for index, node in enumerate(head.nodes):
        for shape in dict.fromkeys(node.shapes):
            owners.setdefault(shape, []).append(index)

    def places(control: str) -> Sequence[tuple[int | None, str, float]]:
        if control in rig.bones:
            return [] if (node := find_node(head, control)) is None else [(node, control, 1.0)]
        return head.expressions.get(control) or [(index, control, 1.0) for index in owners.get(control, ())]

    return places


def keys_of(weights: Floats, contacts: Bools, options: Options) -> Keys:
    keep = reduce_keys(weights, contacts, options.tolerance, linear=options.interpolation == "linear").T
    return Keys(np.nonzero(keep)[1], weights.T[keep], np.concatenate([[0], np.cumsum(keep.sum(axis=1))]))


def distinct_names(clips: Sequence[Clip], path: Path, spell: Callable[[str], str] = str) -> list[str]:
    """The clips' names as a format spells them. Of two that are the same, an engine would silently keep one."""
    names: dict[str, Clip] = {}
    for clip in clips:
        if (name := spell(clip.name)) in names:
            raise LipwrightError(
                f"The lines {names[name].name!r} and {clip.name!r} would both be called {name!r} in {path}. Rename one."
            )
        names[name] = clip
    return list(names)

"""A head as measured: its mouth, the way that it faces, and what each of its controls does to the mesh."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lipwright.heads.body import Body, blend
from lipwright.heads.lips import HUMAN_WIDTH, FoundMouth
from lipwright.heads.search import Suspect, find_mouth, is_near_skull
from lipwright.heads.sections import Slicer
from lipwright.heads.transforms import as_vector
from lipwright.model.arrays import Bools, Floats
from lipwright.model.head import Head, Morph
from lipwright.model.rig import BoneMove, FaceFrame, Pose
from lipwright.rigs import names

NodePose = Mapping[int, BoneMove]  # a pose of bones, by node
# The roles whose shapes are sure to open a mouth.
OPENING = frozenset(
    "jawOpen mouthOpen mouthMedium mouthLarge V_Open aa_02 aa_ah_ax_01 viseme_aa viseme_O viseme_E".split()
)
_OF_A_MOUTH = re.compile(
    "mouth|mth|jaw|lip|talk|speak|speech|vis[ei]m|phonem|beak|口|嘴|입|mund|bouche|boca|bocca", re.I
)
_USUAL_WEIGHT = 0.4  # at which a pose of bones is measured: an arc is not quite a line
_FACE_HEIGHT = 5  # in mouth widths


def scaled(pose: NodePose, gain: float) -> NodePose:
    return {node: BoneMove(*(as_vector(np.multiply(part, gain)) for part in move)) for node, move in pose.items()}


def summed(one: NodePose, other: NodePose) -> NodePose:
    sums = {node: np.add(one.get(node, BoneMove()), other.get(node, BoneMove())) for node in {**one, **other}}
    return {node: BoneMove(as_vector(turn), as_vector(shift)) for node, (turn, shift) in sums.items()}


@dataclass(frozen=True, eq=False)
class Survey:
    body: Body
    mouth: FoundMouth | None
    axes: Floats  # unit rows: the character's left, up and forward
    poses: Mapping[str, NodePose] = field(default_factory=dict)  # the controls that move bones
    whole: frozenset[str] = frozenset()  # the poses that must be exact at weight 1, as one that shuts the lips must
    held: NodePose = field(default_factory=dict)  # through all speech, so the other poses are measured on top of it
    _morphs: dict[tuple[object, ...], Morph] = field(default_factory=dict)

    @cached_property
    def places(self) -> Floats:
        """The vertices, as `FoundMouth.in_widths` gives them."""
        assert self.mouth
        return self.mouth.in_widths(self.body.positions)

    @cached_property
    def away(self) -> Bools:
        """For each vertex, whether it lies where speech has no business: at the eyes, or off the head."""
        x, y, z = self.places.T
        return (y > 1) | (x * x + y * y + z * z > 25)

    @cached_property
    def inside(self) -> Bools:
        """For each vertex, whether it lies behind the lips."""
        x, y, z = self.places.T
        return (np.abs(x) < 0.3) & (np.abs(y) < 0.5) & (z < -0.2) & (z > -1.5)

    @cached_property
    def jaw_line(self) -> Bools:
        x, y, z = self.places.T
        return (np.abs(x) < 1.5) & (y < -0.9) & (y > -2) & (z > -2)

    @cached_property
    def slicer(self) -> Slicer:
        return Slicer(self.body.positions, self.body.triangles, self.axes[0])

    def morph(self, control: str) -> Morph:
        """What a control does at weight 1."""
        if control not in self.poses:
            return self.body.shape(control)
        weight = 1.0 if control in self.whole else _USUAL_WEIGHT
        held = {} if self.poses[control] == self.held else self.held
        if (key := (weight, bool(held), *self.poses[control].items())) not in self._morphs:
            parts = [(self.body.moved(summed(held, scaled(self.poses[control], weight))), 1 / weight)]
            self._morphs[key] = blend([*parts, (self.body.moved(held), -1 / weight)] if held else parts)
        return self._morphs[key]

    def mixed(self, pose: Pose) -> Morph:
        return blend([(self.morph(control), share) for control, share in pose.items()])


def shapes_of(head: Head) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*head.expressions, *(shape for node in head.nodes for shape in node.shapes)]))


def named_skull(body: Body) -> int | None:
    """The head's bone, if the file says which it is."""
    head = body.head
    # A plain node called "Head" is seldom hinged at the neck.
    named = [index for index, node in enumerate(head.nodes) if node.is_joint and names.is_head_bone(node.name)]
    named = [index for index in named if not body.surfaces or body.mass[body.family([index])].any()]
    return head.humanoid.get("head", min(named, key=lambda index: len(head.lineage(index)), default=None))


def named_jaw(body: Body) -> int | None:
    """The bone that is called a jaw, if it moves any vertex. A puppet's jaw may be a plain node."""
    head = body.head
    named = [index for index, node in enumerate(head.nodes) if not node.shapes and names.is_jaw_bone(node.name)]
    named.sort(key=lambda index: (not head.nodes[index].is_joint, len(head.lineage(index))))
    named += [head.humanoid["jaw"]] if "jaw" in head.humanoid else []
    if not named:
        chins = [index for index, node in enumerate(head.nodes) if node.is_joint and names.is_chin_bone(node.name)]
        named = sorted(chins, key=lambda index: len(head.lineage(index)))
    return next((index for index in named if not body.surfaces or body.mass[body.family([index])].any()), None)


def survey_head(
    body: Body, openers: Collection[str], jaw: int | None, poses: Mapping[str, NodePose], *, search: bool = True
) -> Survey:
    """Look for the mouth: first where these controls and this jaw bone say that it opens, and then everywhere."""
    blind = Survey(body, None, _guess_axes(body, jaw), poses)
    if not search or not body.surfaces:
        return blind
    skull, controls = named_skull(body), (*shapes_of(body.head), *poses)
    suspects = [Suspect(blind.morph(name), named=name in openers) for name in controls]
    suspects += [Suspect(None, (jaw,), named=True)] if jaw is not None else []
    suspects += [Suspect(None, (node,)) for node in _small_bones(body, skull) if node != jaw]
    mouth = find_mouth(body, suspects, skull)
    return replace(blind, mouth=mouth, axes=mouth.axes) if mouth else blind


def opening_controls(body: Body, roles: Mapping[str, str]) -> set[str]:
    """Those whose roles open a mouth, or else those whose names only speak of one."""
    sure = {control for control, role in roles.items() if role in OPENING}
    return sure or {name for name in shapes_of(body.head) if name not in roles and _OF_A_MOUTH.search(name)}


def face_frame(survey: Survey, skull: int | None, speaking: Iterable[str]) -> FaceFrame | None:
    """With no mouth to go by, the face is where the speaking controls move the mesh, or else where the head is."""
    body, axes, mouth = survey.body, survey.axes, survey.mouth
    if not len(body.positions):
        return None
    on_skull = body.hold([skull]) > 0.5 if skull is not None else np.zeros(0, bool)
    if mouth:
        x, y, z = survey.places.T
        above = (np.abs(x) < 1) & (z > -6) & (y < 12)
        top = max(float(y[above].max(initial=0)), 0.6 * _FACE_HEIGHT - 1)
        return FaceFrame(mouth.centre, axes, (top + 1) * mouth.scale * HUMAN_WIDTH)
    head = (body.positions[on_skull] if on_skull.any() else body.positions) @ axes.T
    low, high = head.min(axis=0), head.max(axis=0)
    centre = np.array([(low[0] + high[0]) / 2, 0.75 * low[1] + 0.25 * high[1], high[2]])
    if len((morph := survey.mixed(dict.fromkeys(speaking, 1.0))).vertices):
        sizes = np.linalg.norm(morph.offsets, axis=1)
        moved = body.positions[morph.vertices[sizes >= 0.3 * sizes.max()]] @ axes.T
        centre = np.array([*moved.mean(axis=0)[:2], moved[:, 2].max()])
    return FaceFrame(centre @ axes, axes, float(high[1] - low[1]) or 1.0)


def likely_openers(body: Body) -> tuple[str, ...]:
    """Where no mouth was found: the shapes that are named after one, or else that move the middle of a mesh down."""
    moving = {name: morph for name in shapes_of(body.head) if len((morph := body.shape(name)).vertices)}
    drops = {}
    for name, morph in moving.items():
        across, down = body.positions[morph.vertices, 0], -morph.offsets[:, 1]
        middle = np.abs(across - (across.min() + across.max()) / 2) <= 0.05 * np.ptp(across)
        if (drop := float(down[middle].max(initial=0))) > 0.8 * np.abs(morph.offsets).max():
            drops[name] = drop
    return tuple(filter(_OF_A_MOUTH.search, moving)) or tuple(sorted(drops, key=drops.__getitem__, reverse=True))


def _small_bones(body: Body, skull: int | None) -> list[int]:
    """The bones that could be a jaw, with the likeliest first: those under the head, and then the highest."""
    under = body.family([skull]) if skull is not None else np.zeros(len(body.mass), bool)
    near, nodes = is_near_skull(body, skull, body.centres), body.head.nodes
    parts = [node for node in np.flatnonzero(body.mass > 2).tolist() if node != skull and nodes[node].is_joint]
    parts = [node for node in parts if near[node] and body.mass[node] < 0.5 * len(body.positions)]
    return sorted(parts, key=lambda node: (not under[node], -body.mass[node] * under[node], -body.centres[node, 1]))


def _guess_axes(body: Body, jaw: int | None) -> Floats:
    """Upright, and facing from the jaw's hinge to its vertices, or else as the format has it."""
    up, forward = np.eye(3)[1], np.eye(3)[2] * (-1 if body.head.vrm_version == 0 else 1)
    if jaw is not None and len(held := body.positions[body.hold([jaw]) > 0.3]):
        offset = held.mean(axis=0) - body.world[jaw, :3, 3]
        axis = 0 if abs(offset[0]) > abs(offset[2]) else 2
        if abs(offset[axis]) > 0.15 * np.ptp(held, axis=0).max():
            forward = np.eye(3)[axis] * np.sign(offset[axis])
    return np.array([np.cross(up, forward), up, forward])

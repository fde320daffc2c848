"""What each of a face's controls does.

A control has a name and a weight on each frame. It is a pose of bones if it is in `Rig.bone_poses`. Otherwise it is the
VRM expression of that name, or else the shape of that name on every mesh that has one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from lipwright.model.arrays import Floats
from lipwright.model.rotations import Quaternion

if TYPE_CHECKING:  # a preset has no head, and defining those types is 2% of the time for one line
    from lipwright.model.head import Head

Pose = Mapping[str, float]  # a weight, or a share, for each of some controls
Curve = Literal["linear", "exponential", "organic"]
Vector = tuple[float, float, float]

ZERO: Vector = (0.0, 0.0, 0.0)
# The roles of the controls that turn the head and the eyes by bones, named as Live Link Face names its columns. Each
# runs from -1 to 1, and 1 is TURN_DEGREES. Pitch is down, yaw is to the character's left, and roll tips the top of the
# head to the character's right: these are right-handed turns about the face's left, up and forward axes.
HEAD_TURNS = ("headPitch", "headYaw", "headRoll")
EYE_TURNS = ("leftEyePitch", "leftEyeYaw", "rightEyePitch", "rightEyeYaw")
TURN_DEGREES = 30.0
RESTS_OPEN_MM = 1.5  # the gap at rest, on a mouth of a person's size, above which speech must shut it first


class Joint(NamedTuple):
    """A bone that the rig moves, and its local transform while every weight is 0."""

    node: int | None  # in the head; None for a rig that has no head
    rotation: Quaternion
    translation: Vector = ZERO  # in its parent's space and the file's units
    # The body's animation moves this bone too (head, neck), so a player adds the turn to it and does not replace it.
    additive: bool = False


class BoneMove(NamedTuple):
    """What a control does to one bone at weight 1. `skeleton.pose_joints` adds these up."""

    turn: Vector = ZERO  # a rotation vector in radians, about the bone's own axes
    shift: Vector = ZERO  # added to the bone's translation


BonePose = Mapping[str, BoneMove]  # by the name of the bone


class Limit(NamedTuple):
    """The most of a control that an expression keeps during speech, at a jaw or lip strength of 0, 1 and 2."""

    follows: Literal["jaw", "lips"]
    ceilings: tuple[float, float, float]


class Influence(NamedTuple):
    """How a control gives way to the sum s of its opponents: min(w, 1 - s), w(1 - s²) or w(1 - s)²."""

    curve: Curve
    opponents: tuple[str, ...]


@dataclass(frozen=True)
class Mixing:
    """How expression and speech share a face. Everything is keyed by control."""

    limits: Mapping[str, Limit] = field(default_factory=dict)
    influences: Mapping[str, Influence] = field(default_factory=dict)
    upper_face: frozenset[str] = frozenset()  # the rest is the lower face
    # The shapes that a control's weight is split between, each with the weight at which it is whole.
    inbetweens: Mapping[str, Pose] = field(default_factory=dict)
    correctives: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each is the product of its drivers
    exclusive: tuple[str, ...] = ()  # controls that show whole or not at all, and only one at a time


@dataclass(frozen=True, eq=False)
class Lips:
    """A head's lips, measured. The gap is the least of `rest + weights @ moves`, in millimetres."""

    rest: Floats  # for each pair of a point on the upper lip and one on the lower
    moves: Floats  # a row per control
    scale: float  # the size of this mouth, against a person's
    opener: Pose
    closers: tuple[Pose, ...]  # in order of preference
    laggards: tuple[str, ...]  # the meshes with teeth or a tongue that stay behind when the mouth opens
    drawn: bool = False  # it is a patch or a picture, and the gap is how much taller it is than when shut

    @property
    def rests_open(self) -> bool:
        return bool(self.rest.min() > RESTS_OPEN_MM * self.scale)


@dataclass(frozen=True, eq=False)
class FaceFrame:
    """Where a head's face is, in the scene's space at rest."""

    mouth: Floats  # the point where the lips meet, in their middle
    axes: Floats  # three unit rows: the character's left, up and forward
    height: float  # from the chin to the top of the head, roughly


@dataclass(frozen=True, eq=False)
class Rig:
    name: str
    controls: tuple[str, ...] = ()  # shapes and VRM expressions as the face spells them, and poses of bones
    joints: Mapping[str, Joint] = field(default_factory=dict)  # by the name of the bone
    bone_poses: Mapping[str, BonePose] = field(default_factory=dict)  # by control; several may move one bone
    # The standard name of each control that has one: "jawOpen" for "A25_Jaw_Open", "viseme_aa" for "Fcl_MTH_A".
    roles: Mapping[str, str] = field(default_factory=dict)
    drawings: Mapping[str, str] = field(default_factory=dict)  # a 2D mouth's drawing for each of Rhubarb's A to H and X
    head: "Head | None" = None
    notes: tuple[str, ...] = ()  # what the user should be told about this face
    convention: str = ""  # the set of shapes that speaks, in words
    path: Path | None = None  # the file that it was loaded from
    sources: tuple[Path, ...] = ()  # other files that it took poses from
    # Where the mesh had to decide: for each thing that a mouth does, the controls that do most of it.
    likely: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    pictures: Path | None = None  # the folder that holds a PNG for each drawing

    # What each of `motion.channels.CHANNELS` adds to the controls at 1. "viseme_aa" stands for all of its phones.
    drives: Mapping[str, Pose] = field(default_factory=dict)
    multipliers: Pose = field(default_factory=dict)  # by viseme
    rest: Pose = field(default_factory=dict)  # of the controls that do not rest at 0
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # of those that do not run from 0 to 1
    smoothing: float = 0.0  # seconds
    expressions: Mapping[str, Pose] = field(default_factory=dict)
    mixing: Mixing = Mixing()
    lips: Lips | None = None  # None where the geometry is unknown
    frame: FaceFrame | None = None  # None where the geometry is unknown

    @property
    def files(self) -> tuple[Path, ...]:
        """What it was read from, which no output may replace."""
        return tuple(dict.fromkeys(filter(None, (self.path, self.head.path if self.head else None, *self.sources))))

"""What each of a face's controls does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from lipwright.model.arrays import Floats
from lipwright.model.head import Head, Quaternion

Pose = Mapping[str, float]  # a weight, or a share, for each of some controls
Curve = Literal["linear", "exponential", "organic"]


@dataclass(frozen=True)
class Bone:
    """Local rotations of a bone at weight 0 and at weight 1."""

    closed: Quaternion
    open: Quaternion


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


@dataclass(frozen=True, eq=False)
class Lips:
    """A head's lips, measured. The gap is the least of `rest + weights @ moves`, in millimetres."""

    rest: Floats  # for each pair of a point on the upper lip and one on the lower
    moves: Floats  # a row per control
    scale: float  # the size of this mouth, against a person's
    opener: Pose
    closers: tuple[Pose, ...]  # in order of preference
    laggards: tuple[str, ...]  # the meshes with teeth or a tongue that stay behind when the mouth opens


@dataclass(frozen=True, eq=False)
class Rig:
    name: str
    controls: tuple[str, ...] = ()  # shapes, VRM expressions and bones, spelled as the face spells them
    bones: Mapping[str, Bone] = field(default_factory=dict)  # the controls that are bones
    # The standard name of each control that has one: "jawOpen" for "A25_Jaw_Open", "viseme_aa" for "Fcl_MTH_A".
    roles: Mapping[str, str] = field(default_factory=dict)
    drawings: Mapping[str, str] = field(default_factory=dict)  # a 2D mouth's drawing for each of Rhubarb's A to H and X
    head: Head | None = None
    notes: tuple[str, ...] = ()  # what the user should be told about this face
    convention: str = ""  # the set of shapes that speaks, in words
    path: Path | None = None  # the file that it was loaded from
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

    @property
    def files(self) -> tuple[Path, ...]:
        """What it was read from, which no output may replace."""
        return tuple(dict.fromkeys(filter(None, (self.path, self.head.path if self.head else None))))

"""What each of a face's controls does."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lipwright.gltf.head import Head, Quaternion


@dataclass(frozen=True)
class Bone:
    """Local rotations of a bone at weight 0 and at weight 1."""

    closed: Quaternion
    open: Quaternion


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

"""A rig file's bones: [bones] for one that swings between two rotations, and [poses] for several together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from lipwright.heads.body import find_node
from lipwright.heads.transforms import as_quaternion, as_vector
from lipwright.model.head import Head, Transform
from lipwright.model.rig import ZERO, BoneMove, BonePose, Joint
from lipwright.model.rotations import from_vectors, inverse, multiply, to_vectors
from lipwright.rigs.rig_file.entries import TomlValue

Entries = Iterable[tuple[str, TomlValue]]


@dataclass(frozen=True)
class FileBones:
    joints: Mapping[str, Joint]
    poses: Mapping[str, BonePose]

    def by_node(self) -> dict[str, dict[int, BoneMove]]:
        nodes = {name: joint.node for name, joint in self.joints.items() if joint.node is not None}
        return {control: {nodes[name]: move for name, move in pose.items()} for control, pose in self.poses.items()}

    def places(self, head: Head) -> dict[int, Transform]:
        """Where the bones rest, if that is not where the head's file has them."""
        rests = {joint.node: joint.rotation for joint in self.joints.values() if joint.node is not None}
        moved = {node: turn for node, turn in rests.items() if turn != head.nodes[node].rotation}
        return {node: head.nodes[node].rest._replace(rotation=turn) for node, turn in moved.items()}


def read_bones(head: Head | None, bones: Entries, poses: Entries) -> FileBones:
    joints, controls = dict[str, Joint](), dict[str, BonePose]()
    for name, table in bones:
        joint, ends = joint_named(head, name, table), table.fields(("closed", "open"))
        if "open" not in ends:
            table.refuse("give open = [x, y, z], the degrees by which the bone turns about its own axes.")
        closed, opened = (from_vectors(_radians(ends.get(end))) for end in ("closed", "open"))
        if not (turn := to_vectors(multiply(inverse(closed), opened))).round(9).any():
            table.refuse("open and closed are the same, so the bone would not move. Change one.")
        rest = as_quaternion(multiply(joint.rotation, closed)) if closed[:3].any() else joint.rotation
        joints[name], controls[name] = joint._replace(rotation=rest), {name: BoneMove(as_vector(turn))}
    for control, table in poses:
        if control in controls:
            table.refuse("[bones] has a control of this name. Give the pose another.")
        pose = {}
        for name, entry in _bone_entries(table):
            joints.setdefault(name, joint_named(head, name, entry))
            parts = entry.fields(("turn", "move"))
            shift = as_vector(parts["move"].numbers(3)) if "move" in parts else ZERO
            pose[name] = BoneMove(as_vector(_radians(parts.get("turn"))), shift)
        if not any(any(part) for move in pose.values() for part in move):
            table.refuse("this pose moves nothing. Give a bone its turn or move, as in Lip = { turn = [10, 0, 0] }.")
        controls[control] = pose
    return FileBones(joints, controls)


def joint_named(head: Head | None, name: str, entry: TomlValue) -> Joint:
    """The bone at rest. Of bones that share a name, "NAME#7" is the one that is node 7."""
    if head is None:
        return Joint(None, Transform().rotation)
    numbered = (index for index, node in enumerate(head.nodes) if f"{node.name}#{index}" == name)
    if (node := find_node(head, name)) is None and (node := next(numbered, None)) is None:
        entry.refuse(f"{head.path.name} has no bone called {name!r}. Check its spelling and case.")
    return Joint(node, head.nodes[node].rotation, head.nodes[node].translation)


def _bone_entries(table: TomlValue) -> Entries:
    """TOML reads the unquoted lip.L as a table in a table."""
    for name, entry in table.items():
        if isinstance(entry.value, dict) and any(isinstance(inner, dict) for inner in entry.value.values()):
            yield from ((f"{name}.{rest}", inner) for rest, inner in _bone_entries(entry))
        else:
            yield name, entry


def _radians(degrees: TomlValue | None) -> list[float]:
    radians: list[float] = np.radians(degrees.numbers(3, -360, 360) if degrees else ZERO).tolist()
    return radians

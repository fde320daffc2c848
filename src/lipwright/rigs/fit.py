"""A head's rig: its controls by their names, and their shares by what they do to its lips."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lipwright.heads import read_surfaces
from lipwright.heads.body import find_node, jaw_forward, pitching_bone, usual_forward
from lipwright.heads.gltf.transforms import slerp
from lipwright.heads.lips import FoundMouth, measure_mouth
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head, Surface
from lipwright.model.phones import VISEME_OF
from lipwright.model.rig import Bone, Lips, Pose, Rig
from lipwright.motion.channels import CONTACTS, MOUTH, NOD_DEGREES
from lipwright.rigs import names
from lipwright.rigs.conventions import conventional_rig
from lipwright.rigs.face import gap, vector
from lipwright.rigs.mapper import Mapper
from lipwright.rigs.roles import HEAD_BONE, JAW_BONE, Cast, find_roles

SEALED_MM = 0.25
JAW_DEGREES = 8.0  # of a jaw bone at weight 1, until it is measured
# The millimetres by which "ah" parts a person's lips. An artist's whole visemes are left alone over a wider range.
NATURAL_MM, DRAWN_MM = (12.5, 12.5), (10.0, 15.0)
# The least by which each of these should part the lips, so that a head whose pucker shuts them can still say "oo".
_LEAST_MM = {"round": -0.5, "funnel": 1.5, "spread": 0.0, "part": 2.0}
# What may finish a closure, in order of preference.
_CLOSERS: tuple[Pose, ...] = (
    {"mouthShrugLower": 1.0},
    {"mouthPress": 1.0},
    {"mouthRollLower": 1.0},
    {"mouthClose": 1.0, "jawOpen": 1.0},
)
_SHUT = {*CONTACTS, "viseme_PP", "viseme_FF", *(f"phone_{p}" for p, v in VISEME_OF.items() if v in ("PP", "FF"))}


def head_roles(head: Head) -> dict[str, str]:
    """A VRM is driven through its expressions where they can speak, as its players expect."""
    roles = find_roles([[name for name, binds in head.expressions.items() if binds]])
    if not conventional_rig("", roles).convention:
        roles = find_roles(dict.fromkeys(node.shapes for node in head.nodes))
    parts = [index for index, node in enumerate(head.nodes) if not node.shapes and node.name not in roles]
    for role, fits in ((JAW_BONE, names.is_jaw_bone), (HEAD_BONE, names.is_head_bone)):
        # A puppet's jaw may be a plain node. A plain node called "Head" is seldom hinged at the neck.
        found = [i for i in parts if fits(head.nodes[i].name) and (head.nodes[i].is_joint or role == JAW_BONE)]
        if found:
            best = min(found, key=lambda index: (not head.nodes[index].is_joint, len(head.lineage(index))))
            roles[head.nodes[best].name] = role
    return roles


def rig_head(head: Head, roles: Mapping[str, str], bones: Mapping[str, Bone], *, fit: bool = True) -> Rig:
    """The fitted rig of a head whose controls have these roles. `bones` are those that the user has set."""
    rig = replace(conventional_rig(head.path.name, roles), head=head, path=head.path)
    try:
        surfaces = read_surfaces(head)
    except LipwrightError:
        surfaces = ()  # `with_lips` says why
    nodes = {control: find_node(head, control) for control, role in roles.items() if role in (JAW_BONE, HEAD_BONE)}
    jaws = [node for control, node in nodes.items() if roles[control] == JAW_BONE and node is not None]
    forward = jaw_forward(head, surfaces, jaws[0]) if jaws else usual_forward(head)
    rig = _with_bones(rig, head, {control: node for control, node in nodes.items() if node is not None}, forward, bones)
    if not rig.convention or not fit:
        return rig
    rig, mouth = _with_lips(rig, head, surfaces)
    if mouth and mouth.laggards and jaws and "jaw" in rig.drives:
        # Character Creator, for one, leaves the teeth to the jaw bone.
        drives = {**rig.drives, "jaw": {**rig.drives["jaw"], head.nodes[jaws[0]].name: 0.6}}
        both, measured = _with_lips(replace(rig, drives=drives), head, surfaces)
        if measured and not measured.laggards:
            rig, mouth = both, measured
    if mouth is None:
        return rig
    nods = {control: node for control, node in nodes.items() if roles[control] == HEAD_BONE and node is not None}
    rig = _with_bones(rig, head, nods, mouth.forward, bones)
    return _warned(_fit_closure(_fit_lips(_fit_opening(rig, keep_bones=bool(bones)))))


def with_lips(rig: Rig, head: Head) -> Rig:
    """The rig with its lips measured and its shares as they are."""
    return _warned(_with_lips(replace(rig, lips=None), head, ())[0])


def _warned(rig: Rig) -> Rig:
    """The rig with a note for each fault that no weights can mend."""
    if not (lips := rig.lips):
        return rig
    notes = []
    least = gap(lips, vector(rig, Mapper(rig).map({"PP": 1.0})))
    if least > SEALED_MM * max(lips.scale, 1):
        notes.append(f"The lips of {rig.name} stay {least:.1f} mm apart on p, b and m. Add a shape that shuts them.")
    if lips.laggards:
        notes.append(f"Teeth or tongue stay behind when {rig.name} opens its jaw: {', '.join(lips.laggards)}.")
    return replace(rig, notes=(*rig.notes, *notes))


def _with_bones(rig: Rig, head: Head, nodes: Mapping[str, int], forward: Floats, given: Mapping[str, Bone]) -> Rig:
    degrees = {JAW_BONE: JAW_DEGREES, HEAD_BONE: NOD_DEGREES}
    bones = {name: pitching_bone(head, node, forward, degrees[rig.roles[name]]) for name, node in nodes.items()}
    return replace(rig, bones={**rig.bones, **bones, **given})


def _with_lips(rig: Rig, head: Head, surfaces: tuple[Surface, ...]) -> tuple[Rig, FoundMouth | None]:
    opener = {control: weight for control, weight in Mapper(rig).map({"aa": 1.0}).items() if weight > 0}
    opener = {control: share for control, share in rig.drives.get("jaw", opener).items() if share > 0}
    try:
        mouth = measure_mouth(rig, head, surfaces or read_surfaces(head), opener)
    except LipwrightError as error:
        note = f"{head.path.name} gets the preset's weights, not fitted ones: {str(error).rstrip('.')}."
        return replace(rig, notes=(*rig.notes, note)), None
    lips = Lips(mouth.rest, mouth.moves, mouth.scale, opener, (), mouth.laggards)
    cast = Cast(rig.roles)
    poses: list[Pose] = [cast.pose(closer) for closer in _CLOSERS if all(cast[role] for role in closer)]
    poses += [rig.drives["viseme_PP"]] if "viseme_PP" in rig.drives else [cast.pose({"V_Explosive": 1.0})]
    # A closer is judged where it is needed: on lips that are a little apart.
    ajar = vector(rig, opener) * 0.2
    closers = [p for p in poses if gap(lips, ajar + 0.5 * vector(rig, p)) < gap(lips, ajar) - 0.3 * lips.scale]
    return replace(rig, lips=replace(lips, closers=tuple(closers[:2]))), mouth


def _fit_opening(rig: Rig, *, keep_bones: bool) -> Rig:
    """Scale whatever opens the mouth, so that "ah" opens it by a natural amount."""
    assert rig.lips
    lips, articulated = rig.lips, "jaw" in rig.drives
    # The gap is a little curved, so the gain is looked up on it.
    gains = np.geomspace(0.1, 4, 40)
    ah = vector(rig, Mapper(rig).map({"aa": 1.0}))
    opener = vector(rig, lips.opener)
    scaled = ah * (opener > 0)
    gaps = np.maximum.accumulate(gap(lips, ah + (gains[:, None] - 1) * scaled))
    least, most = NATURAL_MM if articulated else DRAWN_MM
    wanted = np.clip(gap(lips, ah), least * lips.scale, most * lips.scale)
    gain = float(np.interp(wanted, gaps, gains))
    if lips.opener.keys() <= rig.bones.keys():
        return rig if keep_bones else _scale_bones(rig, gain)
    gain = max(gain, 0.1 if articulated else 0.4)
    gain = min(gain, max(1 / float(opener.max()), 1))
    if articulated:
        scales = {"jaw_shut", *(name for name in MOUTH if rig.drives.get(name, {}).keys() <= lips.opener.keys())}
    else:
        scales = {name for name in rig.drives if name in MOUTH or name.startswith("viseme_")}
    drives = {
        channel: {control: share * gain for control, share in pose.items()}
        if channel in scales and channel not in _SHUT
        else pose
        for channel, pose in rig.drives.items()
    }
    return replace(rig, drives=drives)


def _scale_bones(rig: Rig, gain: float) -> Rig:
    """A bone's column runs from closed to open whatever the head, so its angle is fitted in place of its share."""
    assert rig.lips
    bones, moves = dict(rig.bones), rig.lips.moves.copy()
    for control in rig.lips.opener:
        bone = bones[control]
        x, y, z, w = slerp(bone.closed, bone.open, np.array([gain]))[0].tolist()
        bones[control] = Bone(bone.closed, (x, y, z, w))
        moves[rig.controls.index(control)] *= gain
    return replace(rig, bones=bones, lips=replace(rig.lips, moves=moves))


def _fit_lips(rig: Rig) -> Rig:
    """Open the jaw a little with any lip shape that would otherwise shut the mouth."""
    assert rig.lips
    if "jaw" not in rig.drives:
        return rig
    lips, jaw, drives = rig.lips, rig.drives["jaw"], dict(rig.drives)
    half = vector(rig, jaw) / 2
    per_jaw = 2 * float(gap(lips, 2 * half) - gap(lips, half))
    for channel in _LEAST_MM.keys() & drives.keys() if per_jaw > 0 else ():
        pose = drives[channel]
        lack = _LEAST_MM[channel] * lips.scale - float(gap(lips, half + vector(rig, pose)) - gap(lips, half))
        if lack > 0:
            more = min(lack / per_jaw, 0.3)
            drives[channel] = {**pose, **{name: pose.get(name, 0) + more * share for name, share in jaw.items()}}
    return replace(rig, drives=drives)


def _fit_closure(rig: Rig) -> Rig:
    """Lower the jaw behind shut lips only as far as this head's mouthClose makes up for it."""
    assert rig.lips
    lips, shut = rig.lips, rig.drives.get("jaw_shut")
    if not shut:
        return rig
    closes = Cast(rig.roles)["mouthClose"]
    jaw = {control: share for control, share in shut.items() if control not in closes}
    rest = float(lips.rest.min())
    opened, left = (float(gap(lips, vector(rig, pose))) - rest for pose in (jaw, shut))
    if left < 0:
        shut = {**shut, **{control: shut[control] * opened / (opened - left) for control in closes}}
    elif left > (spare := lips.scale * (1.0 if lips.closers else 0.05)):
        shut = {control: share * spare / left for control, share in shut.items()}
    return replace(rig, drives={**rig.drives, "jaw_shut": shut})

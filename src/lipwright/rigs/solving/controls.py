"""What a head has to act with: its shapes under their roles, and poses of its bones for the roles that they lack."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from lipwright.heads.body import Body
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Transform
from lipwright.model.rig import EYE_TURNS, HEAD_TURNS, TURN_DEGREES, Joint, Rig
from lipwright.motion.channels import NOD_DEGREES
from lipwright.rigs.conventions import choose_speech, conventional_rig, trimmed
from lipwright.rigs.roles import HEAD_BONE, JAW_BONE, Cast
from lipwright.rigs.solving import animations, skeleton, upper_face
from lipwright.rigs.solving.casting import checked, shape_roles
from lipwright.rigs.solving.lip_bones import lip_poses
from lipwright.rigs.solving.measures import effect_of
from lipwright.rigs.solving.survey import NodePose, Survey, named_jaw, opening_controls, scaled, shapes_of, survey_head

JAW_RANGE = 2.5  # a jaw bone at weight 1 opens this many times as far as for "ah", which leaves room for a shout
_AH_MM = 12.0
_MOST_JAW_DEGREES = 40
_RICH = ("mouthPucker", "mouthFunnel", "V_Tight_O", "viseme_U", "viseme_O", "w_uw_07")  # one of these rounds the lips


@dataclass(frozen=True)
class Hints:
    """What a rig file says of a head. The solver takes it as it is."""

    roles: Mapping[str, str] = field(default_factory=dict)
    jaw: int | None = None
    skull: int | None = None
    poses: Mapping[str, NodePose] = field(default_factory=dict)
    places: Mapping[int, Transform] = field(default_factory=dict)  # of the bones that rest elsewhere than in the file
    animations: Path | None = None
    fit: bool = True


@dataclass(frozen=True, eq=False)
class Controls:
    survey: Survey  # it holds the poses
    roles: Mapping[str, str]
    misnamed: tuple[str, ...] = ()
    skull: int | None = None
    jaw: int | None = None
    jaw_share: float = 1.0  # of what a convention gives a jaw bone, since ours opens further
    sources: tuple[Path, ...] = ()  # other files that poses came from

    @property
    def jaw_control(self) -> str | None:
        return next(iter(Cast(self.roles)[JAW_BONE]), None)

    @property
    def speak_well(self) -> bool:
        """Whether the roles make a whole set for speech, which no measure has put in doubt."""
        cast = Cast(self.roles)
        return bool(choose_speech(cast) and any(cast[role] for role in _RICH) and len(self.misnamed) < 4)

    def with_poses(self, poses: Mapping[str, NodePose], roles: Mapping[str, str] | None = None) -> "Controls":
        """With the poses whose roles nothing has yet. A pose is named after its role unless `roles` says otherwise."""
        cast, known = Cast(self.roles), {**self.survey.poses, **self.roles}
        roles = {name: name for name in poses} if roles is None else roles
        new = {name: role for name, role in roles.items() if name not in known and not _is_played(cast, role)}
        poses = {
            **{name: pose for name, pose in poses.items() if name in new or name not in roles},
            **self.survey.poses,
        }
        return replace(self, survey=replace(self.survey, poses=poses), roles={**self.roles, **new})


def _is_played(cast: Cast, role: str) -> bool:
    return bool(cast[role] or cast[role.removesuffix("Left").removesuffix("Right")])


def find_controls(body: Body, hints: Hints) -> Controls:
    """The shapes, the jaw, the head, and an artist's poses."""
    named = {name: role for name, role in shape_roles(body).items() if role not in hints.roles.values()}
    jaw = named_jaw(body) if hints.jaw is None else hints.jaw
    openers = opening_controls(body, {**named, **hints.roles})
    survey, misnamed = survey_head(body, openers, jaw, hints.poses, search=hints.fit), tuple[str, ...]()
    if survey.mouth:
        believed, misnamed = checked(survey, named)
        if (misnamed and not believed) or not openers.isdisjoint(misnamed):  # the names may have led to the wrong place
            again = survey_head(body, openers & hints.roles.keys(), jaw, hints.poses)
            survey = again if again.mouth else survey
            believed, misnamed = checked(survey, named)
        # Only a wrong name that would have been acted on is worth a doubt, or a word to the user.
        used = trimmed(conventional_rig("", named)).controls if misnamed else ()
        named, misnamed = believed, tuple(name for name in misnamed if name in used)
    skull = skeleton.find_skull(survey) if hints.skull is None else hints.skull
    controls = Controls(survey, {**named, **hints.roles}, misnamed, skull)
    controls = _with_jaw(controls, skeleton.find_jaw(survey, jaw) if hints.jaw is None else hints.jaw)
    if jaw is not None and controls.jaw is None and not shapes_of(body.head):
        # The named jaw does not part what was taken for lips, so those were something else.
        controls = _with_jaw(replace(controls, survey=replace(survey, mouth=None)), jaw)
    return _with_head(_with_animations(controls, hints.animations))


def _with_jaw(controls: Controls, jaw: int | None) -> Controls:
    survey, controls = controls.survey, replace(controls, jaw=jaw)
    if jaw is None or controls.jaw_control:
        return controls
    name = survey.body.head.nodes[jaw].name
    if name in survey.poses:
        return replace(controls, roles={**controls.roles, name: JAW_BONE})
    pose = skeleton.jaw_pose(survey, jaw)
    if survey.mouth:
        effect = effect_of(survey, survey.body.moved(pose))
        if (opened := max(effect.gap, 0.5 * effect.chin, effect.size * survey.mouth.snout)) < 0.5:
            return replace(controls, jaw=None)
        gain = min(JAW_RANGE * _AH_MM / opened, _MOST_JAW_DEGREES / skeleton.JAW_DEGREES)
        pose, controls = scaled(pose, gain), replace(controls, jaw_share=1 / JAW_RANGE)
    # A shape may have the bone's name.
    name += "Bone" * (name in shapes_of(survey.body.head))
    return controls.with_poses({name: pose}, {name: JAW_BONE})


def _with_head(controls: Controls) -> Controls:
    if (skull := controls.skull) is None:
        return controls
    survey, name = controls.survey, controls.survey.body.head.nodes[skull].name
    poses = skeleton.head_poses(survey, skull)
    controls = controls.with_poses(poses)
    if name in survey.poses:
        return replace(controls, roles={name: HEAD_BONE, **controls.roles})
    if name in shapes_of(survey.body.head):
        return controls
    # A rig file may drive a nod by the name of its bone.
    return controls.with_poses({name: scaled(poses[HEAD_TURNS[0]], NOD_DEGREES / TURN_DEGREES)}, {})


def _with_animations(controls: Controls, given: Path | None) -> Controls:
    body, skull = controls.survey.body, controls.skull
    if given:
        poses, roles = animations.named_poses(body, skull, given, every=True)
        # The rig file asked for these, so they take the place of shapes.
        kept = {name: role for name, role in controls.roles.items() if role not in roles.values()}
        return _posed(replace(controls, roles=kept), poses, roles, given)
    if controls.speak_well or not any(node.is_joint for node in body.head.nodes):
        return controls
    for path in (None, *animations.files_beside(body.head)):
        try:
            poses, roles = animations.named_poses(body, skull, path)
        except LipwrightError:  # nobody asked for this file, so its faults are no reason to stop
            continue
        if poses and (posed := _posed(controls, poses, roles, path)).speak_well:
            return posed
    return controls


def _posed(controls: Controls, poses: Mapping[str, NodePose], roles: Mapping[str, str], path: Path | None) -> Controls:
    posed = controls.with_poses(poses, roles)
    survey = replace(posed.survey, whole=posed.survey.whole | frozenset(poses))
    return replace(posed, survey=survey, sources=(path,) if path else ())


def with_face_bones(controls: Controls) -> Controls:
    """With poses of the lips, lids, brows and eyes, for what no shape does."""
    survey, skull, cast = controls.survey, controls.skull, Cast(controls.roles)
    if not any(node.is_joint for node in survey.body.head.nodes):
        return controls
    looks = any(role.startswith(("eyeLook", "look")) for role in controls.roles.values())
    brows = any(role.startswith("brow") for role in controls.roles.values())
    eyes = {} if looks and brows and cast["eyeBlink"] else upper_face.find_eyeballs(survey, skull)
    poses = upper_face.eye_poses(survey, eyes) if eyes and not looks else {}
    if survey.mouth and not (cast["mouthPucker"] and cast["mouthSmile"]):
        poses |= lip_poses(survey, controls.jaw)
    if survey.mouth and not cast["eyeBlink"]:
        poses |= upper_face.lid_poses(survey, skull, eyes)
    if survey.mouth and not brows:
        poses |= upper_face.brow_poses(survey, skull, eyes)
    return controls.with_poses(poses)


def with_skeleton(rig: Rig, survey: Survey) -> Rig:
    """The rig with the survey's poses, and the joints that they move."""
    body, head = survey.body, survey.body.head
    carrying = [pose for name, pose in survey.poses.items() if rig.roles.get(name) in (*HEAD_TURNS, HEAD_BONE)]
    joints: dict[str, Joint] = {}
    for node in sorted({node for pose in survey.poses.values() for node in pose}):
        name, (translation, rotation, _) = head.nodes[node].name, body.place(node)
        joint = Joint(node, rotation, translation, additive=any(node in pose for pose in carrying))
        joints[f"{name}#{node}" if name in joints else name] = joint
    names = {joint.node: name for name, joint in joints.items()}
    poses = {control: {names[node]: move for node, move in pose.items()} for control, pose in survey.poses.items()}
    bounds = {name: (-1.0, 1.0) for name, role in rig.roles.items() if role in (*HEAD_TURNS, *EYE_TURNS)}
    if head.gaze and head.gaze.by == "bone":  # the eyes of many avatars are flat, and leave the face if turned further
        inner, outer, down, up = (
            min(one.output / TURN_DEGREES, 1.0)
            for one in (head.gaze.inner, head.gaze.outer, head.gaze.down, head.gaze.up)
        )
        ranges = zip(EYE_TURNS, ((-up, down), (-inner, outer), (-up, down), (-outer, inner)), strict=True)
        bounds |= {role: (low, high) for role, (low, high) in ranges if role in bounds and low < 0 < high}
    return replace(rig, joints=joints, bone_poses=poses, bounds={**bounds, **rig.bounds})

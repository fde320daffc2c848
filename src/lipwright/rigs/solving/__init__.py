"""A head's rig. Names say what its controls are meant to do, and the mesh says what they do."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from lipwright.heads.body import Body, read_body, skeleton_of
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head
from lipwright.model.rig import RESTS_OPEN_MM, Pose, Rig
from lipwright.rigs.conventions import conventional_rig
from lipwright.rigs.roles import HEAD_BONE, Cast
from lipwright.rigs.solving import fit, speech
from lipwright.rigs.solving.casting import exclusive_of, shows
from lipwright.rigs.solving.controls import Controls, Hints, find_controls, with_face_bones, with_skeleton
from lipwright.rigs.solving.measures import Effect, effect_of, effects_of, rest_gap
from lipwright.rigs.solving.skeleton import shutting_pose
from lipwright.rigs.solving.survey import OPENING, Survey, face_frame, likely_openers, shapes_of, survey_head
from lipwright.rigs.solving.upper_face import find_blinks

__all__ = ["Hints", "Solution", "measured", "moves_mouth", "shapes_of", "solve_head"]

JAW_CLOSE = "jawClose"  # the pose that shuts a jaw which rests open
_NO_HINTS = Hints()
_CLOSER_MM = 3.0


class Solution(NamedTuple):
    rig: Rig  # with every control that has a role, used or not. It has no convention if it cannot speak
    survey: Survey
    closers: tuple[Pose, ...] = ()  # that were found by measure
    notes: tuple[str, ...] = ()  # those of the rig's notes that hold whatever drives it


def solve_head(head: Head, hints: Hints = _NO_HINTS) -> Solution:
    body, unread = _body(head, hints)
    controls = find_controls(body, hints)
    mouth = controls.survey.mouth
    # Measuring every shape is the slow part, and a head with good names never needs it.
    all_effects = cache(partial(_shape_effects, controls))
    effects = cache(lambda: speech.on_the_lips(all_effects(), controls.roles))
    controls = _with_blinks(controls, all_effects)
    unsure = not controls.speak_well
    controls = with_face_bones(controls)
    rig, survey = _named_rig(controls), controls.survey
    if mouth and unsure:
        rig = _solved_if_better(rig, controls, effects())
    elif mouth:
        rig = speech.with_weak_parts_solved(rig, survey, effects)
    if mouth and (not rig.convention or rig.convention == speech.SOLVED or controls.misnamed):
        rig = replace(rig, likely=speech.likely_controls(all_effects()))
    elif not rig.convention and (openers := likely_openers(body)):
        rig = replace(rig, likely={"open the mouth": openers[: speech.MOST_LIKELY]})
    rig = replace(rig, frame=face_frame(survey, controls.skull, fit.opener_of(rig)))
    if not rig.convention or not hints.fit or rig.mixing.exclusive:
        return Solution(with_skeleton(rig, survey), survey, notes=rig.notes)
    if not mouth:
        cause = unread or "no parting of lips was found on it"
        note = f"{rig.name} gets the preset's weights, not fitted ones: {cause}."
        rig = replace(rig, notes=(*rig.notes, note))
        return Solution(with_skeleton(rig, survey), survey, notes=rig.notes)
    return _fitted(rig, controls, effects, hints)


def measured(rig: Rig, solution: Solution) -> Rig:
    """The rig of the same head with its lips measured again, after a rig file has changed what drives them."""
    survey = solution.survey
    if not survey.mouth:
        survey = survey_head(survey.body, fit.opener_of(rig), None, survey.poses)
    if not survey.mouth or rig.mixing.exclusive:
        return replace(rig, lips=None)
    return fit.with_faults(fit.with_lips(rig, survey, solution.closers))


def moves_mouth(rig: Rig, survey: Survey) -> bool:
    """Whether anything that speech drives moves a vertex, or changes a material."""
    spoken = {control for channel, pose in rig.drives.items() if fit.is_spoken(channel) for control in pose}
    body = survey.body
    return any(
        (not body.surfaces or len(survey.morph(name).vertices) > 0) if name in survey.poses else shows(body, name)
        for name in spoken
    )


def _body(head: Head, hints: Hints) -> tuple[Body, str]:
    """The body, and why it has no geometry if it has none."""
    try:
        body, unread = read_body(head), ""
    except LipwrightError as error:
        body, unread = skeleton_of(head), str(error).rstrip(".")
    return body.placed(hints.places) if hints.places else body, unread


def _shape_effects(controls: Controls) -> dict[str, Effect]:
    """Of the shapes and the jaw bone. A VRM's players reach only its expressions, so those stand for their shapes."""
    head = controls.survey.body.head
    bound = {binds[0][1] for binds in head.expressions.values() if len({shape for _, shape, _ in binds}) == 1}
    names = [name for name in shapes_of(head) if name in head.expressions or name not in bound]
    if any(controls.roles.get(name) in OPENING for name in head.expressions):
        names = list(head.expressions)
    return effects_of(controls.survey, [*names, *filter(None, [controls.jaw_control])])


def _with_blinks(controls: Controls, effects: Callable[[], Mapping[str, Effect]]) -> Controls:
    survey = controls.survey
    if not survey.mouth or Cast(controls.roles)["eyeBlink"]:
        return controls
    blinks = find_blinks(survey, {name: effect for name, effect in effects().items() if name not in controls.roles})
    return replace(controls, roles={**controls.roles, **blinks})


def _named_rig(controls: Controls) -> Rig:
    """The rig that the roles alone give."""
    survey, jaw = controls.survey, controls.jaw_control
    head = survey.body.head
    rig = conventional_rig(head.path.name, controls.roles)
    drives = {
        channel: {name: share * (controls.jaw_share if name == jaw else 1) for name, share in pose.items()}
        for channel, pose in rig.drives.items()
    }
    if nods := Cast(controls.roles)[HEAD_BONE]:  # the rig file's own
        drives["nod"] = dict.fromkeys(nods, 1.0)
    spoken = {name for channel, pose in drives.items() if fit.is_spoken(channel) for name in pose}
    if spoken - {jaw} and spoken <= survey.poses.keys():
        source = "poses from animations" if spoken & survey.whole else "jaw and lip bones"
        rig = replace(rig, convention=source, notes=())
    if controls.misnamed:
        listed = ", ".join(controls.misnamed[:6]) + "..." * (len(controls.misnamed) > 6)
        rig = replace(rig, notes=(f"In {rig.name}, these shapes do not do what their names say: {listed}.",))
    mixing = replace(rig.mixing, exclusive=exclusive_of(head, controls.roles))
    return replace(rig, drives=drives, mixing=mixing, head=head, path=head.path, sources=controls.sources)


def _solved_if_better(rig: Rig, controls: Controls, effects: Mapping[str, Effect]) -> Rig:
    """Names that only open the mouth give way to shapes that can also round and spread it."""
    survey = controls.survey
    solved = speech.solved_drives(survey, effects, controls.roles)
    if all(name in survey.poses for pose in solved.values() for name in pose):
        return rig
    better = not rig.convention or controls.misnamed or speech.has_contrast(survey, solved)
    return speech.speaking_by(replace(rig, notes=rig.notes if controls.misnamed else ()), solved) if better else rig


def _fitted(rig: Rig, controls: Controls, effects: Callable[[], Mapping[str, Effect]], hints: Hints) -> Solution:
    survey, closers = controls.survey, list[Pose]()
    driven = {name for pose in rig.drives.values() for name in pose}
    spare = [name for name in (*shapes_of(survey.body.head), controls.jaw_control) if name and name not in driven]
    rig = speech.with_teeth(rig, survey, spare)
    if rest_gap(survey) > RESTS_OPEN_MM:
        rig, survey = _with_shut_mouth(rig, controls, effects())
    elif rig.convention == speech.SOLVED or (rest_gap(survey) > 0.1 and not Cast(rig.roles)["mouthClose"]):
        closers.append(speech.shutting_shapes(survey, effects(), _CLOSER_MM)[0])
    rig = replace(rig, controls=tuple(dict.fromkeys([*rig.controls, *(name for pose in closers for name in pose)])))
    rig = fit.with_lips(with_skeleton(rig, survey), survey, closers)
    if rig.lips and not rig.lips.drawn and not fit.opener_of(rig).keys() <= hints.poses.keys():
        rig = fit.fit_opening(rig)
        rig = fit.fit_jaw(rig, survey, controls.jaw_control) if controls.jaw_control else rig
    rig = fit.fit_release(fit.fit_closure(fit.fit_lips(rig)))
    return Solution(fit.with_faults(rig), survey, tuple(closers), rig.notes)


def _with_shut_mouth(rig: Rig, controls: Controls, effects: Mapping[str, Effect]) -> tuple[Rig, Survey]:
    """A mouth that rests open is left so in silence, as its artist made it, and is shut for speech."""
    survey, jaw = controls.survey, controls.jaw_control
    rest = rest_gap(survey)
    if rest + effect_of(survey, survey.mixed(rig.drives.get("viseme_PP", {}))).gap < fit.SEALED_MM:
        return rig, survey
    by_bones = fit.opener_of(rig).keys() <= survey.poses.keys()
    shut, narrowed = speech.shutting_shapes(survey, effects, rest + 0.1)
    if jaw and (by_bones or narrowed < rest) and (pose := shutting_pose(survey, survey.poses[jaw])):
        poses = {JAW_CLOSE: pose, **survey.poses}
        survey, shut = (
            replace(survey, poses=poses, whole=survey.whole | {JAW_CLOSE}, held=poses[JAW_CLOSE] if by_bones else {}),
            {JAW_CLOSE: 1.0},
        )
    elif narrowed < 0.3 * rest:
        return rig, survey
    # An artist's whole shapes were made to look right on the open mouth.
    return speech.with_closure(rig, shut, throughout=by_bones or "jaw" in rig.drives), survey

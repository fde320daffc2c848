"""How a head speaks where its names do not say: sounds, teeth and closures from what its controls measure."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from lipwright.model.phones import VISEME_OF, VISEMES
from lipwright.model.rig import Pose, Rig
from lipwright.rigs.conventions import VOWELS
from lipwright.rigs.roles import Cast
from lipwright.rigs.solving.fit import added, is_spoken, opener_of, staying_behind
from lipwright.rigs.solving.measures import Effect, effect_of, inner_drops, rest_gap
from lipwright.rigs.solving.sounds import solve_articulator, solve_closing, solve_visemes
from lipwright.rigs.solving.survey import Survey

SOLVED = "shapes solved from the mesh"
_LEAST_AH_MM = 2.0
_CONTRAST_MM = 2.0  # between the widths of "ee" and "oo", for a viewer to tell them apart
_LEAST_ROUNDING_MM = 5.0
MOST_LIKELY = 4
_EMOTIONS = ("happy", "sad", "angry", "surprised", "relaxed")


def on_the_lips(effects: Mapping[str, Effect], roles: Mapping[str, str]) -> dict[str, Effect]:
    """The controls that speech may use: they move the lips, and would not make the eyes twitch with each sound."""
    return {
        name: effect
        for name, effect in effects.items()
        if effect.size > 0.5 and effect.elsewhere < 2 + effect.size * (roles.get(name) not in _EMOTIONS)
    }


def solved_drives(survey: Survey, effects: Mapping[str, Effect], roles: Mapping[str, str]) -> dict[str, Pose]:
    """A drive for each viseme; none if "ah" would not open the mouth."""
    cast = Cast(roles)
    named = {viseme: cast[f"viseme_{viseme}"] for viseme in VISEMES}
    # A mouth that rests open and cannot shut keeps that as the start of its vowels.
    rest = rest_gap(survey)
    shuts = rest < 1 or shutting_shapes(survey, effects, rest)[1] > 0.7 * rest
    poses = solve_visemes(effects, rest if shuts else 1.0, named)
    opens = effect_of(survey, survey.mixed(poses["aa"])).gap + (rest if shuts else 0) > _LEAST_AH_MM
    return {f"viseme_{viseme}": pose for viseme, pose in poses.items()} if opens else {}


def with_weak_parts_solved(rig: Rig, survey: Survey, effects: Callable[[], Mapping[str, Effect]]) -> Rig:
    """The rig of a named set, with other shapes for a vowel that it lacks, or for rounding that it hardly shows."""
    if rig.convention in ("five vowels", "15 visemes") and not rig.mixing.exclusive:
        lacking = [channel for vowel in VOWELS if (channel := f"viseme_{vowel}") not in rig.roles.values()]
        solved = solved_drives(survey, effects(), rig.roles) if lacking else {}
        return with_drives(rig, {channel: solved[channel] for channel in lacking if solved.get(channel)})

    def rounding(pose: Pose) -> float:
        effect = effect_of(survey, survey.mixed(pose))
        return effect.forward - effect.width

    if "jaw" in rig.drives and (named := rounding(rig.drives.get("round", {}))) < _LEAST_ROUNDING_MM:
        pose = solve_articulator(effects(), "round")
        return with_drives(rig, {"round": pose}) if rounding(pose) > named + _CONTRAST_MM else rig
    return rig


def has_contrast(survey: Survey, drives: Mapping[str, Pose]) -> bool:
    """Whether "oo" differs from "ee" in more than its opening."""
    oo, ee = (effect_of(survey, survey.mixed(drives.get(f"viseme_{vowel}", {}))) for vowel in "UI")
    return ee.width - oo.width + max(oo.forward - ee.forward, 0) > _CONTRAST_MM


def speaking_by(rig: Rig, drives: Mapping[str, Pose]) -> Rig:
    """The rig with these drives for its whole mouth."""
    others = {channel: pose for channel, pose in rig.drives.items() if not is_spoken(channel)}
    return with_drives(replace(rig, drives=others, convention=SOLVED), drives)


def with_drives(rig: Rig, drives: Mapping[str, Pose]) -> Rig:
    controls = dict.fromkeys([*rig.controls, *(control for pose in drives.values() for control in pose)])
    return replace(rig, controls=tuple(controls), drives={**rig.drives, **drives})


def with_teeth(rig: Rig, survey: Survey, spare: Iterable[str]) -> Rig:
    """The rig with each piece that would stay behind (teeth, tongue) driven by a spare control that drops it."""
    if not (behind := staying_behind(survey, opener_of(rig))):
        return rig
    assert survey.mouth
    followers = {}
    for control in spare:
        morph = survey.morph(control)
        drops, effect = inner_drops(survey, morph), effect_of(survey, morph)
        lengths = np.linalg.norm(survey.mouth.inner.moves(morph), axis=1) * 1000 / survey.mouth.scale
        # A jaw bone may drop the skin as well.
        if (effect.size < 0.5 or control in survey.poses) and effect.elsewhere < 0.2 * drops.max():
            followers[control] = np.where((drops > 3) & (drops > 0.6 * lengths), drops, 0)
    while behind and followers:
        best = max(
            followers, key=lambda control: (np.count_nonzero(followers[control][behind]), followers[control].sum())
        )
        drops = followers.pop(best)
        if not (carried := [piece for piece in behind if drops[piece]]):
            break
        chins = {name: effect_of(survey, survey.mixed(p)).chin for name, p in rig.drives.items() if is_spoken(name)}
        shares = {name: min(chin / float(drops[carried].max()), 1) for name, chin in chins.items() if chin > 0.5}
        rig = with_drives(rig, {name: added(rig.drives[name], {best: share}) for name, share in shares.items()})
        behind = [piece for piece in behind if piece not in carried]
    return rig


def shutting_shapes(survey: Survey, effects: Mapping[str, Effect], millimetres: float) -> tuple[Pose, float]:
    """The shapes that narrow the gap by this much, or as far as they can, and the millimetres by which they do."""
    narrowing = {name: e for name, e in effects.items() if e.gap < -0.3 and e.elsewhere < -0.5 * e.gap + 0.5}
    pose = solve_closing(narrowing, millimetres)
    if (narrowed := -effect_of(survey, survey.mixed(pose)).gap) < 0.3:
        return {}, 0.0
    # Least squares stops a little short, and a closure must not.
    pose = added({}, pose, min(millimetres / narrowed, 1 / max(pose.values())))
    return pose, -effect_of(survey, survey.mixed(pose)).gap


def with_closure(rig: Rig, shut: Pose, *, throughout: bool) -> Rig:
    """The rig of a mouth that rests open, held shut through all speech or only for p, b and m."""
    if throughout:
        return with_drives(rig, {"envelope": shut})
    closures = ["viseme_PP" if "viseme_aa" in rig.drives else "close"]
    closures += [name for name in rig.drives if VISEME_OF.get(name.removeprefix("phone_")) == "PP"]
    bites = {"viseme_FF": added({}, shut, 0.7)} if "viseme_aa" in rig.drives else {}
    return with_drives(rig, dict.fromkeys(closures, shut) | bites)


def likely_controls(effects: Mapping[str, Effect]) -> dict[str, tuple[str, ...]]:
    """For each thing that a mouth does, the controls that do most of it."""
    tasks = {
        "open the mouth": {name: e.gap for name, e in effects.items()},
        "round the lips": {name: e.forward - e.width for name, e in effects.items()},
        "spread the lips": {name: e.width for name, e in effects.items()},
        "shut the lips": {name: -2 * e.gap for name, e in effects.items()},
    }
    ranked = {
        task: sorted((n for n in mm if mm[n] > 2), key=mm.__getitem__, reverse=True) for task, mm in tasks.items()
    }
    return {task: tuple(controls[:MOST_LIKELY]) for task, controls in ranked.items() if controls}

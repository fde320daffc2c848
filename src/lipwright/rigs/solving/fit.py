"""Fitting a rig's shares to what its controls do to the lips of its head."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.phones import PHONE_INDEX, PHONES, VISEME_OF, VISEMES
from lipwright.model.rig import HEAD_TURNS, Lips, Pose, Rig
from lipwright.motion.channels import CONTACTS, MOUTH, PHONE_OF_VISEME, TARGETS
from lipwright.rigs.face import gap, vector, viseme_weights
from lipwright.rigs.roles import HEAD_BONE, Cast
from lipwright.rigs.solving.measures import effect_of, inner_drops
from lipwright.rigs.solving.survey import Survey

SEALED_MM = 0.25
# The millimetres by which "ah" parts a person's lips. An artist's whole visemes are left alone over a wider range.
NATURAL_MM, DRAWN_MM = (12.5, 12.5), (10.0, 15.0)
# The least by which each of these should part the lips, so that a head whose pucker shuts them can still say "oo".
_LEAST_MM = {"round": -0.5, "funnel": 1.5, "spread": 0.0, "part": 2.0}
_VOWEL_MM = 1.5  # the least gap of a whole vowel
# What may finish a closure, in order of preference.
_CLOSERS: tuple[Pose, ...] = (
    {"mouthShrugLower": 1.0},
    {"mouthPress": 1.0},
    {"mouthRollLower": 1.0},
    {"mouthClose": 1.0, "jawOpen": 1.0},
    {"V_Explosive": 1.0},
)
_SHUT = {*CONTACTS, "viseme_PP", "viseme_FF", *(f"phone_{p}" for p, v in VISEME_OF.items() if v in ("PP", "FF"))}
_LOWER_INNER = re.compile("(?!.*(up|top)).*(teeth|tooth|tongue)", re.I)
_FOLLOWS = 0.15  # the part of the chin's drop that counts as following it


def is_spoken(channel: str) -> bool:
    return channel in MOUTH or channel.startswith("viseme_")


def added(pose: Pose, more: Pose, gain: float = 1.0) -> Pose:
    return {**pose, **{control: pose.get(control, 0.0) + gain * share for control, share in more.items()}}


def saying(rig: Rig, viseme: str) -> Floats:
    """The weights for a viseme as the drives have it, before any lips are sealed or parted."""
    return viseme_weights(replace(rig, lips=None))[VISEMES.index(viseme)]


def opener_of(rig: Rig) -> Pose:
    pose = rig.drives.get("jaw") or rig.drives.get("viseme_aa") or rig.drives.get("large", {})
    return {control: share for control, share in pose.items() if share > 0}


def with_lips(rig: Rig, survey: Survey, closing: Iterable[Pose]) -> Rig:
    """The rig with its lips measured and its shares as they are. `closing` are more poses that may shut them."""
    mouth = survey.mouth
    assert mouth
    rest = mouth.gaps(survey.body.positions)
    moves = np.array([mouth.gap_moves(survey.morph(control)) for control in rig.controls]).reshape(-1, len(rest))
    moves[[rig.roles.get(control) in (*HEAD_TURNS, HEAD_BONE) for control in rig.controls]] = 0  # both lips go along
    if mouth.drawn:  # it is shut when it is as thin as it gets
        rest = -np.minimum(vector(rig, rig.drives.get("viseme_PP", {})) @ moves, 0)
    opener, cast = opener_of(rig), Cast(rig.roles)
    laggards = () if mouth.drawn else _laggards(survey, opener)
    lips = Lips(rest.astype(np.float32), moves.astype(np.float32), mouth.scale, opener, (), laggards, mouth.drawn)
    poses: list[Pose] = [cast.pose(closer) for closer in _CLOSERS if all(cast[role] for role in closer)]
    poses += [rig.drives.get("viseme_PP", {}), *closing]
    if lips.rests_open:
        poses = [rig.drives.get("envelope", {}), *poses[::-1]]
    # A closer is judged where it is needed: on lips that are a little apart.
    ajar = vector(rig, opener) * 0.2
    closers = [p for p in poses if gap(lips, ajar + 0.5 * vector(rig, p)) < gap(lips, ajar) - 0.3 * lips.scale]
    return replace(rig, lips=replace(lips, closers=tuple(closers[:2])))


def with_faults(rig: Rig) -> Rig:
    """The rig with a note for each fault that no weights can mend."""
    if not (lips := rig.lips):
        return rig
    notes = []
    least = gap(lips, viseme_weights(rig)[VISEMES.index("PP")])
    if least > SEALED_MM * max(lips.scale, 1):
        cause = "Its mouth rests open, and no shape shuts it without moving the rest of the face. " * lips.rests_open
        notes.append(
            f"The lips of {rig.name} stay {least:.1f} mm apart on p, b and m. {cause}Add a shape that shuts them."
        )
    if lips.laggards:
        notes.append(f"Teeth or tongue stay behind when {rig.name} opens its jaw: {', '.join(lips.laggards)}.")
    return replace(rig, notes=(*rig.notes, *notes))


def staying_behind(survey: Survey, opener: Pose) -> list[int]:
    """Which of the mouth's inner pieces stay where they are while this pose drops the chin."""
    morph = survey.mixed(opener)
    chin = effect_of(survey, morph).chin
    return np.flatnonzero(inner_drops(survey, morph) < _FOLLOWS * chin).tolist() if chin > 3 else []


def _laggards(survey: Survey, opener: Pose) -> tuple[str, ...]:
    body, mouth = survey.body, survey.mouth
    assert mouth
    behind = body.surface_of(mouth.inner.vertices[staying_behind(survey, opener), 0])
    nodes = {body.surfaces[index].node for index in behind.tolist()}
    moving = {body.surfaces[index].node for index in np.unique(body.surface_of(survey.mixed(opener).vertices)).tolist()}
    nodes |= {
        s.node for s in body.surfaces if s.node not in moving and _LOWER_INNER.match(body.head.nodes[s.node].name)
    }
    return tuple(body.head.nodes[node].name for node in sorted(nodes))


def fit_opening(rig: Rig) -> Rig:
    """Scale whatever opens the mouth, so that "ah" opens it by a natural amount."""
    assert rig.lips
    lips, articulated = rig.lips, "jaw" in rig.drives
    opener, ah = vector(rig, lips.opener), saying(rig, "aa")
    if not opener.any() or (lips.rests_open and not rig.drives.get("envelope")):  # the artist's sizes are all we have
        return rig
    # The gap is a little curved, so the gain is looked up on it.
    gains = np.geomspace(0.1, 4, 40)
    gaps = np.maximum.accumulate(gap(lips, ah + (gains[:, None] - 1) * ah * (opener > 0)))
    least, most = NATURAL_MM if articulated else DRAWN_MM
    gain = float(np.interp(np.clip(gap(lips, ah), least * lips.scale, most * lips.scale), gaps, gains))
    gain = min(max(gain, 0.1 if articulated else 0.4), max(1 / float(opener.max()), 1))
    if articulated:
        scales = {"jaw_shut", *(name for name in MOUTH if rig.drives.get(name, {}).keys() <= lips.opener.keys())}
    else:
        scales = set(filter(is_spoken, rig.drives))
    drives = {name: added({}, pose, gain) if name in scales - _SHUT else pose for name, pose in rig.drives.items()}
    return replace(rig, drives=drives)


def fit_jaw(rig: Rig, survey: Survey, jaw: str) -> Rig:
    """Where whole visemes open too little even at full weight, a jaw bone makes up the rest."""
    assert rig.lips and survey.mouth
    lack = DRAWN_MM[0] * rig.lips.scale - float(gap(rig.lips, saying(rig, "aa")))
    per_jaw = effect_of(survey, survey.morph(jaw)).gap * survey.mouth.scale
    if "viseme_aa" not in rig.drives or lack < rig.lips.scale or per_jaw <= lack:
        return rig
    phones = {f"viseme_{name}": phone for name, phone in PHONE_OF_VISEME.items()} | {f"phone_{p}": p for p in PHONES}
    openings = {
        name: float(TARGETS[PHONE_INDEX[phones[name]], 0]) for name in phones.keys() & rig.drives.keys() - _SHUT
    }
    drives = {name: added(rig.drives[name], {jaw: opening * lack / per_jaw}) for name, opening in openings.items()}
    return replace(rig, drives={**rig.drives, **drives})


def fit_lips(rig: Rig) -> Rig:
    """Open the jaw a little with any lip shape that would otherwise shut the mouth."""
    assert rig.lips
    if "jaw" not in rig.drives:
        return _fit_vowels(rig)
    lips, jaw, drives = rig.lips, rig.drives["jaw"], dict(rig.drives)
    half = vector(rig, jaw) / 2
    per_jaw = 2 * float(gap(lips, 2 * half) - gap(lips, half))
    for channel in sorted(_LEAST_MM.keys() & drives.keys()) if per_jaw > 0 else ():
        parted = float(gap(lips, half + vector(rig, drives[channel])) - gap(lips, half))
        if (lack := _LEAST_MM[channel] * lips.scale - parted) > 0:
            drives[channel] = added(drives[channel], jaw, min(lack / per_jaw, 0.3))
    # Lips that overlap at rest would swallow the little that "oo" opens them.
    if (
        per_jaw > 0
        and (lack := _VOWEL_MM * lips.scale - float(gap(lips, saying(replace(rig, drives=drives), "U")))) > 0
    ):
        drives["round"] = added(drives.get("round", {}), jaw, min(lack / per_jaw, 0.3))
    return replace(rig, drives=drives)


def _fit_vowels(rig: Rig) -> Rig:
    """The same for whole visemes: a vowel whose shape leaves the lips shut gets a little of "ah"."""
    assert rig.lips
    lips, ah, drives = rig.lips, rig.drives.get("viseme_aa", {}), dict(rig.drives)
    held = vector(rig, rig.drives.get("envelope", {}))
    per_ah = float(gap(lips, held + vector(rig, ah)) - gap(lips, held))
    for channel in ("viseme_E", "viseme_I", "viseme_O", "viseme_U") if per_ah > lips.scale else ():
        lack = _VOWEL_MM * lips.scale - float(gap(lips, held + vector(rig, drives.get(channel, {}))))
        if lack > 0 and channel in drives:
            drives[channel] = added(drives[channel], ah, min(lack / per_ah, 0.3))
    return replace(rig, drives=drives)


def fit_closure(rig: Rig) -> Rig:
    """Lower the jaw behind shut lips only as far as this head's mouthClose makes up for it."""
    assert rig.lips
    lips, shut = rig.lips, rig.drives.get("jaw_shut")
    if not shut:
        return rig
    closes = Cast(rig.roles)["mouthClose"]
    jaw = {control: share for control, share in shut.items() if control not in closes}
    opened, left = (float(gap(lips, vector(rig, pose)) - lips.rest.min()) for pose in (jaw, shut))
    if lips.rests_open:  # its jaw is low enough already
        shut = {}
    elif left < 0:
        shut = {**shut, **{control: shut[control] * opened / (opened - left) for control in closes}}
    elif left > (spare := lips.scale * (1.0 if lips.closers else 0.05)):
        shut = added({}, shut, spare / left)
    return replace(rig, drives={**rig.drives, "jaw_shut": shut})


def fit_release(rig: Rig) -> Rig:
    """Where shapes hold an open mouth shut, the jaw opens it by letting them go, and only then by dropping further."""
    assert rig.lips
    lips, held, jaw = rig.lips, rig.drives.get("envelope"), rig.drives.get("jaw")
    if not held or not jaw or held.keys() <= rig.bone_poses.keys():
        return rig
    shut = float(gap(lips, vector(rig, held)))
    by_release, by_jaw = float(lips.rest.min()) - shut, float(gap(lips, vector(rig, added(held, jaw)))) - shut
    release = min(by_jaw / by_release, 1.0)
    kept = added({}, jaw, max(1 - by_release / max(by_jaw, 1e-6), 0.01))
    return replace(rig, drives={**rig.drives, "jaw": added(kept, held, -release)})

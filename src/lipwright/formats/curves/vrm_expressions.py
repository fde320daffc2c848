"""The weights of a VRM's expressions that make a player show a clip."""

from collections.abc import Mapping

import numpy as np

from lipwright.formats.tracks import moving_controls
from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip
from lipwright.model.head import ExpressionRules
from lipwright.model.rig import Rig
from lipwright.rigs.conventions import fill_visemes

VOWELS = {"viseme_aa": "aa", "viseme_I": "ih", "viseme_U": "ou", "viseme_E": "ee", "viseme_O": "oh"}
GAZE = ("lookUp", "lookDown", "lookLeft", "lookRight")  # presets that a .vrma must not animate
MOODS = ("happy", "angry", "sad", "relaxed", "surprised", "neutral")
BLINKS = ("blink", "blinkLeft", "blinkRight")
PRESETS = (*VOWELS.values(), *GAZE, *MOODS, *BLINKS)
# Players give the presets of a VRM 0 avatar their VRM 1 names.
VRM0_NAMES = {
    "aa": "A", "ih": "I", "ou": "U", "ee": "E", "oh": "O", "blinkLeft": "Blink_L", "blinkRight": "Blink_R",
    "happy": "Joy", "sad": "Sorrow", "relaxed": "Fun",
}  # fmt: skip
SPELLINGS = {name.lower(): name for name in PRESETS} | {old.lower(): name for name, old in VRM0_NAMES.items()}
ROLES = VOWELS | {"eyeBlink": "blink", "eyeBlinkLeft": "blinkLeft", "eyeBlinkRight": "blinkRight"}

SHOWN = 0.5  # the weight above which a binary expression shows
LEAST_OPENING = 0.15  # the vowels together, below which a binary mouth looks better shut
MOST_MUTED = 0.5  # of the vowels, by expressions that blend them out; beyond this they cannot be made up for
# An expression that must give way to speech stays away over pauses shorter than twice this, so that it cannot flicker.
HOLD_SECONDS, FADE_SECONDS = 0.25, 0.15


def expression_weights(clip: Clip) -> dict[str, Floats]:
    """By the names that players know the expressions by."""
    rig = clip.rig
    owned = rig.head.rules if rig.head else {}
    rules = {name: rule for control, rule in owned.items() if (name := expression_of(rig, control))}
    weights = _wanted(clip)
    rules = {name: rules.get(name, ExpressionRules()) for name in weights}
    return _unmuted(_snapped(weights, rules), rules, clip.fps)


def expression_of(rig: Rig, control: str) -> str | None:
    """The expression that plays a control, if a .vrma can reach one."""
    owned = rig.head.expressions if rig.head else {}
    if control in rig.bone_poses:
        return None
    if rig.head and rig.head.vrm_version == 1 and control in owned:
        name = control
    else:
        preset = SPELLINGS.get(control.lower()) or ROLES.get(rig.roles.get(control, ""))
        if not (preset or control in owned or not rig.head):
            return None
        name = preset or control
    return None if name in GAZE else name


def _wanted(clip: Clip) -> dict[str, Floats]:
    """A consonant's shape that no expression reaches is mixed from the vowels."""
    rig, stand_ins = clip.rig, fill_visemes({role.removeprefix("viseme_"): {name: 1} for role, name in VOWELS.items()})
    groups: dict[tuple[str, str], Floats] = {}  # shapes that have one role move together, and count once
    for column in moving_controls(clip):
        control = rig.controls[column]
        role, name = rig.roles.get(control, control), expression_of(rig, control)
        for target, share in ({name: 1.0} if name else stand_ins.get(role, {})).items():
            groups[target, role] = np.maximum(groups.get((target, role), 0), share * clip.weights[:, column])
    weights: dict[str, Floats] = {}
    for (name, _), curve in groups.items():
        weights[name] = np.minimum(weights.get(name, 0) + curve, 1)
    return weights


def _snapped(weights: Mapping[str, Floats], rules: Mapping[str, ExpressionRules]) -> dict[str, Floats]:
    """Binary expressions at 0 or 1. The strongest vowel shows whenever the mouth is open, however weak it is."""
    snapped = {name: (curve > SHOWN) * 1.0 if rules[name].binary else curve for name, curve in weights.items()}
    if vowels := [name for name in VOWELS.values() if name in weights and rules[name].binary]:
        table = np.array([weights[name] for name in vowels])
        strongest = np.where(table.sum(axis=0) > LEAST_OPENING, table.argmax(axis=0), -1)
        snapped |= {name: (strongest == index) * 1.0 for index, name in enumerate(vowels)}
    return snapped


def _unmuted(weights: Mapping[str, Floats], rules: Mapping[str, ExpressionRules], fps: float) -> dict[str, Floats]:
    """Speech comes first. What would switch the vowels off gives way while they speak, and what would only weaken
    them is made up for."""
    vowels = [name for name in VOWELS.values() if name in weights]
    muting = [name for name in weights if name not in vowels and rules[name].mouth != "none"]
    if not (vowels and muting):
        return dict(weights)
    loudest = np.max([weights[name] for name in vowels], axis=0)
    free = _freedom(loudest > 0, fps)
    # A binary vowel is switched off by any weakening at all.
    fragile = any(rules[name].binary for name in vowels)
    blending = [name for name in muting if rules[name].mouth == "blend" and not (rules[name].binary or fragile)]
    asked = sum((weights[name] for name in blending), np.zeros_like(free))
    allowed = np.minimum(asked, free + (1 - free) * min(MOST_MUTED, 1 - loudest.max()))
    return (
        dict(weights)
        | {name: weights[name] * (free == 1 if rules[name].binary else free) for name in muting}
        | {name: weights[name] * allowed / np.maximum(asked, 1e-9) for name in blending}
        | {name: np.minimum(weights[name] / np.maximum(1 - allowed, 1e-9), 1) for name in vowels}
    )


def _freedom(speaking: np.typing.NDArray[np.bool_], fps: float) -> Floats:
    """0 near speech, and rising to 1 away from it."""
    frames = np.arange(len(speaking), dtype=float)
    last = np.maximum.accumulate(np.where(speaking, frames, -np.inf))
    following = np.minimum.accumulate(np.where(speaking, frames, np.inf)[::-1])[::-1]
    away = (np.minimum(frames - last, following - frames) - 1) / fps
    return np.clip((away - HOLD_SECONDS) / FADE_SECONDS, 0, 1)

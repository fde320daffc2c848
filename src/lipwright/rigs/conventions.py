"""What the standard shapes do, and the rig that follows from the ones that a face has. Shares are tuned."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONES, VISEME_OF, VISEMES
from lipwright.model.rig import Influence, Limit, Mixing, Pose, Rig
from lipwright.motion.channels import PHONE_OF_VISEME
from lipwright.rigs import names
from lipwright.rigs.expressions import expression_poses, life_drives
from lipwright.rigs.roles import JAW_BONE, Cast, list_roles

if TYPE_CHECKING:
    from lipwright.model.head import ExpressionRules

Drives = dict[str, Pose]

_ARKIT: Drives = {
    "jaw": {"jawOpen": 0.33},
    "jaw_shut": {"jawOpen": 0.33, "mouthClose": 0.33},
    "round": {"mouthPucker": 0.82},
    "funnel": {"mouthFunnel": 0.36},
    "spread": {"mouthSmile": 0.2, "mouthStretch": 0.16},
    "part": {"mouthLowerDown": 0.32, "mouthUpperUp": 0.2},
    "close": {"mouthPress": 0.2, "mouthRollLower": 0.1, "mouthShrugLower": 0.05, "lipsTogether": 1.0},
    "bite": {"mouthRollLower": 0.45, "mouthUpperUp": 0.4},
    "tongue_out": {"tongueOut": 0.22},
}
_ARKIT_ROLES = tuple(dict.fromkeys(role for pose in _ARKIT.values() for role in pose if role != "lipsTogether"))
_CHARACTER_CREATOR: Drives = {
    "jaw": {"V_Open": 0.8, JAW_BONE: 0.8},
    "round": {"V_Tight_O": 0.6, "V_Tight": 0.25},
    "funnel": {"V_Affricate": 0.5},
    "spread": {"V_Wide": 0.6},
    "part": {"V_Lip_Open": 0.6},
    "close": {"V_Explosive": 1.0},
    "bite": {"V_Dental_Lip": 1.0},
}
_SIZES: Drives = {"small": {"mouthSmall": 1.0}, "medium": {"mouthMedium": 1.0}, "large": {"mouthLarge": 1.0}}
VOWELS = ("aa", "I", "U", "E", "O")
# What shows a viseme that the face lacks. Every chain ends in "aa", and "aa" in whatever opens the mouth.
_STAND_INS: Drives = {
    "FF": {"I": 0.15}, "TH": {"E": 0.4}, "DD": {"I": 0.35, "E": 0.15}, "kk": {"E": 0.5}, "CH": {"U": 0.35, "I": 0.3},
    "SS": {"I": 0.5}, "nn": {"E": 0.35, "I": 0.1}, "RR": {"U": 0.45, "E": 0.15}, "E": {"aa": 0.45, "I": 0.35},
    "I": {"aa": 0.3}, "O": {"aa": 0.5, "U": 0.5}, "U": {"aa": 0.25},
}  # fmt: skip
_VISEME_SHARE = 0.9
# In order of preference, each with the share that opens a usual head for "ah".
OPENERS = {"jawOpen": 0.35, "V_Open": 0.8, "viseme_aa": 0.9, "mouthOpen": 0.9, "aa_02": 0.9, JAW_BONE: 0.9}

# The jaw and whatever rounds or shuts the lips belong to speech. The corners keep most of an expression.
_LIMITS: dict[tuple[Literal["jaw", "lips"], tuple[float, float, float]], str] = {
    ("jaw", (0.2, 0.0, 0.0)): f"jawOpen mouthOpen V_Open {JAW_BONE}",
    ("lips", (0.3, 0.0, 0.0)): "mouthClose mouthFunnel mouthPucker mouthRollLower mouthRollUpper mouthPress cheekPuff",
    ("lips", (0.5, 0.25, 0.1)): "mouthUpperUp mouthLowerDown noseSneer",
    ("lips", (0.7, 0.45, 0.3)): "surprised",
    ("lips", (0.7, 0.5, 0.3)): "mouthStretch",
    ("lips", (1.0, 0.75, 0.5)): "mouthSmile mouthFrown mouthDimple happy sad angry",
}
_INFLUENCES = {
    "mouthSmile": Influence("exponential", ("mouthPucker",)),
    "eyeWideLeft": Influence("linear", ("eyeBlinkLeft",)),
    "eyeWideRight": Influence("linear", ("eyeBlinkRight",)),
    "eyeSquintLeft": Influence("linear", ("eyeBlinkLeft",)),
    "eyeSquintRight": Influence("linear", ("eyeBlinkRight",)),
}


class Speech(NamedTuple):
    convention: str
    drives: Drives  # by role
    wanted: tuple[str, ...]  # the roles of the whole set


def choose_speech(cast: Cast) -> Speech | None:
    """The richest way of speaking that the face allows."""
    visemes = [viseme for viseme in VISEMES[1:] if cast[f"viseme_{viseme}"]]
    arkit = Speech("ARKit", _ARKIT, _ARKIT_ROLES)
    opener = next((role for role in OPENERS if cast[role]), None)
    rounds = cast["mouthPucker"] or cast["mouthFunnel"]
    if cast["jawOpen"] and cast["lipsTogether"]:
        return Speech("MetaHuman", _ARKIT | {"jaw_shut": {"jawOpen": 0.2}}, ())
    if cast["jawOpen"] and cast["mouthClose"] and rounds and not cast["V_Explosive"]:
        return arkit
    if sum(bool(cast[name]) for name in names.AZURE) > len(visemes) and opener:
        return Speech("Azure's 22 visemes", _azure(cast, opener), tuple(names.AZURE)[1:])
    if cast["V_Open"] and sum(bool(cast[name]) for name in names.CHARACTER_CREATOR) > max(len(visemes), 1):
        drives = _CHARACTER_CREATOR
        if cast["jawOpen"] and not cast[JAW_BONE]:  # V_Open moves the lips alone
            drives = drives | {"jaw": {"V_Open": 0.4, "jawOpen": 0.25}}
        return Speech("Character Creator", drives, names.CHARACTER_CREATOR)
    if set(visemes) - {"aa"} and (opener or set(visemes) & set(VOWELS)):
        five = set(visemes) <= set(VOWELS) or set(visemes) == {*VOWELS, "PP"}
        wanted = tuple(f"viseme_{viseme}" for viseme in (VOWELS if five else VISEMES[1:]))
        drives = _visemes({viseme: f"viseme_{viseme}" for viseme in visemes}, opener)
        drives |= {role: {role: _share(VISEME_OF[phone])} for phone in PHONES if cast[role := f"phone_{phone}"]}
        return Speech("five vowels" if five else "15 visemes", drives, wanted)
    if all(cast[role] for pose in _SIZES.values() for role in pose) and not (opener and rounds):
        return Speech("three mouth sizes", _SIZES, ())
    if opener is None:
        return None
    share = OPENERS[opener]
    if rounds or (opener == "jawOpen" and any(cast[role] for role in arkit.wanted[2:])):
        shuts = _ARKIT["jaw_shut"] if opener == "jawOpen" and cast["mouthClose"] else {}
        return arkit._replace(drives=_ARKIT | {"jaw": {opener: 0.9 * share}, "jaw_shut": shuts})
    convention = "a jaw bone" if opener == JAW_BONE else "one open-mouth shape"
    return Speech(convention, {"jaw": {opener: 0.9 * share}, "part": {opener: 0.15 * share}}, ())


def fill_visemes(poses: Mapping[str, Pose]) -> dict[str, Pose]:
    """A drive for every viseme, with stand-ins for those that have no pose."""

    def pose_of(viseme: str) -> Pose:
        if viseme in poses:
            return poses[viseme]
        if viseme == "aa":
            return next((poses[vowel] for vowel in "EOIU" if vowel in poses), {})
        mixed: dict[str, float] = {}
        parts = {"E": 0.6} if viseme == "I" and "E" in poses else _STAND_INS.get(viseme, {})
        for other, part in parts.items():
            for name, share in pose_of(other).items():
                mixed[name] = mixed.get(name, 0.0) + part * share
        return mixed

    return {f"viseme_{viseme}": pose_of(viseme) for viseme in VISEMES[1:]}


def _visemes(shapes: Mapping[str, str], opener: str | None) -> dict[str, Pose]:
    """The drives of a face that has a role for each of these visemes."""
    poses = {viseme: {role: _share(viseme)} for viseme, role in shapes.items()}
    return fill_visemes(({"aa": {opener: OPENERS[opener]}} if opener else {}) | poses)


def _share(viseme: str) -> float:
    return 1.0 if viseme in ("PP", "FF") else _VISEME_SHARE


def _azure(cast: Cast, opener: str) -> dict[str, Pose]:
    shapes = {phone: name for name in list(names.AZURE)[1:] if cast[name] for phone in names.AZURE[name].split()}
    by_viseme = {viseme: shapes[phone] for viseme, phone in PHONE_OF_VISEME.items() if phone in shapes}
    own = {f"phone_{phone}": {name: _share(VISEME_OF[phone])} for phone, name in shapes.items()}
    return _visemes(by_viseme, opener) | {
        channel: pose for channel, pose in own.items() if by_viseme.get(VISEME_OF[channel[6:]]) not in pose
    }


def conventional_rig(name: str, roles: Mapping[str, str]) -> Rig:
    """The rig of a face whose controls have these roles. It drives no speech if they allow none."""
    cast = Cast(roles)
    speech = choose_speech(cast) or Speech("", {}, ())
    drives = {channel: cast.pose(pose) for channel, pose in speech.drives.items()} | life_drives(cast)
    missing = [role for role in speech.wanted if not cast[role] and role != "tongueOut"]  # which few heads have
    notes = (f"{name} lacks {', '.join(missing)}; it speaks with the shapes that it has.",) if missing else ()
    return Rig(
        name,
        tuple(roles),
        roles=roles,
        notes=notes,
        convention=speech.convention,
        drives={channel: pose for channel, pose in drives.items() if pose},
        expressions=expression_poses(cast),
        mixing=_mixing(cast, roles),
    )


def rig_of_shapes(shapes: Sequence[str], name: str = "the list of shapes") -> Rig:
    """The rig of a face that is known only by the names of its shapes."""
    return speaking(trimmed(conventional_rig(name, list_roles(shapes))), shapes)


def trimmed(rig: Rig, keep: Iterable[str] = ()) -> Rig:
    """The rig without the controls that nothing moves, which are then left to the user's own animation."""
    used = {control for pose in (*rig.drives.values(), *rig.expressions.values(), keep) for control in pose}
    used |= {control for pose in (rig.lips.opener, *rig.lips.closers) for control in pose} if rig.lips else set()
    roles = {control: role for control, role in rig.roles.items() if control in used}
    lips = rig.lips and replace(rig.lips, moves=rig.lips.moves[[control in used for control in rig.controls]])
    controls = tuple(control for control in rig.controls if control in used)
    poses = {control: pose for control, pose in rig.bone_poses.items() if control in used}
    moved = {name for pose in poses.values() for name in pose}
    mixing = _mixing(Cast(roles), roles)
    influences = {**mixing.influences, **_overrides(rig.head.rules if rig.head else {}, roles)}
    return replace(
        rig,
        controls=controls,
        roles=roles,
        joints={name: joint for name, joint in rig.joints.items() if name in moved},
        bone_poses=poses,
        bounds={control: bounds for control, bounds in rig.bounds.items() if control in used},
        mixing=replace(mixing, influences=influences, exclusive=tuple(filter(used.__contains__, rig.mixing.exclusive))),
        lips=lips,
    )


def speaking(rig: Rig, shapes: Sequence[str]) -> Rig:
    """The rig, if it has a way to speak."""
    if not rig.convention:
        listed = f"({', '.join(shapes[:8])}{'...' * (len(shapes) > 8)})"
        found = f"none of its shapes {listed} {'opens a mouth' if rig.head else 'is a known mouth shape'}"
        raise LipwrightError(
            f"{rig.name} has nothing to speak with: {found if shapes else 'it has no shapes'}, and it has no jaw bone"
            f"{' that moves its mesh' if rig.head else ''}. "
            "Name its mouth shapes or its jaw in a rig file (`lipwright rig HEAD -o hero.toml` drafts one), export it "
            "again with its shape keys, add a shape that opens the mouth, or use 2D mouths (--rig rhubarb)."
        )
    return rig


def _overrides(rules: Mapping[str, "ExpressionRules"], roles: Mapping[str, str]) -> dict[str, Influence]:
    """A VRM's blinks and glances give way to the expressions that override them, in any engine."""
    names, influences = [name for name in rules if name in roles], dict[str, Influence]()
    for kind, starts in (("blink", ("eyeBlink",)), ("gaze", ("eyeLook", "look"))):
        own = [name for name in names if roles[name].startswith(starts)]
        if opponents := tuple(name for name in names if name not in own and getattr(rules[name], kind) != "none"):
            influences |= dict.fromkeys(own, Influence("linear", opponents))
    return influences


def _mixing(cast: Cast, roles: Mapping[str, str]) -> Mixing:
    limits = {
        control: Limit(*limit)
        for limit, limited in _LIMITS.items()
        for role in limited.split()
        for control in cast[role]
    }
    influences = {
        control: Influence(curve, opposing)
        for role, (curve, opponents) in _INFLUENCES.items()
        if (opposing := tuple(control for opponent in opponents for control in cast[opponent][:1]))
        for control in cast[role]
    }
    upper = frozenset(control for control, role in roles.items() if role.startswith(("brow", "eye", "cheekSquint")))
    return Mixing(limits, influences, upper)

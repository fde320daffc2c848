"""Which controls of a face play which role. A role is a standard name, such as "jawOpen" or "viseme_aa"."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from lipwright.model.phones import PHONES, VISEME_OF
from lipwright.model.rig import Pose
from lipwright.motion.channels import PHONE_OF_VISEME
from lipwright.rigs import names

JAW_BONE, HEAD_BONE = "jawBone", "headBone"  # the poses that open the jaw and that nod the head

# Sets of short names that mean something only when enough of them are there. Each has the names that it needs.
_RHUBARB = dict(zip("ABCDEFGHX", ("PP", "I", "E", "aa", "O", "U", "FF", "nn", "sil"), strict=True))
_POLLY = {
    "sil": "SIL", "p": "P", "f": "F", "T": "TH", "t": "T", "k": "K", "S": "SH", "s": "S", "l": "L", "r": "ER",
    "a": "AA", "E": "EH", "e": "EY", "@": "AX", "i": "IY", "O": "AO", "o": "OW", "u": "UW",
}  # fmt: skip
# How artists spell phones, beside ARPAbet.
_PHONES = {phone.lower(): phone for phone in PHONES} | {
    "a": "AA", "e": "EH", "ee": "EY", "i": "IY", "o": "AO", "oh": "OW", "u": "UW", "oo": "UW", "ou": "UW", "h": "HH",
    "mpb": "P", "mbp": "P", "bmp": "P", "pbm": "P", "fv": "F", "td": "T", "kg": "K", "sz": "S", "wq": "W",
}  # fmt: skip
_EMOTIONS = {
    "smile": "happy", "happy": "happy", "joy": "happy", "angry": "angry", "anger": "angry", "ang": "angry",
    "sad": "sad", "sorrow": "sad", "surprise": "surprised", "surprised": "surprised", "sap": "surprised",
}  # fmt: skip
_LIP_HALVES = ("up", "down", "upper", "lower")
_LEAST_VISEMES = 6
_FIVE_VOWELS = {"aa", "E", "I", "O", "U"}


class Cast:
    """The controls that play each role."""

    def __init__(self, roles: Mapping[str, str]) -> None:
        self._controls: dict[str, list[str]] = {}
        for control, role in roles.items():
            self._controls.setdefault(role, []).append(control)

    def __getitem__(self, role: str) -> list[str]:
        """A role with no side is played by the two sides, or else by one shape for both."""
        sides = (self._controls.get(role + side, []) for side in ("Left", "Right") if role in names.SIDED)
        return [control for side in sides for control in side] or self._controls.get(role, [])

    def pose(self, by_role: Pose) -> dict[str, float]:
        return {control: share for role, share in by_role.items() for control in self[role]}


def find_roles(groups: Iterable[Sequence[str]]) -> dict[str, str]:
    """The role of each shape that has one. A mesh (a group) with two shapes for one role uses only one of them."""
    roles, groups = dict[str, str](), list(groups)
    for group in groups:
        of_sets = _polly(group) or _rhubarb(group) or _old_character_creator(group) or _named_after_phones(group)
        taken = {(role, "") for role in of_sets.values()}
        roles |= of_sets
        # An avatar that has several sets of visemes is best served by its fullest, which has the longer names.
        for name in sorted(group, key=lambda name: (name not in roles, len(name) < 3, "fcl" in name.lower())):
            found = None if name in of_sets else names.recognise(name)
            if found and found not in taken and (found[0], "") not in taken:
                taken.add(found)
                roles[name] = found[0]
    return roles | _parts_of_emotions([name for group in groups for name in group if name not in roles], roles.values())


def _parts_of_emotions(shapes: Sequence[str], known: Collection[str]) -> dict[str, str]:
    """For a face with no standard shapes for an emotion: the first of each part's, as MTH_SMILE1 and EYE_SMILE1."""
    if any(role.startswith(("mouthSmile", "browDown")) for role in known):
        return {}
    found: dict[tuple[str, ...], tuple[str, str]] = {}
    for shape in shapes:
        words = [word for word in names.words_of(shape[: names.LONGEST_NAME]) if not word.isdigit()]
        if words and (role := _EMOTIONS.get(words[-1])) and role not in known:
            found.setdefault((*words[:-1], role), (shape, role))
    return dict(found.values())


def list_roles(shapes: Sequence[str]) -> dict[str, str]:
    """The roles in a list of shapes, where only an exporter's prefix tells the meshes apart."""
    meshes: dict[str, list[str]] = {}
    for shape in shapes:
        meshes.setdefault(names.split_namespace(shape)[0].lower().removesuffix("vrc."), []).append(shape)
    return find_roles(meshes.values())


def _rhubarb(shapes: Sequence[str]) -> dict[str, str]:
    """Only the whole set shows that its "A" is shut."""
    sets: dict[str, dict[str, str]] = {}
    for shape in shapes:
        if match := re.fullmatch(r"(|.*[\W_]|mouth)([a-hx])", shape, re.I):
            sets.setdefault(match[1], {})[match[2].upper()] = shape
    letters = next((found for found in sets.values() if found.keys() >= set("ABCDEF")), {})
    return {shape: f"viseme_{_RHUBARB[letter]}" for letter, shape in letters.items()}


def _polly(shapes: Sequence[str]) -> dict[str, str]:
    """Amazon Polly's visemes differ by their case: "s" is s and "S" is sh."""
    letters = {re.sub(r".*[\W_](?=.)", "", shape): shape for shape in shapes if len(shape) <= names.LONGEST_NAME}
    if not letters.keys() >= set("sStTpa"):
        return {}
    return _by_phone({shape: [_POLLY[letter]] for letter, shape in letters.items() if letter in _POLLY})


def _old_character_creator(shapes: Sequence[str]) -> dict[str, str]:
    """Before version 4 its visemes had no "V_" in front."""
    bare = {names.squash(role[2:]): role for role in names.CHARACTER_CREATOR}
    roles = {shape: role for shape in shapes if (role := bare.get(names.squash(names.split_namespace(shape)[1])))}
    return roles if len(roles) >= len(bare) / 2 else {}


def _named_after_phones(shapes: Sequence[str]) -> dict[str, str]:
    """The largest set of names that spell phones between the same beginning and end, such as Daz's "eCTRLvAA"."""
    known = {found[0] for shape in shapes if (found := names.recognise(shape)) and found[0].startswith("viseme_")}
    sets: dict[tuple[tuple[str, ...], tuple[str, ...]], dict[str, list[str]]] = {}
    for shape in shapes:
        words = names.words_of(shape) if len(shape) <= names.LONGEST_NAME else ()
        for end in range(len(words), max(len(words) - 2, 0), -1):
            last = end - (words[end - 1] in _LIP_HALVES)
            for start in range(last - 1, max(last - 4, -1), -1):
                if words[start] not in _PHONES:
                    break
                sets.setdefault((words[:start], words[end:]), {})[shape] = [_PHONES[word] for word in words[start:last]]
    best = max(sets.items(), key=lambda pair: (len(_visemes_of(pair[1])), sum(map(len, pair[0]))), default=((), {}))[1]
    visemes = _visemes_of(best)
    if len(visemes) < _LEAST_VISEMES or not {"aa", "PP"} <= visemes:
        # The five vowels are a set too. An "N" beside them is the Japanese ん, a shut mouth.
        best = {shape: phones for shape, phones in best.items() if VISEME_OF[phones[0]] in _FIVE_VOWELS <= visemes}
    return _by_phone(best) if len(best) > len(known) else {}


def _visemes_of(phones: Mapping[str, Sequence[str]]) -> set[str]:
    return {VISEME_OF[first] for first, *_ in phones.values()}


def _by_phone(phones: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Of the shapes for one viseme, the nearest stands for all its phones, and each other one for its own phone."""
    roles = {shape: f"phone_{spelled[0]}" for shape, spelled in phones.items()}
    for viseme in _visemes_of(phones):
        own = [spelled for spelled in phones.values() if VISEME_OF[spelled[0]] == viseme]
        chosen = max(own, key=lambda spelled: [phone == PHONE_OF_VISEME[viseme] for phone in spelled])
        roles |= {shape: f"viseme_{viseme}" for shape, spelled in phones.items() if spelled == chosen}
    return roles

"""The standard name behind each of the ways in which a shape is spelled."""

import re
import unicodedata
from functools import lru_cache

from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES

_SIDED = (
    "eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint eyeWide mouthSmile mouthFrown mouthDimple "
    "mouthStretch mouthPress mouthLowerDown mouthUpperUp browDown browOuterUp cheekSquint noseSneer"
)
# In the order of Apple's list, which Live Link Face keeps.
ARKIT = (
    *(f"eye{move}{side}" for side in ("Left", "Right")
      for move in ("Blink", "LookDown", "LookIn", "LookOut", "LookUp", "Squint", "Wide")),
    "jawForward", "jawLeft", "jawRight", "jawOpen", "mouthClose", "mouthFunnel", "mouthPucker", "mouthLeft",
    "mouthRight", "mouthSmileLeft", "mouthSmileRight", "mouthFrownLeft", "mouthFrownRight", "mouthDimpleLeft",
    "mouthDimpleRight", "mouthStretchLeft", "mouthStretchRight", "mouthRollLower", "mouthRollUpper", "mouthShrugLower",
    "mouthShrugUpper", "mouthPressLeft", "mouthPressRight", "mouthLowerDownLeft", "mouthLowerDownRight",
    "mouthUpperUpLeft", "mouthUpperUpRight", "browDownLeft", "browDownRight", "browInnerUp", "browOuterUpLeft",
    "browOuterUpRight", "cheekPuff", "cheekSquintLeft", "cheekSquintRight", "noseSneerLeft", "noseSneerRight",
    "tongueOut",
)  # fmt: skip
SIDED = frozenset(_SIDED.split())

# Azure's visemes by number, each with the phones that Microsoft's table gives it.
AZURE = {
    "sil_00": "SIL", "aa_ah_ax_01": "AE AX AH", "aa_02": "AA VOC", "ao_03": "AO", "ey_eh_uh_04": "EY EH UH",
    "er_05": "ER", "y_iy_ih_ix_06": "Y IY IH", "w_uw_07": "W UW UE", "ow_08": "OW OE", "aw_09": "AW", "oy_10": "OY",
    "ay_11": "AY", "h_12": "HH", "r_13": "R", "l_14": "L", "s_z_15": "S Z", "sh_ch_jh_zh_16": "SH CH JH ZH",
    "th_dh_17": "TH DH", "f_v_18": "F V", "d_t_n_19": "D T N DX", "k_g_ng_20": "K G NG", "p_b_m_21": "P B M",
}  # fmt: skip
CHARACTER_CREATOR = (
    "V_Open", "V_Explosive", "V_Dental_Lip", "V_Tight_O", "V_Tight", "V_Wide", "V_Affricate", "V_Lip_Open",
)  # fmt: skip

# Spellings are in lower case with no separators. These are long enough to be known behind any prefix.
_LONG = {
    **dict.fromkeys((name for name in ARKIT if not name.startswith(tuple(SIDED))), ""),
    **dict.fromkeys((*SIDED, *AZURE, *CHARACTER_CREATOR), ""),
    "jawOpen": "jawdrop openjaw",
    "mouthOpen": "openmouth mouthopened",
    "mouthSmall": "smallmouth mouthopensmall openmouthsmall talksmall saysmall saysml",
    "mouthMedium": "mediummouth mouthopenmedium openmouthmedium talkmedium saymedium saymed",
    "mouthLarge": "largemouth mouthopenlarge openmouthlarge talklarge mouthbig saylarge saylrg",
    "mouthLeft": "mouthl",
    "mouthRight": "mouthr",
    "viseme_PP": "fclmthclose",
    "mouthLowerDown": "mouthdownlower mouthlowerlipdepress",
    "mouthUpperUp": "mouthupupper mouthupperlipraise",
    "mouthRollLower": "mouthrollinlower mouthlowerliprollin",
    "mouthRollUpper": "mouthrollinupper mouthupperliprollin",
    "mouthPucker": "mouthlipspurse",
    "mouthSmile": "mouthcornerpull",
    "mouthFrown": "mouthcornerdepress",
    "mouthPress": "mouthlipspress",
    "lipsTogether": "mouthlipstogether",  # MetaHuman's: at 1 it shuts the lips, however far the jaw is open
    "eyeWide": "eyewiden",
    "eyeSquint": "eyesquintinner",
    "noseSneer": "nosewrinkle",
    "eyeBlink": "blink eyesclosed eyeclosed eyeclose eyesclose eyesblink eyeblinking まばたき",
    "browInnerUp": "browraiseinner browraisein browsup browup fclbrwsurprised",
    "browOuterUp": "browraiseouter",
    "browDown": "browdrop",
    "cheekSquint": "cheekraise",
    "happy": "fclalljoy",
    "angry": "fclallangry",
    "sad": "fclallsorrow",
    "surprised": "fclallsurprised",
}
# These are known only alone, or behind a prefix that marks a viseme.
_SHORT = {
    "viseme_sil": "silence",
    "viseme_PP": "p m mbp bmp pbm",
    "viseme_FF": "f fv",
    "viseme_DD": "d t tldn",
    "viseme_kk": "k kg kghng",
    "viseme_CH": "sh chj",
    "viseme_SS": "s sz",
    "viseme_nn": "l",
    "viseme_RR": "r er",
    "viseme_aa": "a ah ai あ",
    "viseme_E": "ee eh え",
    "viseme_I": "ih ii い",
    "viseme_O": "oh お",
    "viseme_U": "ou oo uu woo wq う",
}
_ALONE = {
    "happy": "joy smile 笑い",
    "relaxed": "fun",
    "angry": "怒り",
    "sad": "sorrow 困る",
    "surprised": "surprise びっくり",
    "mouthOpen": "open talk speak",
    "mouthSmall": "small",
    "mouthMedium": "medium",
    "mouthLarge": "large",
    "eyeLookUp": "lookup",
    "eyeLookDown": "lookdown",
    "lookLeft": "",
    "lookRight": "",
}
_VISEME_PREFIX = re.compile(r"(|.*(?:vrcv|viseme|aavi\d+|fclmth|arkit)|.*ctrlv|v|vis|vrc|mouth|mouse|mth|lips?|say)")
LONGEST_NAME = 200  # that is worth trying
_SIDES = {"l": "Left", "left": "Left", "r": "Right", "right": "Right"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")


def squash(name: str) -> str:
    """The name without case or separators."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def _index(table: dict[str, str]) -> dict[str, str]:
    return {spelling: role for role, others in table.items() for spelling in (squash(role), *others.split())}


_BY_LONG = _index(_LONG)
_BY_SHORT = {viseme.lower(): f"viseme_{viseme}" for viseme in VISEMES} | _index(_SHORT)
_BY_ALONE = _index(_ALONE)
_AZURE_NUMBER = {f"{prefix}{number}": name for number, name in enumerate(AZURE) for prefix in ("viseme", "visemeid")}
_UNSPLIT = frozenset(
    ("browInnerUp", "cheekPuff", "mouthPucker", "mouthFunnel", "mouthRollLower", "mouthRollUpper", "lipsTogether")
)
_QUARTERS = ("ul", "ur", "dl", "dr")  # of the lips: up or down, left or right


def split_namespace(name: str) -> tuple[str, str]:
    """What an exporter put before a shape's name, as in "blendShape1.jawOpen", and the name."""
    name = re.sub(r"\.\d{3}$", "", name.strip())  # Blender's mark on a copy
    match = re.fullmatch(r"(.*[.:|/])((?!(?:l|r|left|right)$).+)", name, re.I)
    return (match[1], match[2]) if match else ("", name)


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """The words of a name in lower case, without what an exporter put before it."""
    return tuple(word.lower() for word in _WORD.findall(unicodedata.normalize("NFKC", split_namespace(name)[1])))


@lru_cache(maxsize=4096)  # each mesh of a head repeats the names
def recognise(name: str) -> tuple[str, str] | None:
    """The shape's standard name, and the side that it covers if that name has none: ("cheekPuff", "Left")."""
    if len(name) > LONGEST_NAME:
        return None
    words = list(words_of(name))
    whole = "".join(words)
    if role := _BY_ALONE.get(whole) or _AZURE_NUMBER.get(re.sub(r"(?<!\d)0(?=\d)", "", whole)):
        return role, ""
    if role := _long(words):
        return role, ""
    if words and words[-1] in _QUARTERS and (role := _long(words[:-1])) in _UNSPLIT:
        return role or "", words[-1]
    for index in reversed(range(len(words))):
        if (side := _SIDES.get(words[index])) and (role := _long(words[:index] + words[index + 1 :])):
            return _sided(role, side)
    for marker, side in _SIDES.items():
        if whole.endswith(marker) and (role := _long([whole.removesuffix(marker)])):
            return _sided(role, side)
    for cut in range(len(whole)):
        if (role := _BY_SHORT.get(whole[cut:])) and _VISEME_PREFIX.fullmatch(whole[:cut]):
            return role, ""
    return None


@lru_cache(maxsize=256)
def viseme_named(name: str) -> str:
    """The viseme that another tool means. uLipSync's "N" is the Japanese ん, a shut mouth, and its "-" is silence."""
    if name in ("N", "n", "ん", "-", ""):
        return "sil"
    role, _ = recognise(name) or ("", "")
    if not role.startswith("viseme_"):
        raise LipwrightError(f"There is no viseme called {name!r}. Use {' '.join(VISEMES)}, or A I U E O N.")
    return role.removeprefix("viseme_")


def _sided(role: str, side: str) -> tuple[str, str] | None:
    return (role + side, "") if role in SIDED else (role, side) if role in _UNSPLIT else None


def _long(words: list[str]) -> str | None:
    """The role that the words end with, unless a side comes before it."""
    for start in range(len(words)):
        if role := _BY_LONG.get("".join(words[start:])):
            return role if start == 0 or words[start - 1] not in _SIDES else None
    return _BY_LONG.get(re.sub(r"^(arkit|blendshapes?\d*|ak\d+|a\d+|v)", "", "".join(words)))


def is_jaw_bone(name: str) -> bool:
    words = words_of(name)
    return ("jaw" in words and not {"upper", "end", "nub", "tip", *_SIDES} & set(words)) or "mandible" in words


def is_chin_bone(name: str) -> bool:
    """What an animal's jaw is often called."""
    words = set(words_of(name))
    lower = "chin" in words or bool(words & {"mouth", "beak"} and words & {"lower", "low", "bottom"})
    return lower and not words & {"end", "nub", "tip", *_SIDES}


def is_head_bone(name: str) -> bool:
    return [word.lower() for word in _WORD.findall(name)][-1:] == ["head"]

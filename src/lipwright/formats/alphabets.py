"""The phone alphabets of other tools. A file seldom names its alphabet, so its labels choose."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from lipwright.model.phones import PHONES, SILENCE, VISEME_OF, VOICE
from lipwright.model.symbols import from_ipa, split_ipa

Phones = tuple[str, ...]
Alphabet = Callable[[str], Phones | None]  # None for a label that is not in it


def table(rows: str) -> dict[str, Phones]:
    """Rows of "LABEL PHONE...", parted by commas or line ends."""
    entries = (row.split() for row in re.split("[,\n]", rows))
    return {entry[0]: tuple(entry[1:]) for entry in entries if entry}


_SILENT = re.compile(
    r"[-_#.,?!]{2,}|[-_#.,!]?|[<\[(]?(sil(ence|[be]|_\w)?|sp\d?|pau|pause|rest|epi|h#|br|breath|ap|ssil|noise|nsn|eps|p:>|/?s>)[>\])]?"
    r"|\.(sil|pau|br|bn|ln|ls|tc|ns|garbage|nitl|glot)",
    re.IGNORECASE,
)
# "Spoken noise": what an aligner writes for a word that is not in its dictionary.
UNKNOWN_WORD = re.compile(r"[<\[{.]?(spn|oov|unk|usb)[>\]}]?(_[bies])?", re.IGNORECASE)
_NOT_SPEECH = re.compile(rf"{UNKNOWN_WORD.pattern}|[<\[{{.]?(lg|laugh\w*|cough)[>\]}}]?(_[bies])?", re.IGNORECASE)
# TIMIT and WorldBet label the silent hold of a stop apart from its burst.
CLOSURE = re.compile("[pbtdkg]cl|([pbtdkg]|tS|dZ)_?c|[PBTDKG]CL")

# With the additions of TIMIT and Festival.
_ARPABET = {phone: (phone,) for phone in PHONES} | table(
    """AH0 AX, AX-H AX, IX IH, AXR ER, UX UW, EL L, EM M, EN N, ENG NG, NX N, HV HH, H HH, Q HH, WH W
    PCL P, BCL B, TCL T, DCL D, KCL K, GCL G"""
)
# The first spelling of each phone is the one that is written.
WORLDBET = table(
    """i: IY, I IH, E EH, @ AE, u UW, U UH, ^ AH, & AX, > AO, A AA, 3r ER, ei EY, aI AY, >i OY, aU AW, oU OW, y UE, 7 OE
    ph P, th T, kh K, b B, d D, g G, m M, n N, N NG, f F, v V, T TH, D DH, s S, z Z, S SH, Z ZH, h HH, tS CH, dZ JH
    l L, 9r R, j Y, w W, d_( DX, .pau SIL, .laugh VOC
    p P, t T, k K, pc P, tc T, kc K, bc B, dc D, gc G, tSc CH, dZc JH, uh AX, &_r ER, &r ER, 9 R, iU Y UW, dx DX
    th_( DX, t_( DX, r( DX, r DX, l= L, m= M, n= N, N= NG, ? HH, Ix IH, ux UW, i IY, e EH, a AA, o AO, 8 OE, 5 AO
    i& IY AX, e& EH AX, u& UH AX"""
)
# As Japanese speech and singing tools spell it. "cl" is the hold of a doubled consonant.
_ROMAJI = table(
    """a AA, i IY, u UH, e EH, o AO, A AA, I IY, U UH, E EH, O AO, N NG, cl SIL, q SIL, k K, g G, s S, z Z, t T, d D
    n N, h HH, f F, v V, b B, p P, m M, y Y, r DX, w W, sh SH, ch CH, ts T S, j JH, ky K Y, gy G Y, ny N Y, hy HH Y
    by B Y, py P Y, my M Y, ry DX Y, ty T Y, dy D Y"""
)
# Mandarin, parted into initials and finals. Aligners write "v" for ü, and "ii" and "iii" for the i of "si" and "shi".
_PINYIN_INITIALS = table(
    "b B, p P, m M, f F, d D, t T, n N, l L, g G, k K, h HH, j JH, q CH, x SH, zh JH, ch CH, sh SH, r ZH, z D Z, c T S"
    ", s S, y Y, w W"
)
_PINYIN_FINALS = table(
    """a AA, ai AY, an AA N, ang AA NG, ao AW, e AX, ei EY, en AX N, eng AX NG, er ER, o AO, ong UH NG, ou OW
    i IY, ii IH, iii IH, i0 IH, ir IH, ia Y AA, ian Y EH N, iang Y AA NG, iao Y AW, ie Y EH, in IY N, ing IY NG
    io Y AO, iong Y UH NG, iou Y OW, iu Y OW, u UW, ua W AA, uai W AY, uan W AA N, uang W AA NG, uei W EY, ui W EY
    uen W AX N, un W AX N, ueng W AX NG, uo W AO, v UE, van UE EH N, ve UE EH, ue UE EH, vn UE N, E EH, En EH N"""
)
_IPA_OF_SAMPA = str.maketrans("ABCDEGHIJLMNOQRSTUVXYZ@{}1234569?", "ɑβçðɛɣɥɪɲʎɯŋɔɒʁʃθʊʌχʏʒəæʉɨøɜɾɫɐœʔ")
# Each viseme stands for its first phone, under Oculus's old names and its new ones.
_VISEMES = {viseme.lower(): (phone,) for phone, viseme in reversed(VISEME_OF.items())} | table("ih IY, oh OW, ou UW")


def arpabet(label: str) -> Phones | None:
    name = re.sub("_[BIES]$", "", label.upper())  # Kaldi's place in the word
    return _ARPABET.get(name) or _ARPABET.get(name.rstrip("012"))


def ipa(label: str) -> Phones | None:
    sounds = split_ipa(label)
    # Side by side, "a" and "j" are an aligner's diphthong; "th" and "aa" are some other alphabet's.
    is_one = len(sounds) == 1 or (len(set(sounds)) == 2 and (len(from_ipa(label)) == 1 or not label.isascii()))
    return from_ipa(label) if is_one and not re.search("[A-Z@{&^]", label) else None


def worldbet(label: str) -> Phones | None:
    return WORLDBET.get(label) or WORLDBET.get(label.partition("_")[0].rstrip(":"))


def romaji(label: str) -> Phones | None:
    return _ROMAJI.get(label.removesuffix(":"))


def pinyin(label: str) -> Phones | None:
    name = label.replace("ü", "v").replace("u:", "v")
    return _PINYIN_INITIALS.get(name) or _PINYIN_FINALS.get(name) or _PINYIN_FINALS.get(re.sub("[0-5]$", "", name))


def toned_pinyin(label: str) -> Phones | None:
    """Tone numbers tell pinyin from IPA, which knows its letters too. Without them, IPA is the likelier."""
    return pinyin(label) if label in _PINYIN_INITIALS or label[-1:].isdecimal() else None


def sampa(label: str) -> Phones | None:
    return ipa(label.replace("r\\", "ɹ").partition("_")[0].translate(_IPA_OF_SAMPA).replace("`", "˞"))


def viseme(label: str) -> Phones | None:
    return _VISEMES.get(label.lower().removeprefix("viseme_"))


ALPHABETS: tuple[Alphabet, ...] = (arpabet, toned_pinyin, ipa, romaji, sampa, worldbet, viseme, pinyin)


def unspoken(label: str) -> Phones | None:
    """Silence and noises, which tools spell alike whatever their alphabet."""
    return (SILENCE,) if _SILENT.fullmatch(label) else (VOICE,) if _NOT_SPEECH.fullmatch(label) else None


def is_pause(word: str) -> bool:
    """Whether an entry among words is an aligner's mark of a pause. "Rest" and "noise" are words."""
    return bool(_SILENT.fullmatch(word)) and (not word.isalpha() or word.lower() in {"sil", "sp", "pau"})


def translate(labels: Iterable[str], alphabets: Sequence[Alphabet]) -> dict[str, Phones | None]:
    """Each label's phones, in the alphabet that knows most of the labels; of equals, the first."""
    counts = Counter(labels)
    readings = [{label: unspoken(label) or alphabet(label) for label in counts} for alphabet in alphabets]
    return max(readings, key=lambda reading: sum(counts[label] for label, phones in reading.items() if phones))


def nearest(label: str) -> Phones:
    """A look for a label outside its file's alphabet: another alphabet's, its first letter's, or a neutral one."""
    readings = (alphabet(label) for alphabet in ALPHABETS if alphabet is not toned_pinyin and not label.isdecimal())
    return next(filter(None, readings), None) or from_ipa(label.lower())[:1] or ("AX",)

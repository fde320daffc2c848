"""The names that writers put before a line: "ADA: Hello", and in subtitles also "[Ada] Hello".

The text alone cannot tell "Ada: it is late" from "Warning: it is late". So a label is only a candidate here, and
`scenes.placing` listens for whether it is spoken.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lipwright.model.dialogue import Dialogue, Passage
from lipwright.model.emotions import words_in

SCENE_HEADING = re.compile(r"(?:\d+\w?\.?\s+)?(?:INT|EXT|EST|INT\.?/EXT|EXT\.?/INT|I/E)[. ]")
# A screenplay's transitions and shots, and the keys of Fountain's title page.
_NO_NAME = re.compile(
    r"\b(?:TO|POV|OMITTED|CONTINUED|MONTAGE|LATER)\b|-$| - (?:DAY|NIGHT)\b"
    r"|^(?:FADE|CUT|DISSOLVE|SMASH|CLOSE|CLOSEUP|ANGLE|INSERT|INTERCUT|FLASHBACK|SUPER|THE END|END OF|ACT|WIDE|ON)\b"
    r"|^(?i:title|credit|authors?|source|draft date|date|contact|copyright|scene(?: \w+)?|int|ext)$"
)
# What a script adds to a name for the crew, and not for the actor.
_TECHNICAL = re.compile(r"[(\[]\s*(?:[VO]\.? ?[OSC]\.?|cont(?:['’]?d|inued|inuing)?\.?|more)\s*[)\]]", re.IGNORECASE)
_TITLE = r"(?i:mrs?|ms|dr|prof|st|sgt|lt|capt|col|gen|mme|mlle|[a-z])\."
_NAME = rf"(?:{_TITLE} ?){{0,3}}[^\W_][\w'’#&/+ \u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e・-]{{0,39}}?"
_ASIDE = r"[(\[（][^()\[\]（）\n]{0,80}[)\]）]"
_CLOCK = r"[(\[]?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?[)\]]?"
_LABEL = (
    rf"[*_\[]{{0,2}}(?P<name>{_NAME})[*_\]]{{0,2}}(?P<asides>(?: ?{_ASIDE}){{0,3}})[*_]{{0,2}} ?[:：](?!//)[*_]{{0,2}}"
)
_COLON = re.compile(rf"(?:{_CLOCK} )?{_LABEL}(?!(?<=\d:)\d)")
_PLAY = re.compile(rf"(?P<name>{_NAME})(?P<asides>)\.(?= )")  # printed plays have "HAMLET. To be"
_BRACKETS = re.compile(rf"[\[(（【](?P<name>{_NAME})(?P<asides>, [^\])]{{1,40}})?[\])）】]")
_NEXT_LABEL = re.compile(rf"(?<=[.!?…\"”)\]。！？]) (?=(?:- ?)?{_LABEL})")
_DASH = re.compile(r"(?:>>+|[-‐–—•*](?![-*]))\s*")
_MOST_WORDS = 4
_PARTICLES = frozenset("of the and de del la le van von der da di al bin & /".split())
# Subtitles for the deaf put sounds in the same brackets as names.
_SOUND = re.compile(
    r"\b(?:(?:sigh|laugh|chuckl|giggl|gasp|groan|grunt|moan|scoff|sob|cry|crie|scream|shriek|shout|yell|whisper|mutter"
    r"|mumbl|murmur|stammer|stutter|cough|sniff|sniffl|snort|sneez|yawn|pant|exhal|inhal|breath|clear|hum|sing|speak"
    r"|whistl|growl|cheer|clap|knock|beep|click|buzz|pause|whimper|chatter|slam|open|clos|echo|continu)(?:e|s|es|ed)?"
    r"|laughter|applause|music|silence|static|inaudible|indistinct|crosstalk|noise|thunder|gunshot|beat|rings?"
    r"|\w{3,}(?<!\bsterl)ing|(?:soft|quiet|loud|angri|sad|weak|nervous|sarcastical|calm)ly)\b|^(?:in|on|over|to) ",
    re.IGNORECASE,
)


class LabelledText(NamedTuple):
    """A line of a file, or the part of one from a label up to the next."""

    speaker: str  # "" if it has no label
    label: str
    text: str
    dashed: bool  # it starts with the dash, or the ">>", that marks a change of speaker


def key_of(name: str) -> str:
    """The same for "ADA", "Ada" and "ada"."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_name(words: str) -> bool:
    """Whether this could be a name: a few words with capitals, or one word in any case."""
    parts = words.split()
    capitals = all(not part[0].islower() or part in _PARTICLES for part in parts)
    numbered = len(parts) == 2 and parts[1].lstrip("#").isdecimal()
    is_short = len(parts) <= _MOST_WORDS and any(map(str.isalpha, words))
    return is_short and (capitals or numbered or len(parts) == 1) and not _NO_NAME.search(words)


def without_technical(asides: str) -> str:
    return _TECHNICAL.sub("", asides).strip()


class Labels:
    """The labels of one file. A file keeps to one way of writing them, which tells them from its other colons."""

    def __init__(self, lines: Iterable[str], *, brackets: bool = False) -> None:
        parts = [_undashed(part) for line in lines for part in _parts(line)]
        self._pattern, self._spellings = _COLON, _spellings(_names(_COLON, parts))
        rivals = {_PLAY: [name for name in _names(_PLAY, parts) if name.isupper() and len(name) > 2]}
        if brackets:
            rivals[_BRACKETS] = _bracketed_names(parts)
        most = len(_names(_COLON, parts))
        for pattern, names in rivals.items():
            if len(names) > max(most, pattern is _PLAY):
                self._pattern, self._spellings, most = pattern, _spellings(names), len(names)

    def split(self, line: str) -> Iterator[LabelledText]:
        for part in _parts(line):
            text, dashed = _undashed(part), bool(_DASH.match(part))
            if (found := self._pattern.match(text)) and (speaker := self._spellings.get(key_of(found["name"]))):
                aside = without_technical(found["asides"] or "")
                aside = f"({aside[2:]})" if aside.startswith(", ") else aside
                yield LabelledText(speaker, found["name"].strip(), f"{aside} {text[found.end() :]}".strip(), dashed)
            else:
                yield LabelledText("", "", text, dashed)


def read(text: str) -> Dialogue:
    """A line with no label goes on with the speaker before it. So does a paragraph, as a passage of its own."""
    lines = [line.strip() for line in text.split("\n")]
    labels = Labels(lines)
    passages: list[tuple[str, str, list[str]]] = []
    speaker, is_open = "", False
    for line in lines:
        if not line or SCENE_HEADING.match(line):
            is_open = is_open and not any(passages[-1][2])
            continue
        for piece in labels.split(line):
            speaker = piece.speaker or speaker
            if piece.speaker or not is_open:
                passages.append((speaker, piece.label, []))
            passages[-1][2].append(piece.text)
            is_open = True
    found = (Passage(speaker, " ".join(said).strip(), label=label) for speaker, label, said in passages)
    return Dialogue(tuple(found)) if speaker else Dialogue()


def _parts(line: str) -> list[str]:
    """A line that starts with a label may hold more of them, as a text that is typed on the command line does."""
    line = " ".join(line.split())
    if not (first := _COLON.match(line, len(line) - len(_undashed(line)))):
        return [line]
    starts, free = [0], first.end()
    for gap in _NEXT_LABEL.finditer(line, free):
        if gap.start() > free and is_name(gap["name"]):
            starts.append(gap.end())
            free = gap.end("name")
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]


def _undashed(part: str) -> str:
    return part[dash.end() :] if (dash := _DASH.match(part)) else part


def _names(pattern: re.Pattern[str], parts: Iterable[str]) -> list[str]:
    return [found["name"].strip() for part in parts if (found := pattern.match(part)) and is_name(found["name"])]


def _bracketed_names(parts: list[str]) -> list[str]:
    """A name has a capital and is followed by words. What mostly stands alone is a sound, and [Angry] is a tag."""
    balance: dict[str, int] = {}
    for part, following in zip(parts, [*parts[1:], ""], strict=False):
        if found := _BRACKETS.match(part):
            is_followed = any(map(str.isalpha, part[found.end() :] or following))
            balance[found["name"].strip()] = balance.get(found["name"].strip(), 0) + (1 if is_followed else -1)
    names = _names(_BRACKETS, parts)
    names = [name for name in names if balance[name] > 0 and not name[0].islower()]
    return [name for name in names if not (_SOUND.search(name) or words_in(name, wholly=True))]


def _spellings(names: list[str]) -> dict[str, str]:
    """Each name as it is first spelled. Among names in capitals, one that never has them is a sentence's start."""
    if 2 * sum(map(str.isupper, names)) > len(names):
        counts = dict.fromkeys(map(key_of, names), 0)
        for name in names:
            counts[key_of(name)] += 2 if name.isupper() or name == name.swapcase() else 1
        names = [name for name in names if counts[key_of(name)] > 1]
    return {key_of(name): name for name in reversed(names)}

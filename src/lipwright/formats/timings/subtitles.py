"""SubRip (.srt) and WebVTT (.vtt). A cue is read as one word that holds all its text."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest

from lipwright.formats.marks import Mark, ordered, timeline_of, whole_words
from lipwright.formats.scripts.labels import LabelledText, Labels, key_of
from lipwright.model.dialogue import Dialogue, Passage
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Note, Timeline

_CLOCK = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,:]\d{1,9})?"
_TIMES = re.compile(rf"^[^\S\n]*+({_CLOCK})[^\S\n]*+--?>[^\S\n]*+({_CLOCK})(?!\S).*", re.MULTILINE)
_WORD_TIME = re.compile(f"<({_CLOCK})>")
_MARKUP = re.compile(r"<rt>[^<]*+|</?[a-z][^<>\n]*+>|\{\\[^{}\n]*+\}", re.IGNORECASE)
_UNDERLINED = re.compile("<u>([^<]*+)</u>", re.IGNORECASE)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?[^\S\n]++([^<>\n]++)>", re.IGNORECASE)
_HAS_WORDS = re.compile(r"(?:^|[\])])[^\w\[(]*+\w")  # outside brackets
_SENTENCE_END = re.compile(r"[.!?。！？][\"”')\]]?$")
_NOT_A_CUE = re.compile(r"\n[^\S\n]*+\n(?:NOTE|STYLE|REGION)\b(?:[^\n]|\n(?![^\S\n]*+\n))*+")


def recognise(text: str) -> bool:
    return bool(_TIMES.search(text))


def read(text: str) -> Timeline:
    return timeline_of(words=[word for cue in _whole_cues(text) for word in _words(cue)])


def read_dialogue(text: str) -> Dialogue:
    """The cues with their speakers, who are named by WebVTT's voices or by labels in the text."""
    cues = ordered(_whole_cues(text))
    parts = [_VOICE.split(cue.label) for cue in cues]  # the text before any voice, then each voice and its text
    lines = [[_unstyled(line) for line in unvoiced.split("\n")] for unvoiced, *_ in parts]
    labels = Labels((line for its in lines for line in (*its, "")), brackets=True)
    passages: list[Passage] = []
    spellings: dict[str, str] = {}
    doubts, unnamed = [], []
    speaker = other = ""
    names_every_cue = False
    for cue, its, (_, *voices) in zip(cues, lines, parts, strict=True):
        turns = _turns([*(piece for line in its for piece in labels.split(line)), *_voiced(voices)])
        for number, (turn, share) in enumerate(zip(turns, _shares(cue, turns), strict=True)):
            named = turn.speaker and spellings.setdefault(key_of(turn.speaker), turn.speaker)
            names_every_cue |= named == speaker != ""
            # Two dashes in a cue are the speaker who has the word and the one who answers.
            changes = turn.dashed and other and (number > 0 or len(turns) == 1)
            if (now := named or (other if changes else speaker)) != speaker:
                speaker, other = now, speaker
            if words := timeline_of(words=_words(share)).words:
                if not named and _HAS_WORDS.search(words[0].text):
                    if turn.dashed or not speaker:
                        doubts.append(share.start)
                    elif passages and _SENTENCE_END.search(passages[-1].text):
                        unnamed.append(share.start)
                passages.append(Passage(speaker, " ".join(word.text for word in words), words, turn.label))
    # Most files name a speaker only at a change. In the others, a cue without a name may be anybody's.
    doubts = sorted(doubts + unnamed) if names_every_cue else doubts
    return Dialogue(tuple(passages), notes=(_unnamed_cues(doubts),) if doubts and other else ())


def _unnamed_cues(starts: Sequence[float]) -> Note:
    message = (
        f"{len(starts):,} of the cues name no speaker, the first at {starts[0]:.2f} s. Each goes to the speaker before "
        "it or, after a dash, to the one before that. Add the name where that is wrong."
    )
    return Note("timing", starts[0], starts[0], message)


def _voiced(parts: Sequence[str]) -> Iterator[LabelledText]:
    for name, said in zip(parts[::2], parts[1::2], strict=True):
        yield LabelledText(_plain(name), "", _unstyled(said), dashed=False)


def _turns(pieces: Sequence[LabelledText]) -> list[LabelledText]:
    """A cue's lines, with those of one speaker made one."""
    groups: list[list[LabelledText]] = []
    for piece in (piece for piece in pieces if piece.speaker or piece.text):
        if piece.speaker or piece.dashed or not groups:
            groups.append([])
        groups[-1].append(piece)
    return [group[0]._replace(text=" ".join(piece.text for piece in group).strip()) for group in groups]


def _shares(cue: Mark, turns: Sequence[LabelledText]) -> Iterator[Mark]:
    """Those who share a cue speak one after the other, each for as long as their text suggests."""
    letters = list(accumulate((len(turn.text) + 1 for turn in turns), initial=0))
    times = [cue.start + (cue.end - cue.start) * count / max(letters[-1], 1) for count in letters]
    return (Mark(turn.text, start, end) for turn, (start, end) in zip(turns, pairwise(times), strict=True))


def _unstyled(line: str) -> str:
    """Without markup, but with the times of words. `_plain` reads the escapes, but for those that a label may hold."""
    return _MARKUP.sub("", line).replace("&gt;", ">").replace("&nbsp;", " ").replace("&amp; ", "& ").strip()


def _whole_cues(text: str) -> list[Mark]:
    cues = list(_cues(_NOT_A_CUE.sub("", text) if "webvtt" in text[:100].lower() else text))
    cues = whole_words(cues)
    if 2 * sum(len(_UNDERLINED.findall(cue.label)) == 1 for cue in cues) > len(cues) > 2:
        # Whisper's highlighted words: the whole sentence again for each word, with that one underlined.
        cues = [cue._replace(label=" ".join(_UNDERLINED.findall(cue.label))) for cue in cues]
    if _WORD_TIME.search(text):
        cues = [cues[0], *(_without_repeat(before, cue) for before, cue in pairwise(cues))] if cues else []
    return cues


def _cues(text: str) -> Iterator[Mark]:
    found = list(_TIMES.finditer(text))
    for times, following in zip_longest(found, found[1:]):
        body = text[times.end() : following.start() if following else None].partition("\n")[2]
        lines = [line.strip() for line in body.split("\n")]
        if broken := next((line for line in lines if re.search(r"\d ?--> ?-?\d", line)), None):
            raise LipwrightError(f"{broken[:60]!r} is not a cue's times. Write them as 00:00:01,000 --> 00:00:02,500.")
        said = [line for line in lines if line]
        # What stands right above the next cue's times is its number or name.
        is_named = len(lines) > 2 and lines[-2] and not lines[-3]
        if following and said and (is_named or (said[-1].isdecimal() and len(said) > 1)):
            said.pop()
        indent = " " if body.lstrip("\n").startswith(" ") else ""  # whisper.cpp's sign that a word starts here
        yield Mark(indent + "\n".join(said), _seconds(times[1]), _seconds(times[2]))


def _without_repeat(before: Mark, cue: Mark) -> Mark:
    """Rolling captions show each line again above the next."""
    first, _, rest = cue.label.partition("\n")
    is_repeat = not _WORD_TIME.search(first) and _plain(first) == _plain(before.label.rpartition("\n")[2])
    return cue._replace(label=rest) if is_repeat else cue


def _words(cue: Mark) -> Iterator[Mark]:
    parts = _WORD_TIME.split(cue.label)
    times = [cue.start, *(min(max(_seconds(clock), cue.start), cue.end) for clock in parts[1::2]), cue.end]
    for part, (start, end) in zip(parts[::2], pairwise(times), strict=True):
        yield Mark(_plain(part), start, end)


def _plain(text: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", _WORD_TIME.sub("", text))).split())


def _seconds(clock: str) -> float:
    parts = re.sub(r"^(\d+:\d+:\d+):", r"\1.", clock).replace(",", ".").split(":")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))

"""Named tiers of intervals: what a TextGrid holds, and the Montreal Forced Aligner's CSV and JSON of it."""

import re
from collections.abc import Iterable, Sequence

from lipwright.formats.alphabets import is_pause
from lipwright.formats.marks import Mark, timeline_of
from lipwright.formats.records import has_key, parse
from lipwright.formats.rows import has_header, headed_rows, name_key, timeline_of_rows
from lipwright.model.dialogue import Dialogue, Passage
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline, Word

Tier = tuple[str, list[Mark]]  # with its name; of several speakers, that is "SPEAKER - phones"

_PHONE_TIER = re.compile(r"phon|fon|\bph[ns]?\b|segment|\bmau\b|\bipa\b", re.IGNORECASE)
_WORD_TIER = re.compile(r"word|wort|\bwrd\b|\bort|\bmots?\b|palabra|token", re.IGNORECASE)
# Other ways to put a speaker in a tier's name: "Ada_words", "Ada (phones)", "words - Ada", and ELAN's "words@Ada".
_KIND = r"(?P<kind>words?|phones?|phonemes?)"
_LOOSE_NAMES = (
    re.compile(rf"(?P<who>.+?)[ _.:/(-]{{1,3}}{_KIND}\)?", re.IGNORECASE),
    re.compile(rf"{_KIND}[ _.:/(@-]{{1,3}}(?P<who>.+?)\)?", re.IGNORECASE),
    re.compile(r"(?P<kind>.+)@(?P<who>.+)"),
)
_BARE_KIND = re.compile(rf"{_KIND}|segments?|(?:ort-|kan-)?mau|ph[ns]?|wrd|ipa", re.IGNORECASE)
_BREATH = 0.5  # seconds between two words of one passage, at most
# The aligner's headings, and then those of Praat's "Down to Table".
_START, _END, _LABEL, _TIER = ("begin", "tmin"), ("end", "tmax"), ("label", "text"), ("type", "tier")


def timeline_of_tiers(tiers: Sequence[Tier]) -> Timeline:
    kinds = [(*_speaker_and_kind(name), marks) for name, marks in tiers]
    word_tiers = [marks for _, kind, marks in kinds if _WORD_TIER.search(kind)]
    phone_tiers = [marks for _, kind, marks in kinds if _PHONE_TIER.search(kind) and not _WORD_TIER.search(kind)]
    if len(speakers := _by_speaker(tiers)) > 1:
        raise LipwrightError(
            f"it has tiers for several speakers ({', '.join(sorted(speakers))}). Choose one with --speaker."
        )
    phones, words = (next(filter(_labelled, found), found[0] if found else []) for found in (phone_tiers, word_tiers))
    if not phone_tiers and not word_tiers:
        if len(labelled := [marks for _, marks in tiers if _labelled(marks)]) == 1:
            return timeline_of_rows(labelled[0])
        names = ", ".join(repr(name[:40]) for name, _ in tiers[:10]) or "none"
        raise LipwrightError(f'no interval tier is named "phones" or "words" (it has {names}). Rename one.')
    return timeline_of(phones if _labelled(phones) or not words else (), words)


def dialogue_of_tiers(tiers: Sequence[Tier]) -> Dialogue:
    """Each speaker's timed phones or, unless they all have those, their timed words. Nothing if one person speaks."""
    if len(speakers := _by_speaker(tiers)) < 2:
        return Dialogue()
    timelines = {who: timeline_of_tiers(own) for who, own in speakers.items()}
    if all(timeline.phones for timeline in timelines.values()):
        return Dialogue(aligned=timelines)
    passages: list[Passage] = []
    for who, timeline in timelines.items():
        if not timeline.words:
            raise LipwrightError(f"{who} has phones and no words, and another speaker only words. Give both alike.")
        groups: list[list[Word]] = []
        for word in timeline.words:
            if not groups or word.start - groups[-1][-1].end > _BREATH or " " in word.text:
                groups.append([])
            groups[-1].append(word)
        passages += (Passage(who, " ".join(word.text for word in group), tuple(group)) for group in groups)
    return Dialogue(tuple(sorted(passages, key=lambda passage: passage.pieces[0].start)))


def recognise(text: str) -> bool:
    return _is_json(text) or has_header(text, _START, _END, _LABEL, _TIER)


def read(text: str) -> Timeline:
    return timeline_of_tiers(_tiers(text))


def read_dialogue(text: str) -> Dialogue:
    return dialogue_of_tiers(_tiers(text))


def _tiers(text: str) -> list[Tier]:
    return _json_tiers(text) if _is_json(text) else _table_tiers(text)


def _by_speaker(tiers: Sequence[Tier]) -> dict[str, list[Tier]]:
    """Each speaker's tiers, named by their kind alone.

    Only the aligner's way of naming a speaker is certain. "manual phones" and "auto phones" could be two people's, as
    could tiers called "text" and "notes". Those are told by covering the same time, whereas people take turns.
    """
    tiers = [(name.strip(), marks) for name, marks in tiers if _labelled(marks)]
    if len(certain := _grouped((*_speaker_and_kind(name), marks) for name, marks in tiers)) > 1:
        return certain
    matches = (
        (next(filter(None, (way.fullmatch(name) for way in _LOOSE_NAMES)), None), marks) for name, marks in tiers
    )
    likely = _grouped((found["who"], found["kind"], marks) for found, marks in matches if found)
    if len(likely) < 2 and not any(_BARE_KIND.fullmatch(name) for name, _ in tiers):
        likely = _grouped((name, "speech", marks) for name, marks in tiers)
    return likely if _take_turns([own[0][1] for own in likely.values()]) else {}


def _grouped(tiers: Iterable[tuple[str, str, list[Mark]]]) -> dict[str, list[Tier]]:
    groups: dict[str, tuple[str, list[Tier]]] = {}
    for who, kind, marks in tiers:
        if who:
            groups.setdefault(name_key(who), (who, []))[1].append((kind, marks))
    return dict(groups.values())


def _take_turns(tiers: Sequence[list[Mark]]) -> bool:
    """Whether they all together cover clearly more time than the longest of them does."""
    spoken = [[mark for mark in marks if mark.label.strip() and not is_pause(mark.label)] for marks in tiers]
    lengths = [sum(mark.end - mark.start for mark in marks) for marks in spoken]
    covered = reached = 0.0
    for _, start, end, _ in sorted((mark for marks in spoken for mark in marks), key=lambda mark: mark.start):
        covered, reached = covered + max(end - max(start, reached), 0), max(reached, end)
    return len(tiers) > 1 and sum(lengths) - covered < (sum(lengths) - max(lengths)) / 2


def _speaker_and_kind(name: str) -> tuple[str, str]:
    """Only the kind is searched for "word" and "phone", since a speaker may be called Wordsworth or Alfonso."""
    speaker, _, kind = name.rpartition(" - ")
    return (speaker, kind) if _WORD_TIER.search(kind) or _PHONE_TIER.search(kind) else ("", name)


def _is_json(text: str) -> bool:
    return has_key(text, "tiers") and has_key(text, "entries")


def _json_tiers(text: str) -> list[Tier]:
    """The tiers are an object by name or, as praatio also writes them, a list."""
    tiers: list[Tier] = []
    for document in parse(text):
        if isinstance(document.get("tiers"), list):
            named = [(tier.string("name"), tier) for tier in document.records("tiers")]
        else:
            by_name = document.record("tiers")
            named = [(name, by_name.record(name)) for name in by_name.fields]
        for name, tier in named:
            if "interval" in tier.string("type", "class", default="interval").lower():
                entries = tier.tuples("entries", "start", "end", "label")
                tiers.append((name, [Mark(e.string("label"), e.number("start"), e.number("end")) for e in entries]))
    return tiers


def _table_tiers(text: str) -> list[Tier]:
    tiers: dict[tuple[str, ...], Tier] = {}
    for row in headed_rows(text, _START, _END, _LABEL, _TIER):
        names = row.string("speaker", default="").strip(), row.string(*_TIER).strip()
        _, marks = tiers.setdefault(tuple(map(name_key, names)), (" - ".join(names), []))
        marks.append(Mark(row.string(*_LABEL), row.number(*_START), row.number(*_END)))
    return list(tiers.values())


def _labelled(marks: Iterable[Mark]) -> bool:
    return any(mark.label.strip() for mark in marks)

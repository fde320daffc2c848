"""Named tiers of intervals: what a TextGrid holds, and the Montreal Forced Aligner's CSV and JSON of it."""

import re
from collections.abc import Iterable, Sequence

from lipwright.formats.marks import Mark, timeline_of
from lipwright.formats.records import has_key, parse
from lipwright.formats.rows import has_header, headed_rows, name_key, timeline_of_rows
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

Tier = tuple[str, list[Mark]]  # with its name; of several speakers, that is "SPEAKER - phones"

_PHONE_TIER = re.compile(r"phon|fon|\bph[ns]?\b|segment|\bmau\b|\bipa\b", re.IGNORECASE)
_WORD_TIER = re.compile(r"word|wort|\bwrd\b|\bort|\bmots?\b|palabra|token", re.IGNORECASE)
# The aligner's headings, and then those of Praat's "Down to Table".
_START, _END, _LABEL, _TIER = ("begin", "tmin"), ("end", "tmax"), ("label", "text"), ("type", "tier")


def timeline_of_tiers(tiers: Sequence[Tier]) -> Timeline:
    kinds = [(*_speaker_and_kind(name), marks) for name, marks in tiers]
    word_tiers = [marks for _, kind, marks in kinds if _WORD_TIER.search(kind)]
    phone_tiers = [marks for _, kind, marks in kinds if _PHONE_TIER.search(kind) and not _WORD_TIER.search(kind)]
    if len(speakers := {name_key(who): who for who, _, marks in kinds if who and _labelled(marks)}.values()) > 1:
        raise LipwrightError(
            f"it has tiers for several speakers ({', '.join(sorted(speakers))}). Remove all but one speaker's tiers."
        )
    phones, words = (next(filter(_labelled, found), found[0] if found else []) for found in (phone_tiers, word_tiers))
    if not phone_tiers and not word_tiers:
        if len(labelled := [marks for _, marks in tiers if _labelled(marks)]) == 1:
            return timeline_of_rows(labelled[0])
        names = ", ".join(repr(name[:40]) for name, _ in tiers[:10]) or "none"
        raise LipwrightError(f'no interval tier is named "phones" or "words" (it has {names}). Rename one.')
    return timeline_of(phones if _labelled(phones) or not words else (), words)


def recognise(text: str) -> bool:
    return _is_json(text) or has_header(text, _START, _END, _LABEL, _TIER)


def read(text: str) -> Timeline:
    return timeline_of_tiers(_json_tiers(text) if _is_json(text) else _table_tiers(text))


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

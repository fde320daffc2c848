"""Lipwright's own timeline file. It also stores a person's edits, so every version ever written must stay readable."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, get_args, get_type_hints

import numpy as np

from lipwright.formats.alphabets import arpabet
from lipwright.formats.marks import DECIMALS, Mark, ordered, timeline_of
from lipwright.formats.records import Record, has_key, parse
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import (
    FRAME_RATE,
    Direction,
    Expression,
    Note,
    Phone,
    Prosody,
    Timeline,
    Turn,
    Word,
    check_direction,
)

FORMAT = "lipwright-timeline"
VERSION = 2  # added only fields, so version 1 reads as a file without them
_CURVES = ("loudness", "band_loudness", "pitch")
_LATER_CURVES = ("effort",)
_SETTINGS = {"glance": ("left", "up"), "drawing": ("drawing",)}  # every other kind of direction has a strength
_CURVE_LIMIT = 1e5  # far past any decibels or hertz
_encode = json.JSONEncoder(ensure_ascii=False).encode


def dumps(timeline: Timeline) -> str:
    """One entry to a line, so that edits read well in a diff."""
    fields = {
        "format": _encode(FORMAT),
        "version": _encode(VERSION),
        "text": _encode(timeline.text),
        "audio_digest": _encode(timeline.audio_digest),
        "duration": _encode(_rounded(timeline.duration)),
        "phones": _lines(
            {"phoneme": phone.phoneme, **_span(phone), "confidence": _rounded(phone.confidence, 4)}
            for phone in timeline.phones
        ),
        "words": _lines(
            {"text": word.text, **_span(word), "confidence": _rounded(word.confidence, 4)} for word in timeline.words
        ),
        "expressions": _lines(
            {"name": held.name, **_span(held), "intensity": _rounded(held.intensity)} for held in timeline.expressions
        ),
        "directions": _lines(map(_direction_fields, timeline.directions)),
        "notes": _lines({"kind": note.kind, **_span(note), "message": note.message} for note in timeline.notes),
    }
    if timeline.transcript is not None:
        fields["transcript"] = _encode(timeline.transcript)
    if timeline.phones_digest:
        fields["phones_digest"] = _encode(timeline.phones_digest)
    if timeline.speaker or timeline.turns:
        fields["speaker"] = _encode(timeline.speaker)
        fields["turns"] = _lines({"speaker": turn.speaker, **_span(turn)} for turn in timeline.turns)
    if timeline.drawn:
        fields["drawn"] = _encode(True)
    if timeline.prosody:
        fields["frame_rate"] = _encode(FRAME_RATE)
        for name in (*_CURVES, *_LATER_CURVES):
            if (curve := getattr(timeline.prosody, name)) is not None:
                fields[name] = _encode(np.asarray(curve, dtype=float).round(2 if name in _CURVES else 3).tolist())
    return "{\n" + ",\n".join(f'  "{name}": {value}' for name, value in fields.items()) + "\n}\n"


def recognise(text: str) -> bool:
    return has_key(text, "format") and f'"{FORMAT}"' in text.lower()


def loads(text: str) -> Timeline:
    """The timeline that `dumps` wrote, with times to the microsecond. Gaps left by hand become silence."""
    documents = parse(text)
    if len(documents) != 1 or documents[0].string("format", default="").lower() != FORMAT:
        raise LipwrightError(f'this is not one Lipwright timeline, which has "format": "{FORMAT}". Check the path.')
    document = documents[0]
    if (version := document.number("version")) > VERSION:
        raise LipwrightError(
            f"this timeline has version {version:g}, and this Lipwright reads up to {VERSION}. Upgrade Lipwright."
        )
    timeline = timeline_of(
        [_mark(phone, "phoneme") for phone in document.records("phones")],
        alphabets=[arpabet],
        text=document.string("text", default=""),
        duration=document.number("duration", default=0.0),
    )
    return replace(
        timeline,
        words=tuple(Word(*word) for word in ordered(_mark(word, "text") for word in document.records("words"))),
        expressions=tuple(map(_expression, document.records("expressions"))),
        notes=(*map(_note, document.records("notes")), *timeline.notes),
        prosody=_prosody(document),
        audio_digest=document.string("audio_digest", default=""),
        drawn=document.get("drawn") is True,
        directions=tuple(map(_direction, document.records("directions"))),
        speaker=document.string("speaker", default=""),
        turns=tuple(Turn(*turn[:3]) for turn in ordered(_mark(turn, "speaker") for turn in document.records("turns"))),
        transcript=document.string("transcript") if document.has("transcript") else None,
        phones_digest=document.string("phones_digest", default=""),
    )


def _rounded(value: float, decimals: int = DECIMALS) -> float:
    return round(float(value), decimals)


def _span(item: Phone | Word | Expression | Direction | Turn | Note) -> dict[str, float]:
    # The ends are rounded first, so that a start plus its duration is the next start.
    start = _rounded(item.start)
    return {"start_time": start, "duration": _rounded(_rounded(item.end) - start)}


def _lines(items: Iterable[dict[str, Any]]) -> str:
    lines = ",".join(f"\n    {_encode(item)}" for item in items)
    return f"[{lines}\n  ]" if lines else "[]"


def _mark(record: Record, label: str) -> Mark:
    start = record.number("start_time")
    return Mark(
        record.string(label), start, start + record.number("duration"), record.number("confidence", default=1.0)
    )


def _expression(record: Record) -> Expression:
    (mark,) = ordered([_mark(record, "name")])
    return Expression(mark.label, record.number("intensity", default=1.0), mark.start, mark.end)


def _direction_fields(direction: Direction) -> dict[str, Any]:
    settings = {name: getattr(direction, name) for name in _SETTINGS.get(direction.kind, ("strength",))}
    rounded = {name: value if isinstance(value, str) else _rounded(value) for name, value in settings.items()}
    return {"kind": direction.kind, **_span(direction), **rounded}


def _direction(record: Record) -> Direction:
    (mark,) = ordered([_mark(record, "kind")])
    kind: Any = mark.label.lower()
    direction = Direction(
        kind,
        mark.start,
        mark.end,
        strength=record.number("strength", default=1.0),
        left=record.number("left", default=0.0),
        up=record.number("up", default=0.0),
        drawing=record.string("drawing", default=""),
    )
    check_direction(direction)
    return direction


def _note(record: Record) -> Note:
    (mark,) = ordered([_mark(record, "message")])
    # A kind that a later release adds must not make its files unreadable.
    kind: Any = record.string("kind")
    return Note(kind if kind in get_args(get_type_hints(Note)["kind"]) else "timing", mark.start, mark.end, mark.label)


def _prosody(document: Record) -> Prosody | None:
    if not document.has(*_CURVES):
        return None
    names = [*_CURVES, *filter(document.has, _LATER_CURVES)]
    curves = {name: np.clip(document.numbers(name), -_CURVE_LIMIT, _CURVE_LIMIT).astype(np.float32) for name in names}
    if len(set(map(len, curves.values()))) > 1 or document.number("frame_rate") != FRAME_RATE:
        raise LipwrightError(
            f"{', '.join(names)} must be equally long, at a frame_rate of {FRAME_RATE}. Mend or delete them all."
        )
    return Prosody(**{name: curve if name in _CURVES else curve.clip(0, 1) for name, curve in curves.items()})

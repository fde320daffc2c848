"""Rhubarb Lip Sync's TSV, XML and JSON, laid out as it lays them out."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path

from lipwright.formats import records, rows
from lipwright.formats.alphabets import unspoken
from lipwright.formats.drawings.drawn import BLAIR_NAMES, LETTERS, check_names, drawn_timeline, mostly
from lipwright.formats.marks import Mark, until_next
from lipwright.formats.options import Options
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VOWELS
from lipwright.model.timeline import Timeline
from lipwright.rigs.drawings import recognise_drawings

_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})
_NOT_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")
# A time and a name. A comma is a decimal mark where something else follows it to part the cells.
_ROW = re.compile(
    r'"?((?:\d++(?:[.,]\d++)?|\.\d++)(?:[eE][-+]?\d++)?+)(?: ?s)?"?[\s,;|:]++"?([^\W\d][^\t,;|"#]*+)"?[\s,;|]*+(?:#.*)?'
)
_CLOSING = re.compile(r"(?<![a-z])(x|a|rest)$", re.IGNORECASE)
_LAST_CUE = 0.2  # seconds for a final cue that has no end


def write_tsv(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    spans = _spans(clips[0])
    _, end, rest = spans[-1]
    names = {start: name for start, _, name in spans} | {end: rest}
    return {path: "".join(f"{time}\t{name}\n" for time, name in names.items()).encode("utf-8")}


def write_json(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    spans = _spans(clips[0])
    quoted = {name: json.dumps(name) for name in clips[0].rig.drawings.values()}
    cues = ",\n".join(
        f'    {{ "start": {start}, "end": {end}, "value": {quoted[name]} }}' for start, end, name in spans
    )
    text = f"""{{
  "metadata": {{
    "soundFile": {json.dumps(_sound_file(clips[0]))},
    "duration": {spans[-1][1]}
  }},
  "mouthCues": [
{cues}
  ]
}}
"""
    return {path: text.encode("ascii")}


def write_xml(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    spans = _spans(clips[0])
    cues = "\n".join(
        f'    <mouthCue start="{start}" end="{end}">{name.translate(_XML_ESCAPES)}</mouthCue>'
        for start, end, name in spans
    )
    sound_file = _NOT_XML.sub("\ufffd", _sound_file(clips[0])).translate(_XML_ESCAPES)
    text = f"""<?xml version="1.0" encoding="utf-8"?>
<rhubarbResult>
  <metadata>
    <soundFile>{sound_file}</soundFile>
    <duration>{spans[-1][1]}</duration>
  </metadata>
  <mouthCues>
{cues}
  </mouthCues>
</rhubarbResult>
"""
    return {path: text.encode("utf-8")}


def _spans(clip: Clip) -> list[tuple[str, str, str]]:
    """Start, end and drawing, in whole centiseconds. The duration is cut down to one, and the last rest still fits."""
    check_names(clip)
    total = math.floor(clip.cues[-1].end * 100 + 1e-6)
    starts = {max(min(round(cue.start * 100), total - 1), 0): cue.drawing for cue in clip.cues}
    edges = [f"{edge / 100:.2f}" for edge in (*starts, total)]
    return list(zip(edges, edges[1:], starts.values(), strict=False))


def _sound_file(clip: Clip) -> str:
    return str(clip.audio.absolute()) if clip.audio else ""


def recognise(text: str) -> bool:
    head = text[: rows.HEAD]
    if re.match(r"\s*<", head):
        return bool(re.search("<(rhubarbResult|mouthCue)", head, re.IGNORECASE))
    if re.match(r"\s*[\[{]", head):
        labels = re.findall(r'"value"\s*:\s*"([^"]*)"', head, re.IGNORECASE)
        bare = records.has_key(head, "start") and not records.has_key(head, "type") and mostly(labels, LETTERS)
        return bare or records.has_key(text, "mouthCues")
    if rows.has_rows(head):
        # Some letters are phones too, but speech has vowels, and a singer's labels may be "a" and "e" alone.
        labels = [mark.label for mark in rows.first_cells(rows.first_rows(text)) if not unspoken(mark.label)]
        vowels = any(label.upper().rstrip("012") in VOWELS or label in ("i", "o", "u") for label in labels)
        return mostly(labels, LETTERS) and not vowels and not set(labels) <= {"a", "e"}
    labels = [row[2].strip() for line in head.split("\n") if (row := _ROW.fullmatch(line.strip()))]
    return mostly(labels, LETTERS) or mostly(labels, BLAIR_NAMES) or bool(recognise_drawings(set(labels)))


def read(text: str) -> Timeline:
    """Cues as Rhubarb wrote them or a person typed them. The mouth rests in their gaps."""
    parse = {"<": _read_xml, "{": _read_json, "[": _read_json}.get(text.lstrip()[:1], _read_rows)
    marks, duration = parse(text)
    if not any(mark.end != mark.start for mark in marks):
        raise LipwrightError("it has no cues. Give a file with at least one mouth shape that lasts some time.")
    return drawn_timeline(marks, usual=LETTERS, duration=duration)


def _read_json(text: str) -> tuple[list[Mark], float]:
    tops = records.parse(text)
    if len(tops) == 1 and tops[0].has("mouthCues"):
        metadata = tops[0].record("metadata") if tops[0].has("metadata") else tops[0]
        return _marks(tops[0].records("mouthCues")), metadata.number("duration", default=0.0)
    return _marks(records.entries(text, "value")), 0.0


def _read_xml(text: str) -> tuple[list[Mark], float]:
    from xml.etree import ElementTree  # slow to import, and every timing file is shown to this module

    if "<!ENTITY" in text:
        raise LipwrightError("it defines XML entities, which Rhubarb never writes. Export it again.")
    try:
        elements = list(ElementTree.fromstring(text.strip()).iter())
    except ElementTree.ParseError as error:
        raise LipwrightError(f"its XML is broken ({error}). Mend it or export it again.") from error
    cues = [
        records.Record({key.lower(): value for key, value in element.items()} | {"value": element.text or ""})
        for element in elements
        if element.tag.lower() == "mouthcue"
    ]
    metadata = records.Record({element.tag.lower(): element.text for element in elements})
    return _marks(cues), metadata.number("duration", default=0.0)


def _marks(cues: Sequence[records.Record]) -> list[Mark]:
    """A cue without an end lasts until the next."""
    cues = sorted(cues, key=lambda cue: cue.number("start"))
    spans = until_next(((cue.string("value", "shape"), cue.number("start")) for cue in cues), last=_LAST_CUE)
    return [span._replace(end=cue.number("end", default=span.end)) for cue, span in zip(cues, spans, strict=True)]


def _read_rows(text: str) -> tuple[list[Mark], float]:
    if rows.has_rows(text):
        return rows.first_cells(rows.rows(text)), 0.0
    onsets: list[tuple[str, float]] = []
    for number, line in rows.lines(text):
        if row := _ROW.fullmatch(line):
            onsets.append((row[2].strip(), float(row[1].replace(",", "."))))
        elif onsets or re.search(r"^-?[\d.]+[\s,;]|[\t,;][A-HX]$", line):
            raise LipwrightError(f"line {number} ({line[:40]!r}) is not a time and a mouth shape. Mend or delete it.")
    # Rhubarb's last row only marks the end, with the shape that is its rest: X, or A where X is switched off.
    labels = [label for label, _ in sorted(onsets, key=lambda onset: onset[1])]
    closing = len(labels) > 1 and (labels[-1] == labels[-2] or _CLOSING.search(labels[-1]))
    return until_next(onsets, last=0.0 if closing else _LAST_CUE), 0.0

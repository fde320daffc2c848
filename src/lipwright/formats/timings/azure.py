"""Azure Speech's viseme events, saved as JSON."""

import re
from itertools import pairwise
from statistics import median

from lipwright.formats.alphabets import table
from lipwright.formats.marks import LAST_PHONE, TICK, timeline_of, until_next
from lipwright.formats.records import entries, has_key
from lipwright.model.timeline import Timeline

# One phone from each group of Microsoft's table.
_VISEMES = table(
    """0 SIL, 1 AH, 2 AA, 3 AO, 4 EH, 5 ER, 6 IY, 7 UW, 8 OW, 9 AW, 10 OY, 11 AY, 12 HH, 13 R, 14 L, 15 S, 16 SH
    17 DH, 18 F, 19 T, 20 K, 21 P"""
)
# The events are no file format, so these are the SDKs' names and then the ones that programs save them under.
_ID = ("viseme_id", "priv_viseme_id", "viseme", "id")
_OFFSET = ("audio_offset", "priv_audio_offset", "offset", "audio_offset_ms", "offset_ms", "time")


def recognise(text: str) -> bool:
    numbered = bool(re.search(r'"(?:viseme|id)"\s*:\s*\d', text, re.IGNORECASE))
    return has_key(text, "viseme_id", "priv_viseme_id") or (numbered and has_key(text, *_OFFSET[:3]))


def read(text: str) -> Timeline:
    events = [event for event in entries(text, *_OFFSET, *_ID[:3]) if event.has(*_ID)]
    offsets = [event.number(*_OFFSET) for event in events]
    unit = _unit(offsets)
    onsets = [(f"{event.number(*_ID):g}", offset * unit) for event, offset in zip(events, offsets, strict=True)]
    return timeline_of(until_next(onsets, last=LAST_PHONE), alphabets=[_VISEMES.get])


def _unit(offsets: list[float]) -> float:
    """Programs save ticks, milliseconds or seconds under the same names. Only one gives the pace of speech."""
    step = median([later - earlier for earlier, later in pairwise(sorted({0.0, *offsets}))] or [0.0])
    return TICK if step >= 20_000 else 0.001 if step >= 5 else 1.0

"""Phones for the words that another aligner did not know, and so left as one block of "spoken noise"."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from lipwright.media.audio import Audio
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import SILENCE, VOICE
from lipwright.model.timeline import Phone, Timeline, fill_gaps
from lipwright.speech.analyse import analyse, listen, read_script, spread
from lipwright.speech.languages import code_of
from lipwright.speech.pronounce import Pronunciations, own_lexicon

_SLIVER = 0.015  # seconds: a phone of which less lies inside the word belongs to the word beside it


def fill_unknown_words(
    given: Timeline,
    audio: Audio | None,
    *,
    expressions: Collection[str] = (),
    language: str | None = None,
    pronunciations: Pronunciations | None = None,
) -> Timeline:
    """The timeline with each unknown word listened to or, if there is no audio, sounded out from its spelling.

    A timing file's reader marks such a word as a VOC of no confidence, under a note that starts with it.
    """
    spans = [(note.start, note.end) for note in given.notes if note.kind == "timing"]
    blocks = [phone for phone in given.phones if phone.phoneme == VOICE and not phone.confidence]
    blocks = [block for block in blocks if any(start <= block.start < end for start, end in spans)]
    if not blocks:
        return given
    words = read_script(given.text, expressions, given.words), code_of(language), own_lexicon(pronunciations)
    try:
        ours = analyse(listen(audio), *words) if audio else spread(given, *words, name="")
    except LipwrightError:  # no spelling to go by, so the note stays
        return given
    fillings = {block: found for block in blocks if (found := list(_within(ours.phones, block)))}
    phones = [part for phone in given.phones for part in fillings.get(phone, [phone])]
    left = [block for block in blocks if block not in fillings]
    done = {(a, b) for a, b in spans if _holds(a, b, list(fillings)) and not _holds(a, b, left)}
    notes = tuple(note for note in given.notes if note.kind != "timing" or (note.start, note.end) not in done)
    return replace(given, phones=fill_gaps(phones, given.duration), notes=notes)


def _holds(start: float, end: float, blocks: Sequence[Phone]) -> bool:
    return any(start <= block.start < end for block in blocks)


def _within(phones: Sequence[Phone], block: Phone) -> Iterator[Phone]:
    """The phones that cover the block from end to end, or none if they are all silence."""
    inside = [phone for phone in phones if min(phone.end, block.end) - max(phone.start, block.start) >= _SLIVER]
    if any(phone.phoneme != SILENCE for phone in inside):
        edges = [block.start, *(phone.start for phone in inside[1:]), block.end]
        for phone, start, end in zip(inside, edges, edges[1:], strict=False):
            yield phone._replace(start=start, end=end)

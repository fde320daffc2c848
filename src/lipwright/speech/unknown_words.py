"""Phones for the words that another aligner did not know, and so left as one block of "spoken noise"."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from lipwright.media.audio import Audio
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import SILENCE, VOICE
from lipwright.model.timeline import Note, Phone, Timeline, fill_gaps
from lipwright.speech.analyse import analyse, listen, read_script, spread
from lipwright.speech.languages import code_of
from lipwright.speech.pronounce import Pronunciations, own_lexicon

_SLIVER = 0.015  # seconds: a phone of which less lies inside the word belongs to the word beside it


def fill_unknown_words(
    given: Timeline,
    audio: Audio | None,
    *,
    language: str | None = None,
    pronunciations: Pronunciations | None = None,
) -> Timeline:
    """The timeline with each unknown word listened to or, if there is no audio, sounded out from its spelling.

    A timing file's reader marks such a word as a VOC of no confidence, under a note of its span.
    """
    reported = sorted(note for note in given.notes if note.kind == "timing")
    marked = (phone for phone in given.phones if phone.phoneme == VOICE and not phone.confidence)
    blocks = {block: note for block in marked if (note := _note_over(block, reported))}
    if not blocks:
        return given
    words = read_script(given.text, given.words), code_of(language), own_lexicon(pronunciations)
    try:
        ours = analyse(listen(audio), *words) if audio else spread(given, *words, name="")
    except LipwrightError:  # no spelling to go by, so the note stays
        return given
    # Without audio, silence means that the word has no spelling, as with "<unk>".
    found = {block: _within(ours.phones, block) for block in blocks}
    found = {block: phones for block, phones in found.items() if audio or {p.phoneme for p in phones} - {SILENCE}}
    phones = [part for phone in given.phones for part in found.get(phone, [phone])]
    answered = {blocks[block] for block in found}
    notes = tuple(note for note in given.notes if note not in answered)
    return replace(given, phones=fill_gaps(phones, given.duration), notes=notes)


def _note_over(block: Phone, notes: Sequence[Note]) -> Note | None:
    before = bisect_right(notes, block.start, key=lambda note: note.start)
    return notes[before - 1] if before and block.start < notes[before - 1].end else None


def _within(phones: Sequence[Phone], block: Phone) -> list[Phone]:
    """The phones that lie in the block, made to cover it from end to end."""
    first = bisect_right(phones, block.start + _SLIVER, key=lambda phone: phone.end)
    inside = phones[first : bisect_right(phones, block.end - _SLIVER, key=lambda phone: phone.start)]
    edges = [block.start, *(phone.start for phone in inside[1:]), block.end]
    return [phone._replace(start=a, end=b) for phone, a, b in zip(inside, edges, edges[1:], strict=False)]

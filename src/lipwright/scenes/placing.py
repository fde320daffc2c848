"""Laying a whole script over its recording, to learn who really speaks, and where each word lies."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.dialogue import Dialogue, Passage
from lipwright.model.phones import PHONE_INDEX
from lipwright.model.timeline import FRAME_RATE, Note, Timeline, Word
from lipwright.scenes.intervals import Intervals
from lipwright.speech.analyse import Heard, analyse_by_token, read_script
from lipwright.speech.decode import VISEME_INDEX, viseme_chances
from lipwright.speech.force import QUIET
from lipwright.speech.languages import ENGLISH, UnreadableError
from lipwright.speech.pronounce import Phonetics, pronounce
from lipwright.speech.script import Script, Token, key_of

# All tuned.
CUE_MARGIN = 1.0  # seconds by which a subtitle's words may lie outside it
_MARGIN_QUIET = 0.6  # there, silence is this likely beside the best phone: other voices cost little to pass over
_SPOKEN_FIT = 0.3  # a label is said if it is found, and its sounds fit so well
_LEAST_HEARD = 0.4  # the share of a passage's letters without which its words may have fitted by chance
_STRAY_GAP, _STRAY_LETTERS = 0.6, 8
PAUSE = 0.2  # seconds; a shorter silence does not end a phrase
_MOSTLY = 0.8


PhoneticsOf = Callable[[str], Phonetics]  # takes a speaker's name


class Placed(NamedTuple):
    """A passage, and those of its words that were found."""

    passage: Passage
    script: Script
    words: dict[int, Word]  # by token; a word's confidence is how well its sounds fit the recording

    @property
    def is_heard(self) -> bool:
        letters = [len(token.text) * token.sure for token in self.script.tokens]
        return bool(self.words) and sum(letters[at] for at in self.words) >= _LEAST_HEARD * sum(letters)


class PlacedScript(NamedTuple):
    dialogue: Dialogue  # with the labels that are spoken put back into the text
    placed: tuple[Placed, ...]

    @property
    def speakers(self) -> tuple[str, ...]:
        """A script may go on past its recording. Without times, only those who are heard are in the scene."""
        members = self.dialogue.members
        present = {each.passage.speaker for each in self.placed if each.passage.pieces or each.is_heard}
        heard = {name for label in present if len(members.get(label, ())) == 1 for name in members[label]}
        return tuple(name for name in self.dialogue.names if name in heard)


def speech_in(heard: Heard) -> Intervals:
    """Where any voice is heard."""
    return Intervals.of_frames(heard.chances[:, QUIET] < 0.5, bridge=PAUSE)


def script_of(passage: Passage) -> Script:
    return read_script(passage.text, passage.pieces)


def joined(scripts: Sequence[Script]) -> Script:
    firsts = list(accumulate((len(script.tokens) for script in scripts), initial=0))
    pairs = list(zip(scripts, firsts, strict=False))
    return Script(
        tuple(token for script in scripts for token in script.tokens),
        tuple(tag._replace(before=tag.before + first) for script, first in pairs for tag in script.tags),
        tuple(tag._replace(before=tag.before + first) for script, first in pairs for tag in script.unknown),
    )


def place(heard: Heard, dialogue: Dialogue, phonetics_of: PhoneticsOf) -> PlacedScript:
    placed, labels = _laid(heard, dialogue.passages, phonetics_of)
    if dialogue.is_timed and 2 * sum(each.is_heard for each in placed) < len(placed):
        # Subtitles of another cut of the film have the right words at the wrong times.
        untimed = tuple(passage._replace(pieces=()) for passage in dialogue.passages)
        again = _laid(heard, untimed, phonetics_of)
        if sum(each.is_heard for each in again[0]) > _MOSTLY * len(placed):
            message = "The times of the subtitles do not fit the recording, so only their words are used."
            notes = (*dialogue.notes, Note("timing", 0.0, heard.audio.duration, message))
            dialogue, (placed, labels) = replace(dialogue, passages=untimed, notes=notes), again
    if spoken := _spoken_labels(placed, labels):
        dialogue = replace(dialogue, passages=tuple(_with_labels_said(dialogue.passages, spoken)))
        placed, _ = _laid(heard, dialogue.passages, phonetics_of)
    return PlacedScript(dialogue, tuple(placed))


def _laid(heard: Heard, passages: Sequence[Passage], phonetics_of: PhoneticsOf) -> tuple[list[Placed], list[Placed]]:
    """Each passage, and each passage's label, as one pass over the recording finds them."""
    scripts = [script for passage in passages for script in (_label_of(passage), script_of(passage))]
    owners = [passage for passage in passages for _ in range(2)]
    written = Script(joined(scripts).tokens, ())
    language, lexicon = _common_phonetics(scripts, [phonetics_of(passage.speaker) for passage in owners])
    timeline, origins = analyse_by_token(_near_cues(heard, passages), written, language, lexicon)
    found: dict[int, Word] = {}
    for origin, word in zip(origins, _with_fits(timeline, heard.chances), strict=True):
        during = written.tokens[origin].during
        if not during or (word.start < during[1] + CUE_MARGIN and word.end > during[0] - CUE_MARGIN):
            found[origin] = word._replace(start=found.get(origin, word).start)  # a token may be several words
    firsts = accumulate((len(script.tokens) for script in scripts), initial=0)
    speech, placed = speech_in(heard), []
    for passage, script, first in zip(owners, scripts, firsts, strict=False):
        words = {at: found[first + at] for at in range(len(script.tokens)) if first + at in found}
        placed.append(Placed(passage, script, _without_strays(words, speech)))
    return placed[1::2], placed[::2]


def _without_strays(words: dict[int, Word], speech: Intervals) -> dict[int, Word]:
    """A short word at either end, with other speech between it and the rest, has fitted there by chance."""
    groups: list[dict[int, Word]] = []
    reached = 0.0
    for at, word in words.items():
        if not groups or sum(end - start for start, end in speech.within(reached, word.start)) > _STRAY_GAP:
            groups.append({})
        groups[-1][at], reached = word, word.end
    sizes = [sum(len(word.text) for word in group.values()) for group in groups]
    solid = [at for at, size in enumerate(sizes) if size >= min(_STRAY_LETTERS, max(sizes))]
    return {at: word for group in (groups[solid[0] : solid[-1] + 1] if solid else ()) for at, word in group.items()}


def _label_of(passage: Passage) -> Script:
    during = (passage.pieces[0].start, passage.pieces[0].end) if passage.pieces else None
    return Script(tuple(Token(token.text, False, during) for token in read_script(passage.label).tokens), ())


def _common_phonetics(scripts: Sequence[Script], phonetics: Sequence[Phonetics]) -> Phonetics:
    """One pass has one language. The words of the others go into its lexicon, as their own languages say them."""
    language = next((each.language for each in phonetics if each.language != ENGLISH), ENGLISH)
    lexicon = {key: ways for own in {id(own): own for _, own in phonetics}.values() for key, ways in own.items()}
    for script, (other, own) in zip(scripts, phonetics, strict=True):
        for token in script.tokens if other != language else ():
            try:
                entries = [entry for entry in pronounce(token, other, own) if entry.variants]
            except UnreadableError:  # the speaker's own part says so
                break
            if said := tuple(phone for entry in entries for phone in entry.variants[0]):
                lexicon.setdefault(key_of(token.text), (said,))
    return Phonetics(language, lexicon)


def _near_cues(heard: Heard, passages: Sequence[Passage]) -> Heard:
    """Silence far from every cue, so that no word of the text is found in the speech of someone who has no cues."""
    cues = Intervals.of((piece.start, piece.end) for passage in passages for piece in passage.pieces)
    if not cues.starts:
        return heard
    outside, far = np.ones((2, len(heard.chances)), bool)
    for start, end in cues.stretches:
        outside[round(start * FRAME_RATE) : round(end * FRAME_RATE)] = False
        far[max(round((start - CUE_MARGIN) * FRAME_RATE), 0) : round((end + CUE_MARGIN) * FRAME_RATE)] = False
    chances = heard.chances * ~far[:, None]
    chances[:, QUIET] = np.maximum(chances[:, QUIET], outside * _MARGIN_QUIET * chances.max(1) + far)
    return heard._replace(chances=chances)


def _with_fits(timeline: Timeline, chances: Floats) -> Iterator[Word]:
    """The words, each with the mean chance of its sounds' looks. Their own confidence trusts the text too."""
    ends = [phone.end * FRAME_RATE for phone in timeline.phones]
    rows = np.arange(len(chances))
    phones = np.array([PHONE_INDEX[phone.phoneme] for phone in timeline.phones])
    laid = phones[np.searchsorted(ends, rows + 0.5).clip(max=len(ends) - 1)]
    fits = viseme_chances(chances)[rows, VISEME_INDEX[laid]]
    for word in timeline.words:
        first = min(round(word.start * FRAME_RATE), len(fits) - 1)
        yield word._replace(confidence=float(fits[first : max(round(word.end * FRAME_RATE), first + 1)].mean()))


def _spoken_labels(placed: Sequence[Placed], labels: Sequence[Placed]) -> set[str]:
    """The names that are said in most of the places where they stand. A short one fits a breath now and then."""
    votes: Counter[str] = Counter()
    for each, (passage, script, words) in zip(placed, labels, strict=True):
        if script.tokens and len(words) == len(script.tokens) and _is_clear(list(words.values())):
            votes[passage.speaker] += 1
        elif each.is_heard and passage.label:
            votes[passage.speaker] -= 1
    return {name for name, count in votes.items() if count > 0}


def _is_clear(words: Sequence[Word]) -> bool:
    seconds = sum(word.end - word.start for word in words)
    fit = sum(word.confidence * (word.end - word.start) for word in words)
    return fit >= _SPOKEN_FIT * seconds


def _with_labels_said(passages: Sequence[Passage], spoken: set[str]) -> Iterator[Passage]:
    speaker = ""
    for passage in passages:
        speaker = speaker if passage.speaker in spoken else passage.speaker
        yield passage.with_label_as_text()._replace(speaker=speaker) if passage.speaker in spoken else passage

"""A speaker's lines after a person has corrected them as one text."""

from dataclasses import replace
from difflib import SequenceMatcher

from lipwright.model.dialogue import Dialogue, Passage
from lipwright.model.timeline import Word
from lipwright.scenes.parts import is_for


def retyped(dialogue: Dialogue, speaker: str, text: str) -> Dialogue:
    """The dialogue in which `text` is all that the speaker says. Each word stays in the passage that it was in."""
    own = [at for at, passage in enumerate(dialogue.passages) if is_for(dialogue, passage.speaker, speaker)]
    lines = text.strip().split("\n")
    if len(lines) != len(own):
        old = [(word, number) for number, at in enumerate(own) for word in dialogue.passages[at].text.split()]
        new, shares = text.split(), [list[str]() for _ in own]
        for _, first, last, start, end in SequenceMatcher(None, [word for word, _ in old], new).get_opcodes():
            for step, word in enumerate(new[start:end]):
                shares[old[min(first + step * (last - first) // (end - start), len(old) - 1)][1] if old else 0].append(
                    word
                )
        lines = list(map(" ".join, shares))
    changed = {at: _with_text(dialogue.passages[at], line.strip()) for at, line in zip(own, lines, strict=True)}
    return replace(dialogue, passages=tuple(changed.get(at, old) for at, old in enumerate(dialogue.passages)))


def _with_text(passage: Passage, text: str) -> Passage:
    if text == passage.text:
        return passage
    pieces = (Word(text, passage.pieces[0].start, passage.pieces[-1].end),) if passage.pieces else ()
    return passage._replace(text=text, pieces=pieces)

"""Tags: what a transcript says of the manner, in brackets, in parentheses or in a speech service's markup."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lipwright.model.emotions import BRIEF, WORDS, words_in
from lipwright.model.timeline import NEUTRAL, Expression, Note

_WITH_INTENSITY = re.compile(r"([^\W\d][\w -]*?)(\s*:\s*|\s+)(\d*[.,]?\d+)\s*(%?)")
_KEY = re.compile(r"(?:emotion|expression|mood|tone|style|face)\s*[:=]\s*(?=\D)")
# Text styles, and sounds that are not the speaker's: "[sad music]" is no emotion.
_NOT_THE_SPEAKERS = re.compile(r"=|\b(?:music|song|noise|applause|audience|crowd|crosstalk)\b")
# More that asks nothing of the face, so that nobody is told of it.
_NOT_FOR_THE_FACE = re.compile(
    r"""/.* | [\W\d]* | .*\b(pause|beat|silence|inaudible|unintelligible)s?\b.*
    | [bisup] | br | center | right | left | fill | code | wave | shake | tornado | rainbow | pulse | fade | unk
    | (cough|mumble|inhale|breath|breathe|swallow|hum|sneeze)(s|ing)? | clears\ throat | blank_audio""",
    re.VERBOSE,
)
# Azure's, Amazon's and Cartesia's elements, and bare ones such as <laugh>.
_ELEMENT = re.compile(r"<(/?)(?:mstts:express-as|amazon:emotion|amazon:effect|emotion)\b([^>]*)>|<(/?)(\w+) ?/?>")
_VALUE = re.compile(r"""\b(?:style|name|value)\s*=\s*["']([^"']*)""")
_PERCENTAGE = 10  # an intensity this high must be one
_MOST_WORDS = 3  # of a tag that is noted. A longer one is a stage direction
_IN_PARENTHESES = re.compile(r"\(([^()]*)\)")
# Seconds for which a brief tag shows: at least, before the next word, after that word's start, and at most. Tuned.
_SHORTEST, _BEFORE, _AFTER, _LONGEST = 1.0, 0.5, 0.4, 3.0


class Tag(NamedTuple):
    name: str
    intensity: float
    before: int  # the token at which it takes effect
    brief: bool = False  # it passes by itself, and ends no other


def in_brackets(text: str, before: int) -> list[Tag] | None:
    """None if the tag is not understood. Any name with an intensity is, since a rig file may define it."""
    text = _KEY.sub("", text.strip().lower(), 1)
    if (match := _WITH_INTENSITY.fullmatch(text)) and (":" in match[2] or match[1] in WORDS):
        number = float(match[3].replace(",", "."))
        intensity = number / 100 if match[4] or number >= _PERCENTAGE else number
        return [Tag(match[1], min(intensity, 1.0), before, match[1] in BRIEF)]
    if _NOT_THE_SPEAKERS.search(text):
        return []
    if tags := _tags(words_in(text), before):
        return [Tag(NEUTRAL, 1.0, before)] if text.startswith("/") else tags
    return [] if _NOT_FOR_THE_FACE.fullmatch(text) or len(text.split()) > _MOST_WORDS else None


def in_aside(text: str, before: int) -> list[Tag]:
    """An aside may be spoken, so it must be nothing but a manner. Stars also mark emphasis, so they need an action."""
    if text.startswith("*"):
        words = words_in(text, wholly=True)
        acts = any(word in BRIEF or re.search("[^us]s$", word) for word in words)
        return _tags(words, before) if acts else []
    parts = (part for inside in _IN_PARENTHESES.findall(text) for part in inside.split(","))
    return [tag for part in parts for tag in _tags(words_in(part, wholly=True), before)]


def in_markup(text: str, before: int) -> list[Tag]:
    if not (element := _ELEMENT.fullmatch(text)):
        return []
    named = element[4] or " ".join(_VALUE.findall(element[2]))
    tags = _tags(words_in(named), before)
    if element[1] or element[3]:
        return [Tag(NEUTRAL, 1.0, before)] if element[1] or any(not tag.brief for tag in tags) else []
    return tags


def placed(
    tags: Sequence[Tag], sure: Sequence[bool], starts: Mapping[int, float], duration: float
) -> tuple[Expression, ...]:
    """Each tag holds from the word after it to the next tag. `starts` has the time of each token that was heard."""
    if not tags:
        return ()
    held, brief = [tag for tag in tags if not tag.brief], [tag for tag in tags if tag.brief]
    spans = [*_held(held, sure, starts, duration), *_passing(brief, sure, starts, duration)]
    shown = (span for span in spans if span.end > span.start and WORDS.get(span.name) != WORDS[NEUTRAL])
    return tuple(sorted(shown, key=lambda span: span.start))


def not_understood(tags: Sequence[Tag], count: int, starts: Mapping[int, float], duration: float) -> Iterator[Note]:
    """A note for each spelling, at the first place where it stands among `count` tokens."""
    first = list({tag.name: tag for tag in reversed(tags)}.values())[::-1]
    for tag, time in zip(first, _times([tag.before for tag in first], count, starts, duration), strict=True):
        message = (
            f"The tag [{tag.name}] is not understood, so the face ignores it. Use a word such as [angry], [laughs] or "
            "[whispers]. Write an expression of your rig file with its intensity, as in [smirk:1]."
        )
        yield Note("expression", time, time, message)


def _tags(words: Mapping[str, float], before: int) -> list[Tag]:
    """The manner of a sound passes with it, as in [laughs nervously]."""
    brief = not BRIEF.isdisjoint(words)
    # An intensity is 1 at most, so "very annoyed" takes the name of its expression.
    return [
        Tag(word, gain, before, brief) if gain <= 1 else Tag(WORDS[word].expression, 1.0, before, brief)
        for word, gain in words.items()
    ]


def _times(places: Sequence[int], count: int, starts: Mapping[int, float], duration: float) -> list[float]:
    """An unheard token is placed between its neighbours."""
    if not places:
        return []
    known, times = zip(*sorted({**starts, 0: 0.0, count or 1: duration}.items()), strict=True)
    return np.interp(places, known, times).tolist()


def _held(
    tags: Sequence[Tag], sure: Sequence[bool], starts: Mapping[int, float], duration: float
) -> Iterator[Expression]:
    first_word = next((at for at, is_sure in enumerate(sure) if is_sure), 0)
    times = _times([tag.before if tag.before > first_word else 0 for tag in tags], len(sure), starts, duration)
    # Tags side by side hold together, and one after the last word colours the end of the line, unless it ends another.
    last = max(starts.values(), default=0.0)
    times = [last if time == duration and tag.name != NEUTRAL else time for tag, time in zip(tags, times, strict=True)]
    edges = np.array([*sorted(times), duration])
    for tag, start, end in zip(tags, times, edges[np.searchsorted(edges[:-1], times, "right")].tolist(), strict=True):
        yield Expression(tag.name, tag.intensity, start, end)


def _passing(
    tags: Sequence[Tag], sure: Sequence[bool], starts: Mapping[int, float], duration: float
) -> Iterator[Expression]:
    words = sorted(at for at in starts if sure[at])
    nexts = np.array([*(starts[at] for at in words), duration])[np.searchsorted(words, [tag.before for tag in tags])]
    owns = _times([tag.before for tag in tags], len(sure), starts, duration)
    for tag, own, following in zip(tags, owns, nexts.tolist(), strict=True):
        start = max(min(own, following - _BEFORE, duration - _SHORTEST), 0.0)
        end = min(max(following + _AFTER, start + _SHORTEST), start + _LONGEST, duration)
        yield Expression(tag.name, tag.intensity, start, end)

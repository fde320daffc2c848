"""Amazon Polly's speech marks."""

from bisect import bisect_right

from lipwright.formats.alphabets import table
from lipwright.formats.marks import LAST_PHONE, Mark, timeline_of, until_next
from lipwright.formats.records import entries, has_key
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

# One phone from each group of Amazon's tables. Case matters.
_VISEMES = table(
    "p P, t T, S SH, T TH, f F, k K, i IY, r R, s S, u UW, @ AX, a AA, e EY, E EH, o OW, O AO, l L, B B, J Y"
)
_SECONDS_A_LETTER = 0.08  # for the last word, where no viseme shows its end


def recognise(text: str) -> bool:
    return all(has_key(text, key) for key in ("time", "type", "value"))


def read(text: str) -> Timeline:
    # A mark's "start" and "end" are places in the text, not times.
    onsets: dict[str, list[tuple[str, float]]] = {"viseme": [], "word": [], "sentence": [], "ssml": []}
    for mark in entries(text, "time", "value"):
        if (kind := mark.string("type").strip().lower()) not in onsets:
            raise LipwrightError(f"a mark's type is {kind[:40]!r}. Make it one of {', '.join(onsets)}.")
        onsets[kind].append((mark.string("value"), mark.number("time") / 1000))
    visemes = until_next(onsets["viseme"], last=LAST_PHONE)
    spoken = onsets["word"] or onsets["sentence"]
    words = until_next(spoken, last=_SECONDS_A_LETTER * (len(spoken[-1][0]) + 2) if spoken else 0.0)
    if visemes:
        pauses = [*(mark.start for mark in visemes if mark.label.lower() == "sil"), visemes[-1].end]
        words = [_until_pause(word, pauses, is_last=word is words[-1]) for word in words]
    # SSML's tags, such as a break, come as words.
    return timeline_of(visemes, [word for word in words if not word.label.startswith("<")], alphabets=[_VISEMES.get])


def _until_pause(word: Mark, pauses: list[float], *, is_last: bool) -> Mark:
    index = bisect_right(pauses, word.start)
    pause = pauses[index] if index < len(pauses) else word.end
    return word._replace(end=pause if is_last else min(word.end, pause))

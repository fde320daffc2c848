"""English pronunciations, looked up in the bundled copy of CMUdict."""

from functools import cache, lru_cache
from pathlib import Path

Pronunciation = tuple[str, ...]


@cache
def _entries() -> bytes:
    """Sorted lines of a word and its tab-separated variants, with a line break at both ends."""
    return (Path(__file__).parents[1] / "data" / "lexicon.tsv").read_bytes()


@lru_cache(maxsize=20_000)
def look_up(word: str) -> tuple[Pronunciation, ...]:
    """The ways to say a lower-case word; none if it is unknown."""
    # Bisecting the raw bytes spares every run the half second that parsing 126,000 lines takes.
    entries, wanted = _entries(), word.encode(errors="replace")
    low, high = 1, len(entries)
    while low < high:
        start = entries.rfind(b"\n", 0, (low + high) // 2) + 1
        end = entries.find(b"\n", start)
        found, *variants = entries[start:end].split(b"\t")
        if found == wanted:
            return tuple(tuple(variant.decode().split()) for variant in variants)
        low, high = (end + 1, high) if found < wanted else (low, start)
    return ()

"""Screenplays, as plain text or Fountain (fountain.io): a name on a line of its own, and its speech under it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lipwright.formats.scripts.labels import SCENE_HEADING, is_name, key_of, without_technical
from lipwright.model.dialogue import Dialogue, Passage

# Fountain's boneyard and notes. One that is never closed takes the rest of the file.
_HIDDEN = re.compile(r"/\*.*?(?:\*/|\Z)|\[\[.*?(?:\]\]|\Z)", re.DOTALL)
_PAGE_FURNITURE = re.compile(r"\d{1,3}[A-Z]?\.|\(MORE\)|(?:\d+\w? )?\(?CONTINUED\)?:?(?: \(\d+\))?(?: \d+\w?)?")
_CUE = re.compile(
    r"(?P<forced>@)?(?P<name>[^\W_][^()\[\]!?,;:^\"]{0,39}?)[.:]?(?P<asides>(?: ?\([^()]{0,80}\)){0,3}):?"
    r"(?: ?\^| \d{1,2}:\d\d(?::\d\d)?)?"  # dual dialogue, or the time that a transcription service adds
)
_EMPHASIS = re.compile(r"(?<!\\)[*_]+|^~|\\(?=[*_])")
_OUTDENT = 4  # columns by which action starts further left than a speech


class _Row(NamedTuple):
    indent: int
    text: str  # "" for a blank line


def read(text: str) -> Dialogue:
    """The speeches. Scene headings, action, transitions and the title page are left out."""
    rows = list(_rows(text))
    cues = {at: cue for at, row in enumerate(rows) if _starts_block(rows, at) and (cue := _cue(row.text))}
    capitals = {at: cue for at, cue in cues.items() if cue["forced"] or cue["name"].isupper()}
    # A name without capitals is told from a short line of action only by coming back.
    counts = Counter(key_of(cue["name"]) for cue in cues.values())
    recurring = {at: cue for at, cue in cues.items() if counts[key_of(cue["name"])] > 1 and cue[0][-1] != "."}
    known = {key_of(cue["name"]) for cue in capitals.values()}
    chosen = {at: cue for at, cue in recurring.items() if key_of(cue["name"]) in known} | capitals
    chosen = chosen if len(chosen) >= len(recurring) else recurring | capitals
    # Some word processors save a blank line after every paragraph, and so after every name.
    is_spaced = 2 * sum(not rows[at + 1].text for at in chosen) > len(chosen)
    spellings: dict[str, str] = {}
    passages = []
    for at, cue in sorted(chosen.items()):
        if said := " ".join(_speech(rows, at, chosen, is_spaced=is_spaced)):
            name = cue["name"].strip()
            said = f"{without_technical(cue['asides'])} {said}".strip()
            passages.append(Passage(spellings.setdefault(key_of(name), name), said, label=name))
    return Dialogue(tuple(passages), is_screenplay=any(SCENE_HEADING.match(row.text) for row in rows))


def _rows(text: str) -> Iterator[_Row]:
    for line in _HIDDEN.sub("", text).expandtabs().split("\n"):
        words = " ".join(_EMPHASIS.sub("", line.strip()).split())
        if not _PAGE_FURNITURE.fullmatch(words):
            yield _Row(len(line) - len(line.lstrip()), words)
    yield _Row(0, "")


def _starts_block(rows: Sequence[_Row], at: int) -> bool:
    """After a blank line or, in text that was taken from a PDF and has none, further right than the lines around."""
    if not rows[at].text:
        return False
    before = rows[at - 1]
    return not before.text or rows[at].indent >= max(before.indent, rows[at + 1].indent) + _OUTDENT


def _cue(text: str) -> re.Match[str] | None:
    cue = _CUE.fullmatch(text)
    if cue and not cue["forced"] and (SCENE_HEADING.match(text) or not is_name(cue["name"])):
        return None
    return cue


def _speech(rows: Sequence[_Row], cue: int, cues: dict[int, re.Match[str]], *, is_spaced: bool) -> Iterator[str]:
    at, indent, awaited = cue + 1, None, True  # `awaited`: nothing but parentheticals has come yet
    while at < len(rows) and at not in cues and not SCENE_HEADING.match(rows[at].text):
        row = rows[at]
        if not row.text:
            if not (is_spaced and awaited):
                return
        elif indent is not None and row.indent <= indent - _OUTDENT and indent >= 2 * _OUTDENT > row.indent:
            return
        else:
            if not (row.text.startswith("(") and row.text.endswith(")")):
                indent, awaited = row.indent if indent is None else min(indent, row.indent), False
            yield row.text
        at += 1

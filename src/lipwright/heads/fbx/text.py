"""FBX's ASCII encoding: `Name: value, value {` and then records, up to a `}`. A `;` starts a comment."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipwright.heads.fbx.records import MAX_RECORDS, FbxRecord, decoded

_VALUE = rb'(?:"[^"]*+"|[^\s,{}":;]++(?!:))'
_GAP = rb"(?:\s++|;[^\n]*+)*+"
_TOKEN = re.compile(
    rb"%b(?:(?P<close>\})|(?P<name>[^\s:{};]++)[ \t]*+:\s*+" % _GAP
    + rb"(?:\*\d++\s*+\{\s*+(?:a:)?+(?P<array>[^}]*+)\}"  # FBX 7's arrays
    + rb"|(?P<values>%b?+(?:%b,%b%b?+)*+)(?P<open>%b\{)?)|\Z)" % (_VALUE, _GAP, _GAP, _VALUE, _GAP)
)
_VALUES = re.compile(rb";[^\n]*+|(%b)" % _VALUE)
_INTEGER = re.compile(rb"[-+]?\d{1,20}")
_FRACTION = re.compile(rb"[-+]?(\d++\.?+\d*+|\.\d++)([eE][-+]?\d++)?")


class TextRecord(FbxRecord):
    __slots__ = ("_children", "_text", "name")

    def __init__(self, name: str, text: memoryview, children: list["TextRecord"]) -> None:
        self.name, self._text, self._children = name, text, children

    @property
    def children(self) -> Sequence["TextRecord"]:
        return self._children

    def values(self) -> list[Any]:
        return [_value(text) for text in _VALUES.findall(self._text) if text]

    def numbers(self) -> NDArray[Any]:
        try:
            return np.array(bytes(self._text).split(b","), float)
        except ValueError:  # it is empty, or has comments, or one of the many spellings of what is not a number
            return np.array([np.nan if isinstance(value, str) else value for value in self.values()], float)


def _value(text: bytes) -> object:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FRACTION.fullmatch(text) else decoded(text.strip(b'"')).replace("&quot;", '"')


def parse(content: bytes) -> TextRecord:
    top: list[TextRecord] = []
    open_lists, view = [top], memoryview(content)
    place = 3 if content.startswith(b"\xef\xbb\xbf") else 0
    for _ in range(MAX_RECORDS):
        if not (token := _TOKEN.match(content, place)) or (token["close"] and len(open_lists) == 1):
            line = content.count(b"\n", 0, place) + 1
            raise ValueError(f"it is damaged after line {line}")
        place = token.end()
        if token["close"]:
            open_lists.pop()
        elif name := token["name"]:
            children: list[TextRecord] = []
            start, end = max(token.span("array"), token.span("values"))
            open_lists[-1].append(TextRecord(decoded(name), view[start:end], children))
            if token["open"]:
                open_lists.append(children)
        elif len(open_lists) > 1:
            raise ValueError("it is cut short")
        else:
            return TextRecord("", view[:0], top)
    raise ValueError(f"it has more than {MAX_RECORDS:,} records")

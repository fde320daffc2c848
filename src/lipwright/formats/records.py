"""Typed access to other tools' JSON, where a wrong shape is the user's to mend and so gets a message."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat

from lipwright.model.errors import LipwrightError

_BETWEEN_VALUES = re.compile(r"[\s,]*")


@lru_cache(maxsize=256)
def _plain(key: str) -> str:
    """One service's SDKs spell a key as audio_offset, audioOffset and AudioOffset."""
    return key.replace("_", "").strip().lower()


@dataclass(frozen=True)
class Record:
    """A JSON object. Each method takes the names that a field goes by, and reads the first that is not null."""

    fields: dict[str, object]

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, object]]) -> "Record":
        return cls({_plain(key): value for key, value in pairs})

    def get(self, *names: str) -> object:
        for name in names:
            if (value := self.fields.get(_plain(name))) is not None:
                return value
        return None

    def has(self, *names: str) -> bool:
        return self.get(*names) is not None

    def number(self, *names: str, default: float | None = None) -> float:
        value = self.get(*names)
        if isinstance(value, float) and math.isfinite(value):
            return value
        return _number(default if value is None else value, self._name(names))

    def string(self, *names: str, default: str | None = None) -> str:
        value = self.get(*names)
        return _string(default if value is None else value, self._name(names))

    def record(self, *names: str) -> "Record":
        return _record(self.get(*names), self._name(names))

    def numbers(self, *names: str) -> list[float]:
        return list(map(_number, self._list(names), repeat(self._name(names))))

    def strings(self, *names: str) -> list[str]:
        return list(map(_string, self._list(names), repeat(self._name(names))))

    def records(self, *names: str) -> list["Record"]:
        return list(map(_record, self._list(names), repeat(self._name(names))))

    def tuples(self, name: str, *fields: str) -> list["Record"]:
        """A list of lists, each of which holds these fields in order."""
        entries = self._list((name,))
        if not all(isinstance(entry, list) and len(entry) == len(fields) for entry in entries):
            raise _wrong(entries, name, f"a list of [{', '.join(fields)}]")
        return [Record.of(zip(fields, entry, strict=True)) for entry in entries if isinstance(entry, list)]

    def _name(self, names: tuple[str, ...]) -> str:
        return next((name for name in names if _plain(name) in self.fields), names[0])

    def _list(self, names: tuple[str, ...]) -> list[object]:
        """A list that is absent is empty."""
        value = self.get(*names)
        if not isinstance(value, list | None):
            raise _wrong(value, self._name(names), "a list")
        return value or []


def has_key(text: str, *names: str) -> bool:
    """Whether one of these JSON keys occurs in the text, found without parsing it."""
    keys = "|".join(name.replace("_", "_?") for name in names)
    return bool(re.search(rf'"\s*+(?:{keys})\s*+"\s*+:', text, re.IGNORECASE))


def parse(text: str) -> list[Record]:
    """The objects at the top of the text: a single one, those of a list, or one to a line as services stream them."""
    tops = (item for value in _values(text) for item in (value if isinstance(value, list) else [value]))
    return [_record(item, "each entry") for item in tops]


def entries(text: str, *keys: str) -> list[Record]:
    """The objects that have one of `keys`, whether at the top or wrapped in other objects and lists."""
    found = []
    pending = list(_values(text))[::-1]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value[::-1]
        elif isinstance(value, Record):
            if isinstance(value.get(*keys), str | float):
                found.append(value)
            else:
                pending += reversed(value.fields.values())
    return found


def _values(text: str) -> Iterator[object]:
    decoder = json.JSONDecoder(object_pairs_hook=Record.of, parse_int=float)
    position = 0
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise LipwrightError(
                f"its JSON breaks at line {error.lineno}, column {error.colno} ({error.msg}). Export it again."
            ) from error
        except RecursionError as error:
            raise LipwrightError("its JSON is nested too deeply to be a timing file. Check the path.") from error
        yield value


def _number(value: object, name: str) -> float:
    try:
        if isinstance(value, float | str) and math.isfinite(number := float(_pointed(value))):
            return number
    except ValueError:
        pass
    raise _wrong(value, name, "a number")


def _pointed(value: float | str) -> float | str:
    """A table's cell may have a decimal comma."""
    return value.replace(",", ".") if isinstance(value, str) else value


def _string(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise _wrong(value, name, "text")
    return value.encode("utf-8", "replace").decode("utf-8")  # JSON can hold half a surrogate pair, and no file can


def _record(value: object, name: str) -> Record:
    if not isinstance(value, Record):
        raise _wrong(value, name, "an object")
    return value


def _wrong(value: object, name: str, kind: str) -> LipwrightError:
    found = "is missing" if value is None else "is not" if isinstance(value, Record | list) else f"is {value!r:.40}"
    return LipwrightError(f'"{name}" should be {kind}, and {found}. Mend the file or export it again.')

"""A rig file's values, checked as they are taken, so that a mistake is reported with its place."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn

from lipwright.model.errors import LipwrightError
from lipwright.rigs.names import squash

MAX_NUMBER = 1000


@dataclass(frozen=True)
class TomlValue:
    value: object
    path: Path
    place: str = ""

    def refuse(self, remedy: str) -> NoReturn:
        raise LipwrightError(f"{self.path}, at {self.place or 'its top'}: {remedy}")

    def items(self) -> Iterator[tuple[str, "TomlValue"]]:
        if not isinstance(self.value, dict):
            self.refuse("this must be a table of names and values, such as { jawOpen = 0.5 }.")
        for key, value in self.value.items():
            yield key, TomlValue(value, self.path, f"{self.place}.{key}".removeprefix("."))

    def fields(self, known: Collection[str]) -> dict[str, "TomlValue"]:
        """The table's entries, under the known spelling of each key."""
        spelled = {squash(name): name for name in known}
        found: dict[str, TomlValue] = {}
        for key, entry in self.items():
            if squash(key) not in spelled:
                near = [spelled[name] for name in get_close_matches(squash(key), spelled, 1)]
                entry.refuse(f"this is not known. Did you mean {near[0]}?" if near else f"use {', '.join(known)}.")
            if found.setdefault(spelled[squash(key)], entry) is not entry:
                entry.refuse("this is given twice. Keep one.")
        return found

    def number(self, low: float = -MAX_NUMBER, high: float = MAX_NUMBER) -> float:
        if isinstance(self.value, bool) or not isinstance(self.value, int | float) or not low <= self.value <= high:
            self.refuse(f"give a number from {low:g} to {high:g}, with no quotes, in place of {self.value!r}.")
        return float(self.value)

    def numbers(self, count: int, low: float = -MAX_NUMBER, high: float = MAX_NUMBER) -> list[float]:
        if not isinstance(self.value, list) or len(self.value) != count:
            self.refuse(f"give {count} numbers in square brackets.")
        return [TomlValue(value, self.path, self.place).number(low, high) for value in self.value]

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            self.refuse("give true or false, with no quotes.")
        return self.value

    def name(self) -> str:
        if not isinstance(self.value, str) or not self.value.strip() or "\0" in self.value:
            self.refuse("give a name in quotes.")
        return self.value

    def names(self) -> list[str]:
        values = self.value if isinstance(self.value, list) else [self.value]
        return [TomlValue(value, self.path, self.place).name() for value in values]

"""Settings, resolved for each speaker, language and expression. Each rig is loaded and fitted once."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import lipwright
from lipwright.batch.line import Line
from lipwright.batch.settings import Settings
from lipwright.batch.state import content_of, digest_of
from lipwright.batch.takes import Listening
from lipwright.batch.work import Product, Recipe, Target, VoiceCopy
from lipwright.formats.timings import TimelineWriter
from lipwright.formats.writers import Writer
from lipwright.media.companions import folded
from lipwright.media.files import PathLike
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.reading import Diction
from lipwright.rigs import load_rig
from lipwright.speech.languages import ENGLISH, code_of
from lipwright.speech.pronounce import own_lexicon
from lipwright.version import __version__

AnyWriter = Writer | TimelineWriter | VoiceCopy


class WrongCall(LipwrightError):
    """The arguments do not go together, whatever the files hold."""


@contextmanager
def checking_the_call() -> Iterator[None]:
    try:
        yield
    except LipwrightError as error:
        raise WrongCall(str(error)) from error


def settings_of(settings: Settings, line: Line) -> Settings:
    """With the table of the line's speaker applied, and then its row."""
    return settings.changed(**settings.speakers.get(line.speaker, {})).changed(**line.row)


def listening_of(settings: Settings, line: Line) -> Listening:
    def diction(speaker: str) -> Diction:
        own = settings.speakers.get(speaker, {})
        words = own.get("pronunciations", settings.pronunciations)
        language = code_of(line.language or own.get("language", settings.language))
        return Diction(language, Path(words).absolute() if words else None)

    timing = Path(settings.timing) if settings.timing else None
    if not line.scene:
        return Listening(diction(line.speaker), (), timing)
    return Listening(diction(""), tuple((folded(name), diction(name)) for name in settings.speakers), timing)


class Recipes:
    def __init__(self, settings: Settings, writers: tuple[AnyWriter, ...]) -> None:
        self._settings, self.writers = settings, writers
        self._recipes: dict[object, Recipe] = {}
        self._digests: dict[int, str] = {}  # of recipes and rigs, by identity
        self._rigs: dict[PathLike | Rig, Rig] = {}

    @property
    def rigs(self) -> tuple[Rig, ...]:
        return tuple(self._rigs.values())

    @property
    def files(self) -> set[Path]:
        """Every file that the recipes so far read."""
        users: list[Recipe | Rig] = [*self._recipes.values(), *self.rigs]
        return {path for user in users for path in _files_of(user)} | set(filter(None, [self._settings.path]))

    def prepare(self, speaker: str) -> None:
        """Fail now on what would fail every line of this speaker."""
        recipe = self.of(Line("", Path(), speaker=speaker))
        own_lexicon(recipe.listening.diction.pronunciations)

    def of(self, line: Line) -> Recipe:
        speaker = line.speaker if line.speaker in self._settings.speakers else ""
        if (key := (speaker, line.language, line.expression, line.strengths, bool(line.scene))) not in self._recipes:
            settings = settings_of(self._settings, line)
            self._recipes[key] = Recipe(
                tuple(self._target(writer, settings.rig) for writer in self.writers),
                float(settings.fps),
                settings.style,
                settings.options,
                listening_of(self._settings, line),
            )
        return self._recipes[key]

    def digest(self, value: Recipe | Rig) -> str:
        """Changes with anything, but for the line itself, that could change an output."""
        if id(value) not in self._digests:
            # Between releases the listener can change under one version number.
            listener = () if isinstance(value, Rig) else sorted(Path(lipwright.__file__).parent.glob("data/*.onnx"))
            described = json.dumps(_fields(value) if isinstance(value, Rig) else value, default=self._plain)
            # Installing the "languages" extra changes how a transcript in another language is read.
            is_foreign = isinstance(value, Recipe) and any(own.language != ENGLISH for own in _dictions(value))
            extra = is_foreign and bool(find_spec("phonemizer"))
            content = content_of([*_files_of(value), *listener])
            self._digests[id(value)] = digest_of(__version__, described, extra, content)
        return self._digests[id(value)]

    def _target(self, writer: AnyWriter, choice: PathLike | Rig | None) -> Product:
        if not isinstance(writer, Writer):
            return writer
        if (choice := choice or writer.default_rig) not in self._rigs:
            self._rigs[choice] = load_rig(choice)
        with checking_the_call():
            writer.check(self._rigs[choice])
        return Target(writer, self._rigs[choice])

    def _plain(self, value: Any) -> Any:
        if isinstance(value, Rig):
            return self.digest(value)
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, Path):
            return value.name  # its content counts, and not where the project lies
        if callable(value):
            return None  # a format's function, for which its name stands
        if isinstance(value, Mapping):
            return list(value.items())
        return _fields(value) if is_dataclass(value) else sorted(value)


def _fields(value: Any) -> list[Any]:
    return [getattr(value, field.name) for field in fields(value)]


def _files_of(value: Recipe | Rig) -> list[Path]:
    if isinstance(value, Rig):
        return list(value.files)
    paths = [*(own.pronunciations for own in _dictions(value)), value.listening.timing, value.options.into]
    return list(dict.fromkeys(Path(path) for path in paths if isinstance(path, str | os.PathLike)))


def _dictions(recipe: Recipe) -> list[Diction]:
    return [recipe.listening.diction, *(own for _, own in recipe.listening.dictions)]

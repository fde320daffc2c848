"""What a run will read, redo and write, settled before any work starts."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from lipwright.batch.casting import Caster, picked
from lipwright.batch.lines import Failure, Finder, Inputs, Line, name_of, paths_of
from lipwright.batch.listings import check_regular
from lipwright.batch.recipes import AnyWriter, Recipes, WrongCall, checking_the_call
from lipwright.batch.review import Review
from lipwright.batch.settings import Settings
from lipwright.batch.state import FOLDER, KnownSpeakers, Receipt, State, digest_of, stamp_of
from lipwright.batch.takes import Takes
from lipwright.batch.work import CUT, KEPT, LibraryTask, LineTask, Member, Product, Recipe, Target, VoiceCopy
from lipwright.formats.timings import TIMELINE_WRITERS, choose_timeline_writer
from lipwright.formats.writers import WRITERS, Writer, choose_writer
from lipwright.media import audio
from lipwright.media.companions import EDITS, TRANSCRIPT, companions_of, folded, in_a_name, is_edits
from lipwright.media.files import PathLike, real, refuse_overwriting
from lipwright.media.outputs import check_new_edits
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.reading import which_speaker

UNNAMED_LIBRARY = "dialogue"
Shelve = Callable[
    [Line, str], list[tuple[Path, str]]
]  # a line and a suffix give each library and the clip's name there


class Step(NamedTuple):
    """A line to be done, with what its record will hold."""

    task: LineTask
    key: str
    recipe: str
    stamp: str


class Library(NamedTuple):
    task: LibraryTask
    key: str
    member_keys: tuple[str, ...]

    def without(self, failed: set[str]) -> LibraryTask:
        members = zip(self.task.members, self.member_keys, strict=True)
        return self.task._replace(members=tuple(member for member, key in members if key not in failed))

    def recipe(self, state: State, failed: set[str]) -> str:
        members = [(key, state.records[key]) for key in self.member_keys if key not in failed]
        return digest_of([(key, record.recipe, record.content) for key, record in members])

    def is_current(self, state: State, failed: set[str], *, overwrite: bool) -> bool:
        record = state.records.get(self.key)
        return bool(record and record.recipe == self.recipe(state, failed) and state.intact(record, strictly=overwrite))


@dataclass
class Plan:
    state: State | None  # None for one file baked to one file, of which nothing is remembered
    overwrite: bool = False
    prune: bool = False  # libraries lose the clips that are not among the inputs
    steps: list[Step] = field(default_factory=list)
    current: list[tuple[Line, Review]] = field(default_factory=list)  # the lines that are up to date
    restamped: dict[str, Receipt] = field(default_factory=dict)  # those of them whose files were touched or copied
    casts: dict[str, KnownSpeakers] = field(default_factory=dict)  # of scenes, for the state to remember
    libraries: list[Library] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rigs: tuple[Rig, ...] = ()
    inputs: set[str] = field(default_factory=set)  # each as `identity` gives it
    again: Callable[[], "Plan"] | None = None  # plans the same work for the folder as it is now
    has_turn: bool = False

    @property
    def outputs(self) -> list[Path]:
        """The files that a run will write."""
        paths = [path for step in self.steps for _, path in step.task.outputs if path.parent.parent.name != FOLDER]
        redone = {step.key for step in self.steps}
        return paths + [
            library.task.subject
            for library in self.libraries
            if self.prune
            or not redone.isdisjoint(library.member_keys)
            or (self.state and not library.is_current(self.state, set(), overwrite=self.overwrite))
        ]

    def guard(self, path: Path) -> None:
        if identity(path) in self.inputs:
            raise LipwrightError(f"{path} is an input and would be overwritten. Choose another output.")


def identity(path: Path) -> str:
    return folded(str(path))


def plan_bake(
    inputs: Inputs, output: PathLike, settings: Settings | None = None, *, overwrite: bool = False, prune: bool = False
) -> Plan:
    """A plan to bake audio files, folders, line sheets or timing files. Nothing is written until it is run.

    With `overwrite`, outputs are replaced even if they were edited by hand or Lipwright did not write them. With
    `prune`, the libraries that are written lose the clips that are not among the inputs.
    """
    return _plan(inputs, output, settings or Settings(), overwrite, prune, clips=True)


def plan_align(inputs: Inputs, output: PathLike, settings: Settings | None = None, *, overwrite: bool = False) -> Plan:
    """As `plan_bake`, for timelines in place of clips."""
    return _plan(inputs, output, settings or Settings(), overwrite, False, clips=False)


def _plan(inputs: Inputs, output: PathLike, settings: Settings, overwrite: bool, prune: bool, *, clips: bool) -> Plan:
    paths, finder, out = paths_of(inputs), Finder(settings), real(output)
    many = len(paths) > 1 or finder.holds_many(paths[0])
    if many and (settings.text or settings.timing):
        raise WrongCall(
            "--text and --timing are for one recording. For many, put NAME.txt beside each, or use a sheet."
        )
    is_folder = _may_be_folder(output, clips=clips)
    state = State(out if is_folder else out.parent) if many or is_folder else None
    if many and state:
        # Some formats come with a recording, which is no line.
        skip = {state.root / name for name in state.files if name.endswith(".wav")}
        lines, failures = finder.find(paths, skip)
    else:
        lines, failures = [Line(name_of(paths[0]), paths[0], companions_of(paths[0]).paths, settings.text)], []
    caster = Caster(settings, finder.listings, state.casts if state else {})
    lines, failures = picked(caster.cast(lines), failures, settings)
    is_folder = is_folder and (out.is_dir() or not Path(output).suffix or os.fspath(output).endswith(("/", os.sep)))
    if not many and len(lines) > 1 and not is_folder:
        raise WrongCall(str(which_speaker(paths[0], [line.part for line in lines], None)))
    is_picked = bool(settings.speaker or settings.lines)
    is_one = len(lines) == 1 and not failures and (not is_folder if is_picked else not many)
    with checking_the_call():
        writers, to_file = _writers(output, settings.formats, clips=clips, many=not is_one)
    # A library that a batch made stays under the batch's state, even when one line is baked into it.
    if to_file and is_one and clips:
        library = choose_writer(output, next(iter(settings.formats), None), many=True)
        if library.gathers and out.exists() and f"library:{out.name}" in State(out.parent).records:
            writers, is_one = (library,), False
    recipes = Recipes(settings, writers)
    if to_file and is_one:
        return _plan_one(lines[0], Path(output), paths, recipes, Plan(None, overwrite, prune))

    root = out.parent if to_file else out
    state = state if state and state.root == root else State(root)
    lines = lines if many else list(map(_absolute, lines))
    plan = Plan(state, overwrite, prune, failures=failures, notes=[*finder.notes, *_speaker_notes(lines, settings)])
    plan.inputs, plan.casts = {identity(real(path)) for path in finder.sheets}, caster.found
    plan.again = lambda: _plan(paths, output, settings, overwrite, prune, clips=clips)
    schedule(plan, lines, recipes, partial(_in_one_file, out) if to_file else partial(_by_speaker, state.root))
    return plan


def _absolute(line: Line) -> Line:
    check_regular(line.source)
    folder = real(line.source.parent)
    return line._replace(
        source=folder / line.source.name,
        companions=tuple(folder / path.name for path in line.companions),
        subtitles=line.subtitles and folder / line.subtitles.name,
    )


def schedule(plan: Plan, lines: Sequence[Line], recipes: Recipes, shelve: Shelve) -> None:
    """Fill in a plan for a folder. A line's files are named after it, and `shelve` chooses its libraries."""
    assert plan.state
    for speaker in dict.fromkeys(line.speaker for line in lines):
        recipes.prepare(speaker)
    plan.rigs = recipes.rigs
    plan.notes[:0] = _rig_notes(plan.rigs)
    plan.inputs |= {identity(path) for line in lines for path in line.files}
    plan.inputs |= {identity(real(path)) for path in recipes.files}
    _Scheduler(plan, plan.state, recipes, shelve).schedule(lines)


def _in_one_file(path: Path, line: Line, _suffix: str) -> list[tuple[Path, str]]:
    return [(path, line.name.replace("/", "_"))]


def _by_speaker(root: Path, line: Line, suffix: str) -> list[tuple[Path, str]]:
    """A library for each speaker and language or, for lines that have no speaker, for each folder."""
    *folders, stem = (line.scene or line.name).split("/")
    if not line.speaker:
        return [(root / f"{'/'.join(folders) or UNNAMED_LIBRARY}{suffix}", stem)]
    shelf = [in_a_name(part) for part in (line.language, line.speaker) if part]
    told = (folded(line.language), folded(line.speaker))
    name = "_".join((*(folder for folder in folders if folded(folder) not in told), stem))
    return [(root / f"{'/'.join(shelf)}{suffix}", name)]


def _may_be_folder(output: PathLike, *, clips: bool) -> bool:
    """Whether it is one, is written as one, or is new and has no format's suffix."""
    suffixes = tuple(writer.suffix.lower() for writer in (WRITERS if clips else TIMELINE_WRITERS).values())
    if os.path.isdir(output) or os.fspath(output).endswith(("/", os.sep)):  # noqa: PTH112
        return True
    return not (Path(output).name.lower().endswith(suffixes) or os.path.lexists(output))


def _writers(output: PathLike, names: Sequence[str], *, clips: bool, many: bool) -> tuple[tuple[AnyWriter, ...], bool]:
    """The writers, and whether the output is one file rather than a folder."""
    path, names = Path(output), tuple(dict.fromkeys(name.lower() for name in names))

    def choose(name: str | None) -> AnyWriter:
        return choose_writer(path, name, many=many) if clips else choose_timeline_writer(path, name)

    is_folder = os.path.isdir(path) or os.fspath(output).endswith(("/", os.sep))  # noqa: PTH112
    if not is_folder and (str(path) == "-" or (os.path.exists(path) and not path.is_file())):  # noqa: PTH110
        raise WrongCall(f"{path} is no ordinary file, and outputs are not streamed. Name a file or a folder.")
    if not is_folder and not many and len(names) <= 1:
        return (choose(names[0] if names else None),), True
    if _may_be_folder(output, clips=clips):
        return tuple(map(choose, names or ["csv" if clips else "json"])), False
    if len(names) <= 1 and clips:
        writer = choose_writer(path, names[0] if names else None)
        if (writer := WRITERS.get(f"{writer.name}-library", writer)).gathers:
            return (writer,), True
    raise WrongCall(f"{path} names one file, and there are several to write. Name a folder, and pass --format.")


def _plan_one(line: Line, output: Path, given: Sequence[Path], recipes: Recipes, plan: Plan) -> Plan:
    recipe = recipes.of(line)
    # The transcript's name is kept clear even where there is none yet: the next run would read the output as one.
    inputs = [*given, line.source.with_suffix(TRANSCRIPT), *line.files, *recipes.files]
    refuse_overwriting([output], inputs)
    plan.steps = [Step(LineTask(line, recipe, ((recipe.targets[0], output),)), "", "", "")]
    plan.inputs = {identity(real(path)) for path in inputs}
    plan.guard(real(output))
    plan.rigs, plan.notes = recipes.rigs, _rig_notes(recipes.rigs)
    if output.suffix.lower() in audio.SUFFIXES:
        raise WrongCall(f"{output} is a recording's name. Give the output the suffix of its format.")
    if is_edits(output):
        check_new_edits(output)
        if recipe.targets[0] != KEPT:
            raise WrongCall(f"A name that ends in {EDITS} is kept for a timeline's edits. Choose another name.")
        plan.notes.append(f"While {output.name} lies beside its recording, it is used in place of listening.")
    return plan


class _Scheduler:
    """Gives each line its outputs, and sorts the lines into those to be done and those that are up to date."""

    def __init__(self, plan: Plan, state: State, recipes: Recipes, shelve: Shelve) -> None:
        self._plan, self._state, self._recipes, self._shelve = plan, state, recipes, shelve
        writers = recipes.writers
        self._gathers = [isinstance(writer, Writer) and writer.gathers for writer in writers]
        self._suffixes = [writer.suffix for writer in writers]
        self._formats = "+".join(writer.name if isinstance(writer, Writer) else writer.stored_as for writer in writers)
        self._takes = Takes()
        self._claims: dict[str, str] = {}
        self._members: dict[str, tuple[Path, Target, dict[str, tuple[Member, str]]]] = {}
        # Some formats hold the way to the recording.
        self._way_to = cache(lambda folder: _way(folder, state.root))
        if len(set(zip(self._suffixes, self._gathers, strict=True))) < len(writers):
            raise WrongCall(f"Two of the formats {self._formats} share a suffix. Write them to different folders.")

    def schedule(self, lines: Iterable[Line]) -> None:
        for line in lines:
            self._claim(line.name, line, f"{line.name}{self._suffixes[0]}")
            try:
                recipe = self._recipes.of(line)
                stamp = stamp_of(line.files)
            except LipwrightError as error:
                self._plan.failures.append(Failure(line.name, f"{line.place or line.source}: {error}"))
            except OSError as error:
                message = f"Cannot read {error.filename}: {error.strerror}. Check the path."
                self._plan.failures.append(Failure(line.name, message))
            else:
                self._add(line, recipe, stamp)
        for path, target, members in self._members.values():
            task = LibraryTask(path, target, tuple(member for member, _ in members.values()))
            key = f"library:{path.relative_to(self._state.root).as_posix()}"
            self._plan.libraries.append(Library(task, key, tuple(key for _, key in members.values())))

    def _add(self, line: Line, recipe: Recipe, stamp: str) -> None:
        state, plan, key = self._state, self._plan, f"{self._formats}:{line.name}"
        outputs: list[tuple[Product, Path]] = []
        voice = line.source
        if line.cut and any(isinstance(target, Target) for target in recipe.targets):
            # The clip starts where the cut does, so it needs a sound that does too.
            voice = state.root / f"{line.name}{CUT.suffix}"
            outputs.append((CUT, self._output(voice, line)))
        kept = state.root / FOLDER / "timelines" / f"{digest_of(key)}.json" if any(self._gathers) else None
        for target, suffix, gathers in zip(recipe.targets, self._suffixes, self._gathers, strict=True):
            if kept and gathers and isinstance(target, Target):
                for path, name in self._shelve(line, suffix):
                    self._join_library(path, target, Member(name, voice, recipe, kept), line, key)
                continue
            path = state.root / f"{line.name}{suffix}"
            if not (isinstance(target, VoiceCopy) and identity(path) == identity(line.source)):  # it is there already
                outputs.append((target, self._output(path, line)))
        wanted = digest_of(
            self._recipes.digest(recipe), line.text, line.cut, line.part, self._way_to(line.source.parent)
        )
        record = state.records.get(key)
        if record and record.recipe == wanted and state.intact(record, strictly=plan.overwrite):
            if record.stamp != stamp and record.content == self._takes.content(line):
                record = plan.restamped[key] = record._replace(stamp=stamp)
            if record.stamp == stamp:
                plan.current.append((line, record.review))
                return
        task = LineTask(line, recipe, (*outputs, (KEPT, kept)) if kept else tuple(outputs))
        plan.steps.append(Step(task, key, wanted, stamp))

    def _join_library(self, path: Path, target: Target, member: Member, line: Line, key: str) -> None:
        name = member.name
        if identity(path) not in self._members:
            self._members[identity(path)] = (self._output(path, line), target, {})
        _, first, members = self._members[identity(path)]
        if first != target:
            raise WrongCall(f"{path} would hold clips for two rigs. Name a folder as the output, and every speaker.")
        self._claim(f"{identity(path)}:{name}", line, f"the clip {name} of {path}")
        members[name] = (member, key)

    def _output(self, path: Path, line: Line) -> Path:
        self._plan.guard(path)
        if is_edits(path):
            raise LipwrightError(f"{path} would be taken for a person's edits. Rename {line.place or line.source}.")
        self._claim(str(path), line, str(path))
        return path

    def _claim(self, name: str, line: Line, what: str) -> None:
        claimant = line.place or str(line.source)
        if (name := folded(name)) in self._claims:
            raise LipwrightError(f"{self._claims[name]} and {claimant} would both write {what}. Rename one of them.")
        self._claims[name] = claimant


def _way(folder: Path, start: Path) -> str:
    return os.path.relpath(folder, start) if folder.anchor == start.anchor else str(folder)


def _rig_notes(rigs: Iterable[Rig]) -> list[str]:
    return list(dict.fromkeys(f"{rig.name}: {note}" for rig in rigs for note in rig.notes))


def _speaker_notes(lines: Iterable[Line], settings: Settings) -> list[str]:
    """A misspelt speaker would otherwise get another's face in silence."""
    others = sorted({line.speaker or "(no speaker)" for line in lines} - settings.speakers.keys())
    if others and settings.speakers:
        return [f"The project has no table for {', '.join(others)}, so its general settings apply to their lines."]
    return []

"""The work that a worker does. It reads inputs and returns bytes: only the process that planned the run writes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lipwright.api import align_in_stages
from lipwright.batch.lines import Line
from lipwright.batch.review import Review, review
from lipwright.batch.state import content_of
from lipwright.formats.options import Options
from lipwright.formats.timings import TIMELINE_WRITERS, TimelineWriter, read_timing
from lipwright.formats.writers import Writer, render_clips
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.model.timeline import Timeline
from lipwright.motion.style import Style
from lipwright.rigs.animate import animate


class Target(NamedTuple):
    """One format of clip, with the rig that it is baked for."""

    writer: Writer
    rig: Rig


class Recipe(NamedTuple):
    """The settings that the lines of one speaker, language and expression share."""

    targets: tuple[Target | TimelineWriter, ...]
    fps: float
    style: Style
    options: Options
    language: str | None
    pronunciations: Path | None
    timing: Path | None


class Done(NamedTuple):
    files: dict[Path, bytes]
    review: Review
    content: str = ""  # the digest of what was read


class LineTask(NamedTuple):
    line: Line
    recipe: Recipe
    outputs: tuple[tuple[Target | TimelineWriter, Path], ...]

    @property
    def subject(self) -> Path:
        return self.line.source

    @property
    def size(self) -> float:
        """A measure of the work, in bytes of input."""
        try:
            return self.line.source.stat().st_size
        except OSError:
            return 0

    def stages(self) -> Iterator[Done | None]:
        line, recipe = self.line, self.recipe
        # Taken first: a file that changes from here on no longer matches it, and is redone.
        content = content_of((line.source, *line.companions))
        aligning = align_in_stages(line.source, None, line.text, recipe.language, recipe.timing, recipe.pronunciations)
        while not (timeline := next(aligning)):
            yield None
        del aligning  # and with it the samples
        yield None
        rigs = dict.fromkeys(target.rig for target in recipe.targets if isinstance(target, Target))
        clips = {rig: _clip(timeline, rig, line.name.rpartition("/")[2], line, recipe) for rig in rigs}
        files: dict[Path, bytes] = {}
        for target, path in self.outputs:
            if isinstance(target, Target):
                files |= render_clips([clips[target.rig]], path, target.writer, recipe.options)
            else:
                files[path] = target.encode(timeline)
        notes = dict.fromkeys(note for told in (timeline, *(c.timeline for c in clips.values())) for note in told.notes)
        yield Done(files, review(replace(timeline, notes=tuple(notes))), content)


class Member(NamedTuple):
    """A line in a library."""

    name: str
    line: Line
    recipe: Recipe
    timeline: Path  # as KEPT wrote it, so that a library can be rebuilt without listening again


KEPT = TIMELINE_WRITERS["json"]


class LibraryTask(NamedTuple):
    subject: Path
    target: Target
    members: tuple[Member, ...]

    @property
    def size(self) -> float:
        return math.inf  # each library goes to a worker by itself

    def stages(self) -> Iterator[Done | None]:
        writer, rig = self.target
        clips = [_clip(read_timing(path), rig, name, line, recipe) for name, line, recipe, path in self.members]
        yield Done(render_clips(clips, self.subject, writer, self.members[0].recipe.options), Review(0, 1, ()))


Task = LineTask | LibraryTask
Outcome = Done | str  # or the message of a failure


def do_all(tasks: Sequence[Task]) -> list[Outcome]:
    """A stage at a time for all the tasks, since the network drives all other code out of the processor's cache."""
    running = [task.stages() for task in tasks]
    outcomes: list[Outcome | None] = [None] * len(tasks)
    while not all(outcomes):
        outcomes = [done or _attempt(task, rest) for done, task, rest in zip(outcomes, tasks, running, strict=True)]
    return list(filter(None, outcomes))


def _attempt(task: Task, stages: Iterator[Done | None]) -> Outcome | None:
    try:
        return next(stages)
    except LipwrightError as error:
        return str(error) if task.subject.stem in str(error) else f"{task.subject}: {error}"
    except MemoryError:
        return f"{task.subject} needs more memory than there is. Split it, or use fewer --jobs."
    except Exception as error:  # one line must not end the run of thousands
        return f"{task.subject} met a fault in Lipwright: {error!r}. Please report it, with the file."


def _clip(timeline: Timeline, rig: Rig, name: str, line: Line, recipe: Recipe) -> Clip:
    clip = animate(timeline, rig, fps=recipe.fps, style=recipe.style)
    return replace(clip, name=name, audio=line.source if timeline.prosody else None)

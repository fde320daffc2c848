"""The work that a worker does. It reads inputs and returns bytes: only the process that planned the run writes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from lipwright.batch.line import Line
from lipwright.batch.review import Review, review
from lipwright.batch.takes import Listening, Takes
from lipwright.formats.options import Options
from lipwright.formats.timings import TIMELINE_WRITERS, TimelineWriter, read_timing
from lipwright.formats.writers import Writer, render_clips
from lipwright.media.wav import wav_bytes
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.model.timeline import Timeline
from lipwright.motion.style import Style
from lipwright.reading import Pending, VoiceTake
from lipwright.rigs.animate import animate

A = TypeVar("A")
B = TypeVar("B")


class Target(NamedTuple):
    """One format of clip, with the rig that it is baked for."""

    writer: Writer
    rig: Rig


class VoiceCopy(NamedTuple):
    """The line's sound as a plain WAV, for audio middleware or for a line that is cut from a long take."""

    rate: int | None  # None: the recording's own
    suffix: str = ".wav"
    stored_as: str = "wav"  # what batch state calls this format


Product = Target | TimelineWriter | VoiceCopy


class Recipe(NamedTuple):
    """The settings that the lines of one speaker, language and expression share."""

    targets: tuple[Product, ...]
    fps: float
    style: Style
    options: Options
    listening: Listening


class Done(NamedTuple):
    files: dict[Path, bytes]
    review: Review
    content: str = ""  # the digest of what was read


class LineTask(NamedTuple):
    line: Line
    recipe: Recipe
    outputs: tuple[tuple[Product, Path], ...]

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

    def read(self, takes: Takes) -> "Read":
        # Taken first: a file that changes from here on no longer matches it, and is redone.
        content = takes.content(self.line)
        take = takes.take(self.line, self.recipe.listening)
        return Read(content, take, take.read(self.line.part, self.line.edits))

    def write(self, timeline: Timeline, content: str, takes: Takes) -> Done:
        line, recipe = self.line, self.recipe
        rigs = dict.fromkeys(target.rig for target in recipe.targets if isinstance(target, Target))
        voice = next((path for target, path in self.outputs if target == CUT), None) if line.cut else line.source
        clips = {rig: _clip(timeline, rig, line.name.rpartition("/")[2], voice, recipe) for rig in rigs}
        files: dict[Path, bytes] = {}
        for target, path in self.outputs:
            if isinstance(target, VoiceCopy):
                files[path] = wav_bytes(takes.sound(line, target.rate))
            elif not isinstance(target, Target):
                files[path] = target.encode(timeline)
            elif line.cut and target.writer.name == "facade":  # it would copy its sound from a file that is yet to come
                files |= render_clips([replace(clips[target.rig], audio=None)], path, target.writer, recipe.options)
                files[path.with_name(f"{path.name}.wav")] = wav_bytes(takes.sound(line, None))
            else:
                files |= render_clips([clips[target.rig]], path, target.writer, recipe.options)
        notes = dict.fromkeys(note for told in (timeline, *(c.timeline for c in clips.values())) for note in told.notes)
        return Done(files, review(replace(timeline, notes=tuple(notes)), edited=bool(line.edits)), content)


class Read(NamedTuple):
    content: str
    take: VoiceTake
    line: Timeline | Pending

    def listened(self) -> "Read":
        if not isinstance(self.line, Timeline) and self.take.sound and not self.take.dialogue.aligned:
            _ = self.take.heard  # which the take keeps
        return self

    def aligned(self) -> tuple[Timeline, str]:
        return self.line if isinstance(self.line, Timeline) else self.line(), self.content


class Member(NamedTuple):
    """A line in a library."""

    name: str
    voice: Path
    recipe: Recipe
    timeline: Path  # as KEPT wrote it, so that a library can be rebuilt without listening again


KEPT = TIMELINE_WRITERS["json"]
CUT = VoiceCopy(None)


class LibraryTask(NamedTuple):
    subject: Path
    target: Target
    members: tuple[Member, ...]

    @property
    def size(self) -> float:
        return math.inf  # each library goes to a worker by itself

    def do(self) -> Done:
        writer, rig = self.target
        clips = [_clip(read_timing(path), rig, name, voice, recipe) for name, voice, recipe, path in self.members]
        files = render_clips(clips, self.subject, writer, self.members[0].recipe.options)
        return Done(files, Review(0, 1, ()))


Task = LineTask | LibraryTask
Outcome = Done | str  # or the message of a failure


def do_all(tasks: Sequence[Task]) -> list[Outcome]:
    lines = [task for task in tasks if isinstance(task, LineTask)]
    done = iter(_do_lines(lines))
    return [next(done) if isinstance(task, LineTask) else _attempt(task, task.do) for task in tasks]


def _do_lines(tasks: Sequence[LineTask]) -> list[Outcome]:
    """A stage at a time for all the lines, since the network drives all other code out of the processor's cache.

    Taking one line at a time through all the stages was measured to cost a tenth more.
    """
    takes = Takes()
    read = [_attempt(task, partial(task.read, takes)) for task in tasks]
    read = _each(tasks, read, lambda _, line: line.listened())
    aligned = _each(tasks, read, lambda _, line: line.aligned())
    del read  # and with it the samples
    return _each(tasks, aligned, lambda task, line: task.write(*line, takes))


def _each(tasks: Sequence[LineTask], so_far: Sequence[A | str], stage: Callable[[LineTask, A], B]) -> list[B | str]:
    """The next stage for each line that has not failed."""
    pairs = zip(tasks, so_far, strict=True)
    return [line if isinstance(line, str) else _attempt(task, partial(stage, task, line)) for task, line in pairs]


def _attempt(task: Task, work: Callable[[], B]) -> B | str:
    try:
        return work()
    except LipwrightError as error:
        return str(error) if task.subject.stem in str(error) else f"{task.subject}: {error}"
    except MemoryError:
        return f"{task.subject} needs more memory than there is. Split it, or use fewer --jobs."
    except Exception as error:  # one line must not end the run of thousands
        return f"{task.subject} met a fault in Lipwright: {error!r}. Please report it, with the file."


def _clip(timeline: Timeline, rig: Rig, name: str, voice: Path | None, recipe: Recipe) -> Clip:
    clip = animate(timeline, rig, fps=recipe.fps, style=recipe.style)
    return replace(clip, name=name, audio=voice if timeline.prosody else None)

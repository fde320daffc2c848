"""Carrying out a plan."""

import errno
import os
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lipwright.batch.lines import Failure, Line
from lipwright.batch.plan import Library, Plan, Step
from lipwright.batch.review import Review, ranked, report_csv
from lipwright.batch.state import FOLDER, Receipt, State
from lipwright.batch.storing import store
from lipwright.batch.work import Done, LineTask, Outcome, Target, Task, do_all
from lipwright.formats.timings import TimelineWriter
from lipwright.formats.writers import keeping_clips, save_rendered
from lipwright.media.files import MEGABYTE, PathLike, real, write_files
from lipwright.media.outputs import check_outputs, marked
from lipwright.model.errors import LipwrightError

if TYPE_CHECKING:
    from concurrent.futures import Executor

# A chunk is well under a second's work: sending it costs little, and so do the wait for the last and its loss.
CHUNK_LINES = 24
CHUNK_BYTES = 4 * MEGABYTE
CHUNK_SPEAKERS = 8  # each one's clip is as long as the scene, and a chunk's clips are all in memory
EXECUTOR_WINDOW = 256  # chunks under way on an executor whose size we are not told
_EMPTY_REPORT = report_csv((), ())

Listener = Callable[[str, str | None], object]  # takes a line's name, and the message if it failed


@dataclass
class Summary:
    done: int = 0  # lines
    current: int = 0  # lines that were up to date
    seconds: float = 0.0  # of audio in the lines done
    written: list[Path] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)  # lines in which no voice was heard are among them
    doubts: list[tuple[Line, Review]] = field(default_factory=list)  # the other lines worth a look, the worst first
    report: Path | None = None
    kept: dict[Path, list[str]] = field(default_factory=dict)  # each library's clips that come from earlier runs
    removed: dict[Path, list[str]] = field(default_factory=dict)  # each library's clips that pruning took out


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def taking_turn(plan: Plan, on_wait: Callable[[], object] = lambda: None, *, always: bool = False) -> Iterator[Plan]:
    """Wait until no other run writes to the plan's folder, and give the plan as it stands by then.

    A run that has nothing to do needs no turn, unless the caller says `always` because it has files of its own.
    """
    state = plan.state
    if (
        not state
        or plan.has_turn
        or not (always or state.is_open or plan.steps or plan.restamped or plan.casts or plan.outputs)
    ):
        yield plan
        return
    from lipwright.media.turns import turn  # one line must not pay for importing what many need

    with turn(state.root / FOLDER / "lock", on_wait):
        yield replace(plan.again() if plan.again and state.is_outdated else plan, has_turn=True)


def run(
    plan: Plan,
    *,
    jobs: int | None = None,
    executor: "Executor | None" = None,
    report: PathLike | None = None,
    on_line: Listener = lambda name, failure: None,
) -> Summary:
    """Do what the plan leaves to be done. A line that fails stops no other, and is in the summary's `failures`.

    The work is done in this process, in `jobs` spawned ones, or on `executor`, whose workers must see the inputs under
    the same paths; there `jobs`, if given, is how many it has. Only this process writes, and it waits for any other run
    in the same folder. The report goes to `report`, or for a folder to `.lipwright/report.csv` in it.
    """
    if report:
        check_report(plan, Path(report))
    with taking_turn(plan) as turn:
        return _run(turn, jobs, executor, report, on_line)


def _run(
    plan: Plan, jobs: int | None, executor: "Executor | None", report: PathLike | None, on_line: Listener
) -> Summary:
    state = plan.state
    summary = Summary(current=len(plan.current), failures=list(plan.failures))
    summary.report = Path(report) if report else state.root / FOLDER / "report.csv" if state else None
    if state and plan.has_turn:
        state.begin()
        state.remember(plan.casts)
        for key, record in plan.restamped.items():
            state.commit(key, record)

    reviews, failed = list(plan.current), set()
    steps = {id(step.task): step for step in plan.steps}
    with closing(_outcomes([step.task for step in plan.steps], jobs, executor)) as results:
        for task, outcome in results:
            step = steps[id(task)]
            line, key = step.task.line, step.key
            outcome = _stored(outcome, partial(_store_line, plan, summary, step))
            if isinstance(outcome, Done):
                summary.done += 1
                summary.seconds += outcome.review.seconds
                reviews.append((line, outcome.review))
                on_line(line.name, _silence(line, outcome.review))
            else:
                failed.add(key)
                summary.failures.append(Failure(line.name, outcome))
                on_line(line.name, outcome)
    if state and plan.has_turn:
        _gather(plan, state, summary, failed, jobs, executor)
    _conclude(summary, reviews)
    if state and plan.has_turn:
        state.end()
    return summary


def _gather(
    plan: Plan, state: State, summary: Summary, failed: set[str], jobs: int | None, executor: "Executor | None"
) -> None:
    """Rebuild the libraries whose lines have changed. A line that failed keeps the clip that it had."""
    # A line that could not even be found may be of any library, and must not pass for one that was taken out.
    prune = plan.prune and not summary.failures
    if plan.prune and not prune:
        summary.failures.append(Failure("--prune", "No clip was removed, since some lines failed. Mend them first."))
    stale = {
        library.task.subject: library
        for library in plan.libraries
        if not failed.issuperset(library.member_keys)
        and (prune or not library.is_current(state, failed, overwrite=plan.overwrite))
    }
    with closing(_outcomes([library.without(failed) for library in stale.values()], jobs, executor)) as results:
        for task, outcome in results:
            library = stale[task.subject]
            store = partial(_store_library, plan, summary, library, library.recipe(state, failed), prune)
            if isinstance(outcome := _stored(outcome, store), str):
                summary.failures.append(Failure(task.subject.name, outcome))


def check_report(plan: Plan, path: Path) -> None:
    plan.guard(real(path))
    if real(path) in (real(output) for output in plan.outputs if output.name == real(path).name):
        raise LipwrightError(f"{path} would hold both a line and the report. Give the report another name.")
    check_outputs([path], marked(rb"\A" + re.escape(_EMPTY_REPORT.rstrip())), overwrite=plan.overwrite)


def _outcomes(
    tasks: Sequence[Task], jobs: int | None, executor: "Executor | None"
) -> Generator[tuple[Task, Outcome], None, None]:
    chunks = list(_chunks(tasks))
    if executor is None and min(jobs or 1, len(chunks)) <= 1:
        for chunk in chunks:
            yield from zip(chunk, do_all(chunk), strict=True)
        return
    from lipwright.batch import pool  # one line must not pay for importing what many need

    if executor is None:
        yield from pool.on_workers(chunks, min(jobs or 1, len(chunks)))
    else:
        yield from pool.on_executor(executor, chunks, 2 * jobs if jobs else EXECUTOR_WINDOW)


def _chunks(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    chunk: list[Task] = []
    size = 0.0
    for group in _sharing_a_recording(tasks):
        chunk += group
        size += group[0].size
        if len(chunk) >= CHUNK_LINES or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _sharing_a_recording(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    """The lines of a long take go together, so that it is decoded once. So do some speakers of a scene."""
    groups: dict[object, list[Task]] = {}
    for task in tasks:
        is_shared = isinstance(task, LineTask) and (task.line.cut or task.line.scene)
        groups.setdefault(task.subject if is_shared else id(task), []).append(task)
    for group in groups.values():
        step = len(group) if isinstance(group[0], LineTask) and group[0].line.cut else CHUNK_SPEAKERS
        yield from (group[at : at + step] for at in range(0, len(group), step))


def _stored(outcome: Outcome, store: Callable[[Done], None]) -> Outcome:
    """The outcome, which becomes a failure if its files cannot be written."""
    if isinstance(outcome, str):
        return outcome
    try:
        store(outcome)
    except LipwrightError as error:
        if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise  # every line after it would fail as well
        return str(error)
    return outcome


def _store_line(plan: Plan, summary: Summary, step: Step, done: Done) -> None:
    if plan.state:
        receipt = Receipt(step.recipe, step.stamp, done.content, {}, done.review)
        summary.written += store(plan, step.key, receipt, done.files)
        return
    ((target, path),) = step.task.outputs
    for output in done.files:
        plan.guard(real(output))
    if isinstance(target, Target):
        others = save_rendered(done.files, target.writer, overwrite=plan.overwrite, prune=plan.prune)
        _tell_of(others, path, summary, prune=plan.prune)
    elif isinstance(target, TimelineWriter):
        target.save(path, done.files[path], overwrite=plan.overwrite)
    summary.written += done.files


def _store_library(plan: Plan, summary: Summary, library: Library, recipe: str, prune: bool, done: Done) -> None:
    path, writer = library.task.subject, library.task.target.writer
    files, others = keeping_clips(done.files, writer, prune=prune)
    receipt = Receipt(recipe, "", "", {}, done.review)
    summary.written += store(plan, library.key, receipt, files, writer.results_before(done.files))
    _tell_of(others, path, summary, prune=prune)


def _tell_of(others: list[str], library: Path, summary: Summary, *, prune: bool) -> None:
    if others:
        (summary.removed if prune else summary.kept)[library] = others


def _silence(line: Line, review: Review) -> str | None:
    return f"{line.source}: {review.silence.message}" if review.silence else None


def _conclude(summary: Summary, reviews: list[tuple[Line, Review]]) -> None:
    doubts = ranked(reviews)
    summary.failures.sort()
    if summary.report:
        try:
            _update(summary.report, report_csv(summary.failures, doubts))
        except LipwrightError as error:  # on Windows, a spreadsheet that has the last report open locks it
            summary.failures.append(Failure(summary.report.name, f"{error} Close it if it is open."))
            summary.report = None
    summary.failures += (Failure(line.name, message) for line, review in doubts if (message := _silence(line, review)))
    summary.doubts = [(line, review) for line, review in doubts if not review.silence]


def _update(path: Path, content: bytes) -> None:
    with suppress(OSError):
        if path.read_bytes() == content:
            return
    write_files({path: content})

"""Carrying out a plan."""

import errno
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from lipwright.batch.lines import Failure, Line
from lipwright.batch.plan import Plan
from lipwright.batch.review import Review, ranked, report_csv
from lipwright.batch.state import FOLDER, Receipt, State, digest
from lipwright.batch.work import Done, Outcome, Task, do_all
from lipwright.media.files import MEGABYTE, PathLike, real, write_files
from lipwright.model.errors import LipwrightError

if TYPE_CHECKING:
    from concurrent.futures import Executor

# A chunk is well under a second's work: sending it costs little, and so do the wait for the last and its loss.
CHUNK_LINES = 24
CHUNK_BYTES = 4 * MEGABYTE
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


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
    the same paths; there `jobs`, if given, is how many it has. Only this process writes. The report goes to `report`,
    or for a folder to `.lipwright/report.csv` in it.
    """
    state = plan.state
    summary = Summary(current=len(plan.current), failures=list(plan.failures))
    if report:
        summary.report = Path(report)
        _check_report(plan, real(report))
    if state:
        summary.report = summary.report or state.root / FOLDER / "report.csv"
        state.begin()
        for key, record in plan.restamped.items():
            state.commit(key, record)

    reviews, failed = list(plan.current), set()
    steps = {id(step.task): step for step in plan.steps}
    with closing(_outcomes([step.task for step in plan.steps], jobs, executor)) as results:
        for task, outcome in results:
            (line, _, _), key, recipe, stamp = steps[id(task)]
            outcome = _store(plan, summary, outcome, key, recipe, stamp)
            if isinstance(outcome, Done):
                summary.done += 1
                summary.seconds += outcome.review.seconds
                reviews.append((line, outcome.review))
                on_line(line.name, _silence(line, outcome.review))
            else:
                failed.add(key)
                summary.failures.append(Failure(line.name, outcome))
                on_line(line.name, outcome)
    if state:
        _gather(plan, state, summary, failed, jobs, executor)
    _conclude(summary, reviews)
    if state:
        state.end()
    return summary


def _gather(
    plan: Plan, state: State, summary: Summary, failed: set[str], jobs: int | None, executor: "Executor | None"
) -> None:
    """Rebuild the libraries whose lines have changed, without those that failed."""
    stale = {
        library.task.subject: library
        for library in plan.libraries
        if not failed.issuperset(library.member_keys)
        and not library.is_current(state, failed, overwrite=plan.overwrite)
    }
    with closing(_outcomes([library.without(failed) for library in stale.values()], jobs, executor)) as results:
        for task, outcome in results:
            library = stale[task.subject]
            outcome = _store(plan, summary, outcome, library.key, library.recipe(state, failed))
            if isinstance(outcome, str):
                summary.failures.append(Failure(task.subject.name, outcome))


def _check_report(plan: Plan, path: Path) -> None:
    plan.guard(path)
    if path in (real(output) for output in plan.outputs if output.name == path.name):
        raise LipwrightError(f"{path} would hold both a line and the report. Give the report another name.")
    with suppress(OSError), path.open("rb") as file:
        if not _EMPTY_REPORT.startswith(file.read(len(_EMPTY_REPORT))):
            raise LipwrightError(f"{path} is there and is no report of ours. Give the report another name.")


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
    for task in tasks:
        chunk.append(task)
        size += task.size
        if len(chunk) == CHUNK_LINES or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _store(plan: Plan, summary: Summary, outcome: Outcome, key: str, recipe: str, stamp: str = "") -> Outcome:
    """Write a task's files and remember them. The outcome becomes a failure if they cannot be written."""
    if isinstance(outcome, str):
        return outcome
    try:
        for path in outcome.files:
            plan.guard(path if plan.state else real(path))
        if state := plan.state:
            names = {path: path.relative_to(state.root).as_posix() for path in outcome.files}
            digests = {names[path]: digest(content) for path, content in outcome.files.items()}
            files = {
                path: content
                for path, content in outcome.files.items()
                if _needs_writing(state, names[path], digests[names[path]], overwrite=plan.overwrite)
            }
            for path in files if plan.overwrite else ():
                plan.guard(real(path))  # a link may lead to an input
            state.announce(digests)
            write_files(files)
            state.commit(key, Receipt(recipe, stamp, outcome.content, digests, outcome.review))
        else:
            write_files(files := outcome.files)
    except LipwrightError as error:
        if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise  # every line after it would fail as well
        return str(error)
    summary.written += (path for path in files if FOLDER not in path.parts[-3:])
    return outcome


def _needs_writing(state: State, name: str, new: str, *, overwrite: bool) -> bool:
    found = state.found(name)
    if new in found:
        return False  # an engine imports a file again if its time changes
    if overwrite or name.startswith(FOLDER) or not state.foreign(name):
        return True
    if state.files.get(name) == (new,):
        return False  # a person's changes to just this result
    cause = "has been changed since Lipwright wrote it" if name in state.files else "was not written by Lipwright"
    raise LipwrightError(f"{state.root / name} {cause}, so it is kept. Move it away, or pass --overwrite.")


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

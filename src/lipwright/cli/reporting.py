"""Telling of a run: to a person on stderr, or to a program as JSON lines on stdout."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import click

from lipwright.batch import Plan, Summary
from lipwright.batch.runner import Listener

SHOWN_DOUBTS = 10  # lines; the report has them all


class Messages:
    def __init__(self, *, quiet: bool) -> None:
        self._quiet = quiet

    def foretell(self, plan: Plan, jobs: int) -> None:
        from lipwright.batch.forecast import forecast

        seconds, wait = forecast(plan, jobs=jobs)
        self._notes(plan)
        told = [
            *(f"Rig {rig.name} drives: {', '.join(rig.controls)}" for rig in plan.rigs),
            *(f"Reads {step.task.line.source}" for step in plan.steps),
            *(f"Writes {path}{_fate(plan, path)}" for path in plan.outputs),
            *(f"Prunes {library.task.subject}" for library in plan.libraries if plan.prune),
            f"{_count(len(plan.steps), 'line')} to do, {_span(seconds)} of audio; {len(plan.current):,} up to date.",
            f"Expected wait: about {_span(wait)}.",
        ]
        click.echo(_shortened("\n".join(told)))
        self._say(*(f"Error: {failure.message}" for failure in plan.failures), always=True)

    def wait(self) -> None:
        self._say("Another run is writing to this folder. Waiting for it to end.")

    @contextmanager
    def following(self, plan: Plan) -> Iterator[Listener]:
        self._notes(plan)
        if self._quiet or len(plan.steps) < 2 or not (sys.stderr and sys.stderr.isatty()):
            yield lambda name, failure: None
            return
        from tqdm import tqdm

        # Lines arrive in bursts, so the time left is reckoned from the mean rate.
        with tqdm(total=len(plan.steps), unit=" lines", leave=False, smoothing=0) as bar:
            yield lambda name, failure: bar.update()

    def sum_up(self, plan: Plan, summary: Summary) -> None:
        self.sum_up_in(plan.state.root if plan.state else None, summary)

    def sum_up_in(self, folder: Path | None, summary: Summary) -> None:
        for line, review in summary.doubts[:SHOWN_DOUBTS]:
            subject = f"{line.source} ({line.name})" if line.cut or line.scene else line.source
            self._say(*(f"Note: {subject}: {finding.message}" for finding in review.findings))
        for library, clips in summary.kept.items():
            self._say(
                f"Note: {library} keeps {_count(len(clips), 'clip')} from earlier runs. --prune removes such clips."
            )
        for library, clips in summary.removed.items():
            self._say(*(f"Removed {clip} from {library}" for clip in clips), always=True)
        self._say(*(f"Error: {failure.message}" for failure in summary.failures), always=True)
        if folder is None:
            self._say(*(f"Wrote {path}" for path in summary.written))
            return
        self._say(
            f"{_count(summary.done, 'line')} done ({_span(summary.seconds)} of audio), {summary.current:,} up to date, "
            f"{len(summary.failures):,} failed. Wrote {_count(len(summary.written), 'file')} in {folder}"
        )
        if summary.report and (summary.doubts or summary.failures):
            self._say(f"{_count(len(summary.doubts) + len(summary.failures), 'line')} worth a look: {summary.report}")

    def _notes(self, plan: Plan) -> None:
        self._say(*(f"Note: {note}" for note in plan.notes))

    def _say(self, *lines: str, always: bool = False) -> None:
        if always or not self._quiet:
            for line in lines:
                click.echo(_shortened(line), err=True)


class Events:
    def foretell(self, plan: Plan, jobs: int) -> None:
        from lipwright.batch.forecast import forecast

        _emit(
            "plan",
            lines=[step.task.line.name for step in plan.steps],
            up_to_date=len(plan.current),
            **forecast(plan, jobs=jobs)._asdict(),
            rigs={rig.name: rig.controls for rig in plan.rigs},
            files=plan.outputs,
            notes=plan.notes,
            failures=[failure._asdict() for failure in plan.failures],
        )

    def wait(self) -> None:
        _emit("wait")

    @contextmanager
    def following(self, plan: Plan) -> Iterator[Listener]:
        done = count(1)
        _emit("start", total=len(plan.steps), up_to_date=len(plan.current), notes=plan.notes)
        yield lambda name, failure: _emit("line", name=name, error=failure, done=next(done), total=len(plan.steps))

    def sum_up(self, plan: Plan, summary: Summary) -> None:
        _emit(
            "end",
            done=summary.done,
            up_to_date=summary.current,
            seconds=summary.seconds,
            files=summary.written,
            failures=[failure._asdict() for failure in summary.failures],
            findings=[
                {"name": line.name, **finding._asdict()}
                for line, review in summary.doubts
                for finding in review.findings
            ],
            removed=[{"file": path, "clip": clip} for path, clips in summary.removed.items() for clip in clips],
            report=summary.report,
        )


def _emit(event: str, **fields: Any) -> None:
    try:
        click.echo(json.dumps({"event": event, **fields}, default=str))
    except OSError:
        # The reader has gone, and the files are still wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fate(plan: Plan, path: Path) -> str:
    if not path.exists():
        return " (new)"
    if plan.state and not plan.overwrite and plan.state.foreign(path.relative_to(plan.state.root).as_posix()):
        return " (edited or not ours: kept, unless you pass --overwrite)"
    return ""


def _shortened(text: str) -> str:
    """With paths as seen from the working folder."""
    return text.replace(f" {Path.cwd()}{os.sep}", " ")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _span(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds / 60:,.1f} minutes"

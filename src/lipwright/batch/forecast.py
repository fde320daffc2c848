"""What a run would cost, found without writing anything."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import lipwright
from lipwright.batch.lines import Line
from lipwright.batch.plan import Plan
from lipwright.batch.runner import CHUNK_LINES, cores
from lipwright.batch.takes import Listening
from lipwright.batch.work import LineTask, do_all
from lipwright.media import audio
from lipwright.media.companions import companions_of
from lipwright.model.errors import LipwrightError
from lipwright.reading import Diction

_SAMPLE = Path(lipwright.__file__).with_name("data") / "demo.flac"
_TRIALS = 3


class Forecast(NamedTuple):
    seconds: float  # of audio in the lines to be done
    wait: float  # seconds


def forecast(plan: Plan, *, jobs: int = 1) -> Forecast:
    """The wait is reckoned from baking the bundled line on this machine, with the settings of the first line."""
    if not plan.steps:
        return Forecast(0.0, 0.0)
    seconds = 0.0
    for step in plan.steps:
        with suppress(LipwrightError):  # the run names a file that cannot be read
            start, end = step.task.line.cut or (0.0, None)
            seconds += (end or audio.duration(step.task.line.source)) - start
    _, recipe, outputs = plan.steps[0].task
    listening = Listening(Diction(), (), None)
    trial = LineTask(
        Line("trial", _SAMPLE, companions_of(_SAMPLE).paths), recipe._replace(listening=listening), outputs
    )
    times = []
    for _ in range(_TRIALS):
        began = time.perf_counter()
        do_all([trial])
        times.append(time.perf_counter() - began)
    workers = min(jobs, cores(), max(1.0, len(plan.steps) / CHUNK_LINES))
    return Forecast(seconds, times[0] + min(times) * seconds / audio.duration(_SAMPLE) / workers)

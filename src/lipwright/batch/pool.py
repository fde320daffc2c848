"""Running tasks in this process, in spawned workers or on the caller's executor."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from threading import Thread

from lipwright.batch.work import Outcome, Task, do_all
from lipwright.errors import LipwrightError

MAX_WORKERS_ON_WINDOWS = 61
Chunk = Sequence[Task]
Results = Iterator[tuple[Task, Outcome]]


def on_executor(executor: Executor, chunks: Sequence[Chunk], window: int) -> Results:
    """Each task with its outcome, as they finish. At most `window` chunks are under way, which bounds memory."""
    lost: list[Chunk] = []
    waiting = deque(chunks)
    yield from _drain(executor, waiting, window, lost)
    for chunk in (*lost, *waiting):
        for task in chunk:
            yield task, f"{task.subject} was lost with a worker of the executor. Run again to go on."


def on_workers(chunks: Sequence[Chunk], jobs: int) -> Results:
    """As `on_executor`, on processes of our own, which are replaced if they die."""
    waiting = deque(chunks)
    while waiting:
        lost: list[Chunk] = []
        with _Workers(jobs) as workers:
            yield from _drain(workers, waiting, 2 * jobs, lost)
        # One task at a time shows which of them, if any, kills its worker.
        suspects = deque[Chunk]([task] for chunk in lost for task in chunk)
        while suspects:
            guilty: list[Chunk] = []
            with _Workers(1) as worker:
                if isinstance(worker.submit(int).exception(), BrokenExecutor):
                    raise LipwrightError(
                        'Workers cannot start. In a script, call Lipwright under `if __name__ == "__main__":`; '
                        "or use one job."
                    )
                yield from _drain(worker, suspects, 1, guilty)
            for (task,) in guilty:
                yield task, f"The worker died twice on {task.subject}. It may be damaged, or too long for the memory."


def _drain(executor: Executor, waiting: deque[Chunk], window: int, lost: list[Chunk]) -> Results:
    """Work through `waiting` until it is empty or the executor breaks. Chunks that it drops go to `lost`."""
    running: dict[Future[list[Outcome]], Chunk] = {}
    broken = False
    try:
        while True:
            try:
                while waiting and not broken and len(running) < window:
                    running[executor.submit(do_all, waiting[0])] = waiting[0]
                    waiting.popleft()
            except BrokenExecutor:
                broken = True
            if not running:
                return
            # Windows delivers no Ctrl-C to a wait that has no end.
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                chunk = running.pop(future)
                if future.cancelled() or future.exception():
                    lost.append(chunk)
                    broken = broken or future.cancelled() or isinstance(future.exception(), BrokenExecutor)
                else:
                    yield from zip(chunk, future.result(), strict=True)
    finally:
        for future in running:
            future.cancel()


class _Workers(ProcessPoolExecutor):
    """Spawned processes that end at once with the block that uses them, or with this process, however it ends."""

    def __init__(self, count: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._far_end, self._lifeline = context.Pipe(duplex=False)
        count = min(count, MAX_WORKERS_ON_WINDOWS) if os.name == "nt" else count
        super().__init__(count, context, initializer=_start_worker, initargs=(self._far_end,))

    def __exit__(self, kind: object, *details: object) -> None:
        if kind is not None:
            self._lifeline.close()
        self.shutdown()
        self._lifeline.close()
        self._far_end.close()


def _start_worker(lifeline: "multiprocessing.connection.Connection") -> None:
    def watch() -> None:
        try:
            lifeline.recv()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent answers it
    Thread(target=watch, daemon=True).start()

"""Running chunks of tasks on spawned workers, or on the caller's executor."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from multiprocessing import connection, resource_tracker
from multiprocessing.process import BaseProcess
from typing import Any

from lipwright.batch.work import Outcome, Task, do_all
from lipwright.model.errors import LipwrightError

THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_WINDOWS_WORKERS = 60  # the most that it can wait for at once
_POLL = 0.5  # seconds; Windows delivers no Ctrl-C to a wait that has no end

Chunk = Sequence[Task]
Results = Iterator[tuple[Task, Outcome]]


def on_executor(executor: futures.Executor, chunks: Sequence[Chunk], window: int) -> Results:
    """Each task with its outcome, as they finish. At most `window` chunks are under way, which bounds memory."""
    waiting = deque(chunks)
    running: dict[futures.Future[list[Outcome]], Chunk] = {}
    try:
        while waiting or running:
            while waiting and len(running) < window:
                chunk = waiting.popleft()
                try:
                    running[executor.submit(do_all, chunk)] = chunk
                except futures.BrokenExecutor as error:
                    yield from _lost(chunk, error)
            for future in futures.wait(running, _POLL, futures.FIRST_COMPLETED).done:
                chunk = running.pop(future)
                if cause := futures.CancelledError() if future.cancelled() else future.exception():
                    yield from _lost(chunk, cause)
                else:
                    yield from zip(chunk, future.result(), strict=True)
    finally:
        for future in running:
            future.cancel()


def _lost(chunk: Chunk, cause: BaseException) -> Results:
    return ((task, f"The executor lost {task.subject}: {cause!r}. Run again to go on.") for task in chunk)


def on_workers(chunks: Sequence[Chunk], jobs: int) -> Results:
    """As `on_executor`, on processes of our own. One that dies is replaced, and its tasks are tried again one by one.

    Each worker has a pipe to itself, which ends when either side does. ProcessPoolExecutor shares one among them,
    and waits for ever if a worker is killed while it sends a result.
    """
    jobs = min(jobs, _WINDOWS_WORKERS) if os.name == "nt" else jobs
    waiting = deque(chunks)
    workers: dict[Any, tuple[BaseProcess, Chunk]] = {}  # by pipe; the chunk is empty while the worker starts
    retried: set[int] = set()
    false_starts = 0
    try:
        while waiting or any(chunk for _, chunk in workers.values()):
            while waiting and len(workers) < jobs:
                pipe, process = _spawn()
                workers[pipe] = (process, ())
            ready: list[Any] = connection.wait(list(workers), _POLL)
            for pipe in ready:
                process, chunk = workers[pipe]
                try:
                    outcomes = pipe.recv()
                except (EOFError, OSError):
                    _dismiss(pipe, workers.pop(pipe)[0])
                    if (false_starts := false_starts + (not chunk)) > 2 * jobs:
                        raise LipwrightError(
                            'Workers cannot start. In a script, call Lipwright under `if __name__ == "__main__":`.'
                        ) from None
                    for task in chunk:
                        if id(task) in retried:
                            yield task, f"{task.subject} ended two workers. It may be damaged, or need more memory."
                        else:
                            retried.add(id(task))
                            waiting.append([task])
                    continue
                if waiting:
                    workers[pipe] = (process, waiting.popleft())
                    with suppress(OSError):  # the next wait finds it dead
                        pipe.send(workers[pipe][1])
                else:
                    _dismiss(pipe, workers.pop(pipe)[0])
                yield from zip(chunk, outcomes, strict=True)
    finally:
        for pipe, (process, _) in workers.items():
            _dismiss(pipe, process)


def _spawn() -> tuple[Any, BaseProcess]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    with _one_thread_each():
        _start(process)
    theirs.close()
    return ours, process


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """A worker's NumPy reads these as it starts. Its own threads would only compete with the other workers."""
    unset = [name for name in THREAD_VARIABLES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


def _start(process: BaseProcess) -> None:
    if os.name == "nt":
        process.start()
    else:
        # The worker inherits the mask, so Ctrl-C cannot make it print a traceback while it imports.
        resource_tracker.ensure_running()  # starting it would lift the mask
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _dismiss(pipe: Any, process: BaseProcess) -> None:
    process.kill()  # it writes nothing, so it has nothing to finish
    process.join()
    pipe.close()


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent answers it
    with suppress(EOFError, OSError):  # the parent has gone
        pipe.send([])
        while True:
            pipe.send(do_all(pipe.recv()))

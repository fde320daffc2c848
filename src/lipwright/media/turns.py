"""Taking turns between processes that write to one place. The system frees the lock of a process that dies."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lipwright.media.files import real
from lipwright.model.errors import LipwrightError


@contextmanager
def turn(lock_file: Path, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Hold the lock for the block. `on_wait` is called once, if another process has it."""
    lock = FileLock(lock_file)
    try:
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
    except OSError as error:
        raise LipwrightError(
            f"Cannot write in {lock_file.parent}: {error.strerror}. Check the folder and its free space."
        ) from error
    try:
        yield
    finally:
        lock.release()


def lock_file_for(path: Path) -> Path:
    """A lock for one file that leaves nothing in the user's folder. Each account has its own."""
    key = hashlib.sha256(ascii((Path("~").expanduser(), real(path))).encode()).hexdigest()[:24]
    return Path(tempfile.gettempdir(), f"lipwright-{key}.lock")

"""What the readers of all kinds of character file share."""

import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from lipwright.media.files import MEGABYTE, read_bytes
from lipwright.model.errors import LipwrightError

MAX_BYTES = 1000 * MEGABYTE
MAX_TRIANGLES = 10_000_000  # a small file can show one mesh any number of times
FAULTS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError, struct.error, zlib.error)

Parsed = TypeVar("Parsed")


@contextmanager
def blaming(path: Path, standard: str, remedy: str) -> Iterator[None]:
    """Report a file that breaks its format's rules, wherever the block trips over it, as that file's fault."""
    try:
        with np.errstate(all="ignore"):  # what is not a number is refused where it matters
            yield
    except FAULTS as error:
        raise LipwrightError(f"{path} is not valid {standard} ({type(error).__name__}: {error}). {remedy}") from error


def read_character(path: Path) -> bytes:
    content = read_bytes(path, limit=MAX_BYTES)
    if content.startswith(b"version https://git-lfs"):
        raise LipwrightError(f"{path} is only Git LFS's pointer to the character. Fetch the file with `git lfs pull`.")
    return content


def remembered(parse: Callable[[Path], Parsed]) -> Callable[[Path], Parsed]:
    """A folder of lines asks for the same head once a line, so it is parsed again only when it has changed."""
    parse_version = lru_cache(maxsize=2)(lambda path, _version: parse(path))

    def read(path: Path) -> Parsed:
        status = path.stat() if path.is_file() else None
        return parse_version(path, status and (status.st_ino, status.st_mtime_ns, status.st_size))

    return read


def check_triangles(path: Path, count: int) -> None:
    if count > MAX_TRIANGLES:
        raise LipwrightError(
            f"{path} has {count:,} triangles, past the limit of {MAX_TRIANGLES:,}. Export the character alone."
        )

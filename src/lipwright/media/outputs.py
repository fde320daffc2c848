"""The one rule for whether an output may take the place of a file.

A file is replaced only if it is empty, or is an earlier result of the kind that is being written. Anything else, and
any read-only file, needs `overwrite`. Inputs and saved edits are never replaced.
"""

import os
import re
import stat
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from lipwright.media.companions import EDITS, is_edits
from lipwright.media.files import real, refuse_overwriting, write_files
from lipwright.model.errors import LipwrightError

IsResult = Callable[[Path], object]  # true for a file, never an empty one, that is an earlier result of one kind
_END_BYTES = 1 << 18


def marked(pattern: bytes) -> IsResult:
    """Knows a result by a regular expression, sought in the first and last 256 KB. Line ends are given as \\n."""
    return lambda path: re.search(pattern, _ends_of(path), re.DOTALL)


def never(_path: Path) -> bool:
    """For a file that is written to be edited, such as a rig file's draft."""
    return False


def check_outputs(
    paths: Iterable[Path], is_result: IsResult, *, inputs: Iterable[Path | None] = (), overwrite: bool = False
) -> None:
    """Raise unless every path may be written. It changes nothing, so it can be called before the work."""
    paths = list(paths)
    refuse_overwriting(paths, inputs)
    for path in paths:
        if is_edits(path):
            check_new_edits(path)
            raise LipwrightError(f"A name that ends in {EDITS} is kept for a line's edits. Choose another for {path}.")
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for an overlong name)
            continue
        if is_edits(real(path)):
            check_new_edits(real(path))
        if overwrite:
            continue
        if is_read_only(path):
            raise kept(path, "is read-only")
        try:
            if path.stat().st_size and not is_result(path):
                raise kept(path, "exists and is not an earlier result of this kind")
        except OSError as error:
            raise kept(path, f"exists and cannot be read ({error.strerror})") from error


def save_outputs(
    files: Mapping[Path, bytes], is_result: IsResult, *, inputs: Iterable[Path | None] = (), overwrite: bool = False
) -> None:
    """Write each file whole. If one of them may not be written, none is."""
    check_outputs(files, lambda path: holds(path, files[path]) or is_result(path), inputs=inputs, overwrite=overwrite)
    write_files(files)


def check_new_edits(path: Path) -> None:
    if os.path.lexists(path):
        raise LipwrightError(f"{path} holds edits, which are never overwritten. Delete it, or choose another name.")


def holds(path: Path, content: bytes) -> bool:
    return path.stat().st_size == len(content) and path.read_bytes() == content


def is_read_only(path: Path) -> bool:
    """Version control such as Perforce marks so the files that are not checked out. Renaming would ignore the mark."""
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def kept(path: Path, cause: str) -> LipwrightError:
    return LipwrightError(f"{path} {cause}, so it is kept. Choose another name, move it away, or pass --overwrite.")


def _ends_of(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(len(start), path.stat().st_size - _END_BYTES))
        return (start + file.read()).replace(b"\r\n", b"\n")  # Git may turn line ends into Windows' own

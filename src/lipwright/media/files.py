"""Reading users' files and writing ours."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lipwright.model.errors import LipwrightError

PathLike = str | os.PathLike[str]
MEGABYTE = 1_000_000


class NotText(LipwrightError):
    """A file that should be text is binary."""


def read_bytes(path: Path, *, limit: int) -> bytes:
    try:
        if (size := path.stat().st_size) > limit:
            raise LipwrightError(
                f"{path} has {size / MEGABYTE:,.0f} MB, past the limit of {limit / MEGABYTE:,.0f} MB for such a file. "
                "Check that it is the right file, or split it."
            )
        return path.read_bytes()
    except OSError as error:
        raise LipwrightError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def sha256_of(path: Path) -> str:
    # hashlib's own function for this first clears a buffer that is larger than most lines.
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        while piece := file.read(1 << 16):
            digest.update(piece)
    return digest.hexdigest()


def read_text(path: Path, *, limit: int) -> str:
    """The file's text in whatever encoding it was saved, with no BOM and with "\\n" for line ends."""
    import chardet  # many runs read no text, and it is slow to import

    raw = read_bytes(path, limit=limit)
    found = chardet.detect(raw, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=limit)
    if not found["encoding"]:
        raise NotText(f"{path} is not plain text (a word processor's file, perhaps). Save it as UTF-8 text.")
    return raw.decode(found["encoding"], "replace").removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path, *, limit: int) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_text(path, limit=limit))
    except (ValueError, RecursionError) as error:
        raise LipwrightError(
            f"{path} is not valid TOML: {error}. Write decimals with a point, and put text in straight quotes: "
            "'single' ones for paths, and for names that have dots or spaces."
        ) from error


def real(path: PathLike) -> Path:
    """As `Path.resolve`, which fails on a link that leads to itself."""
    return Path(os.path.realpath(path))


def link(target: Path, source: Path) -> str:
    """How the file `source` names `target`, so that the two can be moved together."""
    target, folder = target.parent.resolve() / target.name, source.parent.resolve()
    return Path(os.path.relpath(target, folder) if target.anchor == folder.anchor else target).as_posix()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block ends well."""
    try:
        if path.exists() and not path.is_file():
            yield path  # a device or a pipe, such as /dev/stdout, is written to and not replaced
            return
        target = path.resolve() if path.is_symlink() else path
        draft = target.with_name(f".{os.urandom(6).hex()}.lipwright-part")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if os.name == "nt" and target.exists():
                target.chmod(0o666)  # Windows renames nothing over a read-only file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise LipwrightError(f"Cannot write {path}: {error.strerror}. Check the folder and its free space.") from error


def refuse_overwriting(paths: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    sources = [source for source in inputs if source and source.exists()]
    for path in paths:
        if path.exists() and any(map(path.samefile, sources)):
            raise LipwrightError(f"{path} is an input and would be overwritten. Choose another output.")


def write_files(files: Mapping[Path, bytes], *, inputs: Iterable[Path | None] = ()) -> None:
    """Write each file whole or not at all, and never over one of `inputs`."""
    refuse_overwriting(files, inputs)
    for path, content in files.items():
        with replacing(path) as draft:
            draft.write_bytes(content)

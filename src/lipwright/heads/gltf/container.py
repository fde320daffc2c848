"""Reading a .glb, .gltf or .vrm file as its JSON document and its bytes."""

import base64
import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

from lipwright.media.files import MEGABYTE, read_bytes
from lipwright.model.errors import LipwrightError

Json = dict[str, Any]

MAX_BYTES = 1000 * MEGABYTE
MAGIC, JSON_CHUNK, BINARY_CHUNK = b"glTF", b"JSON", b"BIN\0"
HEADER, CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")


@dataclass(frozen=True, eq=False)
class Gltf:
    """A file as it was read. It is shared between callers, so edit it only through a `Builder`."""

    path: Path
    document: Json
    binary: memoryview  # a GLB's own buffer; empty for a .gltf

    @cached_property
    def buffers(self) -> tuple[memoryview, ...]:
        """Each buffer's bytes. One that stands in for compressed data has none."""
        return tuple(
            memoryview(self.linked(buffer["uri"], nearby=True))[: buffer["byteLength"]]
            if "uri" in buffer
            else self.binary[: buffer["byteLength"] if index == 0 else 0]
            for index, buffer in enumerate(self.document.get("buffers", ()))
        )

    def view(self, index: int) -> memoryview:
        view = self.document["bufferViews"][index]
        start = view.get("byteOffset", 0)
        return self.buffers[view["buffer"]][start : start + view["byteLength"]]

    def linked(self, uri: str, *, nearby: bool = False) -> bytes:
        """The bytes that a URI names. They may be copied into an output, so a file cannot name just any other file."""
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        relative = Path(unquote(uri).replace("\\", "/"))
        if ":" in uri or relative.anchor or (nearby and ".." in relative.parts):
            raise LipwrightError(f"{self.path} links to {uri}, outside its folder. Export it as one .glb file.")
        return read_bytes(self.path.parent / relative, limit=MAX_BYTES)


@contextmanager
def understanding(path: Path) -> Iterator[None]:
    """Report a document that breaks glTF's schema, wherever the block trips over it, as the user's file's fault."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError, struct.error) as error:
        raise LipwrightError(
            f"{path} is not valid glTF 2.0 ({type(error).__name__}: {error}). Export it again as a .glb file."
        ) from error


def text(name: str) -> str:
    """JSON can spell half of a surrogate pair, which no output could hold."""
    return name.encode("utf-8").decode("utf-8")


def read_gltf(path: Path) -> Gltf:
    # A folder of lines asks for the same head once a line, so it is parsed again only when it has changed.
    status = path.stat() if path.is_file() else None
    return _read(path, status and (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=2)
def _read(path: Path, _version: object) -> Gltf:
    content = memoryview(read_bytes(path, limit=MAX_BYTES))
    with understanding(path):
        chunks = _chunks(path, content) if content[:4] == MAGIC else {JSON_CHUNK: content}
        source = bytes(chunks[JSON_CHUNK]).rstrip(b"\0")
        if not source.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
            raise LipwrightError(f"{path} is not a glTF file. Export the character as glTF 2.0 (.glb).")
        document = json.loads(source, parse_constant=_refuse)
        if not (version := document["asset"]["version"]).startswith("2."):
            raise LipwrightError(f"{path} is glTF {version}. Export it as glTF 2.0.")
    return Gltf(path, document, chunks.get(BINARY_CHUNK, memoryview(b"")))


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"it holds {constant}")


def _chunks(path: Path, content: memoryview) -> dict[bytes, memoryview]:
    _, version, length = HEADER.unpack_from(content)
    if version != 2:
        raise LipwrightError(f"{path} is glTF {version}. Export it as glTF 2.0.")
    if length > len(content):
        raise LipwrightError(f"{path} is cut short: it has {len(content):,} of {length:,} bytes. Copy it again.")
    chunks, offset = {}, HEADER.size
    for _ in (JSON_CHUNK, BINARY_CHUNK):
        if offset < length:
            size, kind = CHUNK_HEADER.unpack_from(content, offset)
            offset += CHUNK_HEADER.size + size
            chunks[kind] = content[offset - size : offset]
    return chunks

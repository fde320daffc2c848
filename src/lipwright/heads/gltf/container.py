"""Reading a .glb, .gltf or .vrm file as its JSON document and its bytes."""

import base64
import json
import struct
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

from lipwright.heads.files import MAX_BYTES as MAX_BYTES
from lipwright.heads.files import blaming, read_character, remembered
from lipwright.media.files import read_bytes
from lipwright.model.errors import LipwrightError

Json = dict[str, Any]

MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
IMAGE_SIGNATURES = {b"\x89PNG": "image/png", b"\xff\xd8": "image/jpeg", b"RIFF": "image/webp", b"\xabKTX": "image/ktx2"}
MAGIC, JSON_CHUNK, BINARY_CHUNK = b"glTF", b"JSON", b"BIN\0"
HEADER, CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")


@dataclass(frozen=True, eq=False)
class Gltf:
    """A file as it was read. It is shared between callers, so edit it only through a `Builder`."""

    path: Path
    document: Json
    binary: memoryview  # a GLB's own buffer; empty for a .gltf
    _unpacked: dict[int, memoryview] = field(default_factory=dict)

    @cached_property
    def buffers(self) -> tuple[memoryview, ...]:
        """Each buffer's bytes. One that stands in for compressed data has none."""
        return tuple(
            self._linked_buffer(buffer["uri"], buffer["byteLength"])
            if "uri" in buffer
            else self.binary[: buffer["byteLength"] if index == 0 else 0]
            for index, buffer in enumerate(self.document.get("buffers", ()))
        )

    def _linked_buffer(self, uri: str, size: int) -> memoryview:
        if len(content := self.linked(uri, nearby=True)) < size:
            raise LipwrightError(
                f"{self.path} needs {size:,} bytes from {uri:.60}, which has {len(content):,}. Copy it again."
            )
        return memoryview(content)[:size]

    def view(self, index: int) -> memoryview:
        view = self.document["bufferViews"][index]
        packed = [view["extensions"][name] for name in MESHOPT if name in view.get("extensions", ())]
        if packed and index not in self._unpacked:
            self._unpacked[index] = _unpack(self._bytes(packed[0]), packed[0])
        return self._unpacked[index] if packed else self._bytes(view)

    def _bytes(self, place: Json) -> memoryview:
        start = place.get("byteOffset", 0)
        return self.buffers[place["buffer"]][start : start + place["byteLength"]]

    def linked(self, uri: str, *, nearby: bool = False) -> bytes:
        """The bytes that a URI names. They may be copied into an output, so a file cannot name just any other file."""
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        relative = Path(unquote(uri).replace("\\", "/"))
        if ":" in uri or relative.anchor or (nearby and ".." in relative.parts):
            raise LipwrightError(f"{self.path} links to {uri}, outside its folder. Export it as one .glb file.")
        return read_bytes(self.path.parent / relative, limit=MAX_BYTES)


def understanding(path: Path) -> AbstractContextManager[None]:
    return blaming(path, "glTF 2.0", "Export it again as a .glb file.")


def text(name: str) -> str:
    """JSON can spell half of a surrogate pair, which no output could hold."""
    return name.encode("utf-8").decode("utf-8")


@remembered
def read_gltf(path: Path) -> Gltf:
    content = memoryview(read_character(path))
    with understanding(path):
        chunks = _chunks(path, content) if content[:4] == MAGIC else {JSON_CHUNK: content}
        source = bytes(chunks[JSON_CHUNK]).rstrip(b"\0")
        if not source.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
            raise LipwrightError(f"{path} is not a glTF file. Export the character as glTF 2.0 (.glb).")
        document = json.loads(source, parse_constant=_refuse)
        if not (version := document["asset"]["version"]).startswith("2."):
            raise LipwrightError(f"{path} is glTF {version}. Export it as glTF 2.0.")
    return Gltf(path, document, chunks.get(BINARY_CHUNK, memoryview(b"")))


def _unpack(content: memoryview, packed: Json) -> memoryview:
    import meshopt

    count, stride, mode, kind = packed["count"], packed["byteStride"], packed["mode"], packed.get("filter", "NONE")
    if not 0 <= count * stride <= MAX_BYTES or (kind != "NONE" and mode != "ATTRIBUTES"):
        raise ValueError("a buffer that is compressed with meshopt is described wrongly")
    return memoryview(meshopt.decode_gltf_buffer(bytes(content), count, stride, mode, kind).tobytes())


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

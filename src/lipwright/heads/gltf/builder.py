"""Writing a GLB: a new one, or a user's file with things added."""

import json
from typing import Any

from numpy.typing import NDArray

from lipwright.heads.gltf.accessors import COMPONENTS, WIDTHS
from lipwright.heads.gltf.container import (
    BINARY_CHUNK,
    CHUNK_HEADER,
    HEADER,
    IMAGE_SIGNATURES,
    JSON_CHUNK,
    MAGIC,
    Gltf,
    Json,
    understanding,
)
from lipwright.model.errors import LipwrightError

COMPONENT_CODES = {dtype: code for code, dtype in COMPONENTS.items()}
TYPES = {width: name for name, width in WIDTHS.items()}
MAX_GLB_BYTES = 2**32 - 1  # the header's length field has 32 bits


class Builder:
    """`document` and its top-level lists are the builder's own. What the lists hold is shared with the source:
    replace such an item, and never change it in place."""

    def __init__(self, source: Gltf | None = None) -> None:
        self.document: Json = {"asset": {"version": "2.0", "generator": "Lipwright"}}
        self._parts: list[bytes | memoryview] = []
        self._size = 0
        if source:
            self.document = {
                key: list(item) if isinstance(item, list) else item for key, item in source.document.items()
            }
            with understanding(source.path):
                self._gather_buffers(source)
                self._embed_images(source)

    def add(self, kind: str, item: Json) -> int:
        """Append to one of the document's lists ("nodes", "animations"...) and give the item's index."""
        items = self.document.setdefault(kind, [])
        items.append(item)
        return len(items) - 1

    def add_view(self, content: bytes, **fields: Any) -> int:
        return self.add(
            "bufferViews", {"buffer": 0, "byteOffset": self._append(content), "byteLength": len(content), **fields}
        )

    def add_accessor(self, values: NDArray[Any], *, bounds: bool = False, **fields: Any) -> int:
        """Store a row per element, in the array's own type. Positions and key times need `bounds`."""
        rows = values.reshape(len(values), -1)
        accessor = {
            "bufferView": self.add_view(rows.tobytes()),
            "componentType": COMPONENT_CODES[rows.dtype],
            "count": len(rows),
            "type": TYPES[rows.shape[1]],
            **fields,
        }
        if bounds:
            accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.add("accessors", accessor)

    def glb(self) -> bytes:
        document, binary = self.document, []
        if self._size:
            first, *others = document.get("buffers") or [{}]
            document = document | {"buffers": [first | {"byteLength": self._size}, *others]}
            binary = [CHUNK_HEADER.pack(self._size, BINARY_CHUNK), *self._parts]
        text = json.dumps(document, separators=(",", ":"), check_circular=False).encode("ascii")
        text += b" " * (-len(text) % 4)
        chunks = [CHUNK_HEADER.pack(len(text), JSON_CHUNK), text, *binary]
        if (length := HEADER.size + sum(map(len, chunks))) > MAX_GLB_BYTES:
            raise LipwrightError("These clips need more than the 4 GB that a GLB can hold. Split them between files.")
        return b"".join([HEADER.pack(MAGIC, 2, length), *chunks])

    def _append(self, content: bytes | memoryview) -> int:
        offset, padding = self._size, bytes(-len(content) % 4)
        self._parts += [content, padding]
        self._size += len(content) + len(padding)
        return offset

    def _gather_buffers(self, source: Gltf) -> None:
        """Move every buffer that has bytes into the GLB's own, so that the output stands alone in any folder."""
        buffers: list[Json] = [{}]
        moved = []  # for each of the source's buffers, its new index and the offset there
        for buffer, content in zip(self.document.get("buffers", ()), source.buffers, strict=True):
            if content:
                if len(content) < buffer["byteLength"]:
                    raise ValueError("a buffer is shorter than it says")
                buffers[0] = buffers[0] or {key: value for key, value in buffer.items() if key != "uri"}
                moved.append((0, self._append(content)))
            else:
                moved.append((len(buffers), 0))
                buffers.append(buffer)
        self.document["buffers"] = buffers

        def repoint(view: Json) -> Json:
            if "buffer" not in view:
                return view
            index, offset = moved[view["buffer"]]
            view = view | {"buffer": index, "byteOffset": view.get("byteOffset", 0) + offset}
            if "extensions" in view:  # meshopt's compressed bytes have a place of their own
                view["extensions"] = {name: repoint(inner) for name, inner in view["extensions"].items()}
            return view

        if moved != [(index, 0) for index in range(len(moved))]:
            self.document["bufferViews"] = list(map(repoint, self.document.get("bufferViews", ())))

    def _embed_images(self, source: Gltf) -> None:
        for index, image in enumerate(self.document.get("images", ())):
            if "uri" in image and not image["uri"].startswith("data:"):
                content = source.linked(image["uri"])
                kinds = [kind for signature, kind in IMAGE_SIGNATURES.items() if content.startswith(signature)]
                if not kinds:
                    raise LipwrightError(
                        f"{source.path} uses {image['uri']}, which is not a PNG, JPEG, WebP or KTX2 picture. "
                        "Export the character as one .glb file."
                    )
                kept = {key: value for key, value in image.items() if key != "uri"}
                self.document["images"][index] = kept | {"bufferView": self.add_view(content), "mimeType": kinds[0]}

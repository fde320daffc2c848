"""FBX's binary encoding: reading it, and splicing records into it.

A record is a header (where it ends in the file, how many values it has, their size, its name's size), its name, its
values, and then any children followed by a header of zeros. From version 7500 the header's numbers have 64 bits.
"""

import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipwright.heads.fbx.records import MAX_ELEMENTS, MAX_RECORDS, FbxRecord, decoded
from lipwright.model.arrays import Ints

MAGIC = b"Kaydara FBX Binary  \0"
BYTE_ORDER, FIRST_RECORD = 22, 27  # places in the file
WIDE_VERSION = 7500
HEADERS = {False: struct.Struct("<IIIB"), True: struct.Struct("<QQQB")}
SCALARS = {ord(code): struct.Struct(f"<{form}") for code, form in zip("BCZYIFDL", "?Bbhifdq", strict=True)}
ARRAYS = {
    ord(code): np.dtype(f"<{form}") for code, form in zip("bcifdl", ("?", "u1", "i4", "f4", "f8", "i8"), strict=True)
}
ARRAY_CODES = {dtype: code for code, dtype in ARRAYS.items()}
SIZE, ARRAY_HEADER = struct.Struct("<I"), struct.Struct("<III")
NAME_BREAK = "\0\1"  # between an object's name and its class
FOOTER_ID, FOOTER_END = 16, 140  # bytes; zeros between them bring the end to a multiple of 16
SMALLEST_COMPRESSED = 128  # bytes, as Autodesk's own writer has it


@dataclass(frozen=True, eq=False)
class BinaryFile:
    content: bytes

    @cached_property
    def version(self) -> int:
        return int(SIZE.unpack_from(self.content, FIRST_RECORD - SIZE.size)[0])

    @cached_property
    def header(self) -> struct.Struct:
        return HEADERS[self.version >= WIDE_VERSION]

    @cached_property
    def root(self) -> "BinaryRecord":
        return BinaryRecord(self, "", 0, 0, FIRST_RECORD, FIRST_RECORD, len(self.content))

    @cached_property
    def links(self) -> tuple[Ints, Ints]:
        """Where every record starts, and where it ends."""
        found: list[BinaryRecord] = [*self.root.children]
        for record in found:
            found += record.children
            if len(found) > MAX_RECORDS:
                raise ValueError(f"it has more than {MAX_RECORDS:,} records")
        return np.array([record.start for record in found], int), np.array([record.end for record in found], int)


class BinaryRecord(FbxRecord):
    __slots__ = ("_children", "_count", "_file", "_first_value", "body", "end", "name", "start")

    def __init__(self, file: BinaryFile, name: str, start: int, count: int, first: int, body: int, end: int) -> None:
        self.name, self.start, self.body, self.end = name, start, body, end  # `body` is where the children start
        self._file, self._count, self._first_value = file, count, first
        self._children: list[BinaryRecord] | None = None

    @property
    def children(self) -> Sequence["BinaryRecord"]:
        if self._children is None:
            content, header = self._file.content, self._file.header
            children, start = list[BinaryRecord](), self.body
            while start + header.size <= self.end:
                end, count, size, letters = header.unpack_from(content, start)
                if not end:
                    break
                first = start + header.size + letters
                if end > len(content):
                    raise ValueError("it is cut short")
                if not first + size <= end <= self.end or count > size or len(children) > MAX_RECORDS:
                    raise ValueError(f"the record at byte {start} is damaged")
                name = content[first - letters : first].decode("latin-1")
                children.append(BinaryRecord(self._file, name, start, count, first, first + size, end))
                start = end
            self._children = children
        return self._children

    def values(self) -> list[Any]:
        content, place, values = self._file.content, self._first_value, list[Any]()
        for _ in range(self._count):
            code, place = content[place], place + 1
            if scalar := SCALARS.get(code):
                values.append(scalar.unpack_from(content, place)[0])
                place += scalar.size
            elif code in b"SR":
                first, place = place + SIZE.size, place + SIZE.size + SIZE.unpack_from(content, place)[0]
                raw = content[first : min(place, self.body)]
                values.append(raw if code == ord("R") else "::".join(decoded(raw).split(NAME_BREAK)[::-1]))
            else:
                count, compressed, size = ARRAY_HEADER.unpack_from(content, place)
                place += ARRAY_HEADER.size + size
                values.append(_array(memoryview(content)[place - size : place], ARRAYS[code], count, compressed))
            if place > self.body:
                raise ValueError(f"the values at byte {self._first_value} are damaged")
        return values

    def numbers(self) -> NDArray[Any]:
        values = self.values()
        return values[0] if values and isinstance(values[0], np.ndarray) else np.array(values, float)


def _array(stored: memoryview, dtype: np.dtype[Any], count: int, compressed: bool) -> NDArray[Any]:
    if count > MAX_ELEMENTS:
        raise ValueError(f"it has an array of {count:,} numbers, past the limit of {MAX_ELEMENTS:,}")
    size = count * dtype.itemsize
    return np.frombuffer(zlib.decompressobj().decompress(stored, size) if compressed and size else stored, dtype, count)


class NewRecord(NamedTuple):
    """An int is stored with 32 bits, and an np.int64 with 64."""

    name: str
    values: Sequence[object] = ()
    children: Sequence["NewRecord"] | None = None  # None leaves out even the header of zeros


class Splice(NamedTuple):
    """Records that take the place of some bytes, which hold whole records or none."""

    start: int
    end: int
    records: Sequence[NewRecord]


def replacing(record: FbxRecord, *records: NewRecord) -> Splice:
    assert isinstance(record, BinaryRecord)
    return Splice(record.start, record.end, records)


def appending(parent: FbxRecord, records: Sequence[NewRecord]) -> Splice:
    assert isinstance(parent, BinaryRecord)
    if parent.body == parent.end:
        return replacing(parent, NewRecord(parent.name, parent.values(), records))
    end = parent.children[-1].end if parent.children else parent.body
    return Splice(end, end, records)


def spliced(file: BinaryFile, splices: Iterable[Splice]) -> bytes:
    """The file with the splices made. All else is copied, apart from the headers' notes of where records end."""
    old, ordered = memoryview(file.content), sorted(splices, key=lambda splice: (splice.start, splice.end))
    starts, ends = file.links
    kept, growth = np.ones(len(starts), bool), [0]
    out, copied = bytearray(), 0
    for start, end, records in ordered:
        out += old[copied:start]
        for record in records:
            _append(out, record, file.header)
        copied = end
        growth.append(len(out) - end)
        if end > start:
            kept &= (starts < start) | (starts >= end)
    footer = file.root.children[-1].end + file.header.size
    out += old[copied : footer + FOOTER_ID]
    if len(old) >= footer + FOOTER_ID + FOOTER_END:
        out += bytes(4 + (-(len(out) + 4) % 16 or 16)) + old[-FOOTER_END:]
    width = 8 if file.version >= WIDE_VERSION else 4
    if len(out) >= 1 << 8 * width:
        raise ValueError("its version cannot hold more than 4 GB")
    places, shifts = [splice.start for splice in ordered], np.array(growth)
    starts, ends = starts[kept], ends[kept]
    starts = starts + shifts[np.searchsorted(places, starts, side="right")]
    ends = (ends + shifts[np.searchsorted(places, ends, side="left")]).astype(f"<u{width}")
    np.frombuffer(out, np.uint8)[starts[:, None] + np.arange(width)] = ends.view(np.uint8).reshape(-1, width)
    return bytes(out)


def _append(out: bytearray, record: NewRecord, header: struct.Struct) -> None:
    start, name, values = len(out), record.name.encode("ascii"), b"".join(map(_encoded, record.values))
    out += bytes(header.size) + name + values
    if record.children is not None:
        for child in record.children:
            _append(out, child, header)
        out += bytes(header.size)
    header.pack_into(out, start, len(out), len(record.values), len(values), len(name))


def _encoded(value: object) -> bytes:
    if isinstance(value, str | bytes):
        code, content = (b"S", value.encode("utf-8", "replace")) if isinstance(value, str) else (b"R", value)
        return code + SIZE.pack(len(content)) + content
    if isinstance(value, np.ndarray):
        compressed = value.nbytes >= SMALLEST_COMPRESSED
        stored = zlib.compress(value.tobytes(), 1) if compressed else value.tobytes()
        return bytes([ARRAY_CODES[value.dtype]]) + ARRAY_HEADER.pack(value.size, compressed, len(stored)) + stored
    code = b"L" if isinstance(value, np.int64) else b"I" if isinstance(value, int) else b"D"
    return code + SCALARS[code[0]].pack(value)

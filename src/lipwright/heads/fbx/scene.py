"""An FBX file as objects with properties, and the connections between them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from lipwright.heads.fbx import text
from lipwright.heads.fbx.binary import BYTE_ORDER, MAGIC, BinaryFile
from lipwright.heads.fbx.records import FbxRecord
from lipwright.heads.files import blaming, read_character, remembered
from lipwright.model.errors import LipwrightError

OLDEST_VERSION, NUMBERED_VERSION = 6000, 7000  # before the second, connections know an object by its name
OLDER_CLOCK, NEWER_CLOCK = 46_186_158_000, 141_120_000  # ticks a second
# Frames a second, by the number of the TimeMode. The first is the default, and None defers to CustomFrameRate.
_NTSC = 1000 / 1001
FRAME_RATES = (
    30,
    120,
    100,
    60,
    50,
    48,
    30,
    30,
    30 * _NTSC,
    30 * _NTSC,
    25,
    24,
    1000,
    24 * _NTSC,
    None,
    96,
    72,
    60 * _NTSC,
)
_ASCII_START = re.compile(rb"FBXHeaderExtension\s*:|; FBX")
Properties = Mapping[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Item:
    """One of the file's objects."""

    key: int | str
    name: str
    variety: str  # "Mesh" or "LimbNode" for a Model, "Skin" or "BlendShape" for a Deformer...
    record: FbxRecord
    template: Properties
    # What is connected to this item, and what it is connected to, each with the property that takes the connection.
    sources: list[tuple["Item", str]] = field(default_factory=list, repr=False)
    targets: list[tuple["Item", str]] = field(default_factory=list, repr=False)

    @property
    def kind(self) -> str:
        return self.record.name

    @cached_property
    def properties(self) -> Properties:
        return {**self.template, **properties_of(self.record)}

    def number(self, name: str, default: float = 0.0) -> float:
        return float(next(iter(self.properties.get(name, ())), default))

    def vector(self, name: str, default: float = 0.0) -> tuple[float, float, float]:
        x, y, z = map(float, self.properties.get(name, (default,) * 3)[:3])
        return x, y, z

    def parts(self, kind: str, variety: str | None = None) -> list["Item"]:
        """The items of a kind that are connected to this one, in the file's order."""
        return [item for item, _ in self.sources if item.kind == kind and variety in (None, item.variety)]


@dataclass(frozen=True, eq=False)
class Scene:
    """A file as it was read. It is shared between callers."""

    path: Path
    version: int
    root: FbxRecord
    items: Mapping[int | str, Item]
    binary: BinaryFile | None

    def of_kind(self, kind: str) -> list[Item]:
        return [item for item in self.items.values() if item.kind == kind]

    @cached_property
    def models(self) -> list[Item]:
        """The nodes of the scene, indexed as in its `Head`."""
        return self.of_kind("Model")

    @cached_property
    def indices(self) -> Mapping[Item, int]:
        return {model: index for index, model in enumerate(self.models)}

    @cached_property
    def settings(self) -> Properties:
        places = (*self.root.children, *self.root.inside("Objects"))  # FBX 6 keeps them among the objects
        return next((properties_of(record) for record in places if record.name == "GlobalSettings"), {})

    @cached_property
    def ticks_per_second(self) -> int:
        """Since FBX 2019.5 a file can choose a coarser clock. A TCDefinition of 127 keeps the older one."""
        header = self.root.child("FBXHeaderExtension")
        flags = header.child("OtherFlags") if header and header.value("FBXHeaderVersion", 0) >= 1004 else None
        return NEWER_CLOCK if flags and flags.value("TCDefinition", 127) != 127 else OLDER_CLOCK

    @cached_property
    def fps(self) -> float:
        """The rate at which importers sample the file's takes."""
        rate = dict(enumerate(FRAME_RATES)).get(self.settings.get("TimeMode", (0,))[0])
        rate = rate or self.settings.get("CustomFrameRate", (0,))[0]
        return float(rate if 1 <= rate <= 1000 else 30)


def understanding(path: Path) -> AbstractContextManager[None]:
    return blaming(path, "FBX", "Export it again as a binary FBX file.")


def object_name(label: object) -> str:
    return str(label).split("::", 1)[-1]


def properties_of(record: FbxRecord) -> Properties:
    """A row is a name, then its type and flags (one column more from FBX 7), and then its values."""
    rows = ((row.values(), 4 if row.name == "P" else 3) for row in record.inside("Properties70", "Properties60"))
    return {values[0]: values[skipped:] for values, skipped in rows}


def parse_scene(path: Path, content: bytes) -> Scene:
    with understanding(path):
        binary = BinaryFile(content) if content.startswith(MAGIC) else None
        if not binary and not _ASCII_START.search(content, 0, 4096):
            raise LipwrightError(f"{path} is not an FBX file. Export the character as FBX or glTF.")
        if binary and content[BYTE_ORDER]:
            raise LipwrightError(f"{path} is big-endian FBX, which is not read. Export it again as FBX 2014 or later.")
        root: FbxRecord = binary.root if binary else text.parse(content)
        header = root.child("FBXHeaderExtension")
        version = binary.version if binary else int(header.value("FBXVersion", 0)) if header else 0
        if version < OLDEST_VERSION:
            raise LipwrightError(f"{path} is older than FBX 6. Export it again as FBX 2014 or later.")
        if not root.child("Objects"):
            raise ValueError("it has no objects")
        return Scene(path, version, root, _items(root, version), binary)


@remembered
def read_scene(path: Path) -> Scene:
    return parse_scene(path, read_character(path))


def _items(root: FbxRecord, version: int) -> dict[int | str, Item]:
    templates = {
        kind.values()[0]: properties_of(template)
        for kind in root.inside("Definitions")
        if (template := kind.child("PropertyTemplate"))
    }
    items = {}
    for record in root.inside("Objects"):
        values = record.values()
        if version < NUMBERED_VERSION:
            values = values[:1] + values
        if len(values) >= 2:
            key, name, variety = (*values, "")[:3]
            items[key] = Item(key, object_name(name), variety, record, templates.get(record.name, {}))
    for connection in root.inside("Connections"):
        kind, *ends = connection.values()
        if kind in ("OO", "OP") and (source := items.get(ends[0])) and (target := items.get(ends[1])):
            taker = str(ends[2]) if kind == "OP" else ""
            source.targets.append((target, taker))
            target.sources.append((source, taker))
    return items

"""Rigs from files."""

import re
from dataclasses import replace
from pathlib import Path

from lipwright import heads
from lipwright.media import files
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head
from lipwright.model.rig import Rig
from lipwright.rigs.conventions import conventional_rig, speaking, trimmed
from lipwright.rigs.drawings import folder_rig
from lipwright.rigs.fit import head_roles, rig_head
from lipwright.rigs.roles import list_roles

MAX_BYTES = files.MEGABYTE
MAX_SHAPES = 5000
LISTS = (".txt", ".csv", ".tsv", ".json", ".list", "")


def read_rig(path: Path) -> Rig:
    if path.is_dir():
        return folder_rig(path)
    if path.suffix.lower() == ".toml":
        from lipwright.rigs.rig_file import read_rig_file

        return read_rig_file(path)
    return speaking(*read_face(path))


def read_face(path: Path) -> tuple[Rig, tuple[str, ...]]:
    """The rig of a head or of a list of shapes, even if it cannot speak, and the names of all its shapes."""
    if path.suffix.lower() in heads.SUFFIXES:
        head = heads.read_head(path)
        return trimmed(rig_head(head, head_roles(head), {})), shapes_of(head)
    shapes = read_shape_list(path)
    return replace(trimmed(conventional_rig(path.name, list_roles(shapes))), path=path), shapes


def shapes_of(head: Head) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*head.expressions, *(shape for node in head.nodes for shape in node.shapes)]))


def read_shape_list(path: Path) -> tuple[str, ...]:
    """Names on lines of their own or between commas, as they are pasted from an engine or a script's output."""
    if path.suffix.lower() not in LISTS:
        raise LipwrightError(
            f"Cannot open {path} as a rig. Give a .glb, .gltf, .vrm or .fbx head or a .toml rig file. For any other "
            "kind of head, give a .txt file with the names of its shapes, one on each line."
        )
    cells = re.split(r"[\n\t,;]", files.read_text(path, limit=MAX_BYTES))
    names = (re.sub(r"^([-*•]|\d+[.):])\s+", "", cell.strip()).strip("\"'“”‘’[] \xa0") for cell in cells)
    shapes = tuple(dict.fromkeys(name for name in names if name and not name.startswith("#")))
    if len(shapes) > MAX_SHAPES:
        raise LipwrightError(f"{path} lists {len(shapes):,} shapes, past the limit of {MAX_SHAPES:,}. Check the file.")
    return shapes

"""Rigs from files."""

from dataclasses import replace
from pathlib import Path

from lipwright import heads
from lipwright.model.rig import Rig
from lipwright.rigs.conventions import conventional_rig, speaking, trimmed
from lipwright.rigs.drawings import folder_rig
from lipwright.rigs.lists import read_shape_list
from lipwright.rigs.rig_file import read_rig_file
from lipwright.rigs.roles import list_roles
from lipwright.rigs.solving import shapes_of, solve_head


def read_rig(path: Path) -> Rig:
    if path.is_dir():
        return folder_rig(path)
    return read_rig_file(path) if path.suffix.lower() == ".toml" else speaking(*read_face(path))


def read_face(path: Path) -> tuple[Rig, tuple[str, ...]]:
    """The rig of a head or of a list of shapes, even if it cannot speak, and the names of all its shapes."""
    if path.suffix.lower() in heads.SUFFIXES:
        head = heads.read_head(path)
        return trimmed(solve_head(head).rig), shapes_of(head)
    shapes = read_shape_list(path)
    return replace(trimmed(conventional_rig(path.name, list_roles(shapes))), path=path), shapes

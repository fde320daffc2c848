"""A user's character, as far as rigs and writers need to know it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lipwright.arrays import Floats, Ints

Quaternion = tuple[float, float, float, float]  # x, y, z, w


@dataclass(frozen=True)
class Node:
    name: str
    parent: int | None
    rotation: Quaternion  # local, at rest
    is_joint: bool
    shapes: tuple[str, ...]  # the morph targets of its mesh, in the file's order


@dataclass(frozen=True)
class Head:
    path: Path
    nodes: tuple[Node, ...]  # indexed as in the file
    triangles: int
    vrm_version: int | None
    # A VRM's expressions, each with the (node, shape, weight from 0 to 1) that it drives.
    expressions: Mapping[str, tuple[tuple[int, str, float], ...]]


@dataclass(frozen=True, eq=False)
class Surface:
    """One primitive's geometry at rest, in the scene's space: metres, Y up."""

    node: int
    positions: Floats
    triangles: Ints
    moves: Mapping[str, Floats]  # by shape name, each vertex's move at weight 1; decoded on first use
    skin: Mapping[int, Floats]  # by joint node, its hold on each vertex

"""A user's character, as far as rigs and writers need to know it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lipwright.model.arrays import Floats, Ints

Quaternion = tuple[float, float, float, float]  # x, y, z, w
Binds = tuple[tuple[int, str, float], ...]

IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)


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
    # A preset has its standard name: "aa" and "happy" in VRM 1, "a" and "joy" in VRM 0.
    expressions: Mapping[str, Binds]

    def lineage(self, node: int) -> list[int]:
        """The node's ancestors from the top down, and then the node."""
        line = [node]
        while (parent := self.nodes[line[-1]].parent) is not None:
            line.append(parent)
        return line[::-1]


@dataclass(frozen=True, eq=False)
class Surface:
    """One primitive's geometry at rest, in the scene's space: metres, Y up."""

    node: int
    positions: Floats
    triangles: Ints
    moves: Mapping[str, Floats]  # by shape name, each vertex's move at weight 1; decoded on first use
    skin: Mapping[int, Floats]  # by joint node, its hold on each vertex
    primitive: int = 0  # its place among the primitives of the node's mesh

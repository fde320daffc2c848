"""A user's character, whatever kind of file it came from.

Lengths are metres and the scene's Y axis points up. A reader folds the file's own unit into every translation, and its
own axes into the nodes that have no parent, so the local transforms multiply out to the scene's space.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from lipwright.model.arrays import Floats, Ints
from lipwright.model.rotations import IDENTITY, Quaternion

Vector = tuple[float, float, float]
Colour = tuple[float, float, float, float]  # linear red, green and blue, and opacity
Binds = tuple[tuple[int, str, float], ...]
Override = Literal["none", "block", "blend"]
Wrap = Literal["repeat", "clamp", "mirror"]
Key = TypeVar("Key")
Value = TypeVar("Value")


class Transform(NamedTuple):
    """A node's place in its parent's space: scaled, then turned, then moved."""

    translation: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = IDENTITY
    scale: Vector = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Node:
    name: str
    parent: int | None
    rotation: Quaternion  # local, at rest, as are the translation and the scale
    is_joint: bool
    shapes: tuple[str, ...]  # the morph targets of its mesh, in the file's order
    translation: Vector = (0.0, 0.0, 0.0)
    scale: Vector = (1.0, 1.0, 1.0)
    weights: tuple[float, ...] = ()  # the default weight of each shape, from 0 to 1

    @property
    def rest(self) -> Transform:
        return Transform(self.translation, self.rotation, self.scale)


class TextureBind(NamedTuple):
    """At weight 1, the material's texture coordinates become `uv * scale + offset`. v runs down the picture."""

    material: int
    scale: tuple[float, float]
    offset: tuple[float, float]


class ColourBind(NamedTuple):
    """At weight 1, one of the material's colours becomes `target`."""

    material: int
    kind: str  # VRM 1's name for it: "color", "emissionColor", "shadeColor"...
    target: Colour


@dataclass(frozen=True)
class ExpressionRules:
    """What a VRM expression does beside driving shapes.

    While it shows, an override of "block" switches off the vowels, the blinks or the gaze, and one of "blend" scales
    them by one minus its weight.
    """

    binary: bool = False  # players show it whole above a weight of 0.5, and not at all otherwise
    mouth: Override = "none"
    blink: Override = "none"
    gaze: Override = "none"
    textures: tuple[TextureBind, ...] = ()
    colours: tuple[ColourBind, ...] = ()


class GazeRange(NamedTuple):
    """A look of `degrees` or more gives `output`: degrees of an eye bone, or the weight of a look expression."""

    degrees: float
    output: float


@dataclass(frozen=True)
class Gaze:
    """How a VRM's eyes follow a look. With expressions, `outer` serves both sides."""

    by: Literal["bone", "expression"]
    inner: GazeRange
    outer: GazeRange
    down: GazeRange
    up: GazeRange


@dataclass(frozen=True)
class Head:
    path: Path
    nodes: tuple[Node, ...]  # in the file's order
    triangles: int
    vrm_version: int | None
    # A VRM's expressions, each with the (node, shape, weight from 0 to 1) that it drives.
    # A preset has its standard name: "aa" and "happy" in VRM 1, "a" and "joy" in VRM 0.
    expressions: Mapping[str, Binds]
    rules: Mapping[str, ExpressionRules] = field(default_factory=dict)  # for each of the expressions
    humanoid: Mapping[str, int] = field(default_factory=dict)  # a VRM's nodes by role: "head", "jaw", "leftEye"...
    gaze: Gaze | None = None
    kind: Literal["gltf", "fbx"] = "gltf"  # only writers should care

    def lineage(self, node: int) -> list[int]:
        """The node's ancestors from the top down, and then the node."""
        line = [node]
        while (parent := self.nodes[line[-1]].parent) is not None:
            line.append(parent)
        return line[::-1]


class OnDemand(Mapping[Key, Value]):
    """Computes each value on first use: a body has hundreds of shapes and joints, of which a caller may read a few."""

    def __init__(self, keys: Iterable[Key], compute: Callable[[Key], Value]) -> None:
        self._keys, self._compute = dict.fromkeys(keys), compute
        self._values: dict[Key, Value] = {}

    def __getitem__(self, key: Key) -> Value:
        if key not in self._keys:
            raise KeyError(key)
        if key not in self._values:
            self._values[key] = self._compute(key)
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class Morph(NamedTuple):
    """The vertices that a shape moves, in rising order, and the move of each."""

    vertices: Ints
    offsets: Floats

    def spread(self, count: int) -> Floats:
        """A move for each of `count` vertices."""
        moves = np.zeros((count, 3))
        moves[self.vertices] = self.offsets
        return moves


@dataclass(frozen=True, eq=False)
class Surface:
    """The part of a mesh that has one material, at rest, in the scene's space, with every shape at weight 0.

    A vertex on a seam of the texture is there once for each side.
    """

    node: int
    positions: Floats
    triangles: Ints  # anticlockwise, seen from the front
    morphs: Mapping[str, Morph]  # by shape name, at weight 1
    joints: Ints  # a row for each vertex, of the nodes that hold it; no columns where the mesh has no skin
    weights: Floats  # how firmly each of those holds it; a row adds up to 1
    primitive: int = 0  # its place among the parts of the node's mesh
    # For the shapes that have in-betweens: the weights below 1, rising, and the morph that each reaches.
    inbetweens: Mapping[str, tuple[tuple[float, Morph], ...]] = field(default_factory=dict)

    @cached_property
    def moves(self) -> Mapping[str, Floats]:
        """The morphs with a row for every vertex."""
        return OnDemand(self.morphs, lambda shape: self.morphs[shape].spread(len(self.positions)))

    @cached_property
    def skin(self) -> Mapping[int, Floats]:
        """By joint node, its hold on each vertex."""
        used = np.flatnonzero(np.bincount(self.joints[self.weights > 0])).tolist()
        return OnDemand(used, lambda joint: np.einsum("vk,vk->v", self.weights, self.joints == joint))


class Texture(NamedTuple):
    name: str
    content: bytes  # the picture's file as it was saved (PNG, JPEG, WebP, KTX2, TGA...); empty if it has gone missing
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    nearest: bool = False  # its pixels are drawn as squares


@dataclass(frozen=True)
class Material:
    index: int  # what a VRM's binds know it by
    name: str = ""
    colour: Colour = (1.0, 1.0, 1.0, 1.0)  # multiplies the texture
    texture: Texture | None = None
    roughness: float = 1.0
    metallic: float = 0.0
    cutoff: float = 0.0  # what is less opaque than this is not drawn
    blended: bool = False
    writes_depth: bool = False  # although it is blended
    order: int = 0  # among the blended materials, the lowest is drawn first
    unlit: bool = False  # toon materials too
    double_sided: bool = False
    emission: Vector = (0.0, 0.0, 0.0)  # multiplies its texture
    emission_texture: Texture | None = None


@dataclass(frozen=True, eq=False)
class Appearance:
    """How a surface is drawn. Each array has a row for each of its vertices."""

    material: Material | None
    uvs: Floats | None = None  # (0, 0) is the picture's top left corner
    normals: Floats | None = None  # at rest, in the scene's space
    colours: Floats | None = None  # with opacity


@dataclass(frozen=True)
class Posture:
    """One moment of an animation: all that it keys, whether or not that differs from the rest pose."""

    bones: Mapping[int, Transform]  # by node, local, in place of the rest transform
    shapes: Mapping[tuple[int, str], float]  # by node and shape


class AnimatedPose(NamedTuple):
    """A named animation, read as a pose. An additive one starts on its reference pose."""

    first: Posture
    fullest: Posture  # the moment that is farthest from the first

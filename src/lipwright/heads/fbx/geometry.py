"""An FBX file's meshes as surfaces: cut into triangles, by material, and along the seams of the texture.

FBX's polygons have corners, each of which lies on a point. Shapes and skins move points.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lipwright.heads.fbx.head import Channel, channels_of, clusters_of, geometry_of
from lipwright.heads.fbx.records import FbxRecord
from lipwright.heads.fbx.scene import Item, Scene, read_scene, understanding
from lipwright.heads.fbx.transforms import from_origin, geometric_matrix, space_of
from lipwright.heads.skinning import Placement, rigid, skinned
from lipwright.heads.transforms import read_transforms
from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.head import Head, Morph, OnDemand, Surface

MOST_JOINTS = 16  # on one point; any weaker ones are dropped
Steps = list[tuple[float, FbxRecord]]


class Polygons(NamedTuple):
    """For each corner, its point and its polygon."""

    points: Ints
    polygons: Ints

    def layer(self, geometry: FbxRecord, element: str, name: str, index_name: str, width: int) -> Floats | None:
        """A row for each corner, from a mesh's first layer of a kind. None where that is absent or does not fit."""
        if not (layer := geometry.child(f"LayerElement{element}")):
            return None
        values = layer.floats(name)
        values = values[: len(values) // width * width].reshape(-1, width)
        rows = {
            "ByPolygonVertex": np.arange(len(self.points)),
            "ByPolygon": self.polygons,
            "AllSame": 0 * self.points,
        }.get(layer.value("MappingInformationType"), self.points)
        if layer.value("ReferenceInformationType") != "Direct" and len(indices := layer.integers(index_name)):
            rows = indices.take(rows, mode="clip")
        return values.take(rows, axis=0, mode="clip") if len(values) else None


class Part(NamedTuple):
    """The triangles of a mesh that have one material."""

    slot: int  # of the material, among the node's
    corners: Ints  # for each vertex, one of the corners that lie on it
    triangles: Ints


class Mesh(NamedTuple):
    model: Item
    geometry: FbxRecord
    positions: Floats  # of its points
    placement: Placement
    polygons: Polygons
    uvs: Floats | None  # by corner
    parts: list[Part]


def meshes(scene: Scene, head: Head) -> Iterator[Mesh]:
    origins = np.reshape(list(map(from_origin, scene.models)), (-1, 4, 4))
    transforms = read_transforms(head) @ np.diag([*[space_of(scene).unit] * 3, 1]) @ origins
    for model in scene.models:
        if not (geometry := geometry_of(model)):
            continue
        record = geometry.record
        positions, listed = record.floats("Vertices").reshape(-1, 3), record.integers("PolygonVertexIndex")
        last = listed < 0
        polygons = Polygons(np.where(last, ~listed, listed), np.cumsum(last) - last)
        if not len(triangles := _fans(last)):
            continue
        if polygons.points.max() >= len(positions):
            raise ValueError(f"a polygon of {model.name} names a vertex that is not there")
        uvs = polygons.layer(record, "UV", "UV", "UVIndex", 2)
        slots = polygons.layer(record, "Material", "Materials", "", 1)
        slots = np.zeros(len(triangles)) if slots is None else slots[triangles[:, 0], 0]
        slots = np.clip(np.nan_to_num(slots), 0, max(len(model.parts("Material")) - 1, 0))
        kinds = _vertex_kinds(polygons.points, uvs)
        parts = [_part(int(slot), triangles[slots == slot], kinds) for slot in np.unique(slots)]
        placement = _placement(scene, model, geometry, transforms, len(positions))
        yield Mesh(model, record, positions, placement, polygons, uvs, parts)


def read_surfaces(head: Head) -> tuple[Surface, ...]:
    scene = read_scene(head.path)
    with understanding(head.path):
        return tuple(surface for mesh in meshes(scene, head) for surface in _surfaces(scene, mesh))


def _fans(last: Bools) -> Ints:
    """The corners of the triangles that fan out from each polygon's first corner."""
    ends = np.flatnonzero(last)
    sizes = np.diff(ends, prepend=-1)
    counts = np.maximum(sizes - 2, 0)
    firsts = np.repeat(ends - sizes + 1, counts)
    seconds = firsts + 1 + np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.stack([firsts, seconds, seconds + 1], axis=1)


def _vertex_kinds(points: Ints, uvs: Floats | None) -> Ints:
    """A number for each corner. Corners share one if they have the same point and the same place on the texture."""
    if uvs is None:
        return points
    places, usual = uvs.astype(np.float32).view(np.int64)[:, 0], np.zeros(points.max() + 1, np.int64)
    usual[points] = places
    seams, kinds = np.flatnonzero(places != usual[points]), points.copy()  # few corners need sorting
    others = np.unique(places[seams], return_inverse=True)[1] * len(usual) + points[seams]
    kinds[seams] = len(usual) + np.unique(others, return_inverse=True)[1]
    return kinds


def _part(slot: int, triangles: Ints, kinds: Ints) -> Part:
    corners = np.full(kinds.max() + 1, -1)
    corners[kinds[triangles]] = triangles
    return Part(slot, corners[corners >= 0], (np.cumsum(corners >= 0) - 1)[kinds[triangles]])


def _placement(scene: Scene, model: Item, geometry: Item, transforms: Floats, count: int) -> Placement:
    """A cluster is a joint's hold on some points. Points that none holds follow the mesh's own node."""
    node, geometric = scene.indices[model], geometric_matrix(model)
    clusters = [(scene.indices[bone], record) for bone, record in clusters_of(geometry) if record.child("Indexes")]
    if not clusters:
        return rigid(transforms[node] @ geometric, count)
    joints = np.array([node, *(joint for joint, _ in clusters)])
    # A cluster's Transform takes the mesh to the bone's space. Without one, they were bound as they rest.
    binds = [np.zeros(0), *(record.floats("Transform") for _, record in clusters)]
    matrices = [
        transforms[joint] @ bind.reshape(4, 4).T if len(bind) else transforms[node]
        for joint, bind in zip(joints, binds, strict=True)
    ]
    held = [record.integers("Indexes") for _, record in clusters]
    points, weights = np.concatenate(held), np.concatenate([record.floats("Weights") for _, record in clusters])
    owners = np.repeat(np.arange(1, len(joints)), list(map(len, held)))
    real = (points >= 0) & (points < count) & (weights > 0)
    order = np.flatnonzero(real)[np.argsort(points[real] + 1 / (2 + weights[real]))]  # by point, the firmest first
    counts = np.bincount(points[order], minlength=count)
    ranks = np.arange(len(order)) - (np.cumsum(counts) - counts)[points[order]]
    order, ranks = order[ranks < MOST_JOINTS], ranks[ranks < MOST_JOINTS]
    slots = np.zeros((count, ranks.max(initial=0) + 1), np.int64)
    holds = np.zeros(slots.shape)
    slots[points[order], ranks], holds[points[order], ranks] = owners[order], weights[order]
    return skinned(joints, np.array(matrices) @ geometric, slots, holds)


def _surfaces(scene: Scene, mesh: Mesh) -> Iterator[Surface]:
    placement, positions = mesh.placement, mesh.placement.points(mesh.positions)
    channels: dict[str, Channel] = {}
    for channel in channels_of(mesh.model):
        channels.setdefault(channel.name, channel)
    steps = {name: _steps(channel) for name, channel in channels.items()}

    def moved_points(target: FbxRecord) -> Morph:
        with understanding(scene.path):
            points, offsets = target.integers("Indexes"), target.floats("Vertices").reshape(-1, 3)
            real = (points >= 0) & (points < len(positions))
            if len(points) != len(offsets):
                raise ValueError(f"a shape does not match the mesh {mesh.model.name}")
            return placement.morph(*((points, offsets) if real.all() else (points[real], offsets[real])))

    by_point = OnDemand((target for channel in channels.values() for target in channel.targets), moved_points)
    for place, part in enumerate(mesh.parts):
        points = mesh.polygons.points[part.corners]
        morphs, inbetweens = _morphs(steps, by_point, points, len(positions))
        joints, weights, triangles = (
            placement.joints[points],
            placement.weights[points],
            placement.wound(part.triangles),
        )
        yield Surface(
            scene.indices[mesh.model], positions[points], triangles, morphs, joints, weights, place, inbetweens
        )


def _steps(channel: Channel) -> Steps:
    """The channel's targets, each with the weight at which it is whole, in rising order."""
    count = len(channel.targets)
    weights = channel.owner.record.floats("FullWeights") / 100 if count > 1 else ()
    listed = map(float, weights if len(weights) == count else np.arange(1, count + 1) / count)
    return sorted(zip(listed, channel.targets, strict=True), key=lambda step: step[0])


def _morphs(
    steps: Mapping[str, Steps], by_point: Mapping[FbxRecord, Morph], points: Ints, count: int
) -> tuple[Mapping[str, Morph], Mapping[str, tuple[tuple[float, Morph], ...]]]:
    """The whole shapes and the in-betweens, on the vertices that lie on `points`."""

    def morph(target: FbxRecord) -> Morph:
        moved, rows = by_point[target], np.full(count, -1, np.int32)
        rows[moved.vertices] = np.arange(len(moved.vertices))
        rows = rows.take(points)
        vertices = np.flatnonzero(rows >= 0)
        return Morph(vertices, moved.offsets.take(rows[vertices], axis=0))

    stepped = [name for name in steps if len(steps[name]) > 1]
    return (
        OnDemand(steps, lambda name: morph(steps[name][-1][1])),
        OnDemand(stepped, lambda name: tuple((weight, morph(target)) for weight, target in steps[name][:-1])),
    )

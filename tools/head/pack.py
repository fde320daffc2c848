"""The parts as one small GLB."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lipwright.heads.gltf.builder import COMPONENT_CODES, Builder
from lipwright.model.arrays import Floats
from tools.head.mesh import Part, triangles, unit, vertex_areas

CREDIT = "CC0 1.0. Made from MakeHuman's base mesh and Mika Suominen's face units."
PIVOT = np.array([0, -125.0, -88])  # in the neck, where the head turns
FLOOR = -222
# What is too slight to see is left out of the shapes, which halves the file.
LEAST_MOVE = 0.15  # millimetres
LEAST_TURN = 0.13  # of a unit normal
VERTICES, INDICES = 34962, 34963


def pack(turning: Sequence[Part], fixed: Part) -> bytes:
    builder = Builder()
    parts = [builder.add("nodes", {"name": part.name, "mesh": _mesh(builder, part)}) for part in turning]
    neck = builder.add("nodes", {"name": "neck", "children": parts})
    base = builder.add("nodes", {"name": fixed.name, "mesh": _mesh(builder, fixed)})
    lift = [0, (PIVOT[1] - FLOOR) / 1000, 0]
    root = builder.add("nodes", {"name": "bust", "children": [neck, base], "translation": lift})
    builder.document["scene"] = builder.add("scenes", {"nodes": [root]})
    builder.document["asset"]["copyright"] = CREDIT
    return builder.glb()


def _mesh(builder: Builder, part: Part) -> int:
    normals = _normals(part, part.positions)
    attributes = {"POSITION": (part.positions - PIVOT) / 1000, "NORMAL": normals, "TEXCOORD_0": part.uvs}
    primitive = {
        "attributes": {name: _dense(builder, values.astype("<f4"), VERTICES) for name, values in attributes.items()},
        "indices": _dense(builder, triangles(part.quads).astype("<u2").ravel(), INDICES),
        "material": _material(builder, part),
    }
    moves = {name: move * (_lengths(move) >= LEAST_MOVE) for name, move in part.moves.items()}
    # The skin lists all 52 shapes, even one that only the tongue has, as tools that look for ARKit's set expect.
    moves = {name: move for name, move in moves.items() if move.any() or part.name == "head"}
    if not moves:
        return builder.add("meshes", {"name": part.name, "primitives": [primitive]})
    targets = []
    for name, move in moves.items():
        turns = _normals(part, part.positions + part.moves[name]) - normals
        turns = unit(turns) * np.maximum(_lengths(turns) - LEAST_TURN, 0)  # shortened, so that no edge shows
        targets.append({"POSITION": _sparse(builder, move / 1000), "NORMAL": _sparse(builder, turns)})
    primitives = [{**primitive, "targets": targets}]
    return builder.add("meshes", {"name": part.name, "primitives": primitives, "extras": {"targetNames": list(moves)}})


def _dense(builder: Builder, values: NDArray[Any], target: int) -> int:
    accessor = builder.add_accessor(values, bounds=True)
    builder.document["bufferViews"][-1]["target"] = target
    return accessor


def _sparse(builder: Builder, vectors: Floats) -> int:
    vectors = vectors.astype("<f4")
    # Some importers refuse an accessor with no data at all, so the first row is always stored.
    rows = np.union1d(np.flatnonzero(vectors.any(axis=1)), [0]).astype("<u2")
    sparse = {
        "count": len(rows),
        "indices": {"bufferView": builder.add_view(rows.tobytes()), "componentType": COMPONENT_CODES[rows.dtype]},
        "values": {"bufferView": builder.add_view(vectors[rows].tobytes())},
    }
    bounds = {"min": vectors.min(axis=0).tolist(), "max": vectors.max(axis=0).tolist()}
    layout = {"componentType": COMPONENT_CODES[vectors.dtype], "count": len(vectors), "type": "VEC3"}
    return builder.add("accessors", {**layout, **bounds, "sparse": sparse})


def _lengths(vectors: Floats) -> Floats:
    return np.linalg.norm(vectors, axis=1, keepdims=True)


def _normals(part: Part, positions: Floats) -> Floats:
    return unit(vertex_areas(positions, part.quads, part.positions))


def _material(builder: Builder, part: Part) -> int:
    jpeg = io.BytesIO()
    Image.fromarray(part.picture.clip(0, 255).astype(np.uint8)).save(jpeg, "JPEG", quality=88, optimize=True)
    image = builder.add(
        "images", {"name": part.name, "mimeType": "image/jpeg", "bufferView": builder.add_view(jpeg.getvalue())}
    )
    colour = {"index": builder.add("textures", {"source": image})}
    surface = {"baseColorTexture": colour, "metallicFactor": 0, "roughnessFactor": part.roughness}
    return builder.add("materials", {"name": part.name, "pbrMetallicRoughness": surface})

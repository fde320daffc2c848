"""The CPU time to load and solve a large head: python benchmarks/solving.py

The bundled head is divided until it has 100,000 triangles, and its shapes are mixed in pairs until it has 200. Each
figure is the least of three new processes, and leaves out Python's imports.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import lipwright
from lipwright.heads import read_head, read_surfaces
from lipwright.heads.gltf.builder import Builder

TRIANGLES, SHAPES = 100_000, 200
TIMED = """import sys, time, lipwright.rigs.loading as loading, pathlib
start = time.process_time(); loading.read_rig(pathlib.Path(sys.argv[1])); print(time.process_time() - start)"""


def divided(values: np.ndarray, triangles: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """With a new vertex in the middle of each of the first `count` triangles. Vertices are on the second axis."""
    first, middles = triangles[:count], values.shape[1] + np.arange(len(triangles[:count]))
    thirds = [np.c_[first[:, corner - 1], first[:, corner], middles] for corner in range(3)]
    return np.hstack([values, values[:, first].mean(axis=2)]), np.vstack([triangles[count:], *thirds])


def write_large(path: Path, *, named: bool, sparse: bool) -> Path:
    head = read_head(Path(lipwright.__file__).parent / "data" / "head.glb")
    face = read_surfaces(head)[0]
    names, moves = list(face.morphs), np.float32(list(face.moves.values()))
    pairs = np.random.default_rng(0).integers(len(names), size=(SHAPES - len(names), 2))
    values, triangles = np.float32([face.positions, *moves, *moves[pairs].mean(axis=1)]), face.triangles
    while len(triangles) < TRIANGLES:
        values, triangles = divided(values, triangles, (TRIANGLES - len(triangles) + 1) // 2)
    builder = Builder()

    def target(offsets: np.ndarray) -> int:
        if not sparse:
            return builder.add_accessor(offsets)
        moved = np.flatnonzero(offsets.any(axis=1)).astype(np.uint32)
        indices, rows = ({"bufferView": builder.add_view(part.tobytes())} for part in (moved, offsets[moved]))
        storage = {"count": len(moved), "indices": indices | {"componentType": 5125}, "values": rows}
        return builder.add(
            "accessors", {"componentType": 5126, "type": "VEC3", "count": len(offsets), "sparse": storage}
        )

    primitive = {
        "attributes": {"POSITION": builder.add_accessor(values[0], bounds=True)},
        "indices": builder.add_accessor(triangles.astype(np.uint32).ravel()),
        "targets": [{"POSITION": target(offsets)} for offsets in values[1:]],
    }
    names = [names[index] if named and index < len(names) else f"key{index}" for index in range(SHAPES)]
    builder.add("nodes", {"mesh": builder.add("meshes", {"primitives": [primitive], "extras": {"targetNames": names}})})
    builder.document |= {"scene": 0, "scenes": [{"nodes": [0]}]}
    path.write_bytes(builder.glb())
    return path


def main() -> None:
    with TemporaryDirectory() as folder:
        for named, sparse in ((True, True), (True, False), (False, True), (False, False)):
            path = write_large(Path(folder) / "large.glb", named=named, sparse=sparse)
            seconds = min(float(subprocess.check_output([sys.executable, "-c", TIMED, path])) for _ in range(3))
            print(
                json.dumps({"named": named, "sparse": sparse, "MB": path.stat().st_size >> 20, "s": round(seconds, 2)})
            )


if __name__ == "__main__":
    main()

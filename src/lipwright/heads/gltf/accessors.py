"""Decoding glTF's typed arrays: interleaved, sparse, quantised or compressed with Draco."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipwright.heads.gltf.container import Gltf, Json
from lipwright.model.errors import LipwrightError

COMPONENTS = {
    code: np.dtype(name)
    for code, name in {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}.items()
}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
MAX_ELEMENTS = 30_000_000  # an accessor with no bytes behind it can claim any size
DRACO = "KHR_draco_mesh_compression"
INDICES = "indices"


def read_accessor(gltf: Gltf, index: int) -> NDArray[Any]:
    """A row per element. Normalised integers come back as the fractions that they stand for."""
    accessor = gltf.document["accessors"][index]
    count, width, code = accessor["count"], WIDTHS[accessor["type"]], accessor["componentType"]
    if count > MAX_ELEMENTS:
        raise LipwrightError(
            f"{gltf.path} has an array of {count:,} elements, past the limit of {MAX_ELEMENTS:,}. Use a lighter mesh."
        )
    if "bufferView" in accessor:
        values = _rows(gltf, accessor, code, count, width)
    else:
        values = np.zeros((count, width), COMPONENTS[code])
    if sparse := accessor.get("sparse"):
        rows = _rows(gltf, sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
        values = values.copy()
        values[rows[:, 0]] = _rows(gltf, sparse["values"], code, sparse["count"], width)
    return _normalised(values, accessor)


def read_filled(gltf: Gltf, index: int, count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Of an accessor with `count` elements, the rows that may hold more than zeros: their numbers, and their values."""
    accessor = gltf.document["accessors"][index]
    if accessor["count"] != count:
        raise ValueError("a shape does not match its mesh")
    if "bufferView" in accessor or not (sparse := accessor.get("sparse")):
        return np.arange(count), read_accessor(gltf, index)
    rows = _rows(gltf, sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)[:, 0].astype(np.int64)
    if len(rows) and not 0 <= rows.min() <= rows.max() < count:
        raise ValueError("a shape names a vertex that is not there")
    values = _rows(gltf, sparse["values"], accessor["componentType"], len(rows), WIDTHS[accessor["type"]])
    return rows, _normalised(values, accessor)


def attribute_reader(gltf: Gltf, primitive: Json) -> Callable[[str], NDArray[Any]]:
    """A function that gives one of the primitive's attributes ("POSITION", "TEXCOORD_0"...) or its "indices"."""
    draco = primitive.get("extensions", {}).get(DRACO)
    mesh = draco and _decode_draco(gltf, draco)

    def read(name: str) -> NDArray[Any]:
        if name == INDICES:
            return np.asarray(mesh.faces) if draco else read_accessor(gltf, primitive[INDICES])
        index = primitive["attributes"][name]
        if draco and name in draco["attributes"]:
            values = mesh.get_attribute_by_unique_id(draco["attributes"][name])["data"]
            return _normalised(values, gltf.document["accessors"][index])
        return read_accessor(gltf, index)

    return read


def _rows(gltf: Gltf, place: Json, code: int, count: int, width: int) -> NDArray[Any]:
    view, dtype = gltf.document["bufferViews"][place["bufferView"]], COMPONENTS[code]
    content = gltf.view(place["bufferView"])
    strides = (view.get("byteStride") or dtype.itemsize * width, dtype.itemsize)
    if count and not content:  # NumPy checks the bounds of every buffer but an empty one
        raise ValueError("the data of an array is missing")
    return np.ndarray((count, width), dtype, content, place.get("byteOffset", 0), strides)


def _normalised(values: NDArray[Any], accessor: Json) -> NDArray[Any]:
    if accessor.get("normalized") and values.dtype.kind != "f":
        return np.maximum(values / np.float32(np.iinfo(values.dtype).max), -1, dtype=np.float32)
    return values


def _decode_draco(gltf: Gltf, draco: Json) -> Any:
    try:
        import DracoPy
    except ImportError:
        raise LipwrightError(
            f"The geometry of {gltf.path} is compressed with Draco. "
            "Install its decoder (pip install DracoPy), or export the character without compression."
        ) from None
    try:
        return DracoPy.decode(bytes(gltf.view(draco["bufferView"])))
    except (DracoPy.FileTypeException, RuntimeError) as error:
        raise ValueError(f"its Draco data is damaged: {error}") from error

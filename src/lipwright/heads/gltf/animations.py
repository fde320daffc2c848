"""The keys of a glTF file's animations."""

from collections.abc import Iterator

import numpy as np

from lipwright.heads.animations import Animations, Keyed
from lipwright.heads.gltf.accessors import read_accessor
from lipwright.heads.gltf.container import Gltf, Json, read_gltf, understanding
from lipwright.model.head import Head, OnDemand

WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}


def read_animations(head: Head) -> Animations:
    gltf = read_gltf(head.path)
    with understanding(head.path):
        named = {str(one["name"]): one for one in gltf.document.get("animations", ()) if one.get("name")}

    def curves(name: str) -> list[Keyed]:
        with understanding(head.path):
            return list(_curves(gltf, head, named[name]))

    return OnDemand(named, curves)


def _curves(gltf: Gltf, head: Head, animation: Json) -> Iterator[Keyed]:
    for channel in animation["channels"]:
        node, kind = channel["target"].get("node"), channel["target"]["path"]
        if node is None or kind not in (*WIDTHS, "weights"):
            continue
        sampler, shapes = animation["samplers"][channel["sampler"]], head.nodes[node].shapes
        times = read_accessor(gltf, sampler["input"]).ravel()
        # A cubic key is three rows: the slope into it, its value, and the slope out of it.
        rows = 3 if sampler.get("interpolation") == "CUBICSPLINE" else 1
        values = read_accessor(gltf, sampler["output"]).reshape(len(times), rows, WIDTHS.get(kind, len(shapes)))
        if node < 0 or not (np.isfinite(values).all() and np.isfinite(times).all()):
            raise ValueError("an animation's keys are not numbers")
        if kind == "weights":
            yield from (Keyed(node, "weight", times, values[:, rows // 2, [n]], name) for n, name in enumerate(shapes))
        else:
            yield Keyed(node, kind, times, values[:, rows // 2])

"""How a glTF file's surfaces are drawn."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

import numpy as np

from lipwright.heads.gltf.container import IMAGE_SIGNATURES, Gltf, Json, read_gltf, understanding
from lipwright.heads.gltf.geometry import Primitive, primitives
from lipwright.heads.transforms import as_vector
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Appearance, Head, Material, Texture, Wrap

WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
NEAREST = 9728
IMAGE_EXTENSIONS = ("EXT_texture_webp", "KHR_texture_basisu")
OLDER_MODEL = "KHR_materials_pbrSpecularGlossiness"


def read_appearances(head: Head) -> tuple[Appearance, ...]:
    gltf = read_gltf(head.path)
    material = cache(partial(_material, gltf, cache(partial(_picture, gltf))))
    with understanding(head.path):
        return tuple(_appearance(gltf, primitive, material) for primitive in primitives(gltf, head))


def _appearance(gltf: Gltf, primitive: Primitive, material: Callable[[int], Material]) -> Appearance:
    index = primitive.source.get("material")
    source = {} if index is None else gltf.document["materials"][index]
    use = _colour_texture(source) or source.get("emissiveTexture", {})
    transform = use.get("extensions", {}).get("KHR_texture_transform", {})

    def attribute(name: str, width: int, then: Callable[[Floats], Floats]) -> Floats | None:
        if name not in primitive.source["attributes"]:
            return None
        return then(primitive.read(name).reshape(len(primitive.positions), width))

    return Appearance(
        None if index is None else material(index),
        attribute(f"TEXCOORD_{transform.get('texCoord', use.get('texCoord', 0))}", 2, partial(_moved, transform)),
        attribute("NORMAL", 3, primitive.placement.normals),
        attribute("COLOR_0", -1, lambda rows: np.pad(rows, [(0, 0), (0, 4 - rows.shape[1])], constant_values=1)),
    )


def _colour_texture(source: Json) -> Json:
    older = source.get("extensions", {}).get(OLDER_MODEL, {})
    use: Json = older.get("diffuseTexture") or source.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})
    return use


def _material(gltf: Gltf, picture: Callable[[int], bytes], index: int) -> Material:
    source = gltf.document["materials"][index]
    extensions, pbr = source.get("extensions", {}), source.get("pbrMetallicRoughness", {})
    colour = extensions.get(OLDER_MODEL, {}).get("diffuseFactor") or pbr.get("baseColorFactor", (1, 1, 1, 1))
    red, green, blue, alpha = map(float, colour)
    toon = extensions.get("VRMC_materials_mtoon", {})
    listed = gltf.document.get("extensions", {}).get("VRM", {}).get("materialProperties", ())
    unity = listed[index] if index < len(listed) else {}  # VRM 0 keeps a material as Unity's shader has it
    return Material(
        index,
        name=str(source.get("name", "")),
        colour=(red, green, blue, alpha),
        texture=_texture(gltf, picture, _colour_texture(source)),
        roughness=min(float(pbr.get("roughnessFactor", 1)), 1),
        metallic=0 if "metallicRoughnessTexture" in pbr or not pbr else min(float(pbr.get("metallicFactor", 1)), 1),
        cutoff=float(source.get("alphaCutoff", 0.5)) if source.get("alphaMode") == "MASK" else 0,
        blended=source.get("alphaMode") == "BLEND",
        writes_depth=bool(toon.get("transparentWithZWrite") or unity.get("floatProperties", {}).get("_ZWrite")),
        order=int(toon.get("renderQueueOffsetNumber", unity.get("renderQueue", 0))),
        unlit="KHR_materials_unlit" in extensions or bool(toon) or unity.get("shader", "").startswith("VRM/"),
        double_sided=bool(source.get("doubleSided")),
        emission=as_vector(source.get("emissiveFactor", (0, 0, 0))),
        emission_texture=_texture(gltf, picture, source.get("emissiveTexture")),
    )


def _texture(gltf: Gltf, picture: Callable[[int], bytes], use: Json | None) -> Texture | None:
    if not use:
        return None
    texture = gltf.document["textures"][use["index"]]
    offers = [texture, *(texture.get("extensions", {}).get(name, {}) for name in IMAGE_EXTENSIONS)]
    if (image := next((offer["source"] for offer in offers if "source" in offer), None)) is None:
        return None
    source = gltf.document["images"][image]
    name = source.get("name") or (not source.get("uri", "data:").startswith("data:") and source["uri"])
    sampler = gltf.document["samplers"][texture["sampler"]] if "sampler" in texture else {}
    across, down = (WRAPS.get(sampler.get(axis, 0), "repeat") for axis in ("wrapS", "wrapT"))
    return Texture(str(name or f"image {image}"), picture(image), (across, down), sampler.get("magFilter") == NEAREST)


def _picture(gltf: Gltf, index: int) -> bytes:
    image = gltf.document["images"][index]
    with suppress(LipwrightError):
        content = gltf.linked(image["uri"]) if "uri" in image else bytes(gltf.view(image["bufferView"]))
        if content.startswith(tuple(IMAGE_SIGNATURES)):  # a link can name any file, and a preview is passed around
            return content
    return b""


def _moved(transform: Json, uvs: Floats) -> Floats:
    angle = transform.get("rotation", 0)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    moved: Floats = (uvs * transform.get("scale", 1)) @ turn + transform.get("offset", 0)
    return moved

"""A surface's colours and texture, as far as the page's renderer uses them."""

from contextlib import suppress

import numpy as np

from lipwright.heads.gltf.accessors import attribute_reader
from lipwright.heads.gltf.container import Gltf, Json
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Surface
from lipwright.studio.wire import encoded, floats

REPEAT = 10497  # glTF and WebGL number the ways of wrapping alike
WRAPS = (REPEAT, 33071, 33648)
CLAY: Json = {"pbrMetallicRoughness": {"baseColorFactor": [0.62, 0.52, 0.46, 1]}}  # for a surface with no material


def appearance(gltf: Gltf, surface: Surface, images: list[int]) -> Json:
    """The surface's material, uvs and vertex colours. The image that it uses joins `images`, if it is not there."""
    document = gltf.document
    primitive = document["meshes"][document["nodes"][surface.node]["mesh"]]["primitives"][surface.primitive]
    read, attributes = attribute_reader(gltf, primitive), primitive["attributes"]
    plain: Json = {} if "COLOR_0" in attributes else CLAY
    source = document["materials"][primitive["material"]] if "material" in primitive else plain
    extensions, pbr = source.get("extensions", {}), source.get("pbrMetallicRoughness", {})
    older = extensions.get("KHR_materials_pbrSpecularGlossiness", {})
    red, green, blue, alpha = map(float, older.get("diffuseFactor") or pbr.get("baseColorFactor", (1, 1, 1, 1)))
    material = {
        "base": [red, green, blue, alpha],
        "roughness": min(float(pbr.get("roughnessFactor", 1)), 1),
        "cutoff": float(source.get("alphaCutoff", 0.5)) if source.get("alphaMode") == "MASK" else 0,
        "blended": source.get("alphaMode") == "BLEND",
        "unlit": "KHR_materials_unlit" in extensions,
        "wrap": [REPEAT, REPEAT],
    }
    found: Json = {"material": material}
    if "COLOR_0" in attributes:
        colours = read("COLOR_0").reshape(len(surface.positions), -1)
        found["colours"] = floats(np.pad(colours, [(0, 0), (0, 4 - colours.shape[1])], constant_values=1))
    if use := older.get("diffuseTexture") or pbr.get("baseColorTexture"):
        texture = document["textures"][use["index"]]
        image = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
        transform = use.get("extensions", {}).get("KHR_texture_transform", {})
        uvs = f"TEXCOORD_{transform.get('texCoord', use.get('texCoord', 0))}"
        if image is not None and uvs in attributes:
            if image not in images:
                images.append(image)
            sampler = document["samplers"][texture["sampler"]] if "sampler" in texture else {}
            material["wrap"] = [sampler[axis] if sampler.get(axis) in WRAPS else REPEAT for axis in ("wrapS", "wrapT")]
            material["picture"] = images.index(image)
            found["uvs"] = floats(_transformed(read(uvs).reshape(len(surface.positions), 2), transform))
    return found


def picture(gltf: Gltf, index: int) -> str:
    """An image's file; empty where it has gone missing, which leaves its surfaces in their plain colours."""
    image = gltf.document["images"][index]
    with suppress(LipwrightError):
        return encoded(gltf.linked(image["uri"], nearby=True) if "uri" in image else gltf.view(image["bufferView"]))
    return ""


def _transformed(uvs: Floats, transform: Json) -> Floats:
    angle = transform.get("rotation", 0)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return (uvs * transform.get("scale", 1)) @ turn + transform.get("offset", 0)

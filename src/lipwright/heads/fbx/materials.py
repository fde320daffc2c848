"""How an FBX file's surfaces are drawn."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path, PureWindowsPath

import numpy as np

from lipwright.heads.fbx.geometry import Mesh, meshes
from lipwright.heads.fbx.scene import Item, Scene, read_scene, understanding
from lipwright.heads.files import MAX_BYTES
from lipwright.media.files import read_bytes
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Appearance, Head, Material, Texture

# The last part of the name of the property that takes the colour texture, in FBX's own materials, Maya's and 3ds Max's.
COLOUR_SLOTS = ("diffusecolor", "diffuse", "basecolor", "tex_color_map", "base_color_map")
OPACITY_SLOTS = ("transparentcolor", "transparencyfactor", "opacity", "cutout_map")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".dds", ".psd", ".webp")


def read_appearances(head: Head) -> tuple[Appearance, ...]:
    scene = read_scene(head.path)
    texture = partial(_texture, cache(partial(_picture, scene)))
    with understanding(head.path):
        numbers = {item: index for index, item in enumerate(scene.of_kind("Material"))}
        return tuple(found for mesh in meshes(scene, head) for found in _appearances(mesh, numbers, texture))


def _appearances(mesh: Mesh, numbers: dict[Item, int], texture: Callable[[Item], Texture]) -> Iterator[Appearance]:
    normals = mesh.polygons.layer(mesh.geometry, "Normal", "Normals", "NormalsIndex", 3)
    materials, older = mesh.model.parts("Material"), mesh.model.parts("Texture")  # FBX 6 gives textures to the node
    for slot, corners, _ in mesh.parts:
        uvs = None if mesh.uvs is None else mesh.uvs[corners]
        material = None
        if materials:
            source = materials[slot]
            colour = _slotted(source, COLOUR_SLOTS) or (older[min(slot, len(older) - 1)] if older else None)
            material = _material(source, numbers[source], texture(colour) if colour else None)
            if colour and uvs is not None:
                uvs = uvs * colour.vector("Scaling", 1)[:2] + colour.vector("Translation")[:2]
        # Vertex colours are left out: in FBX they mostly hold masks for a shader, which no standard material shows.
        yield Appearance(
            material,
            None if uvs is None else np.nan_to_num(uvs * (1, -1) + (0, 1)),
            None if normals is None else mesh.placement.normals(normals[corners], mesh.polygons.points[corners]),
        )


def _slotted(material: Item, slots: tuple[str, ...]) -> Item | None:
    for item, taker in material.sources:
        if (
            taker.rpartition("|")[2].lower() in slots
            and (layers := [*item.parts("Texture"), item])[0].kind == "Texture"
        ):
            return layers[0]
    return None


def _material(source: Item, index: int, texture: Texture | None) -> Material:
    """A texture takes the place of the colour, which is all that there is if the picture has gone missing."""
    red, green, blue = (1.0, 1.0, 1.0) if texture and texture.content else source.vector("DiffuseColor", 0.8)
    opacity = min(max(source.number("Opacity", 1), 0), 1) or 1.0  # many exporters write 0 for what is solid
    cut = _slotted(source, OPACITY_SLOTS) is not None
    return Material(
        index,
        source.name,
        (red, green, blue, 1.0 if cut else opacity),
        texture,
        roughness=0.7,
        cutoff=0.5 if cut else 0.0,
        blended=opacity < 1 and not cut,
        double_sided=True,
    )


def _texture(picture: Callable[[str], bytes], item: Item) -> Texture:
    link = str(item.record.value("RelativeFilename") or item.record.value("FileName") or item.name)
    across, down = item.number("WrapModeU"), item.number("WrapModeV")
    return Texture(_file_name(link), picture(link), ("clamp" if across else "repeat", "clamp" if down else "repeat"))


def _file_name(link: str) -> str:
    return PureWindowsPath(link).name


def _picture(scene: Scene, link: str) -> bytes:
    """From inside the file, which holds each picture once however many textures use it, or else from near it."""
    name = _file_name(link).casefold()
    for video in (item.record for item in scene.of_kind("Video")):
        stored = video.value("RelativeFilename") or video.value("Filename", "")
        if _file_name(str(stored)).casefold() == name and (content := video.child("Content")):
            parts = content.values()
            if embedded := b"".join(part if isinstance(part, bytes) else base64.b64decode(part) for part in parts):
                return embedded
    if name.endswith(PICTURE_SUFFIXES):
        for folder in _folders(scene.path, PureWindowsPath(link)):
            with suppress(OSError, LipwrightError, StopIteration):
                found = next(file for file in folder.iterdir() if file.name.casefold() == name and file.is_file())
                return read_bytes(found, limit=MAX_BYTES)
    return b""


def _folders(path: Path, link: PureWindowsPath) -> Iterator[Path]:
    """A link is often a path on the artist's machine, so engines look for its name in the usual places."""
    if not link.anchor and "\0" not in str(link):
        yield path.parent.joinpath(*link.parts[:-1])
    yield from (path.parent, path.with_suffix(".fbm"))
    yield from (path.parent / above / name for above in (".", "..") for name in ("Textures", "textures"))

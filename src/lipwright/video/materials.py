"""A head's materials and textures, as the renderer takes them."""

import io

from PIL import Image

from lipwright.model.head import Head, Material, Texture
from lipwright.model.rig import Rig
from lipwright.video.wire import Json, encoded

CLAY = Material(-1, colour=(0.62, 0.52, 0.46, 1.0), double_sided=True)  # for a surface with no material or colours
PLAIN = Material(-1, double_sided=True)
_BROWSERS_READ = ("PNG", "JPEG", "WEBP")
_MAX_SIDE = 4096  # which every browser with WebGL 2 takes
_NAMES_SHOWN = 5
_GREY = 0.02


class Pictures:
    """The textures' files, each once, and the names of those that cannot be shown."""

    def __init__(self) -> None:
        self.files: list[str] = []
        self._places: dict[bytes, int | None] = {b"": None}
        self._missing: dict[str, None] = {}
        self._unreadable: dict[str, None] = {}

    def use(self, texture: Texture | None) -> Json | None:
        if not texture:
            return None
        if texture.content not in self._places:
            content = _for_browsers(texture.content)
            self._places[texture.content] = len(self.files) if content else None
            self.files += [encoded(content)] if content else []
        if (place := self._places[texture.content]) is None:
            (self._unreadable if texture.content else self._missing)[texture.name] = None
            return None
        return {"picture": place, "wrap": texture.wrap, "nearest": texture.nearest}

    def notes(self, head: Head) -> tuple[str, ...]:
        kinds = (
            (self._missing, "are missing", "Put them where the model expects them, or pack them into it."),
            (self._unreadable, "cannot be shown", "Export the model with PNG, JPEG or WebP textures."),
        )
        return tuple(
            f"Textures of {head.path.name} {fault}, so those parts have plain colours: {_listed([*names])}. {remedy}"
            for names, fault, remedy in kinds
            if names
        )


def material_of(material: Material, rig: Rig, head: Head, pictures: Pictures) -> Json:
    rules = [(column, head.rules[control]) for column, control in enumerate(rig.controls) if control in head.rules]
    glow = pictures.use(material.emission_texture)
    texture, (*colour, opacity) = pictures.use(material.texture), material.colour
    # Under a texture the colour is mostly plain white or black, in which no face can be read.
    bare = material.texture and not texture and max(colour) - min(colour) < _GREY
    return {
        "base": (*CLAY.colour[:3], opacity) if bare else material.colour,
        "texture": texture,
        # Without the texture that says where it glows, a surface would glow all over.
        "emission": material.emission if glow or not material.emission_texture else (0, 0, 0),
        "glow": glow,
        "roughness": min(material.roughness, 1),
        "cutoff": material.cutoff,
        "blended": material.blended,
        "unlit": material.unlit,
        "doubleSided": material.double_sided,
        # What a VRM's expressions do to it.
        "slides": [
            {"control": column, "to": (*bind.scale, *bind.offset)}
            for column, rule in rules
            for bind in rule.textures
            if bind.material == material.index
        ],
        "tints": [
            {"control": column, "to": bind.target}
            for column, rule in rules
            for bind in rule.colours
            if bind.material == material.index and bind.kind == "color"
        ],
    }


def _for_browsers(content: bytes) -> bytes | None:
    try:
        picture = Image.open(io.BytesIO(content))
        if picture.format in _BROWSERS_READ and max(picture.size) <= _MAX_SIDE:
            return content
        picture.thumbnail((_MAX_SIDE, _MAX_SIDE))
        converted = io.BytesIO()
        picture.convert("RGBA").save(converted, "PNG", compress_level=1)
    except (OSError, ValueError, SyntaxError, NotImplementedError, Image.DecompressionBombError):
        return None
    return converted.getvalue()


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more

"""A user's 2D character, from a folder of pictures."""

import io
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from lipwright.media.files import MEGABYTE, read_bytes, read_toml
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import NEUTRAL
from lipwright.motion.cues import stand_ins
from lipwright.rigs.drawings import find_parts, find_pictures, folder_rig
from lipwright.video.cutout import Costume, Cutout, Layer
from lipwright.video.options import MAX_SIDE, Size, VideoOptions

SIGNATURE = b"Software\0Lipwright"  # as it stands in the PNG files that `to_png` makes
LAYOUT, LAYOUT_VERSION = "character.toml", 1
_MAX_BYTES = 100 * MEGABYTE
_PIXEL_ART_SIDE, _PIXEL_ART_COLOURS = 256, 64  # the most that is taken for pixel art without being asked

Places = dict[str, tuple[int, int]]  # the centres of "mouth" and "eyes"


def read_cutout(drawings: Mapping[str, str], folder: Path, options: VideoOptions, backdrop: Path | None) -> Cutout:
    """Where the folder has no body, the mouth lies on the `backdrop`. A subfolder holds an expression's pictures."""
    files, places = _mouth_files(drawings, folder), _read_layout(folder / LAYOUT)
    parts = ({"body": backdrop} if backdrop else {}) | find_parts(folder)
    if options.mouth_at:
        if "body" not in parts:
            raise LipwrightError(f"--mouth-at needs a picture to lie on. Add body.png to {folder}, or a --background.")
        places["mouth"] = options.mouth_at
    subfolders = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_dir()}
    opened = cache(open_picture)
    first = next(iter(files.values()))
    size = opened(parts.get("body", first)).size

    def layer(path: Path, part: str) -> Layer:
        picture = opened(path)
        if part == "mouth" and picture.size != opened(first).size:
            raise LipwrightError(
                f"{path} is {_sides(picture.size)} pixels and {first.name} is {_sides(opened(first).size)}, so the "
                "mouth would jump. Export every mouth on the same canvas."
            )
        if part in places:
            return Layer(picture, (places[part][0] - picture.width // 2, places[part][1] - picture.height // 2))
        if picture.size != size:
            place = f", or give its centre in {folder / LAYOUT}, as in {part} = [{size[0] // 2}, {size[1] // 2}]"
            raise LipwrightError(
                f"{path} is {_sides(picture.size)} pixels and the character is {_sides(size)}, so its place is not "
                f"known. Export it on the whole canvas{'' if part == 'body' else place}"
                + (" (or with --mouth-at)." if part == "mouth" else ".")
            )
        return Layer(picture)

    @cache
    def costume(expression: str) -> Costume:
        own = None if expression == NEUTRAL else subfolders[expression]
        mouths = _replaced(files, drawings, own) if own else files
        others = parts | (find_parts(own) if own else {})
        return Costume(
            {drawing: layer(path, "mouth") for drawing, path in mouths.items()},
            **{part: layer(path, "body" if part == "body" else "eyes") for part, path in others.items()},
        )

    for part, (x, y) in places.items():
        if not (0 <= x < size[0] and 0 <= y < size[1]):
            raise LipwrightError(
                f"The {part} at {x},{y} would be outside a picture of {_sides(size)}. Check the place."
            )
    costume(NEUTRAL)  # so that a fault is found before any work is done
    pixel_art = options.pixel_art
    if pixel_art is None:
        pixel_art = all(_is_pixel_art(opened(path)) for path in (*files.values(), *parts.values()))
    return Cutout(size, costume, subfolders.keys(), pixel_art, stands=parts.get("body", backdrop) != backdrop)


def files_in(folder: Path) -> list[Path]:
    """All that a character may be read from."""
    subfolders = [path for path in folder.iterdir() if path.is_dir()]
    return [
        path
        for place in (folder, *subfolders)
        for path in (*find_pictures(place).values(), *find_parts(place).values())
    ]


def to_png(picture: Image.Image) -> bytes:
    content, info = io.BytesIO(), PngInfo()
    info.add(b"tEXt", SIGNATURE)
    picture.save(content, "PNG", pnginfo=info, compress_level=3)
    return content.getvalue()


def open_picture(path: Path) -> Image.Image:
    too_large = LipwrightError(f"{path} is over {MAX_SIDE} pixels wide or high. Scale it down.")
    try:
        picture = Image.open(io.BytesIO(read_bytes(path, limit=_MAX_BYTES)))
        if max(picture.size) > MAX_SIDE:
            raise too_large
        return ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError) as error:  # Pillow raises the last for a broken chunk
        raise LipwrightError(f"{path} is not a readable picture. Export it again as PNG.") from error


def _mouth_files(drawings: Mapping[str, str], folder: Path) -> dict[str, Path]:
    shapes = {drawings[shape]: shape for shape in stand_ins(drawings).values()}
    files = find_pictures(folder)
    if files.keys() >= shapes.keys():
        return {drawing: files[drawing] for drawing in shapes}
    theirs = folder_rig(folder).drawings  # the folder names its shapes in another way than the rig does
    shown = stand_ins(theirs)
    return {drawing: files[theirs[shown[shape]]] for drawing, shape in shapes.items()}


def _replaced(usual: Mapping[str, Path], drawings: Mapping[str, str], folder: Path) -> Mapping[str, Path]:
    """An expression's mouths: some that are named like the usual ones, or else a whole set of its own."""
    own = {name.lower(): path for name, path in find_pictures(folder).items()}
    if own and own.keys().isdisjoint(path.stem.lower() for path in usual.values()):
        return _mouth_files(drawings, folder)
    return {drawing: own.get(path.stem.lower(), path) for drawing, path in usual.items()}


def _read_layout(path: Path) -> Places:
    if not path.is_file():
        return {}
    table = {key.lower(): value for key, value in read_toml(path, limit=MEGABYTE).items()}
    if table.pop("version", LAYOUT_VERSION) != LAYOUT_VERSION:
        raise LipwrightError(
            f"{path} is not of version {LAYOUT_VERSION}, which this Lipwright reads. Upgrade Lipwright."
        )
    places: Places = {}
    for part, place in table.items():
        match part, place:
            case "mouth" | "eyes", [int() | float() as x, int() | float() as y] if abs(x) + abs(y) < 1e6:
                places[part] = (round(x), round(y))
            case _:
                raise LipwrightError(
                    f"{path} has {part} = {place!r}. Write mouth = [X, Y] and eyes = [X, Y], in pixels."
                )
    return places


def _is_pixel_art(picture: Image.Image) -> bool:
    if max(picture.size) > _PIXEL_ART_SIDE or not picture.getcolors(_PIXEL_ART_COLOURS):
        return False
    return bool(np.isin(np.asarray(picture)[..., 3], (0, 255)).all())


def _sides(size: Size) -> str:
    return f"{size[0]} by {size[1]}"

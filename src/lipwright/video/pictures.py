"""The picture for each drawing of a rig: the user's, or our own."""

import io
from collections.abc import Mapping
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from lipwright.media.files import MEGABYTE, read_bytes
from lipwright.model.errors import LipwrightError
from lipwright.motion.cues import stand_ins
from lipwright.rigs.drawings import find_pictures, folder_rig
from lipwright.video.mouths import draw_mouth

MAX_SIDE = 4096
SIGNATURE = b"Software\0Lipwright"  # as it stands in the PNG files that `to_png` makes
_MAX_BYTES = 100 * MEGABYTE


def load_pictures(drawings: Mapping[str, str], folder: Path | None) -> dict[str, Image.Image]:
    """RGBA pictures of one size, by drawing."""
    shapes = {drawings[shape]: shape for shape in stand_ins(drawings).values()}
    if folder is None:
        return {drawing: draw_mouth(shape) for drawing, shape in shapes.items()}
    files = find_pictures(folder)
    names = {drawing: drawing for drawing in shapes}
    if not files.keys() >= names.keys():  # the folder names its shapes in another way than the rig does
        theirs = folder_rig(folder).drawings
        shown = stand_ins(theirs)
        names = {drawing: theirs[shown[shape]] for drawing, shape in shapes.items()}
    opened = {name: _open(files[name]) for name in dict.fromkeys(names.values())}
    (first, sample), *_ = opened.items()
    for name, picture in opened.items():
        if picture.size != sample.size:
            raise LipwrightError(
                f"{files[name]} is {picture.width} by {picture.height} pixels and {files[first].name} is "
                f"{sample.width} by {sample.height}, so the mouth would jump. Export every mouth on the same canvas."
            )
    return {drawing: opened[name] for drawing, name in names.items()}


def to_png(picture: Image.Image) -> bytes:
    content, info = io.BytesIO(), PngInfo()
    info.add(b"tEXt", SIGNATURE)
    picture.save(content, "PNG", pnginfo=info)
    return content.getvalue()


def _open(path: Path) -> Image.Image:
    too_large = LipwrightError(f"{path} is over {MAX_SIDE} pixels wide or high. Scale the mouths down.")
    try:
        picture = Image.open(io.BytesIO(read_bytes(path, limit=_MAX_BYTES)))
        if max(picture.size) > MAX_SIDE:
            raise too_large
        return picture.convert("RGBA")
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError) as error:  # Pillow raises the last for a broken chunk
        raise LipwrightError(f"{path} is not a readable picture. Export it again as PNG.") from error

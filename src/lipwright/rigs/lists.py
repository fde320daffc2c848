"""Lists of shape names, for a face whose file cannot be read."""

import re
from pathlib import Path

from lipwright.media import files
from lipwright.model.errors import LipwrightError

MAX_BYTES = files.MEGABYTE
MAX_SHAPES = 5000
LISTS = (".txt", ".csv", ".tsv", ".json", ".list", "")


def read_shape_list(path: Path) -> tuple[str, ...]:
    """Names on lines of their own or between commas, as they are pasted from an engine or a script's output."""
    if path.suffix.lower() not in LISTS:
        raise LipwrightError(
            f"Cannot open {path} as a rig. Give a .glb, .gltf, .vrm or .fbx head or a .toml rig file. For any other "
            "kind of head, give a .txt file with the names of its shapes, one on each line."
        )
    cells = re.split(r"[\n\t,;]", files.read_text(path, limit=MAX_BYTES))
    names = (re.sub(r"^([-*•]|\d+[.):])\s+", "", cell.strip()).strip("\"'“”‘’[] \xa0") for cell in cells)
    shapes = tuple(dict.fromkeys(name for name in names if name and not name.startswith("#")))
    if len(shapes) > MAX_SHAPES:
        raise LipwrightError(f"{path} lists {len(shapes):,} shapes, past the limit of {MAX_SHAPES:,}. Check the file.")
    return shapes

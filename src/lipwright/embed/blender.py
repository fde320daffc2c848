"""Blender's add-on, as the ZIP file that Blender installs."""

import io
import json
import sys
import zipfile
from pathlib import Path

from lipwright.embed.sources import host_folder
from lipwright.media.outputs import marked, save_outputs

MODULE = "lipwright_clip"


def save_add_on(path: Path, *, overwrite: bool = False) -> None:
    """The add-on remembers this Python, so that it can bake although Lipwright is not on Blender's PATH."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{MODULE}/installed.json", json.dumps({"python": sys.executable}))
        for source in sorted((host_folder("blender") / MODULE).glob("*.py")):
            archive.writestr(f"{MODULE}/{source.name}", source.read_bytes())
    save_outputs({path: content.getvalue()}, marked(rf"{MODULE}/installed\.json".encode()), overwrite=overwrite)

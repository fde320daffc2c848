"""Faces: what their controls are, and what each one does."""

from pathlib import Path

from lipwright.media.files import PathLike
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.rigs.conventions import rig_of_shapes
from lipwright.rigs.presets import PRESETS, preset, preset_name

__all__ = ["PRESETS", "Rig", "load_rig", "rig_of_shapes"]


def load_rig(source: PathLike | Rig) -> Rig:
    """The rig of a preset's name, a head, a rig file, a list of shape names or a folder of drawings."""
    if isinstance(source, Rig):
        return source
    if isinstance(source, str) and (name := preset_name(source)):
        return preset(name)
    path = Path(source)
    if not path.exists():
        raise LipwrightError(f"{source} is neither a file nor a preset. The presets are {', '.join(PRESETS)}.")
    from lipwright.rigs.loading import read_rig  # a preset needs none of the readers

    return read_rig(path)

"""Faces: what their controls are, and what each one does."""

from dataclasses import replace
from pathlib import Path

from lipwright.media.files import PathLike
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.rigs.conventions import rig_of_shapes
from lipwright.rigs.drawings import find_pictures, recognise_drawings
from lipwright.rigs.presets import PRESETS, preset, preset_name

__all__ = ["PRESETS", "Rig", "load_rig", "rig_of_shapes"]


def load_rig(source: PathLike | Rig) -> Rig:
    """The rig of a preset's name, a head, a rig file, a list of shape names or a folder of drawings."""
    if isinstance(source, Rig):
        return source
    if isinstance(source, str) and (name := preset_name(source)):
        if not _holds_mouths(source):
            return preset(name)
        note = f"{source} means the preset here. For the mouths in the folder of that name, give ./{source}."
        return replace(preset(name), notes=(note,))
    path = Path(source)
    if not path.exists():
        raise LipwrightError(f"{source} is neither a file nor a preset. The presets are {', '.join(PRESETS)}.")
    from lipwright.rigs.loading import read_rig  # a preset needs none of the readers

    return read_rig(path)


def as_typed(source: str | None) -> str | None:
    """What a person means by --rig: their own folder of mouths, even if a preset has its name."""
    return f"./{source}" if source and preset_name(source) and _holds_mouths(source) else source


def _holds_mouths(folder: str) -> bool:
    """Any other folder of a preset's name is no rig: it may well be where the clips go."""
    return Path(folder).is_dir() and bool(recognise_drawings(find_pictures(Path(folder))))

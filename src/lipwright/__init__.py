"""Makes characters talk: a voice goes in, and facial animation comes out."""

from importlib import import_module
from typing import TYPE_CHECKING

from lipwright.model.errors import LipwrightError as LipwrightError
from lipwright.version import __version__ as __version__

if TYPE_CHECKING:
    from lipwright.api import BakedClip as BakedClip
    from lipwright.api import align as align
    from lipwright.api import align_scene as align_scene
    from lipwright.api import bake as bake
    from lipwright.api import idle as idle
    from lipwright.formats.options import Options as Options
    from lipwright.formats.timings import save_timeline as save_timeline
    from lipwright.formats.writers import save_clips as save_clips
    from lipwright.live import Frame as Frame
    from lipwright.live import Live as Live
    from lipwright.live import Speaker as Speaker
    from lipwright.model.clip import Clip as Clip
    from lipwright.model.rig import Rig as Rig
    from lipwright.model.timeline import Direction as Direction
    from lipwright.model.timeline import Timeline as Timeline
    from lipwright.motion import Style as Style
    from lipwright.rigs import load_rig as load_rig
    from lipwright.rigs.mapper import Mapper as Mapper

# Each name is imported on first use, so that a command pays only for the stages that it runs.
_MODULE_OF = {
    "align": "api",
    "align_scene": "api",
    "bake": "api",
    "BakedClip": "api",
    "Clip": "model.clip",
    "save_timeline": "formats.timings",
    "Options": "formats.options",
    "save_clips": "formats.writers",
    "Frame": "live",
    "Live": "live",
    "Speaker": "live",
    "Style": "motion",
    "load_rig": "rigs",
    "idle": "api",
    "Mapper": "rigs.mapper",
    "Rig": "model.rig",
    "Direction": "model.timeline",
    "Timeline": "model.timeline",
}
__all__ = ["LipwrightError", "__version__"]
__all__ += _MODULE_OF

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'lipwright' has no attribute {name!r}")
        return getattr(import_module(f"lipwright.{_MODULE_OF[name]}"), name)

"""The formats that hold the drawings of a 2D mouth."""

from typing import TYPE_CHECKING

from lipwright.formats.lazy import submodules

if TYPE_CHECKING:
    from lipwright.formats.drawings import moho as moho
    from lipwright.formats.drawings import papagayo as papagayo
    from lipwright.formats.drawings import rhubarb as rhubarb
    from lipwright.formats.drawings import spine as spine
else:
    __getattr__ = submodules(__name__)

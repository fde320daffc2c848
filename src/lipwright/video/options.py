"""How a video looks."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lipwright.model.errors import LipwrightError, check_range

Size = tuple[int, int]
MAX_SIDE = 4096
TRANSPARENT = "none"


class CameraView(NamedTuple):
    """The view of a 3D head."""

    turn: float = 7.0  # degrees by which the face turns to the right of the picture
    tilt: float = 1.0  # degrees by which it is seen from above
    zoom: float = 1.0


@dataclass(frozen=True, kw_only=True)
class VideoOptions:
    size: Size | None = None  # None: that of a 2D character's pictures, or 720 by 720
    background: str | Path | None = None  # a colour, a picture's file, or TRANSPARENT. None: by the format
    mouth_at: tuple[int, int] | None = None  # the centre of a 2D mouth, in pixels of the picture that it lies on
    pixel_art: bool | None = None  # None: small pictures with few colours and hard edges are taken for it
    captions: bool = False
    font: Path | None = None  # None: the computer's own fonts
    camera: CameraView = field(default_factory=CameraView)

    def __post_init__(self) -> None:
        for side in self.size or ():
            check_range("A side of the video", side, 16, MAX_SIDE, whole=True)
        check_range("The camera's turn", self.camera.turn, -180, 180)
        check_range("The camera's tilt", self.camera.tilt, -85, 85)
        check_range("The camera's zoom", self.camera.zoom, 0.1, 5)


def parse_pair(name: str, text: str | None) -> tuple[int, int] | None:
    """The two numbers in "1920x1080" or "320,400"."""
    if not text:
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,6})\s*[x×*,; ]\s*(\d{1,6})\s*", text, re.IGNORECASE)):
        raise LipwrightError(f"{name} is {text!r:.40}. Give two whole numbers of pixels, as in 640x480 or 640,480.")
    return int(found[1]), int(found[2])

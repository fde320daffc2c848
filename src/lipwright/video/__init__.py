"""A character as video: a 2D one with no browser, and a 3D head drawn by a browser that is on the machine."""

from functools import partial
from pathlib import Path

from lipwright.media import audio
from lipwright.media.files import PathLike
from lipwright.model.clip import Clip
from lipwright.motion import Style
from lipwright.video.film import Player
from lipwright.video.options import CameraView, VideoOptions
from lipwright.video.saving import save_film

__all__ = ["CameraView", "VideoOptions", "save_video"]


def save_video(
    clip: Clip,
    path: PathLike,
    *,
    mouths: PathLike | None = None,
    style: Style | None = None,
    options: VideoOptions | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write `.mp4`, `.webm` or `.mov` with the clip's audio, `.gif`, or for `NAME.png` the frames from `NAME_0001.png`.

    The video shows the clip's own head or drawings, or the drawings in the folder `mouths`, or else Lipwright's
    cartoon. A 2D character takes its blinks and its usual expression from `style`. Returns the files written.
    """
    part = Player(clip, style or Style(), Path(mouths) if mouths else None)
    voice = partial(audio.load, clip.audio) if clip.audio else None
    return save_film([part], voice, Path(path), options or VideoOptions(), overwrite=overwrite).files

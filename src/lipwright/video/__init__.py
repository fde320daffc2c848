"""A 2D mouth as pictures and as video, with no browser."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from lipwright.media import audio
from lipwright.media.files import PathLike, refuse_overwriting, replacing, write_files
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.motion.cues import cues, frame_count
from lipwright.rigs.drawings import RHUBARB, find_pictures
from lipwright.video.encode import SOUND_RATE, write_gif, write_mp4
from lipwright.video.pictures import SIGNATURE, load_pictures, to_png
from lipwright.video.scene import Scene

SUFFIXES = (".mp4", ".gif", ".png")


def mouth_pictures(rig: Rig, mouths: PathLike | None = None) -> dict[str, bytes]:
    """A PNG for each of the rig's drawings, all of one size: from the folder `mouths`, the rig's, or our own."""
    pictures = load_pictures(rig.drawings or RHUBARB, Path(mouths) if mouths else rig.pictures)
    return {drawing: to_png(picture) for drawing, picture in pictures.items()}


def save_video(clip: Clip, path: PathLike, *, mouths: PathLike | None = None) -> list[Path]:
    """Write `.mp4` with the clip's audio, `.gif`, or for `NAME.png` the bare mouth as `NAME_0001.png` and so on.

    The clip of a 3D face shows as Rhubarb's shapes. Returns the files written.
    """
    path, folder = Path(path), Path(mouths) if mouths else clip.rig.pictures
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise LipwrightError(f"Cannot write {path} as video. End its name with one of {', '.join(SUFFIXES)}.")
    inputs = [clip.audio, *(find_pictures(folder).values() if folder else ())]
    drawings = _drawing_per_frame(clip)
    if suffix == ".png":
        return _save_sequence(path, drawings, mouth_pictures(clip.rig, folder), inputs)
    refuse_overwriting([path], inputs)
    scene = Scene(load_pictures(clip.rig.drawings or RHUBARB, folder), clip.timeline.words, face=folder is None)
    shots = scene.shots(drawings, clip.fps)
    with replacing(path) as draft:
        if suffix == ".gif":
            write_gif(draft, scene, shots, clip.fps)
        else:
            write_mp4(draft, scene, shots, clip.fps, audio.load(clip.audio, rate=SOUND_RATE) if clip.audio else None)
    return [path]


def _drawing_per_frame(clip: Clip) -> list[str]:
    shown = clip.cues or cues(clip.timeline, RHUBARB, fps=clip.fps)
    frames = np.arange(frame_count(shown[-1].end, clip.fps))
    current = np.searchsorted([round(cue.start * clip.fps) for cue in shown], frames, side="right") - 1
    return [shown[index].drawing for index in current]


def _save_sequence(
    path: Path, drawings: Sequence[str], pictures: Mapping[str, bytes], inputs: Sequence[Path | None]
) -> list[Path]:
    digits = max(len(str(len(drawings))), 4)
    names = (path.with_stem(f"{path.stem}_{number:0{digits}}") for number in count(1))
    files = {name: pictures[drawing] for drawing, name in zip(drawings, names, strict=False)}
    write_files(files, inputs=inputs)
    # A compositor would play the tail of an earlier, longer render as part of this one.
    while (stale := next(names)).is_file() and SIGNATURE in stale.read_bytes():
        stale.unlink()
    return list(files)

"""The frames of a video: the background, the characters side by side, and the captions."""

import math
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageColor, ImageOps

from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.motion import Style
from lipwright.motion.cues import frame_count
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.video import cartoon
from lipwright.video.captions import Captions
from lipwright.video.cutout import Cutout
from lipwright.video.figures import CutoutFigure, Figure, HeadFigure
from lipwright.video.options import MAX_SIDE, TRANSPARENT, Size, VideoOptions
from lipwright.video.pictures import open_picture, read_cutout

PAPER, SLATE = "#fdf3e3", "#2b323d"  # behind drawings, and behind a 3D head
_HEAD_SIZE = (720, 720)
_LEAST_SIDE = 480  # to which pixel art is enlarged, since a player would blur it


class Player(NamedTuple):
    """One character of a video."""

    clip: Clip
    style: Style
    mouths: Path | None = None  # the folder of its pictures, if that is not the rig's

    @property
    def folder(self) -> Path | None:
        return self.mouths or self.clip.rig.pictures


class Film:
    def __init__(self, parts: Sequence[Player], options: VideoOptions, *, clear: bool, for_compositing: bool) -> None:
        """`clear` makes the usual background transparent. Frames `for_compositing` keep the pictures' own size."""
        self.fps = parts[0].clip.fps
        self.count = max(
            frame_count(clip.timeline.duration + max(style.offset, 0), self.fps) for clip, style, _ in parts
        )
        self.backdrop = backdrop_of(options)
        bare = for_compositing and not (options.background or options.size or options.captions)
        cutouts = [self._cutout(part, options, alone=len(parts) == 1, bare=bare) for part in parts]
        self.size = options.size or _natural_size(cutouts, for_compositing=for_compositing)
        self._cell = (self.size[0] // len(parts), self.size[1])
        self._figures = [self._figure(part, cutout, options) for part, cutout in zip(parts, cutouts, strict=True)]
        self._ground = self._background(options, TRANSPARENT if clear else PAPER if all(cutouts) else SLATE)
        timelines = [part.clip.timeline for part in parts]
        self._captions = Captions(timelines, self.size, options.font) if options.captions else None
        self.notes = tuple(note for figure in self._figures for note in figure.notes)

    @property
    def telling(self) -> list[int]:
        """Frames that between them show all the colours."""
        captioned = [math.ceil(self._captions.all[0].start * self.fps)] if self._captions else []
        return sorted({0, *captioned, *(frame for figure in self._figures for frame in figure.telling)})

    def pictures(self, frames: Sequence[int]) -> Generator[Image.Image]:
        """An RGBA picture for each frame. One that repeats the last is the same object."""
        captions = self._captions
        lettered = captions and lru_cache(1)(captions.picture)
        shown: list[Image.Image] = []
        with ExitStack() as stack:
            reels = [stack.enter_context(closing(figure.pictures(frames))) for figure in self._figures]
            for frame, *figures in zip(frames, *reels, strict=True):
                caption = captions.at((frame + 0.5) / self.fps) if captions else None
                layers = [*figures, *([lettered(caption)] if lettered and caption else [])]
                if [*map(id, layers)] != [*map(id, shown)]:
                    shown, picture = layers, self._ground.copy()
                    for place, layer in enumerate(layers):
                        picture.alpha_composite(layer, (place % len(figures) * self._cell[0], 0))
                yield picture

    def _cutout(self, part: Player, options: VideoOptions, *, alone: bool, bare: bool) -> Cutout | None:
        if part.clip.rig.head and not part.mouths:
            return None
        drawings = _drawn(part).rig.drawings
        if part.folder:
            return read_cutout(drawings, part.folder, options, self.backdrop if alone else None)
        if options.mouth_at:
            if not self.backdrop:
                raise LipwrightError("--mouth-at needs a picture to lie on. Give one with --background.")
            return cartoon.mouth_on(drawings, open_picture(self.backdrop), options.mouth_at)
        return cartoon.bare_mouth(drawings) if bare else cartoon.whole_face(drawings, options.size)

    def _figure(self, part: Player, cutout: Cutout | None, options: VideoOptions) -> Figure:
        if cutout:
            return CutoutFigure(cutout, cutout.shots(_drawn(part), part.style), self._cell)
        assert part.clip.rig.head
        return HeadFigure(part.clip, part.clip.rig.head, self._cell, options.camera)

    def _background(self, options: VideoOptions, usual: str) -> Image.Image:
        if self.backdrop:
            method = Image.Resampling.NEAREST if options.pixel_art else Image.Resampling.LANCZOS
            picture = ImageOps.fit(open_picture(self.backdrop), self.size, method)
            return Image.alpha_composite(self._plain(usual), picture)
        return self._plain(str(options.background or usual))

    def _plain(self, colour: str) -> Image.Image:
        return Image.new("RGBA", self.size, 0 if colour.lower() == TRANSPARENT else colour)


def backdrop_of(options: VideoOptions) -> Path | None:
    """The background's file, if it is not a colour."""
    background = options.background
    if not isinstance(background, str):
        return background
    try:
        ImageColor.getrgb("black" if background.lower() == TRANSPARENT else background)
    except ValueError:
        if not Path(background).is_file():
            raise LipwrightError(
                f"The background {background} is not a picture's file, a colour such as '#00b140' or white, or none."
            ) from None
        return Path(background)
    return None


def _drawn(part: Player) -> Clip:
    """The clip of a rig that has neither a head nor drawings shows as Rhubarb's shapes."""
    clip = part.clip
    return clip if clip.cues else animate(clip.timeline, load_rig("rhubarb"), fps=clip.fps, style=part.style)


def _natural_size(cutouts: Sequence[Cutout | None], *, for_compositing: bool) -> Size:
    first = cutouts[0]
    width, height = first.size if first and len(cutouts) == 1 else _HEAD_SIZE
    if first and not for_compositing:
        if first.pixel_art:
            scale = 2 * math.ceil(_LEAST_SIDE / 2 / max(width, height))
            width, height = width * scale, height * scale
        width, height = width + width % 2, height + height % 2  # H.264 takes only even sizes
    return min(width * len(cutouts), MAX_SIDE), min(height, MAX_SIDE)

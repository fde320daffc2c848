"""The character in each frame of a video, on a clear ground: a 3D head, or a 2D cutout."""

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Protocol

import numpy as np
from PIL import Image

from lipwright.model.clip import Clip
from lipwright.model.head import Head
from lipwright.video import browser, wire
from lipwright.video.cutout import Cutout, Shot
from lipwright.video.model import model_of
from lipwright.video.options import CameraView, Size

_PAGE = """<!doctype html><script type="importmap">{}</script><script id="data" type="application/json">{}</script>
<script type="module">import {{ film }} from "lipwright/film"; film(JSON.parse(data.textContent));</script>"""
_TELLING_FRAMES = 12
_CACHE_PIXELS = 50_000_000


class Figure(Protocol):
    telling: Sequence[int]  # frames that between them show all its colours
    notes: tuple[str, ...]

    def pictures(self, frames: Sequence[int]) -> Generator[Image.Image]:
        """An RGBA picture for each frame. One that repeats the last is the same object."""


class HeadFigure:
    def __init__(self, clip: Clip, head: Head, size: Size, camera: CameraView) -> None:
        self._weights, self._size, self._camera = clip.weights, size, camera
        self._model, self.notes = model_of(clip.rig, head)
        self.telling: Sequence[int] = range(0, len(clip.weights) - 1, len(clip.weights) // _TELLING_FRAMES + 1)

    def pictures(self, frames: Sequence[int]) -> Generator[Image.Image]:
        poses = self._weights[np.minimum(frames, len(self._weights) - 1)]
        differs = np.r_[True, (poses[1:] != poses[:-1]).any(axis=1)]
        job = {
            "model": self._model,
            "weights": wire.weights(poses[differs]),
            "frames": int(differs.sum()),
            "size": self._size,
            "camera": self._camera._asdict(),
        }

        def page(mailbox: str) -> bytes:
            return _PAGE.format(wire.import_map(wire.RENDERER), wire.embedded(job | {"mailbox": mailbox})).encode()

        with closing(browser.messages(page)) as drawn:
            for is_new in differs:
                if is_new:  # WebGL gives its rows from the bottom, with the colours multiplied by their opacity
                    picture = Image.frombytes("RGBA", self._size, next(drawn), "raw", "RGBa", 0, -1)
                yield picture


class CutoutFigure:
    def __init__(self, cutout: Cutout, shots: Sequence[Shot], size: Size) -> None:
        self._cutout, self._shots, self._size = cutout, shots, size
        self._draw = lru_cache(max(_CACHE_PIXELS // (size[0] * size[1]), 1))(self._drawn)
        self.telling: Sequence[int] = sorted({shot: frame for frame, shot in enumerate(shots)}.values())
        self.notes: tuple[str, ...] = ()

    def pictures(self, frames: Sequence[int]) -> Generator[Image.Image]:
        return (self._draw(self._shots[min(frame, len(self._shots) - 1)]) for frame in frames)

    def _drawn(self, shot: Shot) -> Image.Image:
        """As large as fits, in the middle. A body stands on the lower edge, where its picture usually cuts it off."""
        picture = self._cutout.draw(shot)
        scale = min(room / side for room, side in zip(self._size, picture.size, strict=True))
        crisp = self._cutout.pixel_art and scale >= 1
        if crisp:  # every pixel stays a square of one size
            scale = int(scale)
        size = (max(round(picture.width * scale), 1), max(round(picture.height * scale), 1))
        picture = picture.resize(size, Image.Resampling.NEAREST if crisp else Image.Resampling.LANCZOS)
        across, down = self._size[0] - size[0], self._size[1] - size[1]
        frame = Image.new("RGBA", self._size)
        # Video keeps one colour for each 2 by 2 pixels, so an odd place would smear the edges.
        frame.paste(picture, (across // 4 * 2, down // 2 * 2 if self._cutout.stands else down // 4 * 2))
        return frame

"""Pictures to a file, a frame at a time, so that memory does not grow with the line."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from lipwright.media.audio import Audio
from lipwright.media.outputs import marked
from lipwright.video.options import Size

SOUND_RATE = 48000
_MARK = "Made with Lipwright"
_BT709 = 1  # FFmpeg's number for its primaries, transfer and matrix alike
_GIF_TICK = Fraction(1, 50)  # browsers stretch a shorter delay to a tenth of a second
_GIF_COLOURS = 255  # and one that is clear
_GIF_ENDING = b"\x21\xfe" + bytes([len(_MARK)]) + _MARK.encode() + b"\x00;"  # a comment, and the trailer
_SWATCH = (320, 320)


class Movie(NamedTuple):
    container: str
    video: str
    settings: Mapping[str, str]
    pixels: str
    sound: str

    @property
    def has_alpha(self) -> bool:
        return self.pixels.startswith("yuva")


MOVIES = {
    ".mp4": Movie("mp4", "h264", {"crf": "18", "preset": "superfast", "tune": "animation"}, "yuv420p", "aac"),
    ".webm": Movie(
        "webm", "libvpx-vp9", {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "7"}, "yuva420p", "libopus"
    ),
    ".mov": Movie("mov", "prores_ks", {"profile": "4444"}, "yuva444p10le", "pcm_s16le"),
}


def is_our_video(path: Path) -> bool:
    if marked(_GIF_ENDING + rb"\Z")(path):
        return True
    try:
        with av.open(f"file:{path}") as file:
            return any(key.lower() == "comment" and value == _MARK for key, value in file.metadata.items())
    except (av.FFmpegError, UnicodeError):
        return False


def write_movie(
    path: Path, movie: Movie, pictures: Iterable[Image.Image], size: Size, fps: float, sound: Audio | None
) -> None:
    rate = Fraction(fps).limit_denominator(1001)
    flags = {} if movie.container == "webm" else {"movflags": "+faststart"}
    with av.open(f"file:{path}", "w", format=movie.container, options=flags) as container:
        container.metadata["comment"] = _MARK
        video = container.add_stream(movie.video, rate, dict(movie.settings))
        assert isinstance(video, av.VideoStream)
        context = video.codec_context
        context.width, context.height = size
        context.pix_fmt = movie.pixels
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        fast = {"aac_coder": "fast"} if movie.sound == "aac" else {}
        track = container.add_stream(movie.sound, SOUND_RATE, fast, layout="mono") if sound else None
        last = None
        for index, picture in enumerate(pictures):
            if picture is not last:
                frame = av.VideoFrame.from_ndarray(np.asarray(last := picture), format="rgba").reformat(
                    format=movie.pixels, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
                )
            frame.pts, frame.time_base = index, 1 / rate
            container.mux(video.encode(frame))
            if sound and isinstance(track, av.AudioStream):
                start, end = (int(edge / rate * SOUND_RATE) for edge in (index, index + 1))
                if len(samples := sound.samples[start:end]):
                    chunk = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="fltp", layout="mono")
                    chunk.sample_rate, chunk.pts = SOUND_RATE, start
                    container.mux(track.encode(chunk))
        container.mux(video.encode())
        if isinstance(track, av.AudioStream):
            container.mux(track.encode())


def palette_of(pictures: Iterable[Image.Image]) -> Image.Image:
    """One palette for a whole GIF, so that its colours do not shimmer."""
    swatches = [np.asarray(picture.resize(_SWATCH, Image.Resampling.NEAREST))[..., :3] for picture in pictures]
    return Image.fromarray(np.concatenate(swatches)).quantize(_GIF_COLOURS, Image.Quantize.MEDIANCUT)


def gif_frames(count: int, fps: float) -> dict[int, int]:
    """The frame to show at each tick of a GIF's clock. Past 50 frames a second some are left out."""
    return {round(frame / fps / _GIF_TICK): frame for frame in range(count)}


def write_gif(
    path: Path, pictures: Iterable[Image.Image], ticks: Sequence[int], palette: Image.Image, size: Size, seconds: float
) -> None:
    """Only the frames that differ are stored, each with its own delay, and the last one, which ends the loop."""
    last_delay = max(round(seconds / _GIF_TICK) - ticks[-1], 1)
    used = np.reshape(palette.getpalette() or [], (-1, 3))[:_GIF_COLOURS]
    colours = np.zeros((256, 4), np.uint8)  # ARGB; an entry left clear also lets the encoder skip unchanged pixels
    colours[: len(used), 0], colours[: len(used), 1:] = 255, used
    with av.open(f"file:{path}", "w", format="gif", options={"final_delay": str(2 * last_delay)}) as container:
        video = container.add_stream("gif", 1 / _GIF_TICK)
        assert isinstance(video, av.VideoStream)
        video.codec_context.width, video.codec_context.height = size
        video.codec_context.pix_fmt = "pal8"
        last = None
        for tick, picture in zip(ticks, pictures, strict=True):
            if picture is not last or tick == ticks[-1]:
                last = picture
                nearest = np.asarray(picture.convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE))
                indices = np.where(np.asarray(picture.getchannel("A")) < 128, np.uint8(len(used)), nearest)
                paletted: Any = (indices, colours)  # PyAV 18's types leave out this form
                frame = av.VideoFrame.from_ndarray(paletted, format="pal8")
                frame.pts, frame.time_base = tick, _GIF_TICK
                container.mux(video.encode(frame))
        container.mux(video.encode())
    with path.open("r+b") as file:
        file.seek(-1, 2)
        file.write(_GIF_ENDING)

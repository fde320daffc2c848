"""Shots to MP4 and GIF, a frame at a time, so that memory does not grow with the line."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from lipwright.media.audio import Audio
from lipwright.video.scene import Scene, Shot

SOUND_RATE = 48000
_BT709 = 1  # FFmpeg's number for its primaries, transfer and matrix alike
_GIF_TICK = Fraction(1, 50)  # browsers stretch a shorter delay to a tenth of a second
_GIF_COLOURS = 127
_SWATCH = (640, 640)


def write_mp4(path: Path, scene: Scene, shots: Sequence[Shot], fps: float, sound: Audio | None) -> None:
    rate = Fraction(fps).limit_denominator(1001)
    with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        video = container.add_stream("h264", rate, {"crf": "18", "preset": "superfast", "tune": "animation"})
        assert isinstance(video, av.VideoStream)
        context = video.codec_context
        context.width, context.height = scene.size
        context.pix_fmt = "yuv420p"
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        track = container.add_stream("aac", SOUND_RATE, {"aac_coder": "fast"}, layout="mono") if sound else None
        for index, frame in enumerate(_video_frames(scene, shots)):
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


def _video_frames(scene: Scene, shots: Sequence[Shot]) -> Iterator[av.VideoFrame]:
    for shot, repeats in groupby(shots):
        frame = av.VideoFrame.from_ndarray(np.asarray(scene.draw(shot)), format="rgb24").reformat(
            format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
        )
        for _ in repeats:
            yield frame


def write_gif(path: Path, scene: Scene, shots: Sequence[Shot], fps: float) -> None:
    """Only the frames that differ are stored, each with its own delay."""
    changes = {
        round(index / fps / _GIF_TICK): shot
        for index, shot in enumerate(shots)
        if not index or shot != shots[index - 1]
    }
    last_delay = max(round(len(shots) / fps / _GIF_TICK) - max(changes), 1)
    palette = _palette(scene, shots)
    colours = np.zeros((256, 4), np.uint8)  # ARGB; the entries left clear let the encoder skip unchanged pixels
    used = np.reshape(palette.getpalette() or [], (-1, 3))[:_GIF_COLOURS]
    colours[: len(used), 0], colours[: len(used), 1:] = 255, used
    with av.open(str(path), "w", format="gif", options={"final_delay": str(2 * last_delay)}) as container:
        video = container.add_stream("gif", 1 / _GIF_TICK)
        assert isinstance(video, av.VideoStream)
        video.codec_context.width, video.codec_context.height = scene.size
        video.codec_context.pix_fmt = "pal8"
        for tick, shot in changes.items():
            indices = np.asarray(scene.draw(shot).quantize(palette=palette, dither=Image.Dither.NONE))
            frame = av.VideoFrame.from_ndarray((indices, colours), format="pal8")  # type: ignore[arg-type]
            frame.pts, frame.time_base = tick, _GIF_TICK
            container.mux(video.encode(frame))
        container.mux(video.encode())


def _palette(scene: Scene, shots: Sequence[Shot]) -> Image.Image:
    """One palette for the whole file, from a shot of every drawing, so that colours do not shimmer."""
    samples = {shot.drawing: shot for shot in shots}.values()
    swatches = [np.asarray(scene.draw(shot).resize(_SWATCH, Image.Resampling.NEAREST)) for shot in samples]
    return Image.fromarray(np.concatenate(swatches)).quantize(_GIF_COLOURS, Image.Quantize.FASTOCTREE)

"""Facade's .lips file of mouth parameters, and the .lips.wav that it plays with it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.options import Options
from lipwright.formats.printing import printed
from lipwright.media import audio
from lipwright.media.wav import wav_bytes
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.rigs.facade import REST

FPS = 30


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    clip = clips[0]
    if clip.fps != FPS:
        raise LipwrightError(f"A .lips file has {FPS} frames a second, not {clip.fps:g}. Use --fps {FPS}.")
    curves = clip.curves
    if strangers := [control for control in curves if control not in REST]:
        raise LipwrightError(
            f"A .lips file has no parameter {strangers[0]}, which the rig {clip.rig.name} has. "
            f"Use --rig facade, or a rig file that names only {' '.join(REST)}."
        )
    columns = {name: curves.get(name, np.full(len(clip.weights), rest)) for name, rest in REST.items()}
    frame = "k\n" + "".join(f"{name} %.4f\n" for name in REST)
    files = {path: printed(frame, *columns.values()).encode("ascii")}
    sound = path.with_name(f"{path.name}.wav")
    # A line baked again from its own .lips.wav has its sound in place already.
    if clip.audio and clip.audio.resolve() != sound.resolve():
        files[sound] = wav_bytes(audio.load(clip.audio, rate=None))
    return files

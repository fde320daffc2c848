"""Moho's switch data, which OpenToonz reads too. Frames count from 1, and the file does not hold their rate."""

import math
from collections.abc import Sequence
from pathlib import Path

from lipwright.formats.drawings.drawn import check_names
from lipwright.formats.options import Options
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Timeline

HEADER = "MohoSwitch1"


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    clip = clips[0]
    check_names(clip)
    keys = [(round(cue.start * clip.fps), cue.drawing) for cue in clip.cues]
    # As in Rhubarb's files, one more rest marks the end, on a frame of its own.
    keys.append((max(math.floor(clip.cues[-1].end * clip.fps + 1e-6), keys[-1][0] + 1), keys[-1][1]))
    lines = [HEADER, *(f"{frame + 1} {drawing}" for frame, drawing in keys), ""]
    return {path: "\n".join(lines).encode("utf-8")}


def recognise(text: str) -> bool:
    return text.lstrip()[: len(HEADER)].lower() == HEADER.lower()


def read(text: str) -> Timeline:
    """Known only so that its frame numbers are never taken for seconds."""
    raise LipwrightError(
        "it counts frames but does not say how many make a second. Give the Papagayo .pgo that it was exported from, "
        "or Rhubarb's TSV, XML or JSON."
    )

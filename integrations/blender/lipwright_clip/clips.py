"""Lipwright's JSON clip, and its keys at the scene's frame rate."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

FORMAT, VERSION = "lipwright-clip", 1
NEAR = 0.02  # frames; Blender takes two keys that are about this close for one

Clip = dict[str, Any]
Array = Any  # Blender's own NumPy may be too old to have a type for it


class UnusableError(Exception):
    """Its message is for the user."""


class Channel(NamedTuple):
    """The keys of one property of a shape key or a pose bone."""

    owner: Any
    attribute: str
    frames: Array
    values: Array  # a row for each frame


def read_clip(path: Path) -> Clip:
    remedy = "Write one with: lipwright bake line.wav -o line.json"
    try:
        clip = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UnusableError(f"Cannot read {path.name} as a Lipwright clip ({error}). {remedy}") from error
    if not isinstance(clip, dict) or clip.get("format") != FORMAT:
        raise UnusableError(f"{path.name} is not a Lipwright clip. {remedy}")
    if clip["version"] > VERSION:
        raise UnusableError(f"{path.name} is from a newer Lipwright. Install the add-on that came with it.")
    if clip["cues"]:
        raise UnusableError(f"{path.name} holds a 2D mouth. Bake it with your character as the rig.")
    return clip


def sampled(frames: Array, key_frames: Array, values: Array) -> Array:
    """The rows of `values`, which lie at `key_frames`, at other frames."""
    return np.column_stack([np.interp(frames, key_frames, column) for column in np.asarray(values).T])


def hidden_closures(contacts: list[int], scale: float) -> dict[int, int]:
    """The closures that no whole frame of the scene would show, as that frame and the clip's frame to show on it."""
    runs = np.split(np.array(contacts), np.flatnonzero(np.diff(contacts) > 1) + 1) if contacts else []
    hidden = (run[len(run) // 2] for run in runs if math.ceil(run[0] * scale - 1e-6) > run[-1] * scale + 1e-6)
    return {round(frame * scale): frame for frame in hidden}


def at_scene_rate(channel: Channel, scale: float, closures: dict[int, int]) -> Channel:
    """The channel with its keys in the scene's frames, of which there are `scale` to one of the clip."""
    times = np.array(channel.frames) * scale
    if not closures:
        return channel._replace(frames=times)
    # The closure's neighbours are pinned too, or moving it would bend a long line that passes through it.
    neighbours = {frame + side: (frame + side) / scale for frame in closures for side in (-1, 1) if frame + side >= 0}
    shown = neighbours | closures
    kept = ~(np.isin(np.rint(times), list(shown)) & (np.abs(times - np.rint(times)) < NEAR))
    added = sampled(list(shown.values()), channel.frames, channel.values)
    times = np.concatenate([times[kept], list(shown)])
    order = np.argsort(times)
    return channel._replace(frames=times[order], values=np.concatenate([channel.values[kept], added])[order])

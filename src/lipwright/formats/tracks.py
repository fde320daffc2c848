"""What a clip moves: the step from a rig's controls to the shapes and bones of a scene."""

import numpy as np

from lipwright.arrays import Floats
from lipwright.clip import Clip


def frame_curves(clip: Clip) -> tuple[tuple[str, ...], Floats]:
    """The names of the clip's columns and a row per frame. A drawing is 1 while it shows, and 0 otherwise."""
    if not clip.rig.drawings:
        return clip.rig.controls, clip.weights
    names = tuple(dict.fromkeys(clip.rig.drawings.values()))
    # A cue that starts on a frame must own that frame, whatever rounding did to the two times.
    showing = np.searchsorted([cue.start for cue in clip.cues], clip.times + 1e-6, side="right") - 1
    return names, np.eye(len(names))[[names.index(cue.drawing) for cue in clip.cues]][showing]

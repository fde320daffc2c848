"""How far the head and the eyes turn, for formats that hold angles in place of bones or shapes."""

from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.rig import EYE_TURNS, HEAD_TURNS, TURN_DEGREES, Rig

# In Live Link Face's recordings, the radians by which an eye turns under a whole look shape: down, and sideways.
WHOLE_LOOK = (0.556, 0.605)
# The shapes that look down and to the character's left, for each eye in turn, and those that look the other way.
LOOKS = ("eyeLookDownLeft", "eyeLookOutLeft", "eyeLookDownRight", "eyeLookInRight")
OPPOSITE_LOOKS = ("eyeLookUpLeft", "eyeLookInLeft", "eyeLookUpRight", "eyeLookOutRight")


class Turns(NamedTuple):
    """Radians, with a row for each frame. Pitch is down, yaw is to the character's left, and roll is to its right."""

    head: Floats  # pitch, yaw, roll
    eyes: Floats  # in the head: for the left eye and the right, pitch and yaw


def turns_of(rig: Rig, weights: Floats, known: Floats | None) -> Turns:
    """`known` is as `Clip.turns`. Without it, they are read off the controls that turn bones, or off ARKit's shapes."""
    if known is None:
        known = np.radians(TURN_DEGREES) * _by_role(rig, weights, *HEAD_TURNS, *EYE_TURNS)
        if not known[:, 3:].any():
            looks = _by_role(rig, weights, *LOOKS) - _by_role(rig, weights, *OPPOSITE_LOOKS)
            known[:, 3:] = looks * np.tile(WHOLE_LOOK, 2)
    return Turns(known[:, :3], known[:, 3:].reshape(-1, 2, 2))


def _by_role(rig: Rig, weights: Floats, *roles: str) -> Floats:
    """A column for each role, of zeros where no control has it."""
    columns = {rig.roles.get(control, control): column for column, control in enumerate(rig.controls)}
    return np.column_stack([weights[:, columns[role]] if role in columns else np.zeros(len(weights)) for role in roles])

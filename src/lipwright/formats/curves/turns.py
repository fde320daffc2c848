"""How far the head and the eyes turn, for formats that hold angles in place of bones or shapes."""

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.rig import EYE_TURNS, HEAD_TURNS, TURN_DEGREES, Rig

# In Live Link Face's recordings, the radians by which an eye turns under a whole look shape: down, and sideways.
LOOK_PITCH, LOOK_YAW = 0.556, 0.605


def head_turns(rig: Rig, weights: Floats) -> Floats:
    """Radians for each frame: of pitch (down), yaw (to the character's left) and roll (to its right)."""
    return np.radians(TURN_DEGREES) * _by_role(rig, weights, *HEAD_TURNS)


def eye_turns(rig: Rig, weights: Floats) -> Floats:
    """Frames by eyes (left, right) by radians (pitch, yaw): from the eyes' bones, or else from ARKit's look shapes."""
    if (by_bones := _by_role(rig, weights, *EYE_TURNS)).any():
        return np.radians(TURN_DEGREES) * by_bones.reshape(-1, 2, 2)
    towards = _by_role(rig, weights, "eyeLookDownLeft", "eyeLookOutLeft", "eyeLookDownRight", "eyeLookInRight")
    away = _by_role(rig, weights, "eyeLookUpLeft", "eyeLookInLeft", "eyeLookUpRight", "eyeLookOutRight")
    return (towards - away).reshape(-1, 2, 2) * (LOOK_PITCH, LOOK_YAW)


def _by_role(rig: Rig, weights: Floats, *roles: str) -> Floats:
    """A column for each role, of zeros where no control has it."""
    columns = {rig.roles.get(control, control): column for column, control in enumerate(rig.controls)}
    return np.column_stack([weights[:, columns[role]] if role in columns else np.zeros(len(weights)) for role in roles])

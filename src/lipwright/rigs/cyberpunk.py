"""Cyberpunk 2077's lip-sync channel. Each control is a float track, as a change from the face's reference value."""

from lipwright.model.rig import Pose, Rig

SPEECH, OVERRIDE = "LipsyncPoseOutput", "AnimOverrideWeight"

# What each channel adds to the game's poses; "*" is both sides. The values are estimates that keep within the peaks
# that modders have published of the game's own clips: jaw 0.6, lips together 1.13, purse 0.56, corners 0.42.
_MOUTH: dict[str, Pose] = {
    "jaw": {"jaw_mid_open": 0.42},
    "jaw_shut": {"jaw_mid_open": 0.12},
    "round": {"lips_*_purse": 0.45, "lips_*_funnel": 0.1},
    "funnel": {"lips_*_funnel": 0.4},
    # Without the corners' lift, stretching alone barely widens this mouth.
    "spread": {"lips_*_stretch": 0.2, "lips_*_corner_stretch": 0.2, "lips_*_corner_up": 0.15},
    "part": {"lips_*_upper_raise": 0.15, "lips_apart_up": 0.1, "lips_apart_dn": 0.15},
    "tongue_up": {"tongue_mid_tip_up": 0.7, "tongue_mid_lift": 0.3},
    "tongue_back": {"tongue_mid_base_up": 0.6, "tongue_mid_base_back": 0.3},
    "tongue_out": {"tongue_mid_fwd": 0.8, "tongue_mid_lift": 0.2},
    "close": {"lips_together_up": 1.05, "lips_together_dn": 1.05},
    "bite": {"lips_suck_dn": 0.45, "lips_*_upper_raise": 0.12},
}
# These have no override tracks. Gaze and the head are left to the game's look-at.
_EYES: dict[str, Pose] = {
    "blink": {"eye_*_blink": 0.96},
    "brows": {"eye_*_brows_raise_in": 0.35, "eye_*_brows_raise_out": 0.3},
}
# Through a whole line, the game's clips leave an expression a little under half of its hold on the mouth's corners.
_CORNERS: Pose = {
    f"lips_*_{pose}": 0.55
    for pose in ("upper_raise", "pull", "corner_up", "corner_wide", "stretch", "lower_raise", "corner_dn")
}
# `muzzleLips` turns on the solver's limits on the expression, and the two "jali" tracks set how high they are.
_SOLVER: dict[str, Pose] = {
    "envelope": {"lipSyncEnvelope": 1.0, "muzzleLips": 1.0},
    "jaw": {"jaliJaw": 0.5},
    "round": {"jaliLips": -0.4},
    "spread": {"jaliLips": 0.5},
    "close": {"jaliJaw": -0.45, "jaliLips": -0.3},
}
_BOUNDS = {"jaliJaw": (-0.55, 0.71), "jaliLips": (-0.51, 0.92)}
_PEAKS = {"jaw_mid_open": 0.6, "lips_together_up": 1.13, "lips_together_dn": 1.13}


def _sided(pose: Pose) -> dict[str, float]:
    return {name.replace("*", side): share for name, share in pose.items() for side in "lr"}


def _drives() -> dict[str, dict[str, float]]:
    corners = _sided(_CORNERS)
    drives = {channel: dict(_SOLVER.get(channel, {})) for channel in (*_SOLVER, *_MOUTH, *_EYES)}
    drives["envelope"] |= {name + OVERRIDE: -share for name, share in corners.items()}
    for channel, pose in (_MOUTH | _EYES).items():
        for name, share in _sided(pose).items():
            drives[channel][name + SPEECH] = share
            if channel in _MOUTH and name not in corners:
                drives[channel][name + OVERRIDE] = -share
    return drives


_DRIVES = _drives()
_CONTROLS = tuple(dict.fromkeys(control for pose in _DRIVES.values() for control in pose))

RIG = Rig(
    name="cyberpunk",
    convention="Cyberpunk 2077's lip-sync tracks",
    controls=_CONTROLS,
    drives=_DRIVES,
    bounds={control: (-1.0, 0.0) for control in _CONTROLS if control.endswith(OVERRIDE)}
    | {name + SPEECH: (0.0, peak) for name, peak in _PEAKS.items()}
    | _BOUNDS,
)

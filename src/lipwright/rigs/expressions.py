"""What the eyes, the brows, the head and each expression drive, by role. Shares are tuned.

A face gets each entry for the roles that it has. Faces of bones have the same roles as faces of shapes.
"""

from lipwright.model.rig import TURN_DEGREES, Pose
from lipwright.motion.channels import GAZE_DEGREES, NOD_DEGREES
from lipwright.motion.expressions import EXPRESSIONS
from lipwright.rigs.roles import HEAD_BONE, Cast

_LOOK = GAZE_DEGREES / 30  # a shape for gaze turns an eye by about 30 degrees
_TURN = GAZE_DEGREES / TURN_DEGREES
# A head keeps only one way to turn its eyes: ARKit's shapes, one shape for both eyes, or bones.
_LIFE: dict[str, Pose] = {
    "blink": {"eyeBlink": 1.0},
    "look_left": {
        "eyeLookOutLeft": _LOOK, "eyeLookInRight": _LOOK, "lookLeft": _LOOK, "leftEyeYaw": _TURN, "rightEyeYaw": _TURN
    },
    "look_right": {
        "eyeLookInLeft": _LOOK, "eyeLookOutRight": _LOOK, "lookRight": _LOOK, "leftEyeYaw": -_TURN,
        "rightEyeYaw": -_TURN,
    },
    "look_up": {"eyeLookUp": _LOOK, "eyeWide": 0.05, "leftEyePitch": -_TURN, "rightEyePitch": -_TURN},
    "look_down": {"eyeLookDown": _LOOK, "leftEyePitch": _TURN, "rightEyePitch": _TURN},
    "brows": {"browInnerUp": 0.3, "browOuterUp": 0.3},
    "lids": {"eyeBlink": 0.045},
    "wide": {"eyeWide": 0.6},
    "breath": {"noseSneer": 0.04},
    "head_pitch": {"headPitch": 1.0},
    "head_yaw": {"headYaw": 1.0},
    "head_roll": {"headRoll": 1.0},
    "nod": {"headPitch": NOD_DEGREES / TURN_DEGREES, HEAD_BONE: 1.0},
}  # fmt: skip
# For faces that have a shape for the whole of an emotion, as VRM's do.
# The first that the face has is used.
_WHOLE_EXPRESSIONS: dict[str, tuple[Pose, ...]] = {
    "smile": ({"happy": 1.0},),
    "frown": ({"angry": 0.4, "sad": 0.4},),
    "scowl": ({"angry": 1.0},),
    "surprise": ({"surprised": 1.0},),
    "sadness": ({"sad": 1.0},),
    "fear": ({"surprised": 0.6, "sad": 0.4},),
    "disgust": ({"angry": 0.6, "sad": 0.3},),
    "relaxed": ({"relaxed": 1.0}, {"happy": 0.3}),
    "contempt": ({"relaxed": 0.5, "angry": 0.25},),
    "doubt": ({"angry": 0.25, "sad": 0.25},),
    "pain": ({"angry": 0.5, "sad": 0.6},),
    "laugh": ({"happy": 1.0},),
}


def life_drives(cast: Cast) -> dict[str, Pose]:
    """What each channel that is not the mouth's adds to the controls."""
    return {channel: cast.pose(pose) for channel, pose in _LIFE.items()}


def expression_poses(cast: Cast) -> dict[str, Pose]:
    """The pose of each expression that the face can show."""
    options = {name: (*_WHOLE_EXPRESSIONS.get(name, ()), pose) for name, pose in EXPRESSIONS.items()}
    poses = {name: next(filter(None, map(cast.pose, choices)), {}) for name, choices in options.items()}
    # A dropped jaw alone shows no emotion.
    return {name: pose for name, pose in poses.items() if pose.keys() - set(cast["jawOpen"])}

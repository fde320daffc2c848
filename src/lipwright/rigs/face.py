"""From a performance to the weights of one rig's controls. `pose_face` is traced into the runtime."""

import zlib
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from lipwright.model.arrays import Bools, Floats, Ints, change_where, clamp, possibly
from lipwright.model.emotions import WORDS
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.phones import PHONE_INDEX, PHONES, VISEME_OF, VISEMES
from lipwright.model.rig import HEAD_TURNS, TURN_DEGREES, Lips, Pose, Rig
from lipwright.model.timeline import NEUTRAL
from lipwright.motion.channels import (
    ARTICULATORS,
    CHANNELS,
    COLUMN,
    EYES,
    GAZE_DEGREES,
    LIFE,
    LOOK_COLUMNS,
    LOOKS,
    MOUTH,
    NOD_DEGREES,
    PHONE_OF_VISEME,
)
from lipwright.motion.expressions import EXPRESSIONS, OF_THE_VOICE, meaning_of, shares_of
from lipwright.motion.mouth import POSES, touch
from lipwright.motion.style import Dials, Style, dials_of
from lipwright.rigs.mixer import Mixer, mix, mixer_for, refine
from lipwright.rigs.roles import HEAD_BONE

PRESS_MM = 0.15  # how far sealed lips press into each other, so that rounding a weight cannot part them
SQUASH_MM = 0.6  # the most that they may
_PAIRED = ("jawOpen", "mouthClose")  # the second, without as much of the first, caves the lips in
_CLOSERS = 2  # the most that are used. The runtime needs the same number on every head, so those it lacks are empty
_FAINT = 0.05  # the weight under which an expression takes less than its full part in the mix
_IS_ARTICULATOR = (np.arange(len(CHANNELS)) < len(ARTICULATORS)).astype(np.float32)
# What shows an expression on a face that has a pose only for a commoner one, and by how much.
_STAND_INS = {"laugh": ("smile", 1.0), "relaxed": ("smile", 0.3), "disgust": ("scowl", 0.7), "pain": ("scowl", 0.7)}
_LAUGH = list(EXPRESSIONS).index("laugh")
_LIFE, _EYES = slice(-len(LIFE), None), slice(-len(EYES), None)
# What a gaze to the left and upwards gives each of EYES, before negative values are dropped.
_SPLIT = np.array([[1, -1, 0, 0, 0], [0, 0, 1, -1, -1]], np.float32)
_NET = np.concatenate([_SPLIT[:, :-1].T @ _SPLIT, np.zeros((1, len(EYES)), np.float32)])
_IS_LIDS = np.array(EYES) == "lids"
CONTACT_VISEMES = [VISEMES.index("PP"), VISEMES.index("FF")]


class LipTables(NamedTuple):
    """A head's `Lips`, and the poses that set their gap. Rigs with no geometry have lips that never meet."""

    measured: Bools
    rest: Floats
    moves: Floats
    scale: Floats
    floor: Floats  # the least gap
    parting: Floats  # 1 for each control that holds the lips apart
    levers: Floats  # the pose that widens the gap, and then those that narrow it
    leverage: Floats  # how much of each moves each pair by a millimetre; 0 for pairs that do not follow the gap


class FaceTables(NamedTuple):
    """A rig, as arrays. The last axis runs over its controls."""

    matrix: Floats  # see `drive_matrix`
    boosts: Floats  # a column: how much more than usual each phone moves the articulators
    turns: Floats  # how far each of the LIFE channels turns this head, as a gaze in EYES
    sides: Floats  # 1 for a control of the left half, -1 for the right, and 0 for the eyes' and the rest
    rest: Floats
    low: Floats
    high: Floats
    expressions: Floats  # a row for each of `expression_names`
    overrides: Floats  # how far each MOUTH channel mutes an expression's use of a control
    partners: Ints  # the control whose weight this one may not pass; most are their own
    mixer: Mixer
    lips: LipTables


def vector(rig: Rig, pose: Pose) -> Floats:
    return np.array([pose.get(control, 0.0) for control in rig.controls], np.float32)


def drive_matrix(rig: Rig) -> Floats:
    """What each channel adds to each control."""
    column = {control: index for index, control in enumerate(rig.controls)}
    matrix = np.zeros((len(CHANNELS), len(column)), np.float32)
    for row, channel in enumerate(CHANNELS):
        viseme = VISEME_OF[channel.removeprefix("phone_")] if channel in LOOKS else ""
        for control, share in rig.drives.get(channel, rig.drives.get(f"viseme_{viseme}", {})).items():
            matrix[row, column[control]] = share * rig.multipliers.get(viseme, 1.0)
    return matrix


def gap(lips: Lips, weights: Floats) -> Floats:
    """The millimetres between the lips on each frame; negative where they overlap."""
    return (weights @ lips.moves + lips.rest).min(axis=-1)


def expression_names(rig: Rig) -> tuple[str, ...]:
    """The built-in expressions, in their own order, and then the rig's. Even with no shapes, one changes the manner."""
    return tuple({**EXPRESSIONS, **rig.expressions})


def face_tables(rig: Rig) -> FaceTables:
    matrix = drive_matrix(rig)
    low, high = np.array([rig.bounds.get(control, (0, 1)) for control in rig.controls], np.float32).reshape(-1, 2).T
    # Speech mutes an expression's use of the same control, and a closure mutes whatever else would part the lips.
    overrides = np.maximum(matrix[: len(MOUTH)], 0) * vector(rig, dict.fromkeys(rig.mixing.limits, 1.0))
    slight = {control: limit.ceilings[1] < 0.5 for control, limit in rig.mixing.limits.items()}
    overrides[COLUMN["close"]] = vector(rig, slight)
    jaws, closes = ([i for i, c in enumerate(rig.controls) if rig.roles.get(c) == role] for role in _PAIRED)
    partners = np.arange(len(rig.controls))
    if jaws and not (rig.lips and rig.lips.rests_open):
        partners[closes] = jaws[0]
    return FaceTables(
        matrix,
        np.array([[rig.multipliers.get(VISEME_OF[phone], 1.0) - 1] for phone in PHONES], np.float32),
        _head_turns(rig, matrix),
        np.array([_side(rig.roles.get(control, "")) for control in rig.controls], np.float32),
        vector(rig, rig.rest),
        low.copy(),
        high.copy(),
        np.stack([vector(rig, _expression_pose(rig, name)) for name in expression_names(rig)]),
        overrides,
        partners,
        mixer_for(rig.controls, rig.mixing),
        _lip_tables(rig, matrix),
    )


def unmeasured_lips(controls: int) -> Lips:
    return Lips(np.full(1, 1e3), np.zeros((controls, 1)), 1.0, {}, (), ())


def pose_face(
    face: FaceTables, dials: Dials, performance: Floats, shown: Floats | None = None, *, silent: bool = False
) -> Floats:
    """The weights of the controls, for rows of a performance and of the strengths of the face's expressions.

    `silent` promises that the mouth's channels are 0, which saves the work of closures.
    """
    if not silent and possibly(face.boosts):
        boost = np.maximum(performance[:, LOOK_COLUMNS] @ face.boosts, -1)
        performance = performance * (1 + boost * _IS_ARTICULATOR)
    close, envelope, laugh, swell, lean = (
        performance[:, COLUMN[name] : COLUMN[name] + 1] for name in ("close", "envelope", "laugh", "swell", "lean")
    )
    uneven = 1 + lean * face.sides
    spoken: Floats = (_holding_gaze(face, dials, performance) @ face.matrix) * uneven
    weights = spoken
    lips, floor = face.lips, face.lips.floor
    if possibly(laugh) or (shown is not None and possibly(shown[:, 1:])):
        expression = laugh * face.expressions[_LAUGH] + (0 if shown is None else shown @ face.expressions)
        overrides = np.minimum(performance[:, : len(MOUTH)] @ face.overrides, 1)
        worn = np.minimum(np.abs(expression).max(axis=1, keepdims=True, initial=0) / _FAINT, 1)
        mixed = mix(face.mixer, dials, expression, spoken, envelope, overrides, (1 + swell) * uneven)
        weights = spoken + worn * (mixed - spoken)
        if not silent and possibly(lips.measured):  # a smile may narrow the gap, but must not swallow the vowels
            opening = _gaps(lips, spoken).min(axis=1, keepdims=True) - floor - lips.scale
            floor = floor + worn * (1 - close) * envelope * np.maximum(opening, 0)
    weights = clamp(weights + face.rest, face.low, face.high)
    if possibly(lips.measured):
        if not silent:
            weights = change_where(close[:, 0] > 0.2, partial(_seal, face), weights, close)
        # Lips that would pass through each other are parted.
        push = ((floor - _gaps(lips, weights)) * lips.leverage[0]).max(axis=1, keepdims=True)
        weights = clamp(weights + np.maximum(push, 0) * lips.levers[0], face.low, face.high)
    return refine(face.mixer, np.minimum(weights, weights.take(face.partners, axis=1)))


def perform_visemes(visemes: Floats) -> Floats:
    """A performance, for rows of weights in the order of `phones.VISEMES`."""
    poses = POSES[[PHONE_INDEX[PHONE_OF_VISEME[viseme]] for viseme in VISEMES]]
    poses[CONTACT_VISEMES] = 0  # `touch` makes these
    contacts = visemes[:, CONTACT_VISEMES]
    touching, spoken = contacts.sum(axis=1, keepdims=True), visemes[:, 1:].sum(axis=1, keepdims=True)
    # `touch` takes the contacts' part out of the other shapes, which a crossfade has already done.
    room = np.maximum(np.maximum(1 - touching, np.minimum(spoken - touching, 1)), 1e-6)
    still = np.zeros((len(visemes), len(LIFE)), np.float32)
    return np.concatenate([touch(visemes @ poses / room, contacts), np.minimum(spoken, 1), still], axis=1)


def viseme_weights(rig: Rig) -> Floats:
    """The weights of the controls for each of `phones.VISEMES`, whole."""
    return Face(rig, Style()).pose(perform_visemes(np.eye(len(VISEMES), dtype=np.float32)))


class Face:
    """A rig's tables under one style.

    Its `style` has the character's name mixed into the seed. Streams and idle clips use that, so that no two characters
    blink together. A line needs no more than its recording to tell it apart.
    """

    def __init__(self, rig: Rig, style: Style) -> None:
        path = rig.head.path if rig.head else rig.path
        name = path.stem if path else ""
        self.style = replace(style, seed=style.seed + zlib.crc32(name.encode(errors="replace")))
        self.rig, self.tables, self.dials = rig, face_tables(rig), dials_of(self.style)
        self.expressions = expression_names(rig)
        self.check_expression(style.expression)
        self.base = shares_of(style.expression, style.intensity, self.expressions)  # shown where nothing else is

    @property
    def vocabulary(self) -> dict[str, tuple[int, float]]:
        """For each word that the face can show, the place of its expression in `expressions`, and its intensity."""
        meanings = WORDS | {name: (name, 1.0) for name in self.expressions}
        return {
            word: (self.expressions.index(name), intensity)
            for word, (name, intensity) in meanings.items()
            if self.can_show(word)
        }

    def check_expression(self, name: str) -> None:
        if not meaning_of(name, self.expressions):
            raise LipwrightError(
                f"There is no expression called {name!r}. Choose from {', '.join(self.expressions)}, "
                "give a word such as angry or cheerful, or define it in a rig file."
            )

    def can_show(self, name: str) -> bool:
        meant = meaning_of(name, self.expressions)
        return any(other in (NEUTRAL, *OF_THE_VOICE) or _expression_pose(self.rig, other) for other in meant)

    def shares(self, name: str, intensity: float) -> Floats:
        """The strengths for an expression that a caller asks for by name, which the rig must be able to show."""
        check_range("intensity", intensity, 0, 1)
        self.check_expression(name)
        if not self.can_show(name):
            raise LipwrightError(
                f"{self.rig.name} has no shapes for the expression {name!r}. A rig file can name some."
            )
        return shares_of(name, intensity, self.expressions)

    def pose(self, performance: Floats, shown: Floats | None = None) -> Floats:
        return pose_face(self.tables, self.dials, performance, shown)


face_for = lru_cache(maxsize=16)(Face)


def _expression_pose(rig: Rig, name: str) -> Pose:
    if name == NEUTRAL or name not in rig.expressions:
        other, share = _STAND_INS.get(name, ("", 0.0))
        return {control: share * weight for control, weight in rig.expressions.get(other, {}).items()}
    return rig.expressions[name]


def _side(role: str) -> int:
    return 0 if role.startswith(("eyeBlink", "eyeLook", "look")) else role.endswith("Left") - role.endswith("Right")


def _head_turns(rig: Rig, matrix: Floats) -> Floats:
    pitch, yaw, _ = HEAD_TURNS
    gazes = {yaw: (TURN_DEGREES, 0), pitch: (0, -TURN_DEGREES), HEAD_BONE: (0, -NOD_DEGREES)}
    degrees = np.reshape([gazes.get(rig.roles.get(control, ""), (0, 0)) for control in rig.controls], (-1, 2))
    return (matrix[_LIFE] @ degrees @ _SPLIT / GAZE_DEGREES).astype(np.float32)


def _holding_gaze(face: FaceTables, dials: Dials, performance: Floats) -> Floats:
    """The performance with the eyes turned against the head, so that they stay on their target, and the lids after."""
    saccades, blinks = dials["saccades"].astype(np.float32), dials["blinks"].astype(np.float32)
    eyes = np.maximum(performance[:, _EYES] @ _NET - saccades * (performance[:, _LIFE] @ face.turns), 0)
    return np.concatenate([performance[:, : -len(EYES)], eyes * np.where(_IS_LIDS, blinks, 1)], axis=1)


def _lip_tables(rig: Rig, matrix: Floats) -> LipTables:
    lips = rig.lips or unmeasured_lips(len(rig.controls))
    parts = gap(lips, np.eye(len(rig.controls))) > lips.rest.min() + 0.1 * lips.scale
    levers = np.stack([vector(rig, pose) for pose in (lips.opener, *lips.closers, *[{}] * _CLOSERS)[: 1 + _CLOSERS]])
    slopes = levers @ lips.moves
    ways = np.where(np.arange(len(levers)) == 0, 1, -1)[:, None]
    # Only the pairs of points that move with the gap as a whole can be brought to a given distance.
    useful = ways * slopes > 0.1 * np.abs(slopes).max(axis=1, keepdims=True)
    tables = (
        lips.rest,
        lips.moves,
        lips.scale,
        min(float(lips.rest.min()), 0) - SQUASH_MM * lips.scale,
        parts & (matrix[COLUMN["jaw_shut"]] == 0),
        levers,
        useful / np.where(useful, slopes, 1),
    )
    return LipTables(np.array(rig.lips is not None), *(np.array(table, np.float32) for table in tables))


def _gaps(lips: LipTables, weights: Floats) -> Floats:
    return weights @ lips.moves + lips.rest


def _seal(face: FaceTables, weights: Floats, close: Floats) -> Floats:
    """Shut what a closure has left open on this head."""
    lips, firmness = face.lips, np.square(np.square(close))
    for closer in range(1, len(lips.levers)):
        if not possibly(leverage := lips.leverage[closer]):
            continue
        needed = (-PRESS_MM * lips.scale - _gaps(lips, weights)) * leverage + (leverage == 0)
        pull = clamp(needed.min(axis=1, keepdims=True))
        weights = clamp(weights + pull * firmness * lips.levers[closer], face.low, face.high)
    # Where the closers fall short, or the head has none, whatever holds the lips apart is eased off.
    parting = weights * lips.parting
    excess = _gaps(lips, weights) / np.maximum(parting @ lips.moves, 1e-9)
    return weights - clamp(excess.min(axis=1, keepdims=True)) * firmness * parting

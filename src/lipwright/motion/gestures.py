"""How the head, the eyes and the brows go with speech. Traced into the runtime.

Each row of sound says where each gesture wants to be: this syllable is stressed, a thought has just begun. A frame is a
weighted mean of the rows before it, so the face follows smoothly however the rows jump. What happened further back is
carried from row to row as marks. Nothing here looks ahead, so a stream gets the same gestures as a recording.
"""

import numpy as np

from lipwright.model.arrays import FAR, Bools, Floats, Ints, clamp, map_arrays
from lipwright.model.phones import PHONES, SILENCE, VOICE, VOWELS
from lipwright.model.rig import TURN_DEGREES
from lipwright.model.timeline import FRAME_RATE
from lipwright.motion.channels import GAZE_DEGREES, LIFE, NOD_DEGREES
from lipwright.motion.draws import draws, phases
from lipwright.motion.expressions import ease
from lipwright.motion.life import PAUSE, pause_ranks
from lipwright.motion.manner import Manner, widening
from lipwright.motion.mouth import PHASES
from lipwright.motion.sounds import Sounds

# Seconds, decibels and semitones. All are tuned, so that the head moves as far and as fast as real speakers' do.
SPAN = 56  # rows that reach a frame
MEMORY = 3.2  # after which no sound matters to a frame
_THOUGHT_GAP = 0.4  # a pause this long ends a thought
_STRESS_DB = 9.0  # a vowel this far below loud speech has no stress
_HIGH = 4.0  # of a pitch that lifts the head
_CLEAR_DB, _OCTAVE_ERROR = -18.0, 11.0  # the pitch of a fainter vowel, or a higher one, is too often wrong
# A laugh is burst after burst of voice with no consonant but "h". A burst rises this far within so many rows.
_BURST_DB, RISE_ROWS = 14.0, 5
_BURST_GAP, _LAUGH = 0.305, 0.325  # the most between two bursts, and the least from the first to the one that tells
_BREATH_DB = (-42.0, -12.0)  # a breath lies between these, and well above the noise
_NOISE_RISE = 25.0  # decibels a second by which the estimate of the noise can rise, so a steady sound is no breath

_DEGREE, _LOOK = 1 / TURN_DEGREES, 1 / GAZE_DEGREES
# For each gesture: the seconds after a row at which it counts most and at which it ends, and what it does at 1.
_GESTURES: dict[str, tuple[float, float, dict[str, float]]] = {
    "pitch": (0.2, 0.52, {"head_pitch": 2.1 * _DEGREE}),
    "yaw": (0.2, 0.55, {"head_yaw": 2.7 * _DEGREE}),
    "roll": (0.22, 0.55, {"head_roll": 2.4 * _DEGREE}),
    "beat": (0.11, 0.36, {"nod": 3.0 / NOD_DEGREES}),
    "brows": (0.12, 0.55, {"brows": 2.0, "wide": 0.3}),
    "lift": (0.2, 0.5, {"head_pitch": -3.0 * _DEGREE, "head_roll": 1.0 * _DEGREE, "brows": 0.7}),
    "aside": (0.02, 0.05, {"look_left": 8 * _LOOK}),
    "upwards": (0.02, 0.05, {"look_up": 6 * _LOOK}),
    "emphasis": (0.12, 0.5, {"swell": 0.9}),
    "engaged": (0.2, 0.5, {"swell": -0.2, "lean": 0.1}),
    "assent": (0.16, 0.45, {"nod": 5.0 / NOD_DEGREES}),
    "effort": (0.15, 0.4, {}),
    "laugh": (0.12, 0.56, {}),
    "bounce": (0.04, 0.12, {}),
    "breath": (0.15, 0.4, {}),
}
GESTURES = len(_GESTURES)
_AT = {name: slice(index, index + 1) for index, name in enumerate(_GESTURES)}
_PEAKS, _ENDS = (np.array([gesture[part] for gesture in _GESTURES.values()]) for part in (0, 1))
_AGO = (np.arange(PHASES)[:, None] / PHASES + np.arange(SPAN)[::-1])[..., None] / FRAME_RATE
_BUMPS = np.minimum(ease(_AGO / _PEAKS), ease((_ENDS - _AGO) / (_ENDS - _PEAKS)))
SMOOTHING = (_BUMPS / _BUMPS.sum(axis=1, keepdims=True)).astype(np.float32)  # phases, rows, gestures
_SUM = np.ones((1, SPAN), np.float32)  # a product is quicker than a sum along a middle axis
# How much larger each gesture gets with a wider mouth, with a quicker manner and with a shyer one.
_GROWTH = np.array(
    [
        [growth.get(name, 0) for name in _GESTURES]
        for growth in (
            {"pitch": 0.5, "yaw": 0.5, "roll": 0.5, "beat": 1.5, "brows": 0.7, "aside": -0.7, "upwards": -0.7},
            {"pitch": 0.7, "yaw": 0.7, "roll": 0.7, "beat": 1.2, "assent": 0.5},
            {"aside": 1, "upwards": 1},
        )
    ],
    np.float32,
)
# What follows from several gestures at once: the voice's strain, a laugh, and its bounce.
_DERIVED = ({"wide": 0.6}, {"laugh": 1.0, "head_pitch": -2.5 * _DEGREE}, {"nod": 1.3})
_EFFECTS = np.array(
    [[does.get(name, 0) for name in LIFE] for does in (*(gesture[2] for gesture in _GESTURES.values()), *_DERIVED)],
    np.float32,
)

# Waves whose heights the head takes up whenever it moves: two for each axis, then the size of a beat and of the brows.
_SPEEDS = 2 * np.pi * np.array([0.47, 0.38, 0.43, 0.17, 0.13, 0.21, 0.71, 0.29])
# Whether a phone is a vowel, and whether it tells against a laugh. A stream's listener half hears consonants between
# the bursts of a laugh, so even a little belief in a wordless voice outweighs them.
_KINDS = np.array(
    [(1, -5) if phone == VOICE else (phone in VOWELS, phone not in (*VOWELS, SILENCE, "HH")) for phone in PHONES],
    np.float32,
)

# The marks. First, when there last was speech, a high pitch, a low one, another's speech and a burst, and the level of
# the noise. Then the pause that takes a blink, and when there last was a gap between thoughts, a cause for the head to
# move, and a sign that this is no laugh.
SPOKEN, HIGH, LOW, OTHER, BURST, NOISE, PAUSED, IDLE, MOVED, SOBER = range(10)
NO_MARKS = np.full((1, SOBER + 1), -FAR)


def gesture_rows(seed: Ints, sounds: Sounds, spoken: Bools, ends: Floats, before: Floats) -> tuple[Floats, Floats]:
    """The marks and the gestures of the latest rows, which end at `ends`, going on from the marks of the row before.

    `sounds` has some rows more, before these. Each moment is dated by the end of the row that reveals it.
    """
    count = ends.shape[1]
    ends, spoken = ends[..., None], spoken[..., None]
    _, loudness, _, noise, effort, pitch, voiced, other = map_arrays(lambda rows: rows[:, -count:, None], sounds)
    kinds = sounds.shares[:, -count:] @ _KINDS
    stress = kinds[..., :1] * clamp(1 + loudness / _STRESS_DB) * clamp(0.8 + 0.07 * pitch, 0.5, 1.2)

    clear = voiced & (kinds[..., :1] > 0.5) & (loudness > _CLEAR_DB) & (pitch < _OCTAVE_ERROR)
    high = clear & (pitch > _HIGH)
    risen = loudness - np.maximum(sounds.loudness[:, -count - RISE_ROWS : -RISE_ROWS, None], -30)
    events = np.concatenate([spoken, high, clear & ~high, other, risen > _BURST_DB], axis=2)
    quietest = _NOISE_RISE * ends - np.maximum(loudness, noise)
    heard = _latest(before[:, :PAUSED], np.concatenate([np.where(events, ends, -FAR), quietest], axis=2))
    since = (ends - heard).astype(np.float32)
    silent = since[..., SPOKEN : SPOKEN + 1]
    sober = (kinds[..., 1:] > 0.35) | (since[..., BURST : BURST + 1] > _BURST_GAP) | (silent > _BURST_GAP)
    events = np.concatenate([silent > _THOUGHT_GAP + 0.005, (stress > 0.2) | (silent > PAUSE + 0.005), sober], axis=2)
    ranks = pause_ranks(np.abs(silent - PAUSE) < 0.005, ends)
    phrased = _latest(before[:, PAUSED:], np.concatenate([ranks, np.where(events, ends, -FAR)], axis=2))

    engaged = clamp(1.5 - 1.3 * silent)
    # The head goes to a new pose on each stressed syllable, holds it between them, and drifts on in a pause.
    moved = np.maximum(phrased[..., 2:3], np.floor(ends + 0.005))
    waves = np.cos(moved * _SPEEDS + phases(seed, len(_SPEEDS))).astype(np.float32)
    sizes = 0.7 + 0.3 * waves[..., 6:7]
    # A high pitch lifts the head, and one at the end of a phrase holds it there, as on a question.
    asks = (since[..., HIGH : HIGH + 1] < np.minimum(since[..., LOW : LOW + 1], 0.805)).astype(np.float32)
    assents = (np.abs(since[..., OTHER : OTHER + 1] - 0.355) < 0.11) & (silent > _THOUGHT_GAP + 0.005)
    above_noise = heard[..., NOISE:] - quietest
    breathes = (above_noise > 10) & (silent > 0.105) & (loudness > _BREATH_DB[0]) & (loudness < _BREATH_DB[1])
    gestures = [
        (waves[..., :3] + 0.35 * waves[..., 3:6]) * engaged,
        stress * sizes,
        stress * clamp(0.3 + 1.5 * waves[..., 7:]),
        asks,
        _looking_away(seed, ends, phrased[..., 1:2], silent),
        stress,
        engaged,
        assents * sizes,
        effort * engaged,
        (heard[..., BURST : BURST + 1] - phrased[..., 3:] > _LAUGH).astype(np.float32),
        clamp(1 + loudness / 30),
        breathes * np.where(voiced, np.float32(0.3), np.float32(1)),  # parts of a breath ring, and seem to have a pitch
    ]
    return np.concatenate([heard, phrased], axis=2), np.concatenate(gestures, axis=2)


def smoothed(gestures: Floats, window: Ints, weights: Floats) -> Floats:
    """The gestures on each frame, from the SPAN rows that have ended before it and from SMOOTHING at its phase."""
    return (_SUM @ (gestures.take(window, axis=0) * weights))[:, 0]


def breathing(gestures: Floats) -> Floats:
    """How far a breath that is heard parts the lips. A click is too short to."""
    return ease(2.2 * gestures[:, _AT["breath"]] - 0.6)


def acted(gestures: Floats, manner: Manner) -> Floats:
    """What the smoothed gestures add to the LIFE channels."""
    wider = widening(gestures[:, _AT["effort"]], manner) * gestures[:, _AT["engaged"]]
    sizes = np.maximum(1 + np.concatenate([wider, manner.pace, manner.shy], axis=1) @ _GROWTH, 0)
    # Sobbing comes in bursts too, so an emotion that was asked for keeps the smile away.
    laughing = ease(1.6 * gestures[:, _AT["laugh"]])
    strain = np.maximum(wider, 0) * (0.3 + gestures[:, _AT["emphasis"]]) * (1 - laughing)
    derived = [strain, laughing * np.maximum(1 - 2 * manner.told, 0), laughing * gestures[:, _AT["bounce"]]]
    return np.concatenate([gestures * sizes, *derived], axis=1) @ _EFFECTS


def _latest(before: Floats, values: Floats) -> Floats:
    return np.maximum(np.maximum.accumulate(values, axis=1), before[:, None])


def _looking_away(seed: Ints, ends: Floats, began: Floats, silent: Floats) -> Floats:
    """Most thoughts begin with the eyes elsewhere. They are back within 1.6 s, or else when the thought ends."""
    drawn = draws(seed, np.array([20, 21, 22]), np.floor(np.maximum(began, 0) + 0.005)).astype(np.float32)
    length = (0.6 + drawn[..., :1]) * (drawn[..., :1] > 0.15)
    away = (ends - began < length) & (silent < _THOUGHT_GAP + 0.005)
    aside, upwards = 2 * drawn[..., 1:2] - 1, 2 * drawn[..., 2:] - 1
    return np.concatenate([np.sign(aside) * 0.6 + 0.5 * aside, upwards], axis=2) * away

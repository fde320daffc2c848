"""Clips: a timeline performed on a rig, and a rig left to idle."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip, Cue
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.phones import SILENCE
from lipwright.model.rig import TURN_DEGREES, Rig
from lipwright.model.timeline import FRAME_RATE, Note, Phone, Prosody, Timeline, fill_gaps
from lipwright.motion.channels import GAZE_DEGREES, LIFE, MOUTH, NOD_DEGREES
from lipwright.motion.expressions import FADE, ease
from lipwright.motion.line import by_loudness, openings, overheard, perform_line
from lipwright.motion.performer import contact, settled, tuning_for, with_posture
from lipwright.motion.style import Style
from lipwright.rigs.face import Face, face_for

MIN_FPS, MAX_FPS = 1, 240
MAX_IDLE_SECONDS = 600
_DEFAULT = Style()


def animate(
    timeline: Timeline, rig: Rig, *, fps: float = 30, style: Style = _DEFAULT, frames: range | None = None
) -> Clip:
    """The line on this face. The clip starts and ends at rest. With `frames`, it has only those rows of the whole."""
    times = _frame_times(timeline.duration + max(style.offset, 0), fps)
    wanted = slice(None) if frames is None else slice(frames.start, frames.stop)
    timeline = overheard(timeline) if style.listening else timeline
    if rig.drawings:
        return _draw(timeline, rig, times[wanted], fps, style)
    clip, spoke = _perform(timeline, face_for(rig, style), times[wanted], fps, style, end=times[-1], loops=False)
    if not spoke and frames is None and len(times) > 2 and any(phone.phoneme != SILENCE for phone in timeline.phones):
        raise LipwrightError(
            f"There is speech, but the mouth of {rig.name} would not move. "
            "Check the jaw and lip strength, the offset, the noise floor, and what the rig's sounds drive."
        )
    return clip


def animate_idle(rig: Rig, *, seconds: float, fps: float, style: Style) -> Clip:
    """The face with no line to speak, as a clip that loops."""
    check_range("seconds", seconds, 1, MAX_IDLE_SECONDS)
    times = _frame_times(seconds, fps)
    style = replace(style, driver="phones", offset=0.0)
    silence = Timeline((Phone(SILENCE, 0.0, float(times[-1])),))
    face = face_for(rig, style)
    clip, _ = _perform(silence, face, times, fps, face.style, end=times[-1], loops=True)
    if (clip.weights == face.tables.rest).all():
        raise LipwrightError(
            f"An idle clip would move nothing on {rig.name}. It needs shapes for blinks or gaze, or an expression."
        )
    return replace(clip, name="idle", loops=True)


def _frame_times(seconds: float, fps: float) -> Floats:
    check_range("fps", fps, MIN_FPS, MAX_FPS)
    return np.arange(math.ceil(seconds * fps - 1e-6) + 1) / fps


def _perform(
    timeline: Timeline, face: Face, times: Floats, fps: float, style: Style, *, end: float, loops: bool
) -> tuple[Clip, bool]:
    """The clip, which is at rest at 0 and at `end`, and whether the mouth moves in it."""
    rig = face.rig
    weights, turns = np.empty((len(times), len(rig.controls)), np.float32), np.empty((len(times), 7), np.float32)
    contacts = np.empty(len(times), bool)
    speaks = face.tables.matrix[: len(MOUTH)].any(axis=1)
    spoke = False
    blocks = perform_line(timeline, times - style.offset, style, face.expressions, fps=fps, smoothing=rig.smoothing)
    for block, performance, shown in blocks:
        margin = np.minimum(times[block], end - times[block])
        contacts[block] = contact(performance, margin) > 0.999
        performance = settled(performance, margin)
        if shown is not None and not loops:
            shown = shown * ease(margin / FADE).astype(np.float32)[:, None]
        performance = with_posture(tuning_for(style, fps, rig.smoothing), performance, shown)
        weights[block] = face.pose(performance, shown)
        turns[block] = performance[:, -len(LIFE) :] @ _turn_matrix(style.saccades)
        spoke = spoke or bool((performance[:, : len(MOUTH)].max(axis=0)[speaks] > 1e-3).any())
    return Clip(rig, fps, weights, contacts, (), _with_notes(timeline, face, style), turns=turns), spoke


@cache
def _turn_matrix(holds_gaze: bool) -> Floats:
    """From the LIFE channels to the columns of `Clip.turns`. Eyes that hold their target turn against the head."""
    pitch, yaw, roll, nod, left, up = (
        np.array(LIFE) == name for name in ("head_pitch", "head_yaw", "head_roll", "nod", "look_left", "look_up")
    )
    head = np.stack([TURN_DEGREES * pitch + NOD_DEGREES * nod, TURN_DEGREES * yaw, TURN_DEGREES * roll], axis=1)
    eye = np.stack([-GAZE_DEGREES * up, GAZE_DEGREES * left], axis=1) - holds_gaze * head[:, :2]
    return np.radians(np.hstack([head, eye, eye])).astype(np.float32)


def _with_notes(timeline: Timeline, face: Face, style: Style) -> Timeline:
    asked = {span.name: (span.start, span.end) for span in timeline.expressions}
    asked[style.expression] = (0.0, timeline.duration)
    notes = [
        Note(
            "expression", *span, f"{face.rig.name} has no shapes for the expression {name!r}. A rig file can name some."
        )
        for name, span in asked.items()
        if not face.can_show(name)
    ]
    return replace(timeline, notes=(*timeline.notes, *notes)) if notes else timeline


def _draw(timeline: Timeline, rig: Rig, times: Floats, fps: float, style: Style) -> Clip:
    from lipwright.motion.cues import cues  # most rigs have no drawings

    sounds = timeline if style.driver == "phones" else by_loudness(timeline, style)
    if style.offset:
        sounds = _delayed(sounds, style.offset)
    shown = cues(sounds, rig.drawings, fps=fps, opening=lambda at: openings(timeline, style, at - style.offset))
    return Clip(rig, fps, _one_hot(shown, rig, times), np.zeros(len(times), bool), shown, timeline)


def _delayed(timeline: Timeline, seconds: float) -> Timeline:
    moved = (phone._replace(start=phone.start + seconds, end=phone.end + seconds) for phone in timeline.phones)
    prosody = timeline.prosody
    if prosody and len(prosody.pitch):
        count, shift = len(prosody.pitch), round(seconds * FRAME_RATE)
        rows = np.arange(-shift, max(count, count - shift)).clip(0, count - 1)
        prosody = Prosody(prosody.loudness[rows], prosody.band_loudness[rows], prosody.pitch[rows])
    return replace(timeline, phones=fill_gaps(moved, timeline.duration + max(seconds, 0)), prosody=prosody)


def _one_hot(shown: tuple[Cue, ...], rig: Rig, times: Floats) -> Floats:
    """Weights of 1 for the drawing that shows on each frame."""
    if not shown:
        return np.zeros((len(times), len(rig.controls)), np.float32)
    cue = np.searchsorted([cue.start for cue in shown], times + 1e-6, side="right") - 1
    return np.equal.outer(np.array([cue.drawing for cue in shown]), rig.controls)[cue].astype(np.float32)

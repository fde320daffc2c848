"""The functions that voice.c calls, in Python. Each takes a voice and its face, and gives the changed voice.

Their other arguments are numbers in C, and here arrays of one number.
"""

from typing import NamedTuple

import numpy as np

from lipwright.live import clock, core
from lipwright.live.hearing import BLOCK
from lipwright.live.lipface import Stored
from lipwright.live.scene import bone_moves, shape_weights
from lipwright.model.arrays import Bools, Floats
from lipwright.motion import expressions
from lipwright.motion.style import Dials


class Voice(NamedTuple):
    """Every array of a voice."""

    dials: Dials
    tuning: core.LiveTuning
    state: core.StreamState
    clock: clock.Clock
    block: Floats  # what is to be heard
    shares: Floats  # the expression that is to be set, and whether there was room for it
    room: Bools
    performance: Floats  # the newest frame's
    posed: Floats
    weights: Floats  # what the host shows
    shapes: Floats
    bones: Floats


def example_voice(face: Stored, dials: Dials) -> Voice:
    """Only the shapes and the types of its arrays count."""
    tuning, state, zero = core.tune(dials), core.begin(expressions.holding(face.base)), np.zeros(1)
    _, performance = core.perform(tuning, state, zero, zero, zero, zero)
    _, weights = core.pose(tuning, face.character, state, performance, zero, zero)
    sound, scene = (
        np.zeros((1, BLOCK), np.float32),
        (shape_weights(face.scene, weights), bone_moves(face.scene, weights)),
    )
    return Voice(
        dials, tuning, state, clock.stopped_clock(), sound, face.base, zero > 0, performance, weights, weights, *scene
    )


def tune(voice: Voice, face: Stored) -> Voice:
    return voice._replace(tuning=core.tune(voice.dials))


def wear_base(voice: Voice, face: Stored) -> Voice:
    return voice._replace(state=voice.state._replace(spans=expressions.holding(face.base)))


def begin(voice: Voice, face: Stored) -> Voice:
    return voice._replace(state=core.begin(voice.state.spans), performance=np.zeros_like(voice.performance))


def interrupt(voice: Voice, face: Stored, now: Floats) -> Voice:
    return voice._replace(state=core.interrupt(voice.state, now))


def hear(voice: Voice, face: Stored, edge: Floats) -> Voice:
    return voice._replace(state=core.hear(voice.tuning, voice.state, voice.block, edge))


def hear_silence(voice: Voice, face: Stored, edge: Floats) -> Voice:
    return voice._replace(state=core.hear(voice.tuning, voice.state, None, edge))


def perform(voice: Voice, face: Stored, time: Floats, edge: Floats, start: Floats, end: Floats) -> Voice:
    state, performance = core.perform(voice.tuning, voice.state, time, edge, start, end)
    return voice._replace(state=state, performance=performance)


def perform_silence(voice: Voice, face: Stored, time: Floats, edge: Floats, start: Floats, end: Floats) -> Voice:
    state, performance = core.perform(voice.tuning, voice.state, time, edge, start, end, silent=True)
    return voice._replace(state=state, performance=performance)


def pose(voice: Voice, face: Stored, time: Floats, end: Floats) -> Voice:
    state, posed = core.pose(voice.tuning, face.character, voice.state, voice.performance, time, end)
    return voice._replace(state=state, posed=posed)


def pose_silence(voice: Voice, face: Stored, time: Floats, end: Floats) -> Voice:
    state, posed = core.pose(voice.tuning, face.character, voice.state, voice.performance, time, end, silent=True)
    return voice._replace(state=state, posed=posed)


def express(voice: Voice, face: Stored, at: Floats, now: Floats) -> Voice:
    spans, room = expressions.express(voice.state.spans, voice.shares[None], at, now)
    return voice._replace(state=voice.state._replace(spans=spans), room=room)


def wait_a_step(voice: Voice, face: Stored, now: Floats) -> Voice:
    return voice._replace(state=core.wait_a_step(voice.state, now))


def stop_clock(voice: Voice, face: Stored, now: Floats) -> Voice:
    return voice._replace(clock=clock.stopped_clock()._replace(now=now))


def steer(
    voice: Voice, face: Stored, elapsed: Floats, position: Floats, gap: Floats, newest: Floats, ended: Floats
) -> Voice:
    return voice._replace(clock=clock.steer(voice.dials, voice.clock, elapsed, position, gap, newest > 0, ended > 0))


def move_shapes(voice: Voice, face: Stored) -> Voice:
    return voice._replace(shapes=shape_weights(face.scene, voice.weights))


def move_bones(voice: Voice, face: Stored) -> Voice:
    return voice._replace(bones=bone_moves(face.scene, voice.weights))


# Those that run on every frame are compiled for speed, and the others for size.
OFTEN = (hear, hear_silence, perform, perform_silence, pose, pose_silence, wait_a_step, steer, move_shapes, move_bones)
SELDOM = (tune, wear_base, begin, interrupt, express, stop_clock)

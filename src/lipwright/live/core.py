"""The live path as pure functions over state of a fixed size. NumPy runs them, and so does the runtime.

Every array of a state, and every time, has a line for each stream. Times are seconds on the stream's own clock. `edge`
is the time at which the newest row ends. `tools/runtime` traces these functions and compiles them, so they and all that
they call keep to the rules in docs/runtime.md.
"""

from typing import NamedTuple

import numpy as np

from lipwright.live.drawings import Drawn, draw, drawing_table, nothing_drawn
from lipwright.live.hearing import Hearing, hear_block, no_hearing
from lipwright.live.visemes import REST, VisemeTuning, decide, tune_visemes, viseme_at
from lipwright.model.arrays import Bools, Floats, Ints, possibly, shifted
from lipwright.model.rig import Rig
from lipwright.model.timeline import FRAME_RATE
from lipwright.motion import expressions, performer
from lipwright.motion.channels import CONTACT_COLUMNS, MOUTH
from lipwright.motion.expressions import Spans, strengths
from lipwright.motion.gestures import GESTURES, NO_MARKS
from lipwright.motion.mouth import AVERAGED, HELD, REACH
from lipwright.motion.performer import HEAD_SETTLE, Rows, rows_of, settled, with_posture
from lipwright.motion.style import Dials
from lipwright.rigs.face import FaceTables, face_tables, pose_face
from lipwright.speech.listener import STRIDE

STEP = STRIDE / FRAME_RATE
LOOKAHEAD, LOOKAHEAD_RANGE = 0.05, (0.01, 0.5)  # seconds
# Seconds of sound past a frame that shape it, at most. With a longer look-ahead, the frame is only given out later.
MOST_AHEAD = 0.18
HISTORY = REACH + round(MOST_AHEAD * FRAME_RATE) + STRIDE  # rows
SLEEP_STEPS = 56  # of digital silence, after which no row holds a sound and the listener's memory stands still
# Beliefs about the newest sound change from step to step, so the mouth trails them: for the least and the most of
# these look-aheads, by so many seconds. Tuned.
_TRAIL = ((0.05, 0.12), (0.02, 0.005))
# Lips round before a sound, so a stream, which cannot know it in time, would snap to it. They trail for longer. They
# can be rounded or spread while they touch, so those two channels need not hurry for a closure.
_TRAILS = np.where(np.array(MOUTH) == "round", 1.8, 1)
_HURRIES = (~np.isin(MOUTH, ("round", "spread"))).astype(np.float32)
_ROW_ENDS = np.arange(1 - STRIDE, 1) / FRAME_RATE


class LiveTuning(NamedTuple):
    motion: performer.Tuning
    visemes: VisemeTuning
    kept: Floats  # for each of the mouth's channels, the share of the last frame in the next


class Character(NamedTuple):
    face: FaceTables
    drawings: Ints
    blends: Bools  # a mix of two of its frames can be shown


class StreamState(NamedTuple):
    hearing: Hearing
    rows: Rows
    decided: Ints  # the visemes of the latest rows
    mouth: Floats  # these three are the last frame's
    viseme: Ints
    drawn: Drawn
    spans: Spans


def tune(dials: Dials) -> LiveTuning:
    """`dials` has the style, and "fps", "lookahead", "gate" and the rig's "smoothing"."""
    motion = performer.tune(dials)
    trails = np.interp(dials["lookahead"], *_TRAIL) * _TRAILS
    kept = np.exp(-1 / (dials["fps"] * trails)) * motion.mouth.by_phones
    return LiveTuning(motion, tune_visemes(dials["lookahead"]), kept.astype(np.float32))


def character_of(rig: Rig) -> Character:
    return Character(face_tables(rig), drawing_table(rig), np.array(not (rig.drawings or rig.mixing.exclusive)))


def begin(spans: Spans) -> StreamState:
    """One stream that has heard nothing."""
    rows = Rows(
        np.zeros((1, HISTORY, AVERAGED), np.float32),
        np.zeros((1, HISTORY, HELD), np.float32),
        np.tile(NO_MARKS, (1, HISTORY, 1)),
        np.zeros((1, HISTORY, GESTURES), np.float32),
    )
    mouth, viseme = np.zeros((1, len(MOUTH)), np.float32), np.full(1, REST)
    return StreamState(no_hearing(), rows, np.full((1, HISTORY), REST), mouth, viseme, nothing_drawn(), spans)


def interrupt(state: StreamState, now: Floats) -> StreamState:
    """One stream with its sound forgotten. Its clock goes on, and so do the movements that the sound has begun."""
    fresh = begin(expressions.only_current(state.spans, now))
    return fresh._replace(rows=fresh.rows._replace(marks=state.rows.marks, gestures=state.rows.gestures))


def wait_a_step(state: StreamState, now: Floats) -> StreamState:
    """The state when silence stands in for sound that is late: expressions that were set for that sound wait too."""
    return state._replace(spans=expressions.postpone(state.spans, now, np.full(len(now), STEP)))


def hear(tuning: LiveTuning, state: StreamState, block: Floats | None, edge: Floats) -> StreamState:
    """Take in 20 ms of sound at 16 kHz. The block may be None after SLEEP_STEPS of digital silence, for more of it."""
    hearing, sounds = hear_block(tuning.motion, state.hearing, block)
    new = rows_of(tuning.motion, sounds, edge[:, None] + _ROW_ENDS, state.rows.marks[:, -1])
    if block is None:
        marks, gestures = (
            shifted(state.rows.marks, new.marks, STRIDE),
            shifted(state.rows.gestures, new.gestures, STRIDE),
        )
        return state._replace(hearing=hearing, rows=state.rows._replace(marks=marks, gestures=gestures))
    rows = Rows(*(shifted(old, newest, STRIDE) for old, newest in zip(state.rows, new, strict=True)))
    return state._replace(hearing=hearing, rows=rows, decided=decide(tuning.visemes, state.decided, sounds.shares))


def perform(
    tuning: LiveTuning,
    state: StreamState,
    time: Floats,
    edge: Floats,
    start: Floats,
    end: Floats,
    *,
    silent: bool = False,
) -> tuple[StreamState, Floats]:
    """The performance on the frame at `time`, which is at rest at `start` and at `end`. Frames must come in order.

    `silent` may be set after SLEEP_STEPS of digital silence.
    """
    dials, origin = tuning.motion.dials, edge - HISTORY / FRAME_RATE
    heard, shown = time - dials["offset"], _shown(state, time)
    performance = performer.perform(tuning.motion, state.rows, heard, origin, shown, silent=silent)
    if not silent:
        mouth = _steadied(performance[:, : len(MOUTH)], state.mouth, tuning.kept)
        performance = np.concatenate([mouth, performance[:, len(MOUTH) :]], axis=1)
        viseme = viseme_at(tuning.visemes, state.decided, heard - origin, 1 / dials["fps"], state.viseme)
        state = state._replace(mouth=mouth, viseme=np.where(time < end, viseme, REST))
    margin = np.minimum(time - start, end - time)
    if possibly(margin < HEAD_SETTLE):
        # The end is known only a look-ahead before it comes, so the head has just that long to reach rest.
        leeway = np.minimum(time - start, (end - time) * HEAD_SETTLE / (dials["lookahead"] + STEP))
        performance = settled(performance, margin, leeway)
    return state, with_posture(tuning.motion, performance, shown)


def pose(
    tuning: LiveTuning,
    character: Character,
    state: StreamState,
    performance: Floats,
    time: Floats,
    end: Floats,
    *,
    silent: bool = False,
) -> tuple[StreamState, Floats]:
    """The weights of the character's controls for that performance, under the expression that shows at `time`."""
    weights = pose_face(character.face, tuning.motion.dials, performance, _shown(state, time), silent=silent)
    if possibly(has_drawings := character.drawings[:1] >= 0):
        state = state._replace(drawn=draw(character.drawings, state.drawn, state.viseme, time, end))
        columns = np.arange(weights.shape[1], like=weights)
        showing = character.drawings.take(state.drawn.viseme, axis=0)[:, None] == columns
        weights = np.where(has_drawings, showing.astype(np.float32), weights)
    return state, weights


def _shown(state: StreamState, time: Floats) -> Floats | None:
    return strengths(state.spans, time) if possibly(state.spans.shares[..., 1:]) else None


def _steadied(mouth: Floats, last: Floats, kept: Floats) -> Floats:
    """The mouth mixed with the one before, except where the lips touch, which must be whole."""
    touching = np.square(np.square(mouth[:, CONTACT_COLUMNS].max(axis=1, keepdims=True)))
    mixed = mouth + (last - mouth) * (kept * (1 - touching * _HURRIES))
    return mixed * (mixed > 1e-6)  # or it would decay to the subnormal numbers that slow x86 down

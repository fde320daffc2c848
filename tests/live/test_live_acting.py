"""A stream acts as a baked line does."""

import numpy as np
import pytest
from lines import TURNING
from streams import ArrayLive

from lipwright import Style
from lipwright.live import Speaker, hearing
from lipwright.model.rig import HEAD_TURNS
from lipwright.model.timeline import Expression, Phone, Timeline

QUIET = np.zeros(32000, np.float32)


def curves(frames):
    return {name: np.array([frame.weights[name] for frame in frames]) for name in frames[0].weights}


def follow(sound, **style):
    return curves(ArrayLive(TURNING, style=Style(**style)).push(sound))


def degrees(shown):
    return 30 * np.stack([shown[name] for name in HEAD_TURNS], axis=1)


def speed(shown):
    return 60 * np.linalg.norm(np.diff(degrees(shown), axis=0), axis=1)


def test_the_effort_that_the_listener_hears_opens_the_mouth_and_quickens_the_head(speech, monkeypatch):
    def with_effort(effort):
        def listen(*given):
            beliefs, heard, memory = real(*given)
            return beliefs, np.full_like(heard, effort), memory

        monkeypatch.setattr(hearing, "listen", listen)
        return follow(speech)

    real = hearing.listen
    usual, shouted = with_effort(0.5), with_effort(0.8)
    assert shouted["jawOpen"].max() > 1.7 * usual["jawOpen"].max()
    assert speed(shouted).mean() > 1.3 * speed(usual).mean()


def test_the_head_goes_with_speech_and_calms_down_after_it(speech):
    moving = speed(follow(np.r_[speech, QUIET, QUIET]))
    assert 5 < moving[20:170].mean() < 13 and 0 < moving[-100:].mean() < 2.5 and moving.max() < 40


def test_an_expression_changes_the_manner(speech):
    whispered, usual, shouted = (follow(speech, expression=word) for word in ("whispers", "neutral", "shouting"))
    assert 1.3 * whispered["jawOpen"].max() < usual["jawOpen"].max() < shouted["jawOpen"].max() / 1.4


def test_a_pitch_that_ends_high_lifts_the_brows(speech, monkeypatch):
    def brows(late_gain):
        steps = iter(range(10**6))
        monkeypatch.setattr(hearing, "frame_pitch", lambda low: real(low) * (late_gain if next(steps) > 115 else 1))
        return follow(np.r_[speech, QUIET])["browInnerUp"][175:190].min()

    real = hearing.frame_pitch
    assert brows(1) < 0.05 < 0.15 < brows(2)


def test_a_character_listens_with_the_mouth_shut_and_nods_when_the_other_stops(speech):
    live = ArrayLive(TURNING)
    live.listen()
    frames = live.push(np.r_[speech, QUIET])
    listening, waiting = curves(frames), follow(np.zeros(len(speech) + len(QUIET), np.float32))
    nods = (degrees(listening) - degrees(waiting))[:, 0]
    assert not listening["jawOpen"].any() and {frame.viseme for frame in frames} == {"sil"}
    assert nods[190:240].max() > 1.5 and np.abs(nods[:180]).max() < 0.01
    live.listen(False)
    assert curves(live.push(speech))["jawOpen"].max() > 0.2


def test_a_flush_in_mid_speech_brings_the_head_to_rest_over_its_last_frames(speech):
    live = ArrayLive(TURNING)
    turns = degrees(curves(live.push(speech[:30000]) + live.flush()))
    assert not turns[-1].any() and np.abs(np.diff(turns, axis=0)).max() < 0.5 * np.abs(turns[-6]).max()


def test_two_characters_do_not_blink_together(tmp_path):
    shut = []
    for name in ("ada", "max"):
        (tmp_path / f"{name}.toml").write_text('base = "arkit"')
        shut.append(curves(ArrayLive(tmp_path / f"{name}.toml", fps=20).push(np.tile(QUIET, 15)))["eyeBlinkLeft"] > 0.9)
    assert shut[0][shut[1]].mean() < 0.3


def test_a_queued_sentence_acts_its_tags_and_the_head_lives_on_after_it():
    def played(*tags):
        speaker = Speaker(TURNING)
        speaker.queue(Timeline((Phone("AA", 0, 1),), expressions=tags))
        return curves([speaker.pose(time) for time in np.arange(0, 5, 1 / 60)])

    plain, shouted = played(), played(Expression("shouts", 1, 0, 1))
    assert shouted["jawOpen"].max() == pytest.approx(2 * plain["jawOpen"].max(), rel=0.1)
    assert speed(plain)[100:].mean() > 0.1 and speed(plain).max() < 40

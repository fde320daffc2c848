"""`Speaker`: sentences that are known before they play."""

import numpy as np
import pytest

from lipwright import LipwrightError, Style, align, bake
from lipwright.live import Speaker
from lipwright.live import speaker as speaker_module
from lipwright.model.phones import SILENCE
from lipwright.model.timeline import Expression, Phone, Timeline

STILL = Style(blinks=False, saccades=False, brows=False, nods=False)
AH = Timeline((Phone("AA", 0, 1),))


def curve(speaker, times, control="jawOpen"):
    return np.array([speaker.pose(time).weights[control] for time in times])


@pytest.fixture(scope="module")
def timeline(speech, text):
    return align(speech, sample_rate=16000, text=text)


@pytest.mark.parametrize("rig", ["arkit", "rhubarb"])
def test_a_later_sentence_moves_as_its_baked_clip_does(speech, text, timeline, rig):
    clip, speaker = bake(timeline, rig=rig, fps=50, style=STILL), Speaker(rig, 50, style=STILL)
    speaker.queue(AH)
    sentence = speaker.queue(speech, sample_rate=16000, text=text)
    assert (sentence.start, sentence.end, sentence.timeline.phones) == (1, 1 + timeline.duration, timeline.phones)
    poses = [speaker.pose(1 + time + 1e-9) for time in clip.times]
    assert np.abs([list(pose.weights.values()) for pose in poses] - clip.weights)[:-5].max() < 0.002
    assert {pose.viseme for pose in poses} == {phone.viseme for phone in timeline.phones}


def test_nothing_jumps_at_a_join_even_when_the_next_sentence_comes_late():
    speaker, times = Speaker(), np.arange(0, 2.5, 0.002)
    speaker.queue(AH)
    poses = [speaker.pose(time) for time in times[:490]]
    speaker.queue(AH)
    poses += [speaker.pose(time) for time in times[490:]]
    weights = np.array([list(pose.weights.values()) for pose in poses])
    assert weights.max() > 0.4 and np.abs(np.diff(weights, axis=0)).max() < 0.06
    assert poses[750].weights["jawOpen"] > 0.25 and poses[1001].weights["jawOpen"] == 0


def test_an_interruption_closes_the_mouth_and_the_next_reply_works():
    speaker = Speaker()
    speaker.queue(AH)
    speaker.queue(AH)
    assert speaker.pose(0.5).weights["jawOpen"] > 0.25
    speaker.interrupt()
    assert not curve(speaker, [0.5, 1.5]).any()
    assert speaker.queue(AH).start == 0
    assert speaker.pose(0.5).weights["jawOpen"] > 0.25


def test_a_sentence_that_is_still_being_heard_at_an_interruption_is_dropped(monkeypatch):
    speaker = Speaker()
    monkeypatch.setattr(speaker_module, "align", lambda *_, **__: speaker.interrupt() or AH)
    speaker.queue([0.5], sample_rate=16000)
    assert speaker.pose(0.5).weights["jawOpen"] == 0


def test_a_reply_without_sound_leaves_the_mouth_still_and_the_eyes_alive():
    speaker, times = Speaker(), np.arange(0, 3, 0.05)
    for nothing in (None, [], np.zeros(0, np.int16)):
        assert speaker.queue(nothing, text="Only text.").end == 0
    assert not curve(speaker, times).any()
    assert curve(speaker, times, "eyeBlinkLeft").max() == 1


def test_a_sentence_can_start_after_a_gap():
    speaker = Speaker()
    assert [speaker.queue(AH, start=start).start for start in (2, 2.5)] == [2, 3]
    assert (curve(speaker, [1.5, 2.5]) > 0.25).tolist() == [False, True]


def test_a_tag_takes_over_from_the_held_expression_and_gives_it_back():
    speaker = Speaker(style=STILL)
    speaker.queue(Timeline((Phone(SILENCE, 0, 2),), expressions=(Expression("surprise", 1, 1, 2),)))
    speaker.pose(0.2)
    speaker.express("scowl")
    poses = [speaker.pose(time).weights for time in (0.2, 0.8, 1.8, 2.5)]
    assert [(pose["browDownLeft"], pose["eyeWideLeft"]) for pose in poses] == [(0, 0), (1, 0), (0, 1), (1, 0)]


def test_waiting_speech_is_limited_and_played_speech_is_not(monkeypatch):
    monkeypatch.setattr(speaker_module, "MAX_QUEUED_SECONDS", 2.5)
    speaker = Speaker()
    for _ in range(30):
        speaker.pose(speaker.queue(AH).end)
    speaker.queue(AH)
    with pytest.raises(LipwrightError, match="waiting"):
        speaker.queue(Timeline((Phone("AA", 0, 2),)))

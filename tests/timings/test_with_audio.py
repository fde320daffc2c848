import json
from dataclasses import replace

import numpy as np
import pytest

from lipwright.formats.timings import timeline_json
from lipwright.media.audio import Audio
from lipwright.model.errors import LipwrightError

RATE = 16_000


def voice(*spans, seconds=2.0, noise=1e-4):
    times = np.arange(round(seconds * RATE)) / RATE
    sounding = sum((start <= times) & (times < end) for start, end in spans)
    hiss = np.random.default_rng(0).normal(0, noise, len(times))
    return Audio((0.3 * np.sin(2 * np.pi * 220 * times) * sounding + hiss).astype(np.float32), RATE)


def heard_at(timeline, *times):
    return " ".join(next(phone.phoneme for phone in timeline.phones if phone.end > time) for time in times)


@pytest.mark.parametrize("noise", [1e-4, 5e-3])
def test_unmarked_silence_is_found(read, noise):
    timeline = read("0 1.2 aa\n1.2 1.3 m\n1.3 2.0 iy", audio=voice((0.3, 0.6), (1.2, 1.5), noise=noise))
    assert heard_at(timeline, 0.1, 0.3, 0.59, 0.75, 1.15, 1.25, 1.49, 1.7) == "SIL AA AA SIL SIL M IY SIL"
    assert timeline.duration == 2.0
    assert len(timeline.prosody.loudness) == 200


def test_silent_closures_stay(read):
    text = "0.2 0.5 aa\n0.5 0.65 p\n0.65 0.9 aa\n0.9 1.0 p\n1.4 1.52 b\n1.52 1.8 aa\n1.8 2.0 sil"
    assert read(text, audio=voice((0.2, 0.5), (0.65, 0.9), (1.5, 1.8))).phones == read(text).phones


def test_a_file_longer_than_its_audio_is_refused(read):
    with pytest.raises(LipwrightError, match=r"timing\.dat.*longer than its audio.*3\.00 s.*2\.00 s"):
        read("0 2.5 aa\n2.5 3 m", audio=voice((0, 2)))


def test_a_subtitle_may_outlast_the_audio(read):
    timeline = read("00:00:01,000 --> 00:00:04,000\nHello there", audio=voice((1, 2)))
    assert (timeline.words[0][:3], timeline.phones) == (("Hello there", 1, 2), ())


def test_sound_after_the_last_time_is_reported(read):
    assert "ends at 0.50 s" in read("0 0.5 aa", audio=voice((0, 1.8))).notes[0].message


def test_a_line_in_which_gentle_lost_words_is_left_to_our_aligner(read):
    found = {"case": "success", "word": "a", "start": 0.1, "end": 0.4, "phones": [{"phone": "ey_S", "duration": 0.3}]}
    text = json.dumps({"words": [found, {"case": "not-found-in-audio", "word": "boy"}]})
    assert read(text).phones
    timeline = read(text, audio=voice((0.1, 0.8)))
    assert (timeline.phones, timeline.text) == ((), "a boy")


def test_edits_stand_and_changed_audio_is_reported(read):
    sound = voice((0, 0.5))
    edited = replace(read("0 2 aa"), audio_digest=sound.digest)
    same = read(timeline_json.dumps(edited), audio=sound)
    assert (same.phones, same.notes) == (edited.phones, ())
    stale = read(timeline_json.dumps(edited), audio=voice((0, 0.6)))
    assert stale.phones == edited.phones
    assert [note.kind for note in read(timeline_json.dumps(stale), audio=voice((0, 0.6))).notes] == ["stale_edits"]

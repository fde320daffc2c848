"""`Live` in the compiled runtime gives what it gives in NumPy, also for more sound than the runtime holds."""

import sys

import numpy as np
import pytest
from streams import ArrayLive, assert_alike, curve, recorded, table, whole

from lipwright import LipwrightError, Live, Style
from lipwright.live import lipface
from lipwright.live.compiled import CompiledVoice

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Live uses the compiled runtime only on Linux.")


def test_the_runtime_is_used_unless_the_face_is_past_its_limits(monkeypatch):
    assert isinstance(Live()._voice, CompiledVoice)
    monkeypatch.setitem(lipface.MOST, "controls", 3)
    assert curve(whole(Live(style=Style(seed=77)), recorded("amiable")[:16000])).max() > 0.1


@pytest.mark.parametrize("offset", [0, 1.5, -1.5])
def test_a_long_push_with_a_phrase_and_opposed_channels(offset):
    def run(kind):
        live, sound = kind(style=Style(jaw=0.8, offset=offset)), recorded("leisure")
        live.express("very angry", 0.6)
        live.express("smile", at=4)
        return whole(live, np.stack([sound, -sound], axis=1)) + whole(live, sound[:20000])

    ours, theirs = run(Live), run(ArrayLive)
    assert [frame.time for frame in ours] == [frame.time for frame in theirs]
    assert_alike(table(ours), table(theirs), share=0.99)


def test_sound_that_is_fed_far_ahead_is_kept_and_playback_may_jump_into_it():
    def run(kind):
        live, buffer = kind(), recorded("leisure").copy()
        live.feed(np.zeros(16000 * 9, np.float32))
        live.feed(buffer)
        buffer[:] = 0  # as a caller that fills one buffer again and again
        return [live.update(1 / 60, 9 + frame / 60) for frame in range(300)]

    ours, theirs = curve(run(Live)), curve(run(ArrayLive))
    assert ours[:60].max() > 0.1 and np.corrcoef(ours, theirs)[0, 1] > 0.95


def test_a_listener_keeps_the_mouth_shut_until_it_speaks_again():
    live, sound = Live(), recorded("amiable")
    live.listen()
    assert curve(whole(live, sound)).max() < 0.02
    live.listen(False)
    assert curve(whole(live, sound)).max() > 0.1


def test_too_many_waiting_expressions_are_refused():
    live = Live()
    with pytest.raises(LipwrightError, match="waiting for their time"):
        for second in range(1, 100):
            live.express("smile", at=second)

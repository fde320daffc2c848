"""What the tests of live faces share. To record the golden frames again, run `python tests/streams.py`."""

from functools import cache
from pathlib import Path

import numpy as np

import lipwright
from lipwright import Live, Style
from lipwright.live.stepping import ArrayVoice
from lipwright.media import audio
from lipwright.rigs import load_rig

DATA = Path(__file__).parent / "data"
DEMO_HEAD = Path(lipwright.__file__).parent / "data" / "head.glb"
GOLDEN = DATA / "amiable.live.csv"
STILL = Style(blinks=False, saccades=False, brows=False, nods=False)


class ArrayLive(Live):
    """`Live` as it runs where there is no tested library. It is what the runtime is compared with."""

    def _open_voice(self, style, *settings):
        return ArrayVoice(self.rig, style, self.sample_rate, *settings)


@cache
def recorded(name):
    """The samples of "amiable", "leisure" or "young_man", at 16 kHz."""
    return audio.load(DATA / f"{name}.flac").samples


@cache
def head():
    return load_rig(DEMO_HEAD)


def table(frames):
    return np.array([list(frame.weights.values()) for frame in frames])


def curve(frames, control="jawOpen"):
    return np.array([frame.weights[control] for frame in frames])


def whole(live, samples):
    return live.push(samples) + live.flush()


def golden_frames(kind):
    live = kind("arkit", 16000, 30)
    live.express("smile", 0.6, at=2)
    return whole(live, recorded("amiable"))


def assert_alike(ours, theirs, share=0.998):
    """The network rounds to 8 bits, so the last bit of a sum can move a weight by a few hundredths for a moment."""
    assert ours.shape == theirs.shape and np.ptp(theirs, axis=0).max() > 0.1
    assert (np.abs(ours - theirs) <= 0.02).mean() >= share and np.abs(ours - theirs).mean() < 0.001


if __name__ == "__main__":
    frames = golden_frames(ArrayLive)
    rows = [[frame.viseme, *(f"{round(weight, 3):g}" for weight in frame.weights.values())] for frame in frames]
    GOLDEN.write_text("".join(",".join(row) + "\n" for row in [["viseme", *frames[0].weights], *rows]), "utf-8")

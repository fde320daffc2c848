"""The compiled runtime against Python, and what its C interface promises."""

import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from native import CODES, NOW, NativeLive, Voice, floats, library, refusal
from streams import DEMO_HEAD, ArrayLive, assert_alike, head, recorded, table, whole

from lipwright import LipwrightError, Live, Style
from lipwright.live import lipface
from lipwright.live.lipface import pack
from lipwright.model.rig import BoneMove, Influence, Joint, Limit, Mixing, Rig
from lipwright.model.rotations import from_vectors, multiply
from lipwright.model.skeleton import pose_joints
from lipwright.rigs import load_rig

ARKIT = pack(load_rig("arkit"), Style())
TILTED = tuple(from_vectors([0.3, -0.2, 0.1]))
# Every mixing rule, and bones that several controls turn and shift.
PUPPET = Rig(
    "puppet",
    ("open", "half", "round", "both", "grin", "hinge", "slide"),
    joints={"jaw": Joint(None, TILTED, (0, 1, 0)), "neck": Joint(None, TILTED, additive=True)},
    bone_poses={
        "hinge": {"jaw": BoneMove((0.5, 0, 0)), "neck": BoneMove((0, 0.1, 0))},
        "slide": {"jaw": BoneMove((0, 0, 0.4), (0, 0, 0.02))},
    },
    drives={"jaw": {"open": 1, "hinge": 1}, "round": {"round": 1, "slide": 1}},
    multipliers={"aa": 0.7},
    smoothing=0.03,
    expressions={"smile": {"grin": 1}},
    mixing=Mixing(
        limits={"grin": Limit("lips", (1, 0.6, 0.3))},
        influences={"grin": Influence("organic", ("round",))},
        inbetweens={"open": {"half": 0.4}},
        correctives={"both": ("open", "round")},
    ),
)


@pytest.mark.parametrize(
    ("rig", "rate", "fps", "settings"),
    [
        (DEMO_HEAD, 48000, 60, {}),
        ("arkit", 44100, 29.97, {"style": Style(offset=-0.2, jaw=1.4, seed=7, expression="sadness"), "lookahead": 0.3}),
        ("arkit", 8000, 100, {"style": Style(driver="ladder", offset=0.15), "lookahead": 0.01}),
        ("vrm", 44101, 24, {"style": Style(blend="linear", acting=2)}),
        ("vrm", 96000, 60, {"style": Style(driver="loudness"), "gate": -40}),
        ("rhubarb", 22050, 30, {}),
        (PUPPET, 16000, 60, {"style": Style(expression="smile")}),
    ],
)
def test_the_runtime_gives_pythons_frames(rig, rate, fps, settings):
    rig, sound = load_rig(rig), soxr.resample(recorded("amiable"), 16000, rate)
    ours, theirs = (
        whole(live, sound[: rate + 77]) + whole(live, sound[rate:])
        for live in (kind(rig, rate, fps, **settings) for kind in (NativeLive, Live))
    )
    assert [frame.time for frame in ours] == [frame.time for frame in theirs]
    assert np.mean([a.viseme == b.viseme for a, b in zip(ours, theirs, strict=True)]) > 0.98
    assert_alike(table(ours), table(theirs), 0.99)


_CALLS = st.one_of(
    st.tuples(st.just("feed"), st.integers(0, 12000)),
    st.tuples(st.just("update"), st.sampled_from([0, 0.004, 0.016, 0.05, 3]), st.sampled_from([None, 0, 0.5, 1, 1, 9])),
    st.tuples(st.sampled_from(["flush", "reset"])),
    st.tuples(st.just("express"), st.sampled_from(["smile", "fear"]), st.sampled_from([None, 0.3])),
)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(_CALLS, min_size=6, max_size=14))
def test_any_order_of_calls_on_a_clock_gives_pythons_face(calls):
    def run(live):
        sound, position, frames = recorded("leisure")[4000:], 0, [live.update(0, 0)]
        for name, *given_ in calls:
            if name == "feed":
                live.feed(sound[: given_[0]])
                sound = sound[given_[0] :]
            elif name == "update":
                for _ in range(4):
                    position += given_[0] * (given_[1] or 0)
                    frames.append(live.update(given_[0], None if given_[1] is None else position))
            elif name == "express":
                live.express(given_[0], at=given_[1])
            else:
                getattr(live, name)()
                position *= name == "flush"
        return frames

    ours, theirs = run(NativeLive()), run(ArrayLive())
    assert [frame.time for frame in ours] == pytest.approx([frame.time for frame in theirs], abs=1e-9)
    assert np.abs(table(ours) - table(theirs)).max() < 0.1


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.sampled_from([11025, 16000, 48000]), st.lists(st.integers(0, 12000), max_size=30))
def test_frames_are_the_same_however_the_sound_is_cut(rate, cuts):
    sound = np.r_[recorded("amiable")[4000:10000], np.zeros(3000, np.float32), recorded("amiable")[10000:13000]]
    live = NativeLive("arkit", rate)
    cut = [frame for chunk in np.split(sound, sorted(cuts)) for frame in live.push(chunk)] + live.flush()
    assert cut == whole(NativeLive("arkit", rate), sound)


def test_the_rate_and_the_channels_may_change_from_push_to_push():
    sound, voice = recorded("amiable"), Voice(ARKIT)
    for second, rate in enumerate([48000, 22050, 16000]):
        piece = soxr.resample(sound, 16000, rate)[second * rate :][:rate]
        voice.feed(np.tile((piece * 32767).astype(np.int16)[:, None], 3 - second), rate)
    voice.flush()
    ours, theirs = np.array([weights for _, weights, _ in voice.frames()]), table(whole(ArrayLive(), sound[:48000]))
    assert voice.pushed() == 3 and np.abs(ours - theirs).mean() < 0.003


def test_a_setting_that_is_turned_acts_as_if_the_face_had_been_written_with_it():
    turned, written = NativeLive(), NativeLive(style=Style(jaw=0.5, blinks=False, driver="loudness"))
    voice = turned.voice
    assert [voice.set("jaw", 0.5), voice.set("blinks", 0), voice.choose("driver", "loudness")] == [0, 0, 0]
    wrong = [voice.set("jaw", 2.1), voice.set("jaw", np.nan), voice.set("blinks", 0.5), voice.express("smile", 2, NOW)]
    unknown = [voice.set("fps", 30), voice.set("driver", 1), voice.choose("driver", "x"), voice.express("x", 1, NOW)]
    assert set(wrong) == {CODES["OUT_OF_RANGE"]} and set(unknown) == {CODES["UNKNOWN_NAME"]}
    assert whole(turned, recorded("amiable")) == whole(written, recorded("amiable"))


def test_a_full_voice_takes_what_fits_and_loses_nothing():
    sound, small, frames = recorded("amiable"), Voice(ARKIT, lookahead=0.5, capacity=0.1), []
    assert 1600 <= small.feed(sound) < 3200 and small.feed(sound) == 0
    small.reset()
    rest = sound
    while len(rest):
        taken = small.feed(rest)
        assert taken > 0
        rest, frames = rest[taken:], frames + small.frames()
    expected = table(whole(NativeLive(lookahead=0.5), sound))
    assert np.abs([weights for _, weights, _ in frames] - expected[: len(frames)])[:-30].max() < 1e-4


def test_bad_samples_are_refused_and_do_no_harm():
    live, sound = NativeLive(), recorded("amiable")[:16000]
    frames = live.push(sound[:9000])
    for bad in (np.nan, -np.inf, 1e30):
        with pytest.raises(LipwrightError, match="samples"):
            live.push(np.r_[sound, bad])
    assert frames + whole(live, sound[9000:]) == whole(NativeLive(), sound)


def test_bones_and_shapes_follow_the_controls():
    voice = Voice(pack(PUPPET, Style()))
    assert voice.names("SHAPES") == list(PUPPET.controls[:5]) and voice.names("BONE_KINDS") == ["face", "additive"]
    voice.feed(recorded("leisure"))
    while min(voice.frame()[1][5:]) < 0.2:
        assert voice.next()
    weights, moves = voice.frame()[1], floats(voice.bones(), 2, 7)
    rests, expected = floats(library().lipwright_face_bones(voice.face), 2, 7), pose_joints(PUPPET, weights[None])
    assert np.allclose(multiply(rests[:, :4], moves[:, :4]), expected.rotations[0], atol=1e-6)
    assert np.allclose(rests[:, 4:] + moves[:, 4:], expected.translations[0], atol=1e-6)
    assert (floats(voice.shapes(), 5) == weights[:5]).all()


def test_bones_move_from_where_the_heads_file_has_them():
    """A jaw that is modelled open rests elsewhere in the rig."""
    name, joint = next(iter(head().joints.items()))
    moved = joint._replace(rotation=TILTED, translation=(1, 2, 3))
    voice = Voice(pack(replace(head(), joints={**head().joints, name: moved}), Style()))
    rest, move = floats(library().lipwright_face_bones(voice.face), 7), floats(voice.bones(), 7)
    assert np.allclose(rest[:4], head().head.nodes[joint.node].rotation)
    assert np.allclose([*multiply(rest[:4], move[:4]), *(rest[4:] + move[4:])], [*TILTED, 1, 2, 3], atol=1e-6)


def mended(data):
    return data[:12] + struct.pack("<I", zlib.crc32(data[16:])) + data[16:]


@pytest.mark.parametrize(
    ("cause", "data"),
    [
        ("OK", ARKIT),
        ("NOT_A_FACE", b""),
        ("NOT_A_FACE", b"glTF" + ARKIT[4:]),
        ("NEWER", ARKIT[:8] + struct.pack("<I", lipface.VERSION + 1) + ARKIT[12:]),
        ("OTHER_RELEASE", mended(ARKIT[:16] + bytes(4) + ARKIT[20:])),
        ("DAMAGED", ARKIT[:-1]),
        ("DAMAGED", ARKIT[:5000] + b"?" + ARKIT[5001:]),
        ("DAMAGED", mended(ARKIT[:-9])),
        ("DAMAGED", mended(ARKIT + b"\0")),
        ("DAMAGED", mended(ARKIT[:20] + struct.pack("<i", -1) + ARKIT[24:])),
        ("DAMAGED", mended(ARKIT[:48] + struct.pack("<d", np.nan) + ARKIT[56:])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_refused_with_its_cause(cause, data):
    assert refusal(data) == CODES[cause]


def test_a_face_that_the_runtime_cannot_hold_is_refused_when_it_is_written():
    with pytest.raises(LipwrightError, match="2,049 controls"):
        pack(Rig("crowd", tuple(map(str, range(2049)))), Style())

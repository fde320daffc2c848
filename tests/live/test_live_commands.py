"""`lipwright live` and `lipwright say`, with their packets read by other people's parsers."""

import json
import os
import signal
import socket
import subprocess
import sys
import wave
from importlib.util import find_spec

import consumers
import numpy as np
import pytest
from click.testing import CliRunner
from heads import write_head
from oscpy.parser import read_packet
from pylivelinkface import FaceBlendShape, PyLiveLinkFace

from lipwright import LipwrightError, load_rig
from lipwright.cli import group
from lipwright.live import Frame, Live
from lipwright.media import audio, piper
from lipwright.serve import senders

LIVE = [sys.executable, "-m", "lipwright", "live"]
RAW = ["-", "--sample-rate", "16000", "--encoding", "f32le"]


def call(*arguments):
    return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)


def followed(samples, rig="arkit", fps=60):
    live = Live(rig, fps=fps)
    return live.push(samples) + live.flush()


@pytest.fixture
def receiver():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(120)
        yield receiver


@pytest.fixture
def short(tmp_path, speech):
    (path := tmp_path / "short.wav").write_bytes(piper.wav(audio.Audio(speech[:16000], 16000)))
    return path


def test_pcm_on_stdin_gives_the_librarys_frames_as_json_lines(speech):
    lines = subprocess.run([*LIVE, *RAW, "--fps", "50"], input=speech.tobytes(), capture_output=True, check=True).stdout
    assert [Frame(**json.loads(line)) for line in lines.splitlines()] == followed(speech, fps=50)


def test_vmc_carries_floats_under_vrm_0_names(receiver, short):
    assert call("live", short, "--vmc", receiver.getsockname()[1], "--fps", 30).exit_code == 0
    for frame in followed(audio.load(short).samples, "vrm", 30):
        *values, apply = read_packet(receiver.recv(65536))
        assert apply[:3] == (b"/VMC/Ext/Blend/Apply", b"", [])
        assert {message[:2] for message in values} == {(b"/VMC/Ext/Blend/Val", b"sf")}
        sent = dict(message[2] for message in values)
        pairs = {b"A": "aa", b"I": "ih", b"U": "ou", b"E": "ee", b"O": "oh", b"Blink": "blink", b"Joy": "happy"}
        assert [sent[name] for name in pairs] == pytest.approx([frame.weights[name] for name in pairs.values()])


def test_vmc_spells_arkits_names_as_avatars_do_and_a_heads_own_as_they_are(tmp_path):
    def names(rig):
        packet = senders.vmc(rig)(Frame(0, dict.fromkeys(rig.controls, 0.0), "sil"))
        return {message[2][0].decode() for message in read_packet(packet)[:-1]}

    assert {"JawOpen", "EyeBlinkLeft", "MouthClose"} < names(load_rig("arkit"))
    assert all(name[0].isupper() for name in names(load_rig("arkit")))
    assert "jawOpen" in names(load_rig(write_head(tmp_path / "own.glb")))


def test_live_link_puts_each_shape_in_its_place():
    rig = load_rig("arkit")
    weights = {control: (place + 1) / 64 for place, control in enumerate(rig.controls)}
    has_face, face = PyLiveLinkFace.decode(senders.live_link(rig, fps=30, subject="Zoë")(Frame(2.0, weights, "aa")))
    assert has_face and (face.name, face.fps, face._frames, face._denominator) == ("Zoë", 30, 60, 1)
    for control, weight in weights.items():
        assert face.get_blendshape(FaceBlendShape[control[0].upper() + control[1:]]) == weight


def test_a_pipe_that_stalls_in_mid_word_leaves_the_receiver_at_rest(receiver, speech):
    expected = [frame.weights["jawOpen"] for frame in followed(speech[:8000])]
    address = f"localhost:{receiver.getsockname()[1]}"
    with subprocess.Popen([*LIVE, *RAW, "--live-link", address], stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(speech[:8000].tobytes())
        faces = [PyLiveLinkFace.decode(receiver.recv(1000))[1] for _ in expected]
    assert process.returncode == 0 and max(expected) > 0.1 and expected[-1] == 0
    assert [face.get_blendshape(FaceBlendShape.JawOpen) for face in faces] == pytest.approx(expected, abs=2e-4)
    turns = [
        [face.get_blendshape(FaceBlendShape[f"Head{axis}"]) for axis in ("Pitch", "Yaw", "Roll")] for face in faces
    ]
    assert (np.ptp(turns, axis=0) > 0.001).all() and np.abs(turns).max() < 0.2


def test_the_microphone_is_followed_until_ctrl_c(tmp_path, speech):
    """Real PortAudio, on an ALSA device that plays a file."""
    if sys.platform != "linux" or subprocess.run([sys.executable, "-c", "import sounddevice"]).returncode:
        consumers.missing("PortAudio with ALSA")
    (sound := tmp_path / "sound.raw").write_bytes(np.tile(audio.Audio(speech, 16000).resampled(44100).samples, 5).data)
    (settings := tmp_path / "alsa.conf").write_text(
        f"pcm.actor {{ type plug slave {{ format FLOAT_LE rate 44100 channels 1 pcm {{\n"
        f'type file slave.pcm {{ type null }} file "{os.devnull}" infile "{sound}" }} }} }}\n'
        "pcm.default { type null }",  # PortAudio 19.6 aborts without one
        "utf-8",
    )
    environment = os.environ | {"ALSA_CONFIG_PATH": str(settings)}
    with subprocess.Popen([*LIVE, "--device", "actor"], stdout=subprocess.PIPE, env=environment) as process:
        frames = [json.loads(process.stdout.readline()) for _ in range(180)]
        process.send_signal(signal.SIGINT)
        last = json.loads(process.stdout.readlines()[-1])
    assert process.returncode == 0 and not any(last["weights"].values())
    assert {"PP", "aa"} < {frame["viseme"] for frame in frames}
    listed = subprocess.run([*LIVE, "--list-devices"], capture_output=True, env=environment, check=True).stdout
    assert listed.splitlines()[0] == b"  0  actor (ALSA)" and b"the default" in listed
    refusal = subprocess.run([*LIVE, "--device", "nobody"], capture_output=True, env=environment).stderr
    assert b"Choose one with --device: 0 (actor)" in refusal


def test_wrong_calls_of_live_name_the_remedy(short):
    assert "--sample-rate" in call("live", "-").stderr
    assert "INPUT goes before" in call("live", "--vmc", short).stderr
    with pytest.raises(LipwrightError, match="--rig arkit"):
        call("live", short, "--live-link", "--rig", "vrm")


def test_say_writes_speech_and_a_clip_that_matches_it(tmp_path):
    if not find_spec("piper"):
        consumers.missing("piper-tts")
    clip, recording = tmp_path / "hello.json", tmp_path / "hello.wav"
    recording.write_bytes(piper.wav(audio.Audio(np.zeros(9), 16000)))  # an earlier take, which may be replaced
    try:
        assert call("say", "[smile] Maybe, my boy.", "-o", clip).exit_code == 0
    except LipwrightError as error:
        if "Cannot download" not in str(error):
            raise
        consumers.missing("Piper's voice, which needs the network,")
    baked = json.loads(clip.read_text("utf-8"))
    with wave.open(str(recording)) as sound:
        assert baked["duration"] == pytest.approx(sound.getnframes() / sound.getframerate(), abs=0.04)
    assert baked["audio"] == "hello.wav" and 0.8 < audio.load(recording).duration < 2.5
    assert max(baked["curves"]["jawOpen"]) > 0.2 and max(baked["curves"]["mouthSmileLeft"]) > 0.5
    assert np.count_nonzero(np.diff([-9, *baked["contacts"]]) > 1) >= 3


def test_say_keeps_a_real_recording_and_names_what_is_wrong(tmp_path):
    (recording := tmp_path / "line.wav").write_bytes(b"An actor's take")
    for arguments, words in [
        (["Hello.", "-o", tmp_path / "line.csv"], "real recording"),
        (["[smile] ...", "-o", tmp_path / "new.csv"], "no words"),
        (["Hello.", "-o", tmp_path / "new.csv", "--voice", "Bob"], "no Piper voice"),
        (["Hello.", "-o", tmp_path / "new.csv", "--voice", tmp_path / "bob.onnx"], "Cannot find"),
    ]:
        with pytest.raises(LipwrightError, match=words):
            call("say", *arguments)
    assert list(tmp_path.iterdir()) == [recording] and recording.read_bytes() == b"An actor's take"

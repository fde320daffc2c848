"""Real Godot, and Unity's scripts under mono, each with a real server that it starts itself."""

import shutil
import socket
import sys
from pathlib import Path

import consumers
import numpy as np
import pytest
import soxr
from heads import write_head

from lipwright.live import Live
from lipwright.media import piper
from lipwright.media.audio import Audio
from lipwright.rigs import rig_of_shapes

HERE, INTEGRATIONS = Path(__file__).parent, consumers.ROOT / "integrations"


@pytest.fixture
def unstarted(tmp_path):
    """A free port, and a command that serves without holding the engine's output open."""
    if sys.platform == "win32":
        pytest.skip("The command is a shell script.")
    command = tmp_path / "lipwright"
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m lipwright "$@" >/dev/null 2>&1\n', "utf-8")
    command.chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1], command


def test_godot_moves_the_jaw_and_rests_it_on_an_interruption(tmp_path, unstarted, speech):
    project = tmp_path / "game"
    shutil.copytree(INTEGRATIONS / "godot" / "addons", project / "addons")
    shutil.copy(HERE / "live_face.gd", project)
    (project / "project.godot").write_text("config_version=5\n", "utf-8")
    (project / "voice.wav").write_bytes(piper.wav(Audio(speech, 16000)))
    write_head(project / "head.glb")
    consumers.godot(project, "--import")
    report = consumers.report(consumers.godot(project, "-s", "live_face.gd", "--", *unstarted))
    assert report == {"before": 0, "interrupted": 0, "after": 0, "own": 0.25, "left": [0, 0, "Master", 1]}


def test_unitys_scripts_follow_two_sources_in_step(tmp_path, unstarted, speech):
    compiler = [consumers.program("mcs"), "-warnaserror", "-r:System.Runtime.Serialization", "-r:System.Xml.Linq"]
    plain = [INTEGRATIONS / "unity" / name for name in ("Connection.cs", "Follower.cs")]
    consumers.run(*compiler, "-t:library", f"-out:{tmp_path}/Plain.dll", *plain)  # with no Unity types to be had
    game = [INTEGRATIONS / "unity" / "LipwrightLiveFace.cs", *HERE.glob("*.cs")]
    consumers.run(*compiler, f"-r:{tmp_path}/Plain.dll", f"-out:{tmp_path}/Game.exe", *game)
    first, second = (
        (speech[:24000], 16000),
        (np.repeat(soxr.resample(speech[16000:40000], 16000, 48000)[:, None], 2, 1), 48000),
    )
    clips = [tmp_path / "first", tmp_path / "second"]
    for path, (sound, _) in zip(clips, (first, second), strict=True):
        path.write_bytes(sound.tobytes())

    output = consumers.run(consumers.program("mono"), tmp_path / "Game.exe", *unstarted, *clips)
    assert "ERROR" not in output
    *spoken, stopped = np.array(consumers.report(output)).transpose(0, 2, 1)
    for (jaw, brow, hat, bone), (sound, rate) in zip(spoken, (first, second, second), strict=True):
        live = Live(rig_of_shapes(["jawOpen"]), rate, 60, lookahead=0.12)
        times, jaws = zip(*((frame.time, frame.weights["jawOpen"]) for frame in live.push(sound)), strict=True)
        expected = np.interp(np.arange(1, 61) / 50, times, jaws)
        assert expected.max() > 0.2
        assert np.abs(jaw / 100 - expected).max() < 0.001 and np.abs((bone - 5) / 20 - expected).max() < 0.001
        assert brow[-1] == 50 and (hat == 40).all()
    assert not stopped[0].any() and (stopped[3] == 5).all()

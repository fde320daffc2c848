"""The package of `lipwright embed unity`, under mono with the real library and stand-ins for Unity's types."""

import json
import os
import re
from pathlib import Path

import consumers
import numpy as np
import pytest
import soxr
import yaml
from heads import VRM_VOWELS, write_head
from streams import ArrayLive

from lipwright import Style, __version__, load_rig
from lipwright.embed.folder import embed

HERE = Path(__file__).parent
TIMES = np.arange(1, 166) / 50


@pytest.fixture(scope="module")
def avatar(tmp_path_factory):
    return load_rig(write_head(tmp_path_factory.mktemp("vrm") / "avatar.vrm", tuple(VRM_VOWELS.values()), vrm=1))


@pytest.fixture(scope="module")
def package(tmp_path_factory, hero, avatar, strict):
    folder = tmp_path_factory.mktemp("unity")
    for rig in (hero, avatar, strict, load_rig("arkit")):
        embed("unity", folder, rig, Style())
    return folder


@pytest.fixture(scope="module")
def output(package, tmp_path_factory, speech, native):
    game = tmp_path_factory.mktemp("mono")
    for face in package.glob("*.lipface"):
        (game / face.name).write_bytes(face.read_bytes())
    (game / "mono.f32").write_bytes(speech.tobytes())
    (game / "stereo.f32").write_bytes(np.repeat(soxr.resample(speech, 16000, 48000), 2).tobytes())
    compiler, sources = [consumers.program("mcs"), "-warnaserror"], [*package.rglob("*.cs"), HERE / "UnityStandIns.cs"]
    consumers.run(*compiler, "-d:UNITY_IOS", "-t:library", f"-out:{game}/Phone.dll", *sources)  # and without UniVRM
    consumers.run(*compiler, "-d:LIPWRIGHT_VRM10", f"-out:{game}/Game.exe", *sources, HERE / "UnityGame.cs")
    environment = os.environ | {"LD_LIBRARY_PATH": str(package / "Plugins" / native)}
    return consumers.run(consumers.program("mono"), game / "Game.exe", game, env=environment)


@pytest.fixture(scope="module")
def report(output):
    return {title: np.array(rows).T for title, rows in consumers.report(output).items()}


@pytest.mark.parametrize("take", ["first", "second", "again", "jawBone"])
def test_a_clip_is_followed_in_step(report, lateness, take):
    assert abs(lateness(TIMES, report[take][0])) < 0.015


@pytest.mark.parametrize("take", ["streamed", "microphone"])
def test_sound_that_cannot_be_read_ahead_is_followed_closely(report, lateness, take):
    assert 0 < lateness(TIMES, report[take][0]) < 0.11


def test_a_microphone_is_gated(report):
    assert report["whisper"][0][10:].max() < 0.02


def test_bones_are_mirrored_and_added_to_their_own_pose(report):
    jaw, turn, sideways, _, hat = report["first"]
    opening = (turn - np.radians(5)) / 0.3
    assert np.corrcoef(opening, jaw)[0, 1] > 0.95 and np.allclose(sideways, -0.006 * opening, atol=1e-5)
    assert (hat == 40).all()


def test_an_interruption_shuts_the_mouth_and_disabling_restores_all(report):
    jaw, _, _, brow, _, stopped = report["interrupted"]
    assert stopped.any() and jaw[stopped > 0].max() < 0.02 and brow[-1] > 25
    assert report["disabled"] == pytest.approx([0, np.radians(5), 0, 0, 40], abs=1e-5)


def test_a_vrm_1_avatar_speaks_through_its_expressions(report, avatar, speech):
    live = ArrayLive(avatar)
    times, weights = np.array([(frame.time, frame.weights["aa"]) for frame in live.push(speech) + live.flush()]).T
    assert weights.max() > 0.3 and np.abs(report["avatar"][0] - np.interp(TIMES, times, weights)).mean() < 0.02


def test_glances_survive_univrms_own_look_at(report):
    assert report["gaze"][0].max() > 2


def test_each_mistake_is_logged_once(output):
    errors = re.findall("ERROR (.*)", output)
    assert len(errors) == 3 and "would not move" in errors[0] and "damaged" in errors[1] and "jaws" in errors[2]


def test_each_file_has_a_meta_and_each_platform_one_library(package):
    assert json.loads((package / "package.json").read_bytes())["version"] == __version__
    assets = [path for path in package.rglob("*") if path.suffix != ".meta"]
    metas = {path: yaml.safe_load(Path(f"{path}.meta").read_bytes()) for path in assets}
    assert len({meta["guid"] for meta in metas.values()}) == len(assets)
    places = [
        (path.name, *entry["first"].values(), *map(entry["second"]["settings"].get, ("CPU", "OS")))
        for path, meta in metas.items()
        for entry in meta.get("PluginImporter", {}).get("platformData", [])
        if entry["second"]["enabled"]
    ]
    assert len(set(places)) == len(places) and None not in {place[1] for place in places}
    assert {("lipwright.c", "iOS", None, None), ("lipwright.dll", "Editor", "x86_64", "Windows")} < set(places)

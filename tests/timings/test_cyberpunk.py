"""No game data is here: the set is made up, to the layout that WolvenKit's exporter writes."""

import json
import os
import shutil
import time
import wave
from dataclasses import replace
from pathlib import Path

import consumers
import numpy as np
import pytest
from click.testing import CliRunner

import lipwright
from lipwright.cli.cyberpunk import command
from lipwright.cyberpunk import bake_mod, check_mod
from lipwright.cyberpunk.lipmap import path_hash
from lipwright.formats.curves.cyberpunk import clip_name
from lipwright.formats.options import Options
from lipwright.formats.writers import save_clips
from lipwright.heads.gltf.accessors import read_accessor
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import read_gltf
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Limit, Mixing
from lipwright.motion import Style
from lipwright.motion.style import dials_of
from lipwright.rigs.cyberpunk import OVERRIDE, RIG, SPEECH
from lipwright.rigs.mixer import mix, mixer_for

DATA = Path(__file__).parents[1] / "data"
RUID, NAME = 1740411693169090560, "f_18272F36BE47A000"
# In an order of their own, among tracks that speech leaves alone.
TRACKS = ["faceEnvelope", *sorted(RIG.controls, reverse=True), "jaw_mid_open", "browWrnkl"]
JOINTS = [
    {"name": "Root", "children": [1]},
    {"name": "Neck", "translation": [0, 1.5, 0], "rotation": [0.6, 0, 0, 0.8], "children": [2]},
    {"name": "Head", "translation": [0, 0.125, 0]},
]


def write_set(path, tracks=TRACKS):
    builder = Builder()
    times = builder.add_accessor(np.float32([0, 1]), bounds=True)
    turns = builder.add_accessor(np.float32([[0, 0, 0, 1], [0, 0.6, 0, 0.8]]))
    old = {
        "name": "f_0000000000000001",
        "samplers": [{"input": times, "output": turns}],
        "channels": [{"sampler": 0, "target": {"node": 2, "path": "rotation"}}],
        "extras": {"schema": {"type": "wkit.cp2077.gltf.anims", "version": 5}},
    }
    extras = {"rigPath": "made_up.rig", "boneNames": [joint["name"] for joint in JOINTS], "trackNames": tracks}
    skin = {"name": "Armature", "joints": [0, 1, 2], "extras": extras}
    builder.document |= {"nodes": JOINTS, "scenes": [{"nodes": [0]}], "skins": [skin], "animations": [old]}
    path.write_bytes(builder.glb())
    return path


@pytest.fixture
def template(tmp_path):
    return write_set(tmp_path / "game.anims.glb")


@pytest.fixture
def clip(hasta):
    return replace(lipwright.bake(hasta, rig="cyberpunk"), name=str(RUID))


def add(clips, template, name="out"):
    (path,) = save_clips(clips, template.with_name(f"{name}.anims.glb"), options=Options(into=template))
    return read_gltf(path)


def played(gltf, times):
    """Each track of the last clip, with straight lines between its keys."""
    extras = gltf.document["animations"][-1]["extras"]
    keys = {name: [] for name in TRACKS}
    for key in extras["trackKeys"] + extras["constTrackKeys"]:
        keys[TRACKS[key["trackIndex"]]].append((key["time"], key["value"]))
    return {name: np.interp(times, *zip(*pairs, strict=True)) for name, pairs in keys.items()}


def test_published_hashes_and_names():
    assert path_hash("foobar") == 0x85944171F73967E8
    assert path_hash("base\\quest\\minor_quests\\mq029\\scenes\\mq029_01a_garage.scene") == 3647272176032198475
    assert path_hash(' "/Base/quest//minor_quests/MQ029/scenes/mq029_01a_garage.scene"') == 3647272176032198475
    assert clip_name(RUID) == NAME


def test_the_clip_meets_the_importers_rules(clip, template):
    gltf = add([clip], template)
    old, new = gltf.document["animations"]
    assert old == read_gltf(template).document["animations"][0]
    assert new["name"] == NAME
    extras = new["extras"]
    assert extras["schema"] == {"type": "wkit.cp2077.gltf.anims", "version": 5}
    assert (extras["animationType"], extras["rootMotionType"]) == ("AdditiveFromRefPose", "None")
    moving = [key["trackIndex"] for key in extras["trackKeys"]]
    assert sorted([*set(moving), *(key["trackIndex"] for key in extras["constTrackKeys"])]) == list(range(len(TRACKS)))
    assert all(type(index) is int for index in moving)
    end = max(key["time"] for key in extras["trackKeys"])
    assert 2.507 <= end < 2.507 + 1 / 30
    targets = [tuple(channel["target"].values()) for channel in new["channels"]]
    assert sorted(targets) == [(joint, path) for joint in range(3) for path in ("rotation", "scale", "translation")]
    for (joint, path), channel in zip(targets, new["channels"], strict=True):
        sampler = new["samplers"][channel["sampler"]]
        rest = JOINTS[joint].get(path, {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}[path])
        assert sampler["interpolation"] in ("LINEAR", "STEP")
        assert read_accessor(gltf, sampler["input"]).ravel().tolist() == [0, end]
        assert np.allclose(read_accessor(gltf, sampler["output"]), rest)


def test_the_file_is_valid_gltf(clip, template):
    assert consumers.gltf_errors(add([clip], template).path) == []


def test_the_channel(clip, template):
    tracks = played(add([clip], template), clip.times)
    assert all(np.abs(tracks[name] - curve).max() < 0.0202 for name, curve in clip.curves.items())
    assert all(curve[0] == curve[-1] == 0 for curve in tracks.values())
    assert not tracks["faceEnvelope"].any()
    envelope = tracks["lipSyncEnvelope"]
    assert envelope[10:30].min() == 1
    assert ((envelope[58:] > 0.02) & (envelope[58:] < 0.98)).sum() > 8  # a fade, not a cut
    assert np.array_equal(clip.curves["muzzleLips"], clip.curves["lipSyncEnvelope"])
    assert np.allclose(clip.curves["jaw_mid_open" + OVERRIDE], -clip.curves["jaw_mid_open" + SPEECH])
    assert 0.25 < tracks["jaw_mid_open" + SPEECH].max() <= 0.6
    assert min(np.ptp(tracks["jaliJaw"]), np.ptp(tracks["jaliLips"])) > 0.3


def test_a_smile_survives_and_the_lips_close(clip, template):
    tracks = played(add([clip], template), clip.times)
    poses = ["jaw_mid_open", "lips_together_up", "lips_together_dn", "lips_l_corner_up"]
    limits = {"jaw_mid_open": Limit("jaw", (0, 0, 0)), "lips_l_corner_up": Limit("lips", (0.35, 0.42, 0.5))}
    mixer = mixer_for(poses, Mixing(limits=limits))
    speech, overrides = (np.stack([tracks[pose + kind] for pose in poses], axis=1) for kind in (SPEECH, OVERRIDE))
    grin = np.tile([0.3, 0, 0, 0.9], (len(speech), 1))
    jaw, upper, lower, corner = mix(
        mixer, dials_of(Style()), grin, speech, tracks["lipSyncEnvelope"][:, None], -overrides
    ).T
    assert corner.min() > 0.15
    assert corner[0] == corner[-1] == 0.9
    shut = (np.minimum(upper, lower) == 1) & (jaw < 0.1)
    assert shut[47:50].any()
    assert shut[54:58].any()
    assert not shut[50:54].all()


def test_a_clip_of_the_same_name_is_replaced(clip, template):
    first = add([clip, replace(clip, name="judy_q1_m_18272f36be47a000")], template)
    names = [animation["name"] for animation in add([clip], first.path, "again").document["animations"]]
    assert names == ["f_0000000000000001", NAME, "m" + NAME[1:]]


def test_what_the_game_would_ignore_is_refused(clip, hasta, template):
    for clips, source, cause in [
        ([replace(clip, name="hello")], template, "holds none"),
        ([clip, replace(clip, name=NAME)], template, "would both be"),
        ([replace(lipwright.bake(hasta, rig="cyberpunk", fps=60), name=NAME)], template, "--fps 30"),
        ([replace(lipwright.bake(hasta), name=NAME)], template, "--rig cyberpunk"),
        ([clip], write_set(template.with_name("body.anims.glb"), ["footIK"]), "tracks of a face"),
    ]:
        with pytest.raises(LipwrightError, match=cause):
            add(clips, source)
    with pytest.raises(LipwrightError, match="would be overwritten"):
        add([clip], template, "game")


HEADER = "Scene,Voice tag,RUID,Language,Gender,Audio\n"
TALK, OTHER = "mod\\demo\\scenes\\talk.scene", "mod\\demo\\other\\talk.scene"


@pytest.fixture
def run(tmp_path, template):
    for name in ("young_man", "amiable"):
        shutil.copy(DATA / f"{name}.flac", tmp_path)

    def run(rows, *flags):
        (tmp_path / "demo.csv").write_text(HEADER + rows, "utf-8")
        arguments = [tmp_path / "demo.csv", "-o", tmp_path / "project", "--into", template, *flags]
        return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)

    return run


def root_of(path):
    return json.loads(path.read_bytes())["Data"]["RootChunk"]


def test_a_table_becomes_a_mod(run, tmp_path):
    rows = f"{TALK},7,{RUID},en-us,f,young_man.flac\n{TALK},7,{RUID},en-us,Male,amiable.flac\n"
    rows += f"{TALK},8,21,,,young_man.flac\n{OTHER},7,22,EN,,young_man.flac\n{TALK},7,{RUID},de,,young_man.flac\n"
    (tmp_path / "game.anims").write_bytes(b"CR2W")
    result = run(rows, "--anims", tmp_path / "game.anims")
    assert (result.exit_code, "6 of 6 lines resolve" in result.stderr) == (0, True)

    project = tmp_path / "project"
    raw = project / "source" / "raw"
    assert (project / "source/resources/demo_lipsync.archive.xl").read_text("utf-8").splitlines() == [
        "localization:",
        "  lipmaps:",
        "    de-de: mod\\demo\\localization\\de-de\\demo_lipsync.lipmap",
        "    en-us: mod\\demo\\localization\\en-us\\demo_lipsync.lipmap",
        "  vomaps:",
        "    de-de: mod\\demo\\localization\\de-de\\demo_lipsync_vomap.json",
        "    en-us: mod\\demo\\localization\\en-us\\demo_lipsync_vomap.json",
    ]
    for language, scenes in {"en-us": [TALK, OTHER], "de-de": [TALK]}.items():
        lipmap = root_of(raw / f"mod/demo/localization/{language}/demo_lipsync.lipmap.json")
        assert lipmap["languageCodeName"]["$value"] == language
        assert lipmap["scenePaths"] == list(map(str, sorted(map(path_hash, scenes))))
        entry = lipmap["sceneEntries"][lipmap["scenePaths"].index(str(path_hash(TALK)))]
        depot = entry["animSets"][entry["actorVoiceTags"].index("7")]["DepotPath"]["$value"].replace("\\", "/")
        names = [clip["name"] for clip in read_gltf(raw / f"{depot}.glb").document["animations"]]
        assert names[1:] == [NAME, "m" + NAME[1:]]
        assert (project / "source" / "archive" / depot).read_bytes() == b"CR2W"
    voices = root_of(raw / "mod/demo/localization/en-us/demo_lipsync_vomap.json.json")["root"]["Data"]["entries"]
    assert [voice["stringId"] for voice in voices] == ["21", "22", str(RUID)]
    assert voices[0]["maleResPath"] == voices[0]["femaleResPath"]
    assert voices[2]["maleResPath"]["DepotPath"]["$value"].endswith("en-us\\vo\\m_18272f36be47a000.wem")
    with wave.open(str(project / "wwise/en-us/m_18272f36be47a000.wav")) as sound:
        assert sound.getparams()[:3] == (1, 2, 48_000)
    assert f"maleLipsyncAnimationName m{NAME[1:]}" in (project / "demo_scene_edits.txt").read_text("utf-8")


def test_the_check_finds_each_broken_link(run, tmp_path):
    row = f"{TALK},7,21,,,young_man.flac\n"
    run(row, "--anims", tmp_path / "amiable.flac")  # a copy that nothing was imported over is still to make
    unmade = [line.removeprefix("Still to make: ") for line in run(row, "--check").stderr.splitlines()[1:]]
    assert [Path(path).suffix for path in unmade] == [".lipmap", ".anims", ".json", ".wem"]
    for path in map(Path, unmade):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (time.time() + 5,) * 2)
    assert run(row, "--check").exit_code == 0
    for old, new, cause in [
        ("talk", "walk", "no set for voice tag 7"),
        (",7,", ",8,", "no set for voice tag 8"),
        (",21,", ",22,", "no clip f_0000000000000016"),
        (",,,", ",fr,,", "no entry for fr-fr"),
    ]:
        result = run(row.replace(old, new), "--check")
        assert (result.exit_code, cause in result.stderr) == (1, True)


def test_a_bad_recording_stops_no_other_line(run):
    result = run(f"{TALK},7,21,,,gone.wav\n{TALK},7,22,,,young_man.flac\n")
    assert result.exit_code == 1
    assert "gone.wav" in result.stderr
    assert "1 of 2 lines resolve" in result.stderr


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (f"{TALK},7,1.74041E+18,,,a.wav", "row 2: the RUID.*rounded"),
        (f"{TALK},0,21,,,a.wav", "voice tag.*not 0"),
        (f"{TALK},7,{2**64},,,a.wav", "64 bits"),
        ("..\\..\\talk.scene,7,21,,,a.wav", "the scene is"),
        (f"{TALK},7,21,nl,,a.wav", "the language is"),
        (f"{TALK},7,21,,,a.wav\n{TALK},7,21,,f,b.wav", "row 3: .*row 2 has this RUID"),
    ],
)
def test_a_bad_row_is_named_before_any_work(run, tmp_path, rows, cause):
    with pytest.raises(LipwrightError, match=cause):
        run(rows)
    assert not (tmp_path / "project").exists()


def test_a_voice_that_was_changed_for_wwise_is_kept(run, tmp_path):
    row, voice = f"{TALK},7,21,,,young_man.flac\n", tmp_path / "project/wwise/en-us/f_0000000000000015.wav"
    run(row)
    voice.write_bytes(b"mastered by hand")
    assert "0 lines done" in run(row).stderr and run(row, "--jaw", "1.2").exit_code == 0
    retake = run(row.replace("young_man", "amiable"))
    assert (retake.exit_code, "has been changed" in retake.stderr, voice.read_bytes()) == (1, True, b"mastered by hand")
    assert run(row.replace("young_man", "amiable"), "--overwrite").exit_code == 0
    assert voice.read_bytes().startswith(b"RIFF")


def test_a_part_of_the_table_leaves_the_other_lines_in_the_mod(run, tmp_path, template):
    rows = [f"{TALK},7,21,,,young_man.flac\n", f"{TALK},7,22,,,amiable.flac\n", f"{OTHER},8,23,de,,amiable.flac\n"]

    def resolving():
        (tmp_path / "demo.csv").write_text(HEADER + "".join(rows), "utf-8")
        return 3 - len(check_mod(tmp_path / "demo.csv", tmp_path / "project").broken)

    run(rows[1] + rows[2])
    shutil.rmtree(tmp_path / "project" / ".lipwright")  # as in a project that is older than batch state
    assert run(rows[0]).exit_code == 0 and resolving() == 3
    (tmp_path / "amiable.flac").write_bytes(b"fLaC")
    outcome = bake_mod(tmp_path / "demo.csv", tmp_path / "project", into=template)
    assert (len(outcome.summary.failures), outcome.look_up.broken) == (2, [])
    removed = run(rows[0], "--prune").stderr
    assert all(f"Removed {name}" in removed for name in ("f_0000000000000016", "line 22", "line 23"))
    assert resolving() == 1


def test_a_voice_in_the_wwise_folder_can_be_the_recording(run, tmp_path):
    run(f"{TALK},7,21,,,young_man.flac\n")
    assert run(f"{TALK},7,21,,,project/wwise/en-us/f_0000000000000015.wav\n").exit_code == 0

"""Real Godot imports the heads, loads our resources and reports what it shows."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import consumers
import numpy as np
import pytest
from click.testing import CliRunner
from clips import (
    MOUTH,
    ODD_NAMES,
    assert_follows,
    clip_of,
    drawn_clip,
    edited,
    openness,
    posed_rig,
    rig_of,
    write_voice,
)
from heads import write_head

from lipwright.cli import group
from lipwright.formats.options import Options
from lipwright.formats.writers import save_clips
from lipwright.media import piper
from lipwright.media.audio import Audio, load
from lipwright.model.errors import LipwrightError
from lipwright.model.skeleton import pose_joints

HERE = Path(__file__).parent
SHAPES = (*MOUTH, "mouthSmileRight")
FIXED = ("--fixed-fps", 100)  # so that a fade takes as many frames on a busy machine
ODD_MESH, ODD_LINE = 'He"ad.001 顔', 'a "b"/c:d, [日本]\\'
PUPPET = """[gd_scene format=3]
[node name="Puppet" type="Node2D"]
[node name="Mouth" type="Sprite2D" parent="."]
hframes = 20
[node name="Voice" type="AudioStreamPlayer" parent="."]
"""


def hang_from_neck(document):
    """The head is not skinned, and rides on a bone."""
    nodes = document["nodes"]
    head = next(index for index, node in enumerate(nodes) if node["name"] == "Head")
    del nodes[head]["skin"]
    nodes[0]["children"].remove(head)
    nodes[2].setdefault("children", []).append(head)


def add_plain_jaw(document):
    document["nodes"][3] = {"name": "Jaw"}


def name_on_primitives(document):
    """As older UniGLTF does. Godot does not look there."""
    for mesh in document["meshes"][:2]:
        mesh["primitives"][0]["extras"] = mesh.pop("extras")


def share_names(document):
    document["nodes"][0]["name"] = document["nodes"][3]["name"] = "Head"


def bake_dialogue(folder):
    """As the docs show: a folder with subfolders, and a sheet whose ids are not its files' names."""
    line = piper.wav(Audio(load(HERE.parent / "data/amiable.flac").samples[:16000], 16000))
    for name in ("rec/hello", "rec/act1/hello", "rec/act2/bye", "french/act2/bye"):
        (path := folder / f"{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(line)
    (folder / "lines.tsv").write_text(
        "id\taudio\tspeaker\tlanguage\ninn_001\trec/act2/bye.wav\tInnkeeper\ten\n", "utf-8"
    )
    for source, output, format in (("rec", "lips", "godot-library"), ("lines.tsv", "sheet", "godot-library"),
                                   ("lines.tsv", "single", "godot")):  # fmt: skip
        arguments = ["bake", str(folder / source), "-o", str(folder / output), "--format", format, "--jobs", "1"]
        assert CliRunner().invoke(group, arguments, catch_exceptions=False).exit_code == 0
        (folder / output / "report.csv").unlink(missing_ok=True)  # Godot would import it as a translation


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """An imported project, the clips in it, and how to play each."""
    consumers.program("godot")
    folder, clips, cases = tmp_path_factory.mktemp("godot"), {}, {}
    (folder / "puppet.tscn").write_text(PUPPET, "utf-8")
    shutil.copytree(consumers.ROOT / "integrations/godot", folder, dirs_exist_ok=True, ignore=lambda *_: [".godot"])
    for script in HERE.glob("*.gd"):
        shutil.copy(script, folder)

    def case(title, scene, clip, options=Options(), *, others=(), name="dialogue_line", format=None):  # noqa: B008
        save_clips([clip, *others], folder / f"{title}.tres", format, options)
        times = clip.times + (0.001 if options.interpolation == "nearest" or clip.cues else 0)
        clips[title] = clip
        cases[title] = {"scene": scene.name, "clips": f"{title}.tres", "clip": name, "times": times.tolist()}

    skinned = write_head(folder / "skinned.glb", SHAPES, jaw="Jaw")
    rig = rig_of(MOUTH, skinned, bone="Jaw")
    case("skinned", skinned, clip_of(rig))
    case("nearest", skinned, replace(clip_of(rig), loops=True), Options(interpolation="nearest"))
    others = [clip_of(rig, seed=2, name=ODD_LINE)]
    case("library", skinned, clip_of(rig, seed=1, name="act1/hello"), others=others, name="dialogue_act1_hello")
    case("preset", skinned, clip_of(rig_of(bone="Jaw")), Options(node="Armature/Skeleton3D/Head"))
    case("posed", skinned, clip_of(posed_rig(skinned)))
    plain = write_head(folder / "plain.glb", SHAPES, skinned=False)
    edited(plain, add_plain_jaw)
    case("plain", plain, clip_of(rig_of(MOUTH, plain, bone="Jaw")))
    riding = edited(write_head(folder / "riding.glb", SHAPES), hang_from_neck)
    case("riding", riding, clip_of(rig_of(MOUTH, riding)))
    shared = edited(write_head(folder / "shared.glb", SHAPES, jaw="Jaw"), share_names)
    case("shared", shared, clip_of(rig_of(MOUTH, shared, bone="Head")))
    unnamed = edited(write_head(folder / "unnamed.glb", SHAPES), name_on_primitives)
    case("unnamed", unnamed, clip_of(rig_of(MOUTH, unnamed)))
    odd = write_head(folder / "odd.glb", ODD_NAMES, mesh=ODD_MESH, jaw="mixamorig:顎 1.L")
    case("odd", odd, clip_of(rig_of(ODD_NAMES, odd, bone="mixamorig:顎 1.L")))

    voice = write_voice(folder / "voices/act1/hello.wav")
    clip_of(rig_of(), seed=3).save(write_voice(folder / "voices/preset.wav").with_suffix(".tres"))
    puppet = folder / "puppet.tscn"
    case("sprite", puppet, drawn_clip(), Options(node="Mouth"), format="godot-library")
    numbered = replace(drawn_clip(names=[str(n) for n in range(11, 20)]), audio=voice)
    case("voiced", puppet, numbered, Options(node="Mouth", audio_track="Voice"))

    bake_dialogue(folder)
    clips["glb"] = clip_of(rig)
    clips["glb"].save(folder / "talking.glb")
    cases["glb"] = {"scene": "talking.glb", "clip": "line", "times": clips["glb"].times.tolist()}
    (folder / "cases.json").write_text(json.dumps(cases), "utf-8")
    consumers.godot(folder, "--import")
    return folder, clips


@pytest.fixture(scope="module")
def played(project):
    folder, clips = project
    report = consumers.report(consumers.godot(folder, "-s", "godot_play.gd"))
    return {title: (clips[title], report[title]["poses"], report[title]) for title in clips}


@pytest.fixture(scope="module")
def spoken(project):
    return consumers.report(consumers.godot(project[0], "-s", "godot_speak.gd"))


@pytest.mark.parametrize("title", ["skinned", "nearest", "library", "plain", "riding", "glb"])
def test_every_mesh_follows_the_curves(played, title):
    clip, poses, animation = played[title]
    for shape in MOUTH:
        assert_follows(poses["Head"][shape], clip, shape)
    assert_follows(poses["Teeth"]["jawOpen"], clip, "jawOpen")
    assert not any(poses["Head"]["mouthSmileRight"])
    assert animation["length"] == pytest.approx(clip.duration, abs=1e-3)
    assert animation["loops"] == clip.loops


@pytest.mark.parametrize("title", ["skinned", "nearest", "preset", "glb"])
def test_the_jaw_bone_turns(played, title):
    clip, poses, _ = played[title]
    assert_follows(openness(poses["Skeleton3D"]["Jaw"]), clip, "Jaw")
    assert_follows(poses["Head"]["jawOpen"], clip, "jawOpen")


def test_a_jaw_that_is_a_plain_node_turns(played):
    clip, poses, _ = played["plain"]
    assert_follows(openness(poses["Jaw"]["rotation"]), clip, "Jaw")


def test_nodes_and_bones_that_share_a_name_are_found(played):
    clip, poses, _ = played["shared"]
    assert_follows(poses["Head2"]["jawOpen"], clip, "jawOpen")
    assert_follows(openness([*poses["Skeleton3D"].values()][2]), clip, "Head")


def test_odd_names_stay_names(played):
    clip, poses, _ = played["odd"]
    for shape, values in zip(
        ODD_NAMES, [poses["He_ad_001 顔"][name.replace(":", "_")] for name in ODD_NAMES], strict=True
    ):
        assert_follows(values, clip, shape)
    assert_follows(openness(poses["Skeleton3D"]["mixamorig_顎 1.L"]), clip, "mixamorig:顎 1.L")
    assert set(played["library"][2]["names"]) == {"dialogue_act1_hello", 'dialogue_a "b"_c_d_ _日本]\\'}


@pytest.mark.parametrize(("title", "first"), [("sprite", 0), ("voiced", 11)])
def test_a_sprite_shows_each_drawing(played, title, first):
    clip, poses, _ = played[title]
    assert poses["Mouth"]["frame"] == (clip.weights.argmax(axis=1) + first).tolist()


def test_the_audio_track_plays_the_voice(played):
    assert played["voiced"][2]["sounds"]
    assert not played["sprite"][2]["sounds"]


def expected(clip, control, seen):
    return np.interp([pose["time"] for pose in seen], clip.times, clip.curves[control])


def test_say_follows_the_voice(project, spoken):
    clip, seen = project[1]["library"], spoken["line"]
    assert spoken["starts_together"]
    assert seen[-1]["time"] > clip.duration / 2
    for part in ("jawOpen", "teeth"):
        assert np.allclose([pose[part] for pose in seen], expected(clip, "jawOpen", seen), atol=0.023)
    assert np.allclose(openness([pose["Jaw"] for pose in seen]), expected(clip, "Jaw", seen), atol=0.023)
    assert spoken["drift_while_paused"] == 0
    assert spoken["ended"] == ["act1/hello", "act1/hello", "preset"]


def test_the_face_keeps_up_with_a_voice_at_double_speed(spoken):
    assert np.median([abs(pose["time"] - pose["audio"]) for pose in spoken["preset"] if pose["audio"]]) < 0.2


def test_a_smile_and_the_games_own_tree_survive_a_line(project, spoken):
    clip, seen = project[1]["library"], spoken["line"]
    for shape, beneath in (("mouthSmileLeft", 0.6), ("mouthPucker", 0.2)):
        summed = np.minimum(beneath + expected(clip, shape, seen), 1)
        assert np.allclose([pose[shape] for pose in seen], summed, atol=0.023)
        assert spoken["after_line"][shape] == pytest.approx(beneath)
    assert np.allclose([pose["mouthSmileRight"] for pose in seen], 0.6)
    assert spoken["after_line"]["jawOpen"] == 0


def test_stop_returns_to_the_expression_of_the_moment(spoken):
    after = spoken["after_stop"]
    assert spoken["before_stop"]["jawOpen"] >= 0.2
    assert (after["jawOpen"], after["teeth"], after["audio"]) == (0, 0, None)
    assert after["mouthSmileLeft"] == pytest.approx(0.1)
    assert openness(after["Jaw"]) < 1e-3


def test_a_presets_clip_finds_every_mesh(spoken):
    seen = spoken["preset"]
    for part in ("jawOpen", "teeth"):
        assert np.allclose(
            [pose[part] for pose in seen], expected(clip_of(rig_of(), seed=3), "jawOpen", seen), atol=0.023
        )


def test_poses_of_bones_are_added_to_the_bodys_animation_in_a_line_and_between_lines(project):
    clip, report = project[1]["posed"], consumers.report(consumers.godot(project[0], *FIXED, "-s", "godot_bones.gd"))
    times, seen = np.array(report["line"])[:, 0], np.array(report["line"])[:, 1:]
    turns, places = pose_joints(clip.rig, np.array([np.interp(times, clip.times, c) for c in clip.weights.T]).T)
    assert np.ptp(seen[:, 0]) > 0.05 and np.ptp(seen[:, 7]) > 0.03
    assert np.allclose(seen, np.hstack([turns[:, 0], places[:, 0], turns[:, 1]]), atol=4e-3)
    assert np.allclose(seen[:, 4:7], places[:, 0], atol=2e-4)
    jaws, necks = np.array(report["waiting"])[:, 0], np.array(report["waiting"])[:, 7:]
    assert np.ptp(necks, axis=0).max() > 0.01
    assert jaws[0] < np.sin(0.2) - 0.01  # the jaw that is modelled open stays shut as the line ends
    assert report["still"][7:] == pytest.approx([0, 0, 0, 1], abs=1e-4)


def test_say_shows_a_sprites_drawings(spoken):
    assert [frame for _, frame in spoken["sprite"]] == [
        [8, 0, 3, 1, 8][int(time / 0.3)] for time, _ in spoken["sprite"]
    ]
    assert len({frame for _, frame in spoken["sprite"]}) > 1
    assert spoken["after_sprite"] == 8


def test_say_finds_the_voice_of_a_line_in_a_subfolder_or_with_a_sheets_id(project):
    cases = {
        ("lips/dialogue.tres", "res://rec", "hello"): "rec/hello",
        ("lips/act1.tres", "res://rec", "hello"): "rec/act1/hello",
        ("lips/act1.tres", "res://rec", "act1/hello"): "rec/act1/hello",
        ("lips/act2.tres", "", "bye"): "rec/act2/bye",
        ("lips/act2.tres", "res://french", "bye"): "french/act2/bye",
        ("sheet/en/Innkeeper.tres", "res://rec", "inn_001"): "rec/act2/bye",
        ("sheet/en/Innkeeper.tres", "", "en/inn_001"): "rec/act2/bye",
        ("", "res://single", "en/inn_001"): "rec/act2/bye",
    }
    (project[0] / "voices.json").write_text(json.dumps(list(cases)), "utf-8")
    found = consumers.report(consumers.godot(project[0], "-s", "godot_voices.gd"))
    assert found == [f"res://{name}.wav" for name in cases.values()]


def test_under_movie_maker_the_face_follows_the_frames(project):
    film = ("--write-movie", project[0] / ".godot/film.avi", "--fixed-fps", 30, "--resolution", "64x64")
    times = consumers.report(consumers.godot(project[0], *film, "-s", "godot_movie.gd", screen=True))
    assert times == pytest.approx([n / 30 for n in range(20)], abs=0.01)  # Godot evens out its own steps


def test_the_example_talks(project):
    assert consumers.report(consumers.godot(project[0], "-s", "godot_example.gd")) > 0.1


def test_what_godot_could_not_load_is_refused(tmp_path):
    game, voiced = tmp_path / "game", Options(audio_track="Voice")
    write_voice(game / "line.flac")
    (game / "project.godot").touch()
    for audio, options, cause in (
        (write_voice(tmp_path / "line.wav"), voiced, "outside the Godot project"),
        (game / "line.flac", voiced, "cannot play"),
        (None, voiced, "no audio"),
        (None, Options(node="Head:jawOpen"), "colon"),
    ):
        with pytest.raises(LipwrightError, match=cause):
            clip_of(rig_of(), audio=audio).save(game / "line.tres", options=options)
    with pytest.raises(LipwrightError, match="both be called"):
        save_clips([clip_of(rig_of(), name=name) for name in ("a/b", "a_b")], game / "line.tres")
    assert not (game / "line.tres").exists()


def test_shapes_that_godot_finds_no_names_for_go_by_number(played):
    clip, poses, _ = played["unnamed"]
    assert_follows(poses["Head"]["morph_2"], clip, MOUTH[2])


def test_an_avatars_tracks_follow_the_vrm_add_on(tmp_path):
    """The add-on renames the skeleton and its bones, and gives the head the axes of a figure that faces +Z."""

    def neck_as_head(document):
        document["extensions"]["VRM"]["humanoid"]["humanBones"] = [{"bone": "head", "node": 2}]

    avatar = edited(write_head(tmp_path / "a.vrm", ("Fcl_MTH_A",), jaw="Jaw", vrm=0), neck_as_head)
    clip = clip_of(posed_rig(avatar, ["a"]))
    (file,) = clip.save(tmp_path / "line.tres", options=Options(tolerance=0))
    tracks = dict(re.findall(r'NodePath\("(.*)"\)\n.*\n.*Array\((.*)\)', file.read_text("utf-8"))[::-1])
    assert "Armature/GeneralSkeleton/Head:Fcl_MTH_A" in tracks
    keys = np.array(tracks["Armature/GeneralSkeleton:Head"].split(","), float).reshape(-1, 6)
    turns = pose_joints(clip.rig, clip.weights).rotations[np.rint(keys[:, 0] * clip.fps).astype(int), 1]
    assert np.allclose(keys[:, 2:], turns * (-1, 1, -1, 1), atol=1e-6)

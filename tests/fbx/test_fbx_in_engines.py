"""Blender writes FBX files for us to read. Then Blender and Godot play the takes that we add to them."""

import json
import shutil
from itertools import product
from pathlib import Path

import consumers
import numpy as np
import pytest
from clips import assert_follows, assert_posed, clip_of, posed_rig
from fbx_files import write_fbx

import lipwright
from lipwright.formats.writers import save_clips
from lipwright.heads import read_head, read_poses, read_surfaces, read_transforms
from lipwright.model.head import Transform
from lipwright.model.rotations import from_vectors, inverse, multiply, to_vectors
from lipwright.model.skeleton import pose_joints

HERE = Path(__file__).parent
HEAD = consumers.ROOT / "src/lipwright/data/head.glb"
EXPORTS = {
    "plain": {"bake_anim_use_nla_strips": False},
    "z_up_metres": {"axis_up": "Z", "axis_forward": "Y", "apply_scale_options": "FBX_SCALE_ALL", "bake_anim": False},
}
SHAPES, SMILE = ("jawOpen", "mouthPucker", "eyeBlinkLeft"), "blendShape1.smile"
FRAMES = [0, 4, 7, 13, 18]
BODY = from_vectors([0.3, -0.4, 1.2])  # how a body animation holds the neck
NO_OPTIMIZER = """[remap]
importer="scene"
[params]
fbx/importer=0
_subresources={"nodes": {"PATH:AnimationPlayer": {"optimizer/enabled": false}}}
"""
ODD_LINE = 'a "b" 日本'


def in_blender(folder, job):
    (folder / "job.json").write_text(json.dumps(job), "utf-8")
    return consumers.report(consumers.blender(HERE / "blender_fbx.py", folder / "job.json", home=folder / "home"))


def deformed(clip, frame):
    """Every vertex of the clip's head on a frame."""
    rig, weights = clip.rig, clip.weights[frame]
    turns, places = (rows[0] for rows in pose_joints(rig, weights[None]))
    posed = {
        joint.node: Transform(place, turn, rig.head.nodes[joint.node].scale)
        for joint, turn, place in zip(rig.joints.values(), turns, places, strict=True)
    }
    changes = read_transforms(rig.head, posed) @ np.linalg.inv(read_transforms(rig.head))
    parts = []
    for surface in read_surfaces(rig.head):
        moves = (
            w * surface.moves[name] for name, w in zip(rig.controls, weights, strict=True) if name in surface.moves
        )
        points = np.pad(sum(moves, surface.positions), [(0, 0), (0, 1)], constant_values=1)
        matrices = np.einsum("vk,vkij->vij", surface.weights, changes[surface.joints])
        matrices = matrices if surface.joints.size else changes[[surface.node] * len(points)]
        parts.append(np.einsum("vij,vj->vi", matrices, points)[:, :3])
    return np.vstack(parts)


def farthest(points, others):
    """The distance from `others` of the point that is farthest from them."""
    points = np.asarray(points)
    squares = (points**2).sum(axis=1)[:, None] - 2 * points @ others.T + (others**2).sum(axis=1)
    return np.sqrt(max(squares.min(axis=1).max(), 0))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with each character, and beside it its talking copy and its Godot clip."""
    folder = tmp_path_factory.mktemp("fbx")
    exports = {str(folder / f"{title}.fbx"): options for title, options in EXPORTS.items()}
    in_blender(folder, {"head": str(HEAD), "exports": exports})
    rigs = {title: posed_rig(folder / f"{title}.fbx", SHAPES) for title in EXPORTS}
    rigs["maya"] = posed_rig(write_fbx(folder / "maya.fbx", 7500, texture=None), [SMILE])
    rigs["pivoted"] = posed_rig(write_fbx(folder / "pivoted.fbx", texture=None), [SMILE], jaw="Tooth")
    # As in many anime characters, the face has no skin and hangs from a bone. Here it also shares that bone's name.
    rigs["riding"] = posed_rig(write_fbx(folder / "riding.fbx", texture=None, riding=True), [SMILE])
    clips = {title: clip_of(rig, seconds=0.8) for title, rig in rigs.items()}
    for title, clip in clips.items():
        save_clips([clip, clip_of(clip.rig, seconds=0.2, seed=1, name=ODD_LINE)], folder / f"{title}_talks.fbx")
        clip.save(folder / f"{title}.tres")
    return folder, clips


@pytest.fixture(scope="module")
def blender(project):
    folder, clips = project
    cases = {
        f"{title} {importer}": {
            "file": str(folder / f"{title}_talks.fbx"),
            "importer": importer,
            "times": clip.times[FRAMES].tolist(),
        }
        for title, clip in clips.items()
        if title != "riding"
        for importer in ("older", "newer")
    }
    return in_blender(folder, {"cases": cases})


@pytest.fixture(scope="module")
def godot(project):
    folder, clips = project
    (folder / "project.godot").write_text("config_version=5\n", "utf-8")
    shutil.copy(HERE / "godot_fbx.gd", folder)
    cases = {}
    for title, clip in clips.items():
        common = {"clip": "line", "times": clip.times.tolist()}
        cases[f"{title} take"] = common | {"scene": f"{title}_talks.fbx"}
        cases[f"{title} resource"] = common | {"scene": f"{title}.fbx", "resource": f"{title}.tres"}
    cases["added"] = cases["maya resource"] | {"body": BODY.tolist()}
    (folder / "cases.json").write_text(json.dumps(cases), "utf-8")
    (folder / "plain_talks.fbx.import").write_text(NO_OPTIMIZER, "utf-8")
    consumers.godot(folder, "--import")
    return consumers.report(consumers.godot(folder, "-s", "godot_fbx.gd"))


@pytest.mark.parametrize("title", EXPORTS)
def test_blenders_export_is_the_head_that_went_in(project, title):
    source = read_head(HEAD)
    before = {source.nodes[surface.node].name: [] for surface in read_surfaces(source)}
    for surface in read_surfaces(source):
        before[source.nodes[surface.node].name].append(surface)
    head = read_head(project[0] / f"{title}.fbx")
    for surface in read_surfaces(head):
        originals = before[head.nodes[surface.node].name]
        assert list(surface.moves) == list(originals[0].moves)
        for shape in {"jawOpen", "eyeLookUpLeft"} & set(surface.moves):
            expected = np.vstack([one.positions + one.moves[shape] for one in originals])
            assert farthest((surface.positions + surface.moves[shape])[::20], expected) < 2e-5
        assert {head.nodes[joint].name for joint in surface.skin} <= {"Neck", "Jaw"}


def test_a_take_is_read_as_a_pose(project):
    head = read_head(project[0] / "plain.fbx")
    jaw = [node.name for node in head.nodes].index("Jaw")
    first, fullest = (posture.bones[jaw].rotation for posture in read_poses(head)["Armature|yawn"])
    assert to_vectors(multiply(inverse(first), fullest)) == pytest.approx([0.25, 0, 0], abs=1e-3)


def test_a_recording_moves_an_fbx_head(project, tmp_path):
    clip = lipwright.bake(consumers.ROOT / "tests/data/amiable.flac", rig=project[0] / "plain.fbx")
    (file,) = clip.save(tmp_path / "line.fbx")
    shown = read_poses(read_head(file))[clip.name].fullest.shapes
    assert max(weight for (_, shape), weight in shown.items() if shape == "jawOpen") > 0.05


# The older importer leaves out the animation of a mesh that is a skeleton's child, as the pivoted one is.
@pytest.mark.parametrize(
    ("title", "importer"), [*product([*EXPORTS, "maya"], ["older", "newer"]), ("pivoted", "newer")]
)
def test_blender_deforms_the_mesh_as_the_clip_says(project, blender, title, importer):
    clip, played = project[1][title], blender[f"{title} {importer}"]
    for frame, points in zip(FRAMES, played["frames"], strict=True):
        assert farthest(points, deformed(clip, frame)) < 1e-3
    assert farthest(played["frames"][1], deformed(clip, 0)) > 2e-3
    assert any(ODD_LINE in name for name in played["actions"])


def test_the_json_clip_names_shapes_as_blender_does(project, blender, tmp_path):
    (file,) = project[1]["maya"].save(tmp_path / "line.json")
    (name,) = json.loads(file.read_bytes())["shapes"]
    assert name in blender["maya older"]["shapes"] and name in blender["maya newer"]["shapes"]


@pytest.mark.parametrize("form", ["take", "resource"])
@pytest.mark.parametrize("title", [*EXPORTS, "maya", "riding"])
def test_godot_plays_the_shapes_and_the_bones(project, godot, title, form):
    clip, played = project[1][title], godot[f"{title} {form}"]
    assert played["lost"] == []
    for shape in SHAPES if title in EXPORTS else (SMILE,):
        assert_follows(played["shapes"][{"maya": "Face", "riding": "Jaw2"}.get(title, "head")][shape], clip, shape)
    for bone in clip.rig.joints:
        rows = np.array(played["bones"][bone])
        assert_posed(clip, bone, rows[:, :4], rows[:, 4:] if form == "resource" or title == "plain" else None)
    # The other takes went through Godot's optimizer, which drops moves of about 0.001 in a bone's own units.
    places = pose_joints(clip.rig, clip.weights).translations[:, 0]
    assert np.abs(np.array(played["bones"]["Jaw"])[:, 4:] - places).max() < 1.5e-3


def test_godot_adds_the_heads_turn_to_the_bodys(project, godot):
    clip = project[1]["maya"]
    own = multiply(inverse(clip.rig.joints["Neck"].rotation), pose_joints(clip.rig, clip.weights).rotations[:, 1])
    added = multiply(inverse(BODY), np.array(godot["added"]["bones"]["Neck"])[:, :4])
    assert np.abs(to_vectors(added) - to_vectors(own)).max() < 0.005 and np.abs(to_vectors(own)).max() > 0.1


def test_the_characters_own_take_is_still_there(blender, godot):
    assert any("yawn" in name for name in blender["plain older"]["actions"])
    assert any("yawn" in name for name in godot["plain take"]["names"])

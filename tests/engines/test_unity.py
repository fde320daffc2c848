"""A clip names the objects and shapes that each of Unity's importers makes of the user's own file."""

from dataclasses import replace

import numpy as np
import pytest
from clips import MOUTH, clip_of, edited, posed_rig, rig_of
from fbx_files import write_fbx
from heads import VRM_VOWELS, write_head
from unityparser import UnityDocument

from lipwright.heads import read_head
from lipwright.model.errors import LipwrightError
from lipwright.model.skeleton import pose_joints

SMILE = "blendShape1.smile"
FBX_META = {"globalScale": 1, "nodeNameCollisionStrategy": 1, "preserveHierarchy": 0, "useFileScale": 1}


def with_meta(head, more="", **settings):
    lines = "".join(f"    {name}: {value}\r\n" for name, value in settings.items())
    head.with_name(f"{head.name}.meta").write_bytes(f"fileFormatVersion: 2\r\nImporter:\r\n{lines}{more}".encode())
    return head


def saved(clip):
    (file,) = clip.save(clip.rig.head.path.with_suffix(".anim"))
    return UnityDocument.load_yaml(file).entry


def shapes_of(clip):
    """The path and attribute of each curve, with what it takes for a whole shape."""
    peak = clip.weights[:, 0].max()
    return {
        (curve["path"] or "", curve["attribute"]): round(max(float(key["value"]) for key in keys) / peak, 1)
        for curve in saved(clip).m_FloatCurves
        if (keys := curve["curve"]["m_Curve"])
    }


def whole(clip):
    return {place: 100 if value > 50 else round(value) for place, value in shapes_of(clip).items()}


@pytest.mark.parametrize(("settings", "path"), [(None, "Face"), ({}, "Face"), ({"preserveHierarchy": 1}, "Rig/Face")])
def test_an_fbx_keeps_its_prefix_and_loses_its_one_top_node(tmp_path, settings, path):
    head = write_fbx(tmp_path / "hero.fbx")
    if settings is not None:
        with_meta(head, **FBX_META | settings)
    assert whole(clip_of(rig_of([SMILE], head))) == {(path, f"blendShape.{SMILE}"): 100}


@pytest.mark.parametrize(("strategy", "neck"), [(1, "Neck/Face"), (0, "Neck/Face 1")])
def test_a_bone_and_a_mesh_of_one_name(tmp_path, strategy, neck):
    head = write_fbx(tmp_path / "hero.fbx", text=True)
    head.write_bytes(head.read_bytes().replace(b"Model::Jaw", b"Model::Face"))
    rig = posed_rig(write_fbx(tmp_path / "plain.fbx"), [SMILE])
    rig = replace(rig, head=read_head(head))
    with_meta(head, **FBX_META | {"nodeNameCollisionStrategy": strategy})
    stored = saved(clip_of(rig))
    assert [curve["path"] for curve in stored.m_FloatCurves + stored.m_PositionCurves] == ["Face", neck]


@pytest.mark.parametrize(
    ("settings", "scale"), [({}, 1), ({"useFileScale": 0}, 100), ({"useFileScale": 0, "globalScale": ".01"}, 1)]
)
def test_bones_move_in_unitys_axes_and_units(tmp_path, settings, scale):
    clip = clip_of(posed_rig(with_meta(write_fbx(tmp_path / "hero.fbx"), **FBX_META | settings)))
    stored, (turns, places) = saved(clip), pose_joints(clip.rig, clip.weights)
    assert [curve["path"] for curve in stored.m_RotationCurves] == ["Neck/Jaw", "Neck"]
    for curve, expected in (
        (stored.m_RotationCurves[0], turns[:, 0] * (1, -1, -1, 1)),
        (stored.m_PositionCurves[0], places[:, 0] * (-scale, scale, scale)),
    ):
        keys = curve["curve"]["m_Curve"]
        frames = [round(float(key["time"]) * clip.fps) for key in keys]
        assert len(keys) > 5
        assert np.allclose([list(map(float, key["value"].values())) for key in keys], expected[frames], atol=1e-5)


def test_bones_that_unity_would_not_move_rightly_are_refused(tmp_path):
    head, jaw = write_fbx(tmp_path / "hero.fbx"), "    - boneName: Jaw\r\n      humanName: Jaw\r\n"
    for settings, cause in (({"animationType": 3}, "Set Jaw to None"), ({"bakeAxisConversion": 1}, "Bake Axis")):
        with_meta(head, jaw, **FBX_META | settings)
        with pytest.raises(LipwrightError, match=cause):
            saved(clip_of(posed_rig(head)))
        assert shapes_of(clip_of(rig_of([SMILE], head)))
    assert saved(clip_of(posed_rig(with_meta(head, jaw, **FBX_META, animationType=2)))).m_RotationCurves


@pytest.mark.parametrize(
    ("settings", "path", "weight"),
    [
        ({}, "Head", 1),
        ({"sceneObjectCreation": 1}, "Armature/Head", 1),
        ({"m_reverseAxis": 0}, "Armature/Head", 100),
        ({"_removeEmptyRootObjects": 1, "_option": 0}, "Head", 1),
        ({"_removeEmptyRootObjects": 0, "_option": 1}, "Armature/Head", 100),
    ],
)
def test_a_glb_follows_its_importer(tmp_path, settings, path, weight):
    head = with_meta(write_head(tmp_path / "hero.glb", MOUTH), **settings)
    assert whole(clip_of(rig_of(["mouthPucker"], head))) == {(path, "blendShape.mouthPucker"): weight}


def test_parts_with_no_names_get_the_importers(tmp_path):
    def strip(document):
        del document["nodes"][3]["name"], document["meshes"][0]["extras"]

    head = edited(write_head(tmp_path / "hero.glb", MOUTH), strip)
    assert whole(clip_of(rig_of(["morph_2"], head))) == {("HeadMesh", "blendShape.2"): 1}


def test_an_avatar_follows_univrm(tmp_path):
    head = write_head(tmp_path / "hero.vrm", tuple(VRM_VOWELS.values()), vrm=1, mesh="Neck")
    assert whole(clip_of(rig_of(["aa"], head))) == {
        (f"Armature/{mesh}", "blendShape.Fcl_MTH_A"): 100 for mesh in ("Armature-Neck", "Teeth")
    }

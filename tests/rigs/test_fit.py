import pickle
from pathlib import Path

import heads
import numpy as np
import pytest
from clips import edited
from lines import during, line

import lipwright
from lipwright.heads.gltf import read_head, read_surfaces
from lipwright.model.errors import LipwrightError
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate

BUNDLED = Path(lipwright.__file__).parent / "data" / "head.glb"


def seen_gap(path, clip):
    """Millimetres between the lips, from the midline's vertices and not by the product's own measure."""
    face = max(read_surfaces(read_head(path)), key=lambda surface: np.abs(surface.moves.get("mouthPucker", 0)).max())
    pucker = np.linalg.norm(face.moves["mouthPucker"], axis=1) * (np.abs(face.positions[:, 0]) < 0.0005)
    lips = pucker > 0.25 * pucker.max()
    lips &= face.positions[:, 2] > face.positions[lips, 2].max() - 0.015
    lower = face.moves["jawOpen"][lips, 1] < face.moves["jawOpen"][lips, 1].min() / 2
    lifts = [np.outer(curve, face.moves[name][lips, 1]) for name, curve in clip.curves.items() if name in face.moves]
    heights = face.positions[lips, 1] + sum(lifts)
    return 1000 * (heights[:, ~lower].min(axis=1) - heights[:, lower].max(axis=1))


def assert_speaks_well(path, fps=30, **style):
    clip = animate(line(), load_rig(path), fps=fps, style=Style(**style))
    gap = seen_gap(path, clip)
    assert max(span.min() for span in during(clip, gap, "PP")) < 0.25
    assert min(span.max() for span in during(clip, gap, "aa")) > 3
    assert gap.min() > -1.5 and 9 < gap.max() < 17
    return clip


@pytest.mark.parametrize("expression", ["neutral", "smile", "surprise", "fear"])
@pytest.mark.parametrize("fps", [24, 30])
def test_the_bundled_head_seals_and_opens_under_any_expression(fps, expression):
    assert_speaks_well(BUNDLED, fps, expression=expression)


@pytest.mark.parametrize(
    "openings",
    [
        {"jawOpen": 0.5, "mouthClose": -0.5},
        {"jawOpen": 2.5, "mouthClose": -2.5},
        {"mouthClose": -0.4},
        {"mouthClose": -1.8},
        {"mouthPucker": -0.2, "mouthPressLeft": -0.3},
        {"mouthSmileLeft": 0.06, "mouthShrugLower": -0.2},
        {"mouthSmileLeft": 0.06},
    ],
)
def test_a_head_with_odd_shapes_is_fitted(tmp_path, monkeypatch, openings):
    monkeypatch.setattr(heads, "OPENINGS", heads.OPENINGS | openings)
    assert_speaks_well(heads.write_head(tmp_path / "odd.glb"), expression="smile", acting=0)


@pytest.mark.parametrize(("turn", "size"), [(0, 100), (np.pi, 1), (np.pi / 2, 0.1)])
def test_the_fit_does_not_depend_on_units_or_facing(tmp_path, turn, size):
    def place(document):
        scene = document["scenes"][0]
        rotation = [0, np.sin(turn / 2), 0, np.cos(turn / 2)]
        document["nodes"].append(
            {"children": scene["nodes"], "rotation": rotation, "scale": [size] * 3, "translation": [3, 1, 2]}
        )
        scene["nodes"] = [len(document["nodes"]) - 1]

    (path := tmp_path / "placed.glb").write_bytes(BUNDLED.read_bytes())
    placed, plain = load_rig(edited(path, place)), load_rig(BUNDLED)
    assert placed.lips and np.allclose(animate(line(), placed).weights, animate(line(), plain).weights, atol=0.03)


@pytest.mark.parametrize("name", ["Teeth", "Object.012"])
def test_teeth_that_stay_behind_are_named(tmp_path, name):
    def freeze(document):
        node = next(node for node in document["nodes"] if node.get("name", "").lower() == "teeth")
        mesh, node["name"] = document["meshes"][node["mesh"]], name
        del mesh["extras"]["targetNames"], mesh["primitives"][0]["targets"]
        mesh.pop("weights", None)

    (path := tmp_path / "stiff.glb").write_bytes(BUNDLED.read_bytes())
    assert load_rig(BUNDLED).notes == ()
    assert load_rig(edited(path, freeze)).notes[0].endswith(f"opens its jaw: {name}.")


@pytest.mark.parametrize("name", ["jaw", "CC_Base_JawRoot", "mixamorig:Jaw"])
def test_a_jaw_bone_opens_downwards_by_a_natural_amount(tmp_path, name):
    rig = load_rig(heads.write_head(tmp_path / "bone.glb", (), jaw=name))
    clip = animate(line(), rig)
    x, y, z = rig.bone_poses[name][name].turn
    lips_from_hinge = 110  # millimetres
    assert rig.roles[name] == "jawBone" and abs(y) + abs(z) < 1e-6
    assert 9 < lips_from_hinge * x * clip.curves[name].max() < 17
    assert max(span.min() for span in during(clip, clip.curves[name], "PP")) < 1e-4


def test_a_head_bone_nods_unless_told_not_to(tmp_path):
    def rename(document):
        next(node for node in document["nodes"] if node["name"] == "Neck")["name"] = "mixamorig:Head"

    rig = load_rig(edited(heads.write_head(tmp_path / "head.glb"), rename))
    loud = line(decibels=lambda _: 0)
    assert animate(loud, rig).curves["headPitch"].max() > 0.03
    assert not animate(loud, rig, style=Style(nods=False)).curves["headPitch"].any()
    assert rig.bone_poses["headPitch"]["mixamorig:Head"].turn == pytest.approx((np.radians(30), 0, 0))
    assert rig.joints["mixamorig:Head"].additive


@pytest.mark.parametrize(("version", "control"), [(0, "a"), (1, "aa")])
def test_a_vrm_speaks_through_its_expressions(tmp_path, version, control):
    rig = load_rig(heads.write_head(tmp_path / "head.vrm", tuple(heads.VRM_VOWELS.values()), vrm=version))
    assert rig.lips and animate(line(), pickle.loads(pickle.dumps(rig))).curves[control].max() > 0.6


def test_a_head_whose_lips_cannot_be_found_gets_the_preset_and_a_note(tmp_path, monkeypatch):
    monkeypatch.setattr(heads, "JAW_DROP", 0.0)
    rig = load_rig(heads.write_head(tmp_path / "flat.glb"))
    assert "preset's weights" in rig.notes[0]
    assert np.allclose(*(animate(line(), face).curves["jawOpen"] for face in (rig, load_rig("arkit"))))


def test_a_head_with_nothing_to_move_is_refused(tmp_path):
    with pytest.raises(LipwrightError, match="no shapes, and it has no jaw bone"):
        load_rig(heads.write_head(tmp_path / "statue.glb", ()))

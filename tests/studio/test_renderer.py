"""The page draws a head as three.js does."""

import json

import numpy as np
import pytest
import three_js
from pages import run

from lipwright.heads import read_appearances, read_head, read_surfaces
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import read_gltf
from lipwright.rigs import load_rig
from lipwright.studio import DEMO_LINE, HEAD


def as_it_is(builder):
    pass


def with_an_inverted_hull(builder):
    head = read_head(HEAD)
    skin, normals = read_surfaces(head)[0], read_appearances(head)[0].normals
    black = builder.add("materials", {"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}})
    hull = {
        "attributes": {"POSITION": builder.add_accessor(np.float32(skin.positions + 0.003 * normals), bounds=True)},
        "indices": builder.add_accessor(np.uint32(skin.triangles[:, ::-1]).ravel()),
        "material": black,
    }
    node = builder.add("nodes", {"mesh": builder.add("meshes", {"primitives": [hull]})})
    builder.document["scenes"] = [{"nodes": [node - 1, node]}]


def with_blended_skin(builder):
    builder.document["materials"][0] = builder.document["materials"][0] | {"alphaMode": "BLEND", "doubleSided": True}


def turned_round_and_mirrored(builder):
    builder.document["nodes"][-1] = builder.document["nodes"][-1] | {"rotation": [0, 1, 0, 0], "scale": [-1, 1, 1]}


@pytest.mark.parametrize("change", [as_it_is, with_an_inverted_hull, with_blended_skin, turned_round_and_mirrored])
def test_a_head_looks_as_in_three_js(tmp_path, browser, change):
    change(builder := Builder(read_gltf(HEAD)))
    (tmp_path / "head.glb").write_bytes(builder.glb())
    ours, theirs = three_js.pictures(browser, load_rig(tmp_path / "head.glb"), 128)
    shared, difference = three_js.likeness(ours, theirs)
    assert shared > 0.99
    assert difference < 8
    red, _, blue, _ = ours.getpixel((64, 64))
    assert red > blue + 40, "the middle of the picture is not skin"


def test_textures_in_another_folder_are_shown_and_missing_ones_are_named(tmp_path, browser):
    gltf = read_gltf(HEAD)
    document, (binary,) = json.loads(json.dumps(gltf.document)), gltf.buffers
    for folder in ("models", "textures"):
        (tmp_path / folder).mkdir()
    for image in document["images"]:
        view = document["bufferViews"][image.pop("bufferView")]
        image["uri"] = f"../textures/{image['name']}.jpg"
        start = view.get("byteOffset", 0)
        (tmp_path / image["uri"][3:]).write_bytes(binary[start : start + view["byteLength"]])
    document["buffers"][0]["uri"] = "head.bin"
    (tmp_path / "models" / "head.bin").write_bytes(binary)
    (head := tmp_path / "models" / "head.gltf").write_text(json.dumps(document), "utf-8")
    assert three_js.likeness(*three_js.pictures(browser, load_rig(head), 128))[1] < 8

    (tmp_path / "textures" / "hair.jpg").unlink()
    head.touch()
    told = run("preview", DEMO_LINE, "--rig", head, "-o", tmp_path / "page.html").stderr
    assert "missing" in told and "hair" in told
    assert "are missing" in (tmp_path / "page.html").read_text("utf-8")

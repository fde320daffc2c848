import json
import pickle
import random
from contextlib import suppress
from copy import deepcopy

import DracoPy
import meshopt
import numpy as np
import pytest
from clips import MOUTH, clip_of, edited, rig_of
from consumers import node, report
from heads import JAW_DROP, MOUTH_HEIGHT, VRM_VOWELS, write_head

from lipwright.formats.options import Options
from lipwright.formats.writers import WRITERS, render_clips
from lipwright.heads import read_head, read_surfaces, read_transforms
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import read_gltf
from lipwright.heads.transforms import compose, decompose
from lipwright.model.errors import LipwrightError

CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]], np.float32)


def surface_of(path, builder, primitive, parent=None, **node):
    builder.add("nodes", {"mesh": builder.add("meshes", {"primitives": [primitive]}), **node})
    builder.add("nodes", {"children": [0], **(parent or {})})
    path.write_bytes(builder.glb())
    return read_surfaces(read_head(path))[0]


def test_a_skinned_head(tmp_path):
    head = read_head(write_head(tmp_path / "head.glb", MOUTH, jaw="Jaw"))
    assert [node.name for node in head.nodes if node.is_joint] == ["Hips", "Neck", "Jaw"]
    assert {node.name: node.shapes for node in head.nodes if node.shapes} == {"Head": MOUTH, "Teeth": ("jawOpen",)}
    surfaces = read_surfaces(head)
    assert head.triangles == sum(len(surface.triangles) for surface in surfaces)
    assert surfaces[0].positions[0, 1] == pytest.approx(MOUTH_HEIGHT - 0.06)
    assert surfaces[0].moves["jawOpen"][0] == pytest.approx([0, -JAW_DROP, 0], abs=1e-6)
    assert surfaces[0].skin[3][[0, -1]].tolist() == [1, 0]
    assert read_transforms(head)[3, 1, 3] == pytest.approx(MOUTH_HEIGHT)
    assert pickle.loads(pickle.dumps(head)) == head


def test_vertices_follow_joints_that_rest_away_from_the_bind_pose(tmp_path):
    path = write_head(tmp_path / "head.glb", MOUTH, jaw="Jaw")
    before = read_surfaces(read_head(path))[0]
    edited(path, lambda document: document["nodes"][3].update(translation=[0.5, 0, 0]))
    moved = read_surfaces(read_head(path))[0].positions - before.positions
    assert np.allclose(moved, np.outer(before.skin[3], [0.5, 0, 0]), atol=1e-6)


@pytest.mark.parametrize(("version", "name"), [(0, "a"), (1, "aa")])
def test_vrm_expressions(tmp_path, version, name):
    head = read_head(write_head(tmp_path / "a.vrm", tuple(VRM_VOWELS.values()), vrm=version))
    assert head.vrm_version == version
    binds = [(head.nodes[node].name, shape, weight) for node, shape, weight in head.expressions[name]]
    assert binds == [("Head", "Fcl_MTH_A", 1), ("Teeth", "Fcl_MTH_A", 1)]


def test_quantised_interleaved_sparse_and_transformed(tmp_path):
    builder = Builder()
    position = builder.add_accessor(
        np.pad(CORNERS * 32767, ((0, 0), (0, 1))).astype(np.int16), normalized=True, type="VEC3"
    )
    builder.document["bufferViews"][0]["byteStride"] = 8
    sparse = {
        "count": 1,
        "indices": {"bufferView": builder.add_view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": builder.add_view(CORNERS[1].tobytes())},
    }
    move = builder.add("accessors", {"name": "ah", "type": "VEC3", "componentType": 5126, "count": 4, "sparse": sparse})
    primitive = {"attributes": {"POSITION": position}, "mode": 5, "targets": [{"POSITION": move}, {}]}
    quarter_turn = {"matrix": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]}
    surface = surface_of(tmp_path / "a.glb", builder, primitive, quarter_turn, scale=[2, 2, 2])
    assert np.allclose(surface.positions, [[0, 0, 5], [0, 2, 5], [-2, 0, 5], [-2, 2, 5]])
    assert list(surface.moves) == ["ah", "morph_1"]
    assert np.allclose(surface.moves["ah"], [[0, 0, 0], [0, 0, 0], [0, 2, 0], [0, 0, 0]])
    assert surface.triangles.tolist() == [[0, 1, 2], [1, 3, 2]]


def test_an_array_in_a_buffer_that_has_no_bytes_is_refused(tmp_path):
    head = edited(
        write_head(tmp_path / "head.glb", MOUTH), lambda document: document["bufferViews"][1].update(byteLength=0)
    )
    with pytest.raises(LipwrightError, match="is missing"):
        read_surfaces(read_head(head))


def test_draco_is_decoded(tmp_path):
    builder, faces = Builder(), np.array([[0, 1, 2], [1, 3, 2]])
    draco = {
        "bufferView": builder.add_view(DracoPy.encode(CORNERS, faces, preserve_order=True)),
        "attributes": {"POSITION": 0},
    }
    position = builder.add("accessors", {"type": "VEC3", "componentType": 5126, "count": 4})
    indices = builder.add("accessors", {"type": "SCALAR", "componentType": 5123, "count": 6})
    primitive = {
        "attributes": {"POSITION": position},
        "indices": indices,
        "extensions": {"KHR_draco_mesh_compression": draco},
    }
    surface = surface_of(tmp_path / "a.glb", builder, primitive)
    assert np.allclose(surface.positions[surface.triangles], CORNERS[faces], atol=1e-3)


DECODE = """
import { MeshoptDecoder as decoder } from "three/addons/libs/meshopt_decoder.module.js";
await decoder.ready;
const [vertices, count, indices, corners] = JSON.parse(process.argv[1]);
const decoded = [new Float32Array(3 * count), new Uint32Array(corners)];
const [first, second] = decoded.map((values) => new Uint8Array(values.buffer));
decoder.decodeGltfBuffer(first, count, 12, new Uint8Array(vertices), "ATTRIBUTES", "EXPONENTIAL");
decoder.decodeGltfBuffer(second, corners, 4, new Uint8Array(indices), "TRIANGLES");
console.log("REPORT " + JSON.stringify(decoded.map((values) => [...values])));
"""


def test_meshopt_is_decoded_as_its_official_decoder_does(tmp_path):
    source = read_surfaces(read_head(write_head(tmp_path / "head.glb", MOUTH)))[0]
    filtered = meshopt.encode_filter_exp(source.positions.astype(np.float32), 14)
    vertices = meshopt.encode_gltf_buffer(filtered, "ATTRIBUTES")
    indices = meshopt.encode_gltf_buffer(source.triangles.ravel().astype(np.uint32), "TRIANGLES")
    packed = json.dumps([[*vertices], len(source.positions), [*indices], source.triangles.size])
    positions, corners = report(node(DECODE, packed, packages=["three"]))
    assert np.allclose(positions, source.positions.ravel(), atol=1e-3)

    def surface(**changes):
        builder = Builder()
        builder.document["buffers"] = [{}, {"byteLength": 1 << 16}]
        for content, count, stride, mode, accessor in (
            (vertices, len(positions) // 3, 12, {"mode": "ATTRIBUTES", "filter": "EXPONENTIAL"}, ("VEC3", 5126)),
            (indices, len(corners), 4, {"mode": "TRIANGLES"}, ("SCALAR", 5125)),
        ):
            view = builder.add_view(bytes(content))
            packed = builder.document["bufferViews"][view] | mode | {"count": count, "byteStride": stride} | changes
            extensions = {"EXT_meshopt_compression": packed}
            builder.document["bufferViews"][view] = {
                "buffer": 1,
                "byteLength": count * stride,
                "extensions": extensions,
            }
            builder.add(
                "accessors", {"bufferView": view, "count": count, "type": accessor[0], "componentType": accessor[1]}
            )
        return surface_of(
            tmp_path / f"{[*changes.values()]}.glb", builder, {"attributes": {"POSITION": 0}, "indices": 1}
        )

    assert surface().positions.ravel().tolist() == positions
    assert surface().triangles.ravel().tolist() == corners
    for changes in ({"count": 10**12}, {"count": 7}, {"byteStride": 5}, {"byteLength": 9}, {"filter": "QUATERNION"}):
        with pytest.raises(LipwrightError, match="not valid glTF"):
            surface(**changes)


DECODE_ALL = """
import { MeshoptDecoder as decoder } from "three/addons/libs/meshopt_decoder.module.js";
await decoder.ready;
const decoded = JSON.parse(process.argv[1]).map(([content, { count, byteStride, mode, filter }]) => {
  const target = new Uint8Array(count * byteStride);
  decoder.decodeGltfBuffer(target, count, byteStride, Buffer.from(content, "hex"), mode, filter);
  return Buffer.from(target).toString("hex");
});
console.log("REPORT " + JSON.stringify(decoded));
"""


def test_every_mode_and_filter_of_meshopt_agrees_with_the_official_decoder(tmp_path):
    generator, count = np.random.default_rng(0), 300
    directions = generator.normal(size=(count, 4)).astype(np.float32)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    cases = [
        (generator.integers(0, 9, (count, 8)).astype(np.uint8), "ATTRIBUTES", "NONE"),
        (meshopt.encode_filter_oct(directions, stride=4, bits=8), "ATTRIBUTES", "OCTAHEDRAL"),
        (meshopt.encode_filter_oct(directions, stride=8, bits=14), "ATTRIBUTES", "OCTAHEDRAL"),
        (meshopt.encode_filter_quat(directions, stride=8, bits=12), "ATTRIBUTES", "QUATERNION"),
        (generator.integers(0, 5000, count).astype(np.uint16), "INDICES", "NONE"),
        (generator.integers(0, 50, count).astype(np.uint16), "TRIANGLES", "NONE"),
    ]
    builder, jobs = Builder(), []
    for values, mode, kind in cases:
        content = bytes(meshopt.encode_gltf_buffer(values, mode))
        builder.add_view(content)
        view = builder.document["bufferViews"][-1]
        packed = view | {"count": count, "byteStride": values.nbytes // count, "mode": mode, "filter": kind}
        view["extensions"] = {"EXT_meshopt_compression": packed}
        jobs.append((content.hex(), packed))
    (path := tmp_path / "packed.glb").write_bytes(builder.glb())
    for index, official in enumerate(report(node(DECODE_ALL, json.dumps(jobs), packages=["three"]))):
        values, _, kind = cases[index]
        ours, theirs = (np.frombuffer(b, values.dtype) for b in (read_gltf(path).view(index), bytes.fromhex(official)))
        assert np.abs(ours.astype(int) - theirs).max() <= (kind != "NONE"), kind  # filters may round either way


def test_a_matrix_comes_apart_and_together_again():
    generator = np.random.default_rng(0)
    for rotation in [[1, 0, 0, 0], *generator.normal(size=(20, 4))]:
        matrix = compose([1, 2, 3], rotation, generator.normal(size=3))
        assert np.allclose(compose(*decompose(matrix)), matrix)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a glTF file"),
        (b"Kaydara FBX Binary  \0", "not a glTF file"),
        (b"glTF\2\0\0\0\xff\xff\0\0", "cut short"),
        (b'{"asset": {"version": "1.0"}}', "is glTF 1.0"),
        (b'{"asset": {"version": "2.0"}, "nodes": [{"children": [1]}, {"children": [0]}]}', "loop"),
        (b'{"a":' * 100_000, "not valid glTF"),
    ],
    ids=range(6),
)
def test_what_is_no_head_is_named(tmp_path, content, cause):
    (path := tmp_path / "head.glb").write_bytes(content)
    with pytest.raises(LipwrightError, match=cause):
        read_head(path)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def damage(document, chance):
    section = chance.choice(list(document))
    owner, key = chance.choice([(document, section), *places(document[section])])
    if chance.random() < 0.2:
        del owner[key]
    else:
        owner[key] = chance.choice(
            [None, -1, 0, 1, 3, 10**12, 10**400, 0.5, 1e308, "x", "\ud800", [], {}, [0], [[]], {"a": 1}, True]
        )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_files_give_a_result_or_our_error(tmp_path, rounds=250):
    chance = random.Random(0)
    shapes = ("jawOpen", "Fcl_MTH_A")
    sources = [read_gltf(write_head(tmp_path / f"{vrm}.glb", shapes, jaw="Jaw", vrm=vrm)) for vrm in (None, 0, 1)]
    survivors = 0
    for number in range(rounds):
        source = chance.choice(sources)
        document = deepcopy(source.document)
        damage(document, chance)
        text = json.dumps(document).encode()
        chunks = [
            len(text).to_bytes(4, "little"),
            b"JSON",
            text,
            len(source.binary).to_bytes(4, "little"),
            b"BIN\0",
            source.binary,
        ]
        path = tmp_path / f"damaged{number}.glb"
        path.write_bytes(b"".join([b"glTF\2\0\0\0", (12 + sum(map(len, chunks))).to_bytes(4, "little"), *chunks]))
        with suppress(LipwrightError):
            [(dict(surface.moves), dict(surface.skin)) for surface in read_surfaces(read_head(path))]
            survivors += 1
        for name in ("glb", "godot", "unity", "json"):
            with suppress(LipwrightError):
                clip = clip_of(rig_of(("jawOpen", "aa", "a"), path, bone="Jaw"), seconds=0.1)
                render_clips([clip], tmp_path / "out", WRITERS[name], Options())
        path.unlink()
    assert 0 < survivors < rounds

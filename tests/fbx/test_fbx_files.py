"""Reading FBX in each of its encodings, and adding takes to it."""

import random
import struct
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from clips import assert_follows, clip_of, posed_rig, rig_of
from consumers import ROOT
from fbx_files import HALF_OPEN, OPEN, POINTS, as_binary, character, record, write_fbx, write_talker
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.cli.bake import command
from lipwright.formats.options import Options
from lipwright.formats.writers import WRITERS, render_clips, save_clips
from lipwright.heads import fbx, read_appearances, read_head, read_poses, read_surfaces
from lipwright.heads.fbx.scene import read_scene
from lipwright.heads.fbx.transforms import ORDERS, XYZ, from_eulers, to_eulers
from lipwright.model.errors import LipwrightError

SMILE = "blendShape1.smile"
PNG = b"\x89PNG picture"


def rows(points):
    return sorted({tuple(row) for row in np.round(points, 6).tolist()})


def played(path, name="line"):
    """The times and weights of a take's one shape."""
    (keyed,) = (one for one in fbx.read_animations(read_head(path))[name] if one.kind == "weight")
    return keyed.times, keyed.values[:, 0]


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("version", [6100, 7400, 7500])
def test_every_encoding_gives_the_same_head(tmp_path, version, text):
    head = read_head(write_fbx(tmp_path / "HERO.FBX", version, text=text))
    names, face = [node.name for node in head.nodes], read_surfaces(head)[0]
    assert [node.name for node in head.nodes if node.is_joint] == ["Neck", "Jaw"]
    opening, smile = head.nodes[face.node].shapes
    assert smile == ("smile" if version < 7000 else SMILE)
    assert rows(face.positions) == rows(POINTS / 100)
    chin = face.positions[:, 1].argmin()
    assert face.moves[opening][chin] == pytest.approx(OPEN[0] / 100)
    assert rows(face.skin[names.index("Jaw")][:, None]) == [(0,), (0.25,), (1,)]
    first, second, third = face.positions[face.triangles].swapaxes(0, 1)
    assert len(first) == 3 and (np.cross(second - first, third - first)[:, 2] > 0).all()
    assert read_appearances(head)[0].uvs[chin] == pytest.approx([0.5, 1])


@pytest.mark.parametrize("resave", [lambda t: t.replace(b"\n", b"\r\n"), lambda t: b"\xef\xbb\xbf" + t + b"\n\n"])
def test_an_ascii_file_that_an_editor_saved(tmp_path, resave):
    clean = write_fbx(tmp_path / "clean.fbx", text=True)
    (path := tmp_path / "hero.fbx").write_bytes(resave(clean.read_bytes()))
    assert read_head(path).nodes == read_head(clean).nodes
    assert rows(read_surfaces(read_head(path))[0].positions) == rows(POINTS / 100)


def test_any_unit_and_up_axis_become_metres_with_y_up(tmp_path):
    z_up_inches = {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1, "UnitScaleFactor": 2.54}
    face = read_surfaces(read_head(write_fbx(tmp_path / "hero.fbx", settings=z_up_inches)))[0]
    assert rows(face.positions) == rows(POINTS[:, [0, 2, 1]] * (1, 1, -1) * 0.0254)


def test_an_inbetween_is_read_with_its_weight(tmp_path):
    face = read_surfaces(read_head(write_fbx(tmp_path / "hero.fbx", half=True)))[0]
    ((weight, half),) = face.inbetweens["blendShape1.open"]
    assert weight == 0.4 and np.allclose(half.offsets, HALF_OPEN / 100)
    assert np.allclose(face.morphs["blendShape1.open"].offsets, OPEN / 100)


def test_a_texture_is_found_inside_the_file_or_near_it(tmp_path):
    def material(name, **options):
        path = write_fbx(tmp_path / name, texture="C:\\Users\\artist\\Skin.PNG", **options)
        return read_appearances(read_head(path))[0].material

    assert material("inside.fbx", embedded=PNG).texture.content == PNG
    assert material("lost.fbx").colour == (0.8, 0.5, 0.4, 1)
    (tmp_path / "Textures").mkdir()
    (tmp_path / "Textures/skin.png").write_bytes(PNG)
    assert material("near.fbx").texture.content == PNG


@given(st.lists(st.integers(-12, 12), min_size=3, max_size=3), st.sampled_from([XYZ, *ORDERS.values()]))
@settings(derandomize=True, max_examples=60, deadline=None)
def test_euler_angles_come_back_as_the_same_rotation(steps, order):
    degrees = 15.0 * np.array([steps])
    rotations = from_eulers(degrees, order)
    assert abs((from_eulers(to_eulers(rotations, order, degrees[0]), order) * rotations).sum()) == pytest.approx(1)


def leaves(parent, above=()):
    for child in parent.children:
        yield (*above, child.name), repr([np.asarray(value).tolist() for value in child.values()])
        yield from leaves(child, (*above, child.name))


@pytest.mark.parametrize("version", [7400, 7500])
def test_a_take_leaves_the_rest_of_the_file_as_it_was(tmp_path, version):
    head = write_fbx(tmp_path / "hero.fbx", version, embedded=PNG)
    (file,) = clip_of(posed_rig(head, [SMILE])).save(tmp_path / "line.fbx")
    after = leaves(read_scene(file).root)
    assert all(leaf in after for leaf in leaves(read_scene(head).root) if leaf[0][-1] != "Count")  # and in order
    assert file.read_bytes()[-140:] == head.read_bytes()[-140:] and file.stat().st_size % 16 == 12
    scene = read_scene(file)
    for kind in scene.root.child("Definitions").named("ObjectType"):
        assert kind.value("Count") == len(scene.root.child("Objects").named(kind.values()[0]))


def test_baking_onto_a_result_replaces_our_take_but_not_the_users(tmp_path):
    (first,) = clip_of(rig_of([SMILE], write_fbx(tmp_path / "hero.fbx"))).save(tmp_path / "first.fbx")
    clip = clip_of(rig_of([SMILE], first), seed=1)
    (second,) = clip.save(tmp_path / "second.fbx")
    assert len(read_scene(second).items) == len(read_scene(first).items)
    assert_follows(np.interp(clip.times, *played(second)), clip, SMILE)
    stack = struct.pack("<q", read_scene(first).of_kind("AnimationStack")[0].key)
    (resaved := tmp_path / "resaved.fbx").write_bytes(first.read_bytes().replace(stack, struct.pack("<q", 77)))
    with pytest.raises(LipwrightError, match="of its own called 'line'"):
        clip_of(rig_of([SMILE], resaved)).save(tmp_path / "third.fbx")
    with pytest.raises(LipwrightError, match="not an earlier result"):
        clip.save(resaved)


def test_a_library_survives_a_new_export_of_its_character(tmp_path):
    head, library = write_fbx(tmp_path / "hero.fbx"), tmp_path / "lines.fbx"
    first, second = (clip_of(rig_of([SMILE], head), name=name, seed=seed) for seed, name in enumerate("ab"))
    save_clips([first, second], library)
    write_fbx(head, 7700, first_key=5000, newer_clock=True)
    clip_of(rig_of([SMILE], head), name="c").save(library, "fbx-library", overwrite=True)
    assert sorted(read_poses(read_head(library))) == ["a", "b", "c"]
    assert_follows(np.interp(second.times, *played(library, "b")), second, SMILE)
    assert read_scene(library).of_kind("AnimationStack")[0].number("LocalStop") == 1.5 * 141_120_000


@pytest.mark.parametrize(("mode", "rate"), [(11, 24), (10, 25), (6, 30), (13, 24000 / 1001)])
@pytest.mark.parametrize("fps", [30, 60, 100])
def test_every_closure_shows_on_a_frame_of_the_files_own_rate(tmp_path, fps, mode, rate):
    clip = clip_of(rig_of([SMILE], write_fbx(tmp_path / "hero.fbx", settings={"TimeMode": mode})), fps=fps, seconds=3)
    times, weights = played(*clip.save(tmp_path / "line.fbx"))
    assert (np.diff(times) > 1e-5).all() and times[-1] == pytest.approx(3)
    closures, shut = clip.times[clip.contacts], clip.weights[clip.contacts, 0]
    for shown in (closures, (np.rint(closures * rate + 1e-6) / rate, np.rint(closures * rate - 1e-6) / rate)):
        assert np.abs(np.atleast_2d(np.interp(shown, times, weights)) - shut).min(axis=0).max() < 1e-3


def test_a_folder_gives_one_file_of_many_takes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    head = write_talker(tmp_path / "hero.fbx")
    result = CliRunner().invoke(command, [str(ROOT / "tests/data"), "--rig", str(head), "-o", "all.fbx", "--jobs", "1"])
    assert result.exit_code == 0, result.output
    poses = read_poses(read_head(tmp_path / "all.fbx"))
    assert sorted(poses) == ["amiable", "leisure", "young_man"]
    assert all(pose.fullest.shapes[1, "blendShape1.jawOpen"] > 0.05 for pose in poses.values())


@pytest.mark.parametrize(("version", "text", "cause"), [(7400, True, "ASCII FBX"), (6100, False, "FBX 6")])
def test_only_binary_fbx_7_takes_a_take(tmp_path, version, text, cause):
    head = write_fbx(tmp_path / "hero.fbx", version, text=text)
    clip = clip_of(posed_rig(head))
    with pytest.raises(LipwrightError, match=f"is {cause}.*binary FBX 2014"):
        clip.save(tmp_path / "line.fbx")
    assert clip.save(tmp_path / "line.anim") and not (tmp_path / "line.fbx").exists()


def huge_array():
    content = as_binary(character(), 7400)
    return content.replace(b"d" + struct.pack("<II", POINTS.size, 0), b"d" + struct.pack("<II", 2**31, 1))


def looped():
    *records, links = character()
    return as_binary([*records, links._replace(children=[record("C", "OO", 1000, 1001), *links.children])], 7400)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "not an FBX file"),
        (lambda: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"),
        (lambda: as_binary(character(), 7400)[:2000], "cut short"),
        (lambda: b"; FBX\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\nObjects: {", "cut short"),
        (lambda: b"; FBX\nFBXHeaderExtension: {\nFBXVersion: 5800\n}", "older than FBX 6"),
        (huge_array, "past the limit"),
        (looped, "loop"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_named(tmp_path, content, cause):
    (path := tmp_path / "hero.fbx").write_bytes(content())
    with pytest.raises(LipwrightError, match=cause):
        read_surfaces(read_head(path))


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 6])):
        at = chance.randrange(len(content))
        junk = chance.choice([b"\0", b"\xff\xff\xff\x7f", b"\xff" * 8, b"-", b"}", b'"', b"9e999", chance.randbytes(1)])
        content[at : at + (len(junk) if chance.random() < 0.9 else chance.randrange(9))] = junk
    return bytes(content)


def test_damaged_files_give_a_result_or_our_error(tmp_path, rounds=400, seed=0):
    chance, head = random.Random(seed), write_fbx(tmp_path / "hero.fbx", half=True, embedded=PNG)
    clip = clip_of(posed_rig(head, [SMILE]), seconds=0.3)
    others = (write_fbx(tmp_path / f"{v}{t}.fbx", v, text=t) for v, t in ((7400, True), (6100, True), (7500, False)))
    sources = [path.read_bytes() for path in (*clip.save(tmp_path / "line.fbx"), head, *others)]
    read = written = 0
    for number in range(rounds):
        (path := tmp_path / f"damaged{number}.fbx").write_bytes(damaged(chance.choice(sources), chance))
        with suppress(LipwrightError):
            found = read_head(path)
            for surface in read_surfaces(found):
                assert np.isfinite(surface.positions).all()
                dict(surface.moves), dict(surface.inbetweens), dict(surface.skin)
            read_appearances(found), dict(read_poses(found))
            read += 1
            if [node.name for node in found.nodes] == [node.name for node in clip.rig.head.nodes]:
                moved = replace(clip, rig=replace(clip.rig, head=found))
                render_clips(
                    [moved], tmp_path / "out", WRITERS[chance.choice(["fbx", "godot", "unity", "json"])], Options()
                )
                written += 1
        path.unlink()
    assert rounds / 20 < written <= read < rounds

"""A named output replaces only an empty file or an earlier result of its own kind."""

import json
import re
import shutil
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest
from clips import edited
from heads import write_head
from shelves import targets

import lipwright
from lipwright import LipwrightError
from lipwright.cli import rhubarb
from lipwright.formats.timings import TIMELINE_WRITERS
from lipwright.formats.writers import WRITERS


@pytest.fixture
def project(studio):
    """The sorts of file that lie beside a line."""
    studio.record("line.wav", "other.wav")
    write_head(Path("hero.glb"))
    write_head(Path("villain.glb"), mesh="Villain")
    Path("lines.csv").write_text("id,audio\nl1,line.wav\n", "utf-8")
    Path("package.json").write_text('{\n  "name": "game"\n}\n', "utf-8")
    Path("skin.tres").write_text('[gd_resource type="StandardMaterial3D" format=3]\n\n[resource]\n', "utf-8")
    lipwright.save_timeline(lipwright.align("line.wav"), "line.timeline.json")
    shutil.copy("line.timeline.json", "other.timeline.json")
    Path("link.json").symlink_to("other.timeline.json")
    return studio.files(".")


@pytest.mark.parametrize(
    "call",
    [
        "bake line.wav --rig hero.glb -o villain.glb",
        "bake line.wav -o lines.csv",
        "bake line.wav -o package.json",
        "bake line.wav -o skin.tres",
        "bake line.wav -o skin.tres -f godot-library",
        "bake line.wav other.wav -o skin.tres",
        "bake line.wav -o new.csv --report lines.csv",
        "align line.wav -o package.json",
        "idle --format csv -o line.wav",
        "idle --rig hero.glb -o villain.glb",
    ],
)
def test_another_kind_of_file_needs_overwrite(studio, project, call):
    code, _, messages = studio.call(*call.split())
    assert code == 1 and "--overwrite" in messages
    assert studio.files(".") == project
    assert studio.call(*call.split(), "--overwrite")[0] == 0
    assert studio.files(".").items() - project.items()


@pytest.mark.parametrize(
    "call",
    [
        "idle -o line.timeline.json",
        "idle -o new.TIMELINE.json",
        "idle -o link.json",
        "bake line.wav -o other.timeline.json",
        "align line.wav -o other.timeline.json",
        "align line.wav -o link.json",
        "bake line.wav --rig hero.glb -o hero.glb",
        "idle --rig hero.glb -o hero.glb",
    ],
)
def test_inputs_and_edits_are_never_replaced(studio, project, call):
    assert studio.call(*call.split(), "--overwrite")[0] in (1, 2)
    assert studio.files(".") == project


def call_rhubarb(*arguments):
    with pytest.raises(SystemExit) as end:
        rhubarb.main(arguments)
    return end.value.code


def test_rhubarbs_command_keeps_other_files_and_reruns_over_its_own(studio, project):
    for flags in ("-o line.timeline.json --overwrite", "-o package.json", "--logFile lines.csv", "-o other.wav"):
        assert call_rhubarb("-f", "json", "line.wav", *flags.split()) == 1
    assert studio.files(".") == project
    Path("cues.tmp").touch()
    for layout in ("json", "dat", "tsv", "xml", "json"):
        assert call_rhubarb(f"-f {layout}", "-o cues.tmp", "--logFile", "log.tmp", "line.wav") == 0
    assert json.loads(Path("cues.tmp").read_bytes())["mouthCues"]


def test_the_python_calls_follow_the_same_rule(project):
    clip = lipwright.bake("line.wav")
    for save in (
        lambda **flags: clip.save("package.json", **flags),
        lambda **flags: lipwright.save_clips([clip], "lines.csv", **flags),
        lambda **flags: lipwright.save_timeline(clip.timeline, "skin.tres", "tsv", **flags),
    ):
        with pytest.raises(LipwrightError, match="not an earlier result"):
            save()
        save(overwrite=True)
    with pytest.raises(LipwrightError, match="holds edits"):
        lipwright.save_timeline(clip.timeline, "line.timeline.json", overwrite=True)


def test_a_read_only_result_needs_overwrite(studio):
    studio.record("voice/a.wav")
    for output, path in (("a.csv", Path("a.csv")), ("out/", Path("out/a.csv"))):
        assert studio.call("bake", "voice/a.wav", "-o", output)[0] == 0
        before = path.read_bytes()
        path.chmod(0o444)
        code, _, messages = studio.call("bake", "voice/a.wav", "-o", output, "--jaw", "1.5")
        assert (code, "read-only" in messages, path.read_bytes()) == (1, True, before)
        assert studio.call("bake", "voice/a.wav", "-o", output, "--jaw", "1.5", "--overwrite")[0] == 0
        assert path.read_bytes() != before


def test_every_format_replaces_its_own_results_and_no_other_formats(studio):
    studio.record("f_21.wav")
    studio.whole("retake/f_21.flac")
    first, second = lipwright.align("f_21.wav", text="He was not"), lipwright.align("retake/f_21.flac", text="He was")
    savers = {
        f"timeline {name}": lambda timeline, path, name=name: lipwright.save_timeline(timeline, path, name)
        for name in TIMELINE_WRITERS
    }
    for name, (rig, options) in targets().items():

        def save(timeline, path, name=name, rig=rig, options=options):
            clip = replace(lipwright.bake(timeline, rig=rig), name="f_21", audio=Path("f_21.wav"))
            clip.save(path, name, options)

        savers[name] = save
    assert savers.keys() >= WRITERS.keys()
    for name, save in savers.items():
        save(first, name)
        before = Path(name).read_bytes()
        save(second, name)
        assert Path(name).read_bytes() != before, name

    def kind(name):
        return re.sub(r"(?<=rhubarb)-.*|(?<=glb)-library|(?<=fbx)-library|phn|wrd", "", name)

    for name, other in permutations(savers, 2):
        if kind(name) != kind(other):
            with pytest.raises(LipwrightError, match="not an earlier result"):
                savers[name](first, other)


@pytest.mark.parametrize(
    ("name", "resave"),
    [
        ("a.tres", lambda text: text.replace("tracks/0/path", "tracks/0/imported = false\ntracks/0/path")),
        ("a.anim", lambda text: text.replace('m_Name: "a"', "m_Name: a")),
        ("a.motion3.json", lambda text: json.dumps(json.loads(text), indent="\t")),
        ("a.pgo", lambda text: text.replace("\n\ta\n", "\n\tVoice 1\n")),
    ],
)
def test_a_result_that_its_editor_saved_again_is_the_users(studio, name, resave):
    studio.record("a.wav")
    assert studio.call("bake", "a.wav", "-o", name)[0] == 0
    text = Path(name).read_text("utf-8")
    Path(name).write_bytes(text.replace("\n", "\r\n").encode())  # as Git leaves it on Windows
    assert studio.call("bake", "a.wav", "-o", name)[0] == 0
    Path(name).write_text(resave(text), "utf-8")
    assert studio.call("bake", "a.wav", "-o", name)[0] == 1


def test_a_copy_of_saved_edits_is_no_result(studio):
    studio.record("a.wav")
    lipwright.save_timeline(replace(lipwright.align("a.wav"), prosody=None), "backup.json")  # as the editor saves
    assert studio.call("align", "a.wav", "-o", "backup.json")[0] == 1


def test_an_animated_character_gives_way_only_to_itself_or_its_own_line(studio, project):
    def bake(line, rig):
        return studio.call("bake", line, "--rig", rig, "-o", "talking.glb")[0]

    assert (bake("line.wav", "hero.glb"), bake("other.wav", "hero.glb")) == (0, 0)
    assert bake("line.wav", "villain.glb") == 1
    write_head(Path("hero.glb"), mesh="Remodelled")
    assert bake("other.wav", "hero.glb") == 0

    def add_walk(document):
        document["animations"].insert(0, {**document["animations"][0], "name": "Walk", "extras": {}})

    edited(Path("talking.glb"), add_walk)
    assert bake("other.wav", "hero.glb") == 1


def test_results_of_the_first_release_are_known(studio):
    stored = Path(__file__).parents[1] / "stored" / "version1" / "faces"
    studio.record("a.wav")
    for name, flags in (("voice/amiable.json", ()), ("Mira.tres", ("-f", "godot-library"))):
        assert studio.call("bake", "a.wav", "-o", str(shutil.copy(stored / name, ".")), *flags)[0] == 0
    assert Path("Mira.tres").read_text("utf-8").count("resource_name") == 3

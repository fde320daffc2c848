"""A library keeps its clips, and two runs in one folder take turns."""

import json
import re
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import consumers
import pytest
from heads import write_head
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from shelves import targets

import lipwright
from lipwright import batch
from lipwright.formats.writers import WRITERS
from lipwright.heads import fbx, read_head
from lipwright.heads.gltf.accessors import read_accessor
from lipwright.heads.gltf.container import read_gltf

LIBRARIES = [name for name, writer in WRITERS.items() if writer.gathers]
GODOT = ("-o", "faces", "-f", "godot-library")


def clips_in(path):
    """Each clip's whole content, by the number or letter that ends its name."""
    path = Path(path)
    if path.suffix == ".tres":
        text = path.read_text("utf-8")
        bodies = dict(re.findall(r'\[sub_resource [^\n]*id="(\w+)"\]\n(.*?)\n\n', text, re.DOTALL))
        clips = {name: bodies[key] for name, key in re.findall(r'&"(\w+)": SubResource\("(\w+)"\)', text)}
    elif path.suffix == ".json":
        clips = json.loads(path.read_bytes())["animations"]
    elif path.suffix == ".fbx":
        takes = fbx.read_animations(read_head(path))
        clips = {name: [(one.shape, one.times.tolist(), one.values.tolist()) for one in takes[name]] for name in takes}
    else:
        gltf = read_gltf(path)
        clips = {
            clip["name"]: [
                clip["channels"],
                clip["extras"],
                [read_accessor(gltf, each[side]).tolist() for each in clip["samplers"] for side in ("input", "output")],
            ]
            for clip in gltf.document["animations"]
        }
    return {name[-1]: clip for name, clip in clips.items()}


@pytest.mark.parametrize("format", LIBRARIES)
def test_any_runs_leave_what_one_run_of_the_latest_clips_would(studio, format):
    studio.record("a.wav")
    (rig, options), timeline = targets()[format], lipwright.align("a.wav")
    takes = [lipwright.bake(timeline, rig=rig, style=lipwright.Style(offset=delay)) for delay in (0, 0.2)]
    path, clean = (Path(name + WRITERS[format].suffix) for name in ("library", "clean"))

    def save(lines, path, prune):
        clips = [replace(takes[take], name=name) for name, take in lines.items()]
        lipwright.save_clips(clips, path, format, options, prune=prune)

    lines = st.dictionaries(st.sampled_from("1234"), st.integers(0, 1), min_size=1)

    @settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
    @given(st.lists(st.tuples(lines, st.sampled_from([False, False, True])), min_size=2, max_size=4))
    def check(runs):
        path.unlink(missing_ok=True)
        latest = {}
        for lines, prune in runs:
            save(lines, path, prune)
            latest = lines if prune else latest | lines
        save(latest, clean, prune=True)
        assert clips_in(path) == clips_in(clean) and clips_in(path).keys() == latest.keys()

    check()


@pytest.fixture
def library(studio):
    for name, seconds in {"voice/a": 1.0, "voice/b": 1.2, "voice/c": 1.4, "ch2/d": 1.6}.items():
        studio.record(f"{name}.wav", seconds=seconds)
    assert studio.call("bake", "voice", *GODOT)[0] == 0
    return Path("faces/dialogue.tres")


def test_a_partial_run_another_folder_and_a_failed_line_remove_nothing(studio, library):
    whole, before = library.read_bytes(), clips_in(library)
    assert "keeps 2 clips" in studio.call("bake", "voice/b.wav", *GODOT)[2]
    assert library.read_bytes() == whole
    assert studio.call("bake", "ch2", *GODOT)[0] == 0
    Path("voice/a.wav").write_bytes(b"RIFF")
    assert studio.call("bake", "voice", *GODOT, "--jaw", "1.4", "--overwrite")[0] == 1
    after = clips_in(library)
    assert list(after) == list("abcd") and after["a"] == before["a"] and after["b"] != before["b"]


def test_clips_outlive_their_recordings_and_the_state(studio, library):
    shutil.rmtree("voice")
    shutil.rmtree("faces/.lipwright")
    assert studio.call("bake", "ch2", *GODOT)[0] == 0
    assert list(clips_in(library)) == list("abcd")


def test_one_line_into_a_named_library_and_then_the_folder_again(studio, library):
    assert studio.call("bake", "ch2/d.wav", "-o", str(library), "-f", "godot-library")[0] == 0
    assert studio.call("bake", "voice", *GODOT, "--jaw", "1.4")[0] == 0
    assert list(clips_in(library)) == list("abcd")


def test_pruning_names_each_clip_and_waits_for_failures_to_be_mended(studio, library):
    Path("voice/c.wav").unlink()
    Path("voice/b.wav").write_bytes(b"RIFF")
    assert "No clip was removed" in studio.call("bake", "voice", *GODOT, "--prune")[2]
    assert list(clips_in(library)) == list("abc")
    Path("voice/b.wav").unlink()
    code, _, messages = studio.call("bake", "voice", *GODOT, "--prune", "--quiet")
    assert (code, re.findall(r"Removed (\w+)", messages)) == (0, ["dialogue_b", "dialogue_c"])
    assert list(clips_in(library)) == ["a"]


def test_a_kept_clip_keeps_its_voice_unless_that_is_gone(studio, library):
    flags = (*GODOT, "--audio-track", "Voice")
    studio.call("bake", "voice", *flags)
    Path("voice/a.wav").unlink()
    assert studio.call("bake", "ch2", *flags)[0] == 0
    voices = {key: name for name, key in re.findall(r'(\w)\.wav" id="(\w+)"', library.read_text("utf-8"))}
    heard = {name: re.findall(r'ExtResource\("(\w+)"', body) for name, body in clips_in(library).items()}
    assert {name: [voices[key] for key in keys] for name, keys in heard.items()} == {"a": [], **{n: [n] for n in "bcd"}}
    assert len(voices) == 3 and "audio" not in clips_in(library)["a"]


LIST_CLIPS = """extends SceneTree
func _init():
	var library: AnimationLibrary = load("res://faces/dialogue.tres")
	for title in library.get_animation_list():
		var clip := library.get_animation(title)
		var track := clip.find_track("Voice", Animation.TYPE_AUDIO)
		var voice: String = clip.audio_track_get_key_stream(track, 0).resource_path if track >= 0 else "none"
		print("CLIP %s %.1f %s" % [title, clip.length, voice])
	quit()
"""


def test_godot_loads_a_library_that_several_runs_made(studio, library):
    Path("project.godot").write_text("config_version=5\n", "utf-8")
    Path("list.gd").write_text(LIST_CLIPS, "utf-8")
    studio.call("bake", "voice", *GODOT, "--audio-track", "Voice")
    Path("voice/a.wav").unlink()
    studio.call("bake", "ch2", *GODOT, "--audio-track", "Voice")
    consumers.godot(Path.cwd(), "--import")
    assert re.findall(r"CLIP (.*)", consumers.godot(Path.cwd(), "--script", "list.gd")) == [
        "dialogue_a 1.0 none",
        "dialogue_b 1.2 res://voice/b.wav",
        "dialogue_c 1.4 res://voice/c.wav",
        "dialogue_d 1.6 res://ch2/d.wav",
    ]


def test_a_character_keeps_its_clips_while_they_fit(studio):
    studio.record("voice/a.wav", "voice/b.wav", "c.wav")
    write_head(Path("head.glb"))
    flags = ("--rig", "head.glb", "-o", "all.glb")
    assert studio.call("bake", "voice", *flags)[0] == studio.call("bake", "c.wav", *flags)[0] == 0
    assert sorted(clips_in("all.glb")) == list("abc") and consumers.gltf_errors(Path("all.glb")) == []
    assert studio.call("bake", "voice", *flags, "--jaw", "1.2")[0] == 0
    write_head(Path("head.glb"), mesh="Remodelled")
    before = Path("all.glb").read_bytes()
    code, _, messages = studio.call("bake", "voice", *flags)
    assert (code, "do not fit" in messages, Path("all.glb").read_bytes()) == (1, True, before)
    assert studio.call("bake", "voice", "c.wav", *flags)[0] == 0


def sheets(studio):
    studio.record("c.wav", seconds=0.8)
    for language in ("en", "fr"):
        Path(f"{language}.csv").write_text(f"id,audio,language\nl1,c.wav,{language}\nl2,c.wav,{language}\n", "utf-8")
    return [batch.plan_bake(f"{language}.csv", "o") for language in ("en", "fr")]


def test_a_second_run_waits_and_both_stay_known(studio):
    english, french = sheets(studio)
    waiting = threading.Event()

    def second():
        with batch.taking_turn(french, waiting.set) as plan:
            batch.run(plan)

    with batch.taking_turn(english) as plan:
        (thread := threading.Thread(target=second)).start()
        assert waiting.wait(30)
        batch.run(plan)
        assert not Path("o/fr").exists()
    thread.join()
    for sheet in ("en.csv", "fr.csv"):
        summary = studio.bake(sheet, "o", jaw=1.1)
        assert (summary.done, summary.failures) == (2, [])


def test_a_run_that_waited_does_not_repeat_the_work(studio):
    first, _ = sheets(studio)
    twin = batch.plan_bake("en.csv", "o")
    assert (batch.run(first).done, batch.run(twin).done) == (2, 0)

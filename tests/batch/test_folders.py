import csv
import io
import os
import re
import shutil
from pathlib import Path

import pytest
from heads import write_head

from lipwright import LipwrightError, batch
from lipwright.batch import recipes
from lipwright.batch.review import review
from lipwright.heads.gltf.container import read_gltf
from lipwright.model.timeline import Phone, Timeline


def names(summary):
    return [path.name for path in summary.written]


def test_the_output_mirrors_the_folder(studio):
    studio.record("voice/a.wav", "voice/act 1/b.v2.WAV", "voice/.trash/c.wav")
    Path("voice/._a.wav").write_bytes(b"\0\5\26\7")
    Path("voice/loop").symlink_to("loop")
    Path("voice/act 1/back").symlink_to("..")
    assert not studio.bake(formats=("csv", "rhubarb-tsv")).failures
    assert set(studio.files()) == {"a.csv", "a.tsv", "act 1/b.v2.csv", "act 1/b.v2.tsv"}


def test_inputs_from_a_shells_pattern_and_bad_ones_among_them(studio):
    studio.record("voice/a.wav")
    Path("voice/a.txt").write_text("He was not", "utf-8")
    Path("voice/empty").mkdir()
    summary = studio.bake([*Path("voice").iterdir(), "gone.wav"])
    assert names(summary) == ["a.csv"] and [failure.name for failure in summary.failures] == ["empty", "gone.wav"]


def test_only_what_changed_is_redone(studio, monkeypatch):
    studio.record("voice/a.wav", "voice/b.wav", "voice/c.wav")
    assert studio.bake().done == 3
    times = {path: path.stat().st_mtime_ns for path in Path("out").rglob("*")}
    assert (studio.bake().done, studio.bake().current) == (0, 3)
    assert times == {path: path.stat().st_mtime_ns for path in Path("out").rglob("*")}

    def redone(**settings):
        plan = batch.plan_bake("voice", "out", batch.Settings().changed(**settings))
        batch.run(plan)
        return "".join(step.task.line.name for step in plan.steps)

    was = Path("voice/a.wav").stat()
    studio.record("voice/a.wav", gain=0.5)
    os.utime("voice/a.wav", ns=(was.st_atime_ns, was.st_mtime_ns))
    assert redone() == "a"
    Path("voice/b.TXT").write_text("He was not", "utf-8")
    assert redone() == "b"
    Path("voice/b.TXT").unlink()
    assert redone() == "b"
    batch.run(batch.plan_align("voice/c.wav", "voice/c.timeline.json"))
    assert redone() == "c"
    Path("out/a.csv").unlink()
    Path("out/b.csv").write_bytes(b"")
    assert redone() == "ab"
    assert (redone(jaw=1.2), redone(jaw=1.2), redone()) == ("abc", "", "abc")
    monkeypatch.setattr(recipes, "__version__", "99")
    assert redone() == "abc"


def test_a_changed_rig_or_word_list_redoes_its_lines(studio):
    studio.record("voice/a.wav")
    write_head(Path("head.glb"))
    Path("words.txt").write_text("Zorg Z AO R G", "utf-8")
    settings = {"rig": "head.glb", "pronunciations": "words.txt"}
    assert [studio.bake(**settings).done for _ in range(2)] == [1, 0]
    write_head(Path("head.glb"), mesh="Face")
    assert studio.bake(**settings).done == 1
    Path("words.txt").write_text("Zorg Z ER G", "utf-8")
    assert studio.bake(**settings).done == 1


def test_a_copied_project_is_up_to_date(studio):
    studio.record("game/voice/a.wav")
    studio.bake("game/voice", "game/out")
    shutil.copytree("game", "clone", copy_function=shutil.copy)
    assert studio.bake("clone/voice", "clone/out").current == 1


def test_runs_in_other_formats_share_a_folder_and_notice_each_other(studio):
    studio.record("voice/a.wav")
    assert [studio.bake(formats=(name,)).done for name in ("csv", "json", "csv", "json")] == [1, 1, 0, 0]
    first = studio.files()["a.csv"]
    studio.bake(formats=("csv", "json"), fps=12)
    studio.bake(formats=("csv",))
    assert studio.files()["a.csv"] == first


def test_an_output_edited_by_hand_is_kept(studio):
    studio.record("voice/a.wav", "voice/b.wav")
    studio.bake()
    Path("out/a.csv").write_bytes(b"mine")
    Path("out/b.csv").write_bytes(Path("out/b.csv").read_bytes().replace(b"\n", b"\r\n"))  # as Git does on Windows
    assert not studio.bake().failures
    for _ in range(2):
        (failure,) = studio.bake(fps=24).failures
        assert "a.csv has been changed" in failure.message and studio.files()["a.csv"] == b"mine"
    assert names(studio.bake(fps=24, overwrite=True)) == ["a.csv"]


def test_aligning_into_the_audios_folder_spares_the_users_files(studio):
    studio.record("voice/a.wav", "voice/b.wav")
    Path("voice/a.TextGrid").write_bytes(b"a week's work")
    summary = batch.run(batch.plan_align("voice", "voice", batch.Settings(formats=("textgrid", "json"))))
    assert "a.TextGrid was not written by Lipwright" in summary.failures[0].message
    assert names(summary) == ["b.TextGrid", "b.json"] and studio.files("voice")["a.TextGrid"] == b"a week's work"


def test_a_recording_that_we_wrote_is_no_line(studio):
    studio.record("voice/a.wav")
    assert sorted(names(studio.bake(output="voice", formats=("facade",)))) == ["a.lips", "a.lips.wav"]
    again = studio.bake(output="voice", formats=("facade",))
    assert (again.done, again.current) == (0, 1)


@pytest.mark.parametrize(
    ("files", "inputs", "message"),
    [
        (["voice/a.wav", "voice/a.ogg"], ["voice"], r"a\.ogg and .*a\.wav would both write a\.json"),
        (["voice/a.wav", "other/A.wav"], ["voice", "other"], "would both write"),
        (["voice/a.timeline.wav"], ["voice"], "taken for a person's edits"),
    ],
)
def test_clashes_are_found_before_any_work(studio, files, inputs, message):
    studio.record(*files)
    with pytest.raises(LipwrightError, match=message):
        studio.bake(inputs, formats=("json",))
    assert not Path("out").exists()


def test_not_even_overwrite_replaces_an_input(studio):
    studio.record("voice/head.wav", "voice/lines.wav")
    write_head(Path("voice/head.glb"))
    Path("voice/lines.csv").write_text("audio\nlines.wav\n", "utf-8")
    Path("game.csv").write_text("fps = 24", "utf-8")
    before = studio.files(".")
    with pytest.raises(LipwrightError, match=r"head\.glb is an input"):
        studio.bake("voice", "voice", rig="voice/head.glb", formats=("glb",), overwrite=True)
    with pytest.raises(LipwrightError, match=r"lines\.csv is an input"):
        studio.bake("voice/lines.csv", "voice", overwrite=True)
    for report in ("voice/lines.csv", "game.csv", "out/lines.csv", "voice/head.glb"):
        assert studio.call("bake", "voice/lines.csv", "-o", "out", "--project", "game.csv", "--report", report)[0] == 1
    assert studio.files(".") == before


def test_the_report_ranks_the_lines_and_holds_no_formula(studio):
    studio.whole("voice/fine.flac")
    studio.whole("voice/wrong.flac")
    Path("voice/fine.txt").write_text("He was not an ill disposed young man.", "utf-8")
    Path("voice/wrong.txt").write_text("Bring me the purple map before my brother comes back home.", "utf-8")
    studio.record("voice/hush.wav", gain=0)
    studio.record("voice/loud.wav", gain=40, seconds=3)
    Path("voice/=SUM(1).wav").touch()
    first = studio.bake().report.read_text("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(first)))
    assert [row["line"] for row in rows] == ["'=SUM(1)", "hush", "wrong", "loud"]
    kinds = ("failed", "no_speech", "mismatch", "clipping")
    assert all(kind in row["problems"] for kind, row in zip(kinds, rows, strict=True))
    assert studio.bake().report.read_text("utf-8-sig") == first


def test_doubtful_phones_make_a_finding_that_points_at_them():
    def line(confidence):
        return Timeline((Phone("SIL", 0, 1), Phone("M", 1, 1.1, 0.9), Phone("AA", 1.1, 2, confidence)))

    assert review(line(0.9)).findings == ()
    assert review(line(0.1)).findings[0][:2] == ("low_confidence", 1.1)


def clips_in(path):
    return sorted(set(re.findall(r'"dialogue_(\w+)"', Path(path).read_text("utf-8"))))


def test_libraries_gather_by_speaker_and_language(studio, monkeypatch):
    studio.record("voice/en/mira/hi.wav", "voice/en/mira/inn/hi.wav", "voice/fr/mira/hi.wav", "voice/en/Bo/yo.wav")
    write_head(Path("mira.glb"), mesh="MiraFace")
    write_head(Path("extra.glb"))
    Path("game.toml").write_text(
        'formats = ["godot-library", "glb-library"]\nlanguages = ["en", "fr"]\nrig = "extra.glb"\n'
        '[speakers.Mira]\nrig = "mira.glb"\n[speakers.Bo]\n',
        "utf-8",
    )
    loaded, load_rig = [], recipes.load_rig
    monkeypatch.setattr(recipes, "load_rig", lambda rig: loaded.append(rig.name) or load_rig(rig))

    def bake(output="out", prune=False):
        return batch.run(batch.plan_bake("voice", output, batch.read_project("game.toml"), prune=prune))

    assert not bake().failures and sorted(loaded) == ["extra.glb", "mira.glb"]
    assert set(studio.files()) == {
        f"{who}.{kind}" for who in ("en/Mira", "fr/Mira", "en/Bo") for kind in ("tres", "glb")
    }
    assert clips_in("out/en/Mira.tres") == ["hi", "inn_hi"] and b"MiraFace" in studio.files()["fr/Mira.tres"]
    assert len(read_gltf(Path("out/en/Mira.glb")).document["animations"]) == 2
    assert bake().written == []

    studio.record("voice/en/mira/hi.wav", seconds=2)
    changed = bake()
    assert (changed.done, names(changed)) == (1, ["Mira.tres", "Mira.glb"])
    Path("voice/en/mira/inn/hi.wav").unlink()
    assert bake().done == 0 and clips_in("out/en/Mira.tres") == ["hi", "inn_hi"]
    assert bake(prune=True).done == 0 and clips_in("out/en/Mira.tres") == ["hi"]
    bake("clean")
    assert studio.files("clean") == studio.files()


def test_many_lines_to_one_library_file_and_a_bad_one_left_out(studio):
    studio.record("voice/a.wav", "voice/inn/b.wav")
    Path("voice/c.wav").touch()
    assert [failure.name for failure in studio.bake(output="out/all.tres").failures] == ["c"]
    assert list(studio.files()) == ["all.tres"] and clips_in("out/all.tres") == ["a", "inn_b"]

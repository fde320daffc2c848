"""Scenes and long takes, through the command, the batch and the lines that an editor opens."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conversations import RATE, record, scene, screenplay, subtitles

import lipwright
from lipwright import batch, reading
from lipwright.batch.opening import open_lines
from lipwright.media import audio
from lipwright.model.timeline import Direction

PROJECT = '[speakers.Ada]\nrig = "vrm"\n[speakers.Max]\nrig = "rhubarb"\n'


def write(path, text):
    Path(path).write_text(text, "utf-8")


def header(path):
    return Path(path).read_text("utf-8").partition("\n")[0].split(",")


@pytest.fixture
def calls(monkeypatch):
    """How often a recording was decoded, and how often a whole one was listened to."""
    made, load, listen = {"load": 0, "listen": 0}, audio.load, reading.listen

    def counted(name, function):
        return lambda *arguments: made.update({name: made[name] + 1}) or function(*arguments)

    scene()
    monkeypatch.setattr(audio, "load", counted("load", load))
    monkeypatch.setattr(reading, "listen", counted("listen", listen))
    return made


def test_each_speaker_gets_a_file_on_their_own_head(studio):
    record(), write("cues.srt", subtitles()), write("game.toml", PROJECT)
    assert studio.call("bake", "scene.wav", "--timing", "cues.srt", "--project", "game.toml", "-o", "out")[0] == 0
    assert list(studio.files()) == ["scene.ADA.csv", "scene.MAX.csv"]
    assert "aa" in header("out/scene.ADA.csv") and "X" in header("out/scene.MAX.csv")
    one = ("bake", "scene.wav", "--timing", "cues.srt", "--project", "game.toml", "-o", "one.csv")
    code, _, messages = studio.call(*one)
    assert code == 2 and "ADA, MAX" in messages and "--speaker" in messages and not Path("one.csv").exists()
    assert studio.call(*one, "--speaker", "Kim")[0] == 2
    assert "with --timing" in studio.call("bake", "scene.wav", "--text", "cues.srt", "-o", "out")[2]
    assert studio.call(*one, "--speaker", "ada")[0] == 0
    assert Path("one.csv").read_bytes() == studio.files()["scene.ADA.csv"]
    assert studio.call(*one, "--speaker", "all")[0] == 0 and "jawOpen" in header("one.csv")


def test_a_folder_s_scenes_are_found_and_redone_only_when_they_change(studio, calls):
    record("voice/a.wav"), write("voice/a.txt", screenplay())
    record("voice/b.wav"), write("voice/B.SRT", subtitles("{}/2: {}"))
    studio.whole("voice/c.flac"), write("voice/c.srt", "00:00:00,000 --> 00:00:01,000\nIl était un jeune homme.")
    assert studio.bake().done == 5
    assert list(studio.files()) == ["a.ADA.csv", "a.MAX.csv", "b.ADA_2.csv", "b.MAX_2.csv", "c.csv"]
    calls.update(load=0, listen=0)
    assert studio.bake().current == 5 and calls == {"load": 0, "listen": 0}
    assert studio.bake(jaw=1.2).done == 5 and calls == {"load": 3, "listen": 3}
    write("voice/B.SRT", subtitles("{}/2: [sad] {}"))
    assert studio.bake(jaw=1.2).done == 2
    assert studio.bake(output="plain", text="").done == 3


def test_libraries_gather_by_speaker_on_several_workers(studio):
    for name in "ab":
        record(f"voice/{name}.wav"), write(f"voice/{name}.vtt", "WEBVTT\n\n" + subtitles("<v {}>{}"))
    write("game.toml", PROJECT)
    arguments = ("bake", "voice", "--project", "game.toml", "-f", "godot-library", "-o", "out", "-j", "2")
    assert studio.call(*arguments)[0] == 0 and list(studio.files()) == ["Ada.tres", "Max.tres"]
    before = studio.files()
    assert re.findall(r'^&?"dialogue_(\w+)": SubResource', before["Ada.tres"].decode(), re.MULTILINE) == ["a", "b"]
    assert studio.call(*arguments, "--speaker", "ADA", "--line", "a", "--jaw", "0.5")[0] == 0
    assert studio.files()["Max.tres"] == before["Max.tres"] and studio.files()["Ada.tres"] != before["Ada.tres"]
    assert studio.files()["Ada.tres"].count(b"SubResource(") == 2


def test_each_speaker_has_their_own_pronunciations(studio):
    record(), write("scene.txt", screenplay().replace("young", "xq")), write("ada.txt", "xq Y AH NG")
    write("game.toml", '[speakers.ADA]\npronunciations = "ada.txt"\n[speakers.MAX]')
    assert studio.call("align", "scene.wav", "--project", "game.toml", "-o", "out")[0] == 0
    ada = lipwright.align("out/scene.ADA.json")
    word = next(word for word in ada.words if word.text == "xq")
    assert [phone.phoneme for phone in ada.phones if word.start <= phone.start < word.end] == ["Y", "AH", "NG"]


def test_a_row_is_a_scene_unless_it_names_its_speaker(studio):
    record()
    text = screenplay()
    write("lines.csv", f'id,audio,speaker,text\nboth,scene.wav,,"{text}"\nhis,scene.wav,Max,"{text}"')
    assert not studio.bake("lines.csv").failures
    files = studio.files()
    assert list(files) == ["both.ADA.csv", "both.MAX.csv", "his.csv"] and files["his.csv"] == files["both.MAX.csv"]


def cut_sheet(*more):
    rows = (
        f'l{at},take.wav,"{t.text}",{t.span[0] - 0.1:.2f},0:{t.span[1] + 0.1:05.2f}' for at, t in enumerate(scene()[1])
    )
    record("take.wav"), write("take.txt", "Words of the whole take.")
    write("lines.csv", "\n".join(["id,audio,text,Start,End", *list(rows)[:2], *more]))


def test_start_and_end_cut_lines_from_a_take_that_is_decoded_once(studio, calls):
    cut_sheet()
    summary = studio.bake("lines.csv", formats=("json", "facade"))
    assert not summary.failures and not summary.doubts and calls["load"] == 2  # for listening, and at its own rate
    for name, turn in zip(("l0", "l1"), scene()[1], strict=False):
        clip, (start, end) = json.loads(studio.files()[f"{name}.json"]), turn.span
        assert clip["words"][0]["start"] == pytest.approx(0.1, abs=0.05) and len(clip["words"]) == len(turn.words)
        sound = audio.load(Path("out", clip["audio"]))
        assert sound.duration == pytest.approx(end - start + 0.2, abs=0.01)
        assert np.allclose(sound.samples[:999], scene()[0][round((start - 0.1) * RATE) :][:999], atol=0.01)
        assert studio.files()[f"{name}.lips.wav"] == studio.files()[f"{name}.wav"]
    write("lines.csv", Path("lines.csv").read_text("utf-8").replace(",0.90,", ",0.5,"))
    assert studio.bake("lines.csv", formats=("json", "facade")).done == 1


@pytest.mark.parametrize(
    ("cells", "cause"),
    [("3,2", "not after its start"), ("900,4000", "ends at .* s, so it has no line"), ("00:00:01:12,", "timecode")],
)
def test_a_cut_that_cannot_be_right_fails_its_row_alone(studio, cells, cause):
    cut_sheet(f"bad,take.wav,,{cells}")
    summary = studio.bake("lines.csv")
    assert summary.done == 2 and re.search(cause, summary.failures[0].message)


def test_a_row_sets_its_strengths_and_its_emotion(studio):
    studio.whole("a.flac")
    rows = ["plain;;;slower;as if to a child", "jaw;0,5;;;", "lips;;150%;;", "acting;;;0;", "mood;;;;Angry", "bad;9;;;"]
    write("lines.csv", "audio;id;Jaw;Lips;Acting;Emotion\n" + "".join(f"a.flac;{row}\n" for row in rows))
    (failure,) = studio.bake("lines.csv").failures
    assert "row 7" in failure.message and "jaw" in failure.message
    styles = {"plain": {}, "jaw": {"jaw": 0.5}, "lips": {"lips": 1.5}, "acting": {"acting": 0}}
    for name, style in (styles | {"mood": {"expression": "angry"}}).items():
        lipwright.bake("a.flac", style=lipwright.Style(**style)).save("one.csv")
        assert Path("one.csv").read_bytes() == studio.files()[f"{name}.csv"]
    assert len(set(studio.files().values())) == 5


def test_an_editor_opens_and_saves_just_what_is_baked(studio):
    cut_sheet("talk,scene.wav,,,"), record(), write("scene.srt", subtitles()), write("game.toml", PROJECT)
    lines, failures, _ = open_lines("lines.csv", batch.read_project("game.toml"))
    assert not failures and [(line.name, line.scene, line.settings.rig, line.edits.name) for line in lines] == [
        ("l0", "", None, "take.l0.timeline.json"),
        ("l1", "", None, "take.l1.timeline.json"),
        ("talk.ADA", "talk", "vrm", "scene.ADA.timeline.json"),
        ("talk.MAX", "talk", "rhubarb", "scene.MAX.timeline.json"),
    ]
    bake = ("bake", "lines.csv", "--project", "game.toml", "-o")
    assert studio.call(*bake, "out")[0] == 0
    for line in lines[1:3]:
        before, heard = studio.files(), line.timeline()
        line.save(replace(heard, phones=tuple(p._replace(phoneme=p.phoneme.replace("M", "UW")) for p in heard.phones)))
        assert line.timeline().turns == heard.turns and line.timeline(edits=False).phones == heard.phones
        assert np.array_equal(line.timeline().prosody.loudness, heard.prosody.loudness)
        assert studio.call(*bake, "out")[0] == studio.call(*bake, "one.csv", *line.arguments)[0] == 0
        assert [name for name, content in studio.files().items() if content != before[name]] == [f"{line.name}.csv"]
        assert Path("one.csv").read_bytes() == studio.files()[f"{line.name}.csv"]


def test_a_speaker_s_corrections_and_directions_survive_changes_to_the_script(studio):
    record(), write("scene.txt", screenplay().replace("young", "old").replace("amiable", "happy"))
    (ada, max_), _, _ = open_lines("scene.wav")
    ada.save(ada.realign(" ".join(ada.timeline().text.replace("old", "young").split())))
    max_.save(replace(max_.timeline(), directions=(Direction("nod", 1, 2),)))
    write("scene.txt", screenplay().replace("young", "old"))
    timelines = lipwright.align_scene("scene.wav")
    assert "young" in [word.text for word in timelines["ADA"].words]
    assert "amiable" in [word.text for word in timelines["MAX"].words] and timelines["MAX"].directions


def test_edits_of_another_cut_are_not_used(studio):
    cut_sheet()
    (line, _), _, _ = open_lines("lines.csv")
    line.save(line.timeline())
    write("lines.csv", Path("lines.csv").read_text("utf-8").replace(",0.90,", ",0.5,"))
    ((doubted, review),) = studio.bake("lines.csv").doubts
    assert (doubted.name, review.findings[0].kind) == ("l0", "stale_edits")

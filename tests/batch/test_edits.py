"""Edits belong to one recording and one text, and are found under any spelling of its name."""

import json
import os
import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lipwright
from lipwright import LipwrightError
from lipwright.cli import rhubarb
from lipwright.media import companions
from lipwright.media.companions import companions_of, place_for_edits
from lipwright.model.timeline import Direction, Expression, Phone

TEXT = "He was not an ill disposed young man."


def edit(recording, text=TEXT, **changes):
    """Save edits that no listener would hear: one long "oo"."""
    heard = lipwright.align(recording, text=text)
    path = place_for_edits(Path(recording))
    lipwright.save_timeline(replace(heard, **{"phones": (Phone("UW", 0, heard.duration),), **changes}), path)
    return path


def is_edited(timeline):
    return [phone.phoneme for phone in timeline.phones] == ["UW"]


def test_a_retake_is_heard_afresh_and_the_edits_are_kept(studio, capsys):
    studio.whole("line.flac")
    edits = edit("line.flac")
    saved = edits.read_bytes()
    shutil.copy(Path(__file__).parents[1] / "data" / "amiable.flac", "line.flac")
    shutil.copy("line.flac", "plain.flac")
    for name in ("line", "plain"):
        assert studio.call("bake", f"{name}.flac", "-o", f"{name}.csv", "-q")[0] == 0
        with pytest.raises(SystemExit, match="0"):
            rhubarb.main([f"{name}.flac", "-o", f"{name}.tsv"])
    files = studio.files(".")
    assert (files["line.csv"], files["line.tsv"], edits.read_bytes()) == (files["plain.csv"], files["plain.tsv"], saved)
    ((line, review),) = studio.bake(".").doubts
    assert (line.name, review.findings[0].kind) == ("line", "stale_edits")


def test_other_words_are_an_error_that_names_both(studio):
    studio.whole("line.flac")
    edit("line.flac")
    code, _, messages = studio.call("bake", "line.flac", "--text", "[smile] Other words", "-o", "o.csv")
    assert code == 1 and "Other words" in messages and TEXT in messages and not Path("o.csv").exists()
    assert is_edited(lipwright.align("line.flac", text="MIRA: he was NOT an ill-disposed young man!"))


def test_new_tags_apply_to_the_edited_lips(studio):
    studio.whole("line.flac")
    edit("line.flac", f"[frown] {TEXT}", expressions=(Expression("frown", 1, 0, 1), Expression("scowl", 1, 0.1, 0.2)))
    assert lipwright.align("line.flac", text=f"[frown] {TEXT}").expressions[0].end == 1
    timeline = lipwright.align("line.flac", text=TEXT.replace("young", "[smile] young"))
    scowl, smile = timeline.expressions
    assert is_edited(timeline) and (scowl.name, smile.name) == ("scowl", "smile")
    assert smile.start == pytest.approx(timeline.words[-2].start)
    Path("lines.csv").write_text(f"id,audio,text\nl1,line.flac,[smile] {TEXT}\nl2,line.flac,\n", "utf-8")
    assert not studio.bake("lines.csv").failures and studio.files()["l1.csv"] != studio.files()["l2.csv"]


def test_edits_made_without_a_transcript_take_one_later(studio):
    studio.whole("line.flac")
    edit("line.flac", "")
    timeline = lipwright.align("line.flac", text=f"[smile] {TEXT}")
    assert is_edited(timeline) and len(timeline.words) == 8 and timeline.expressions and not timeline.notes
    wrong = lipwright.align("line.flac", text="Bring me the purple map before my brother comes back home.")
    assert is_edited(wrong) and "mismatch" in [note.kind for note in wrong.notes]


@pytest.mark.parametrize("age", [-9, 9])
def test_a_correction_is_told_from_a_changed_transcript_whatever_the_files_times(studio, age):
    studio.whole("line.flac")
    Path("line.txt").write_text("He was not an ill disposed old man.", "utf-8")
    saved = edit("line.flac", transcript=Path("line.txt").read_text("utf-8")).stat().st_mtime
    os.utime("line.txt", (saved + age,) * 2)
    timeline = lipwright.align("line.flac")
    assert is_edited(timeline) and timeline.text == TEXT and not timeline.notes
    Path("line.txt").write_text("[smile] He was not an ill disposed old man.", "utf-8")
    timeline = lipwright.align("line.flac")
    assert is_edited(timeline) and timeline.text == TEXT and timeline.expressions[0].name == "smile"
    Path("line.txt").write_text("Other words", "utf-8")
    os.utime("line.txt", (saved + age,) * 2)
    with pytest.raises(LipwrightError, match=r"line\.txt says"):
        lipwright.align("line.flac")


def test_edits_that_do_not_record_their_transcript_win_over_it_with_a_note(studio):
    studio.whole("line.flac")
    edit("line.flac", transcript=None)
    Path("line.txt").write_text("Other words", "utf-8")
    timeline = lipwright.align("line.flac")
    assert is_edited(timeline) and "Other words" in timeline.notes[0].message


BLINK = (Direction("blink", 1, 1.2),)


def test_directions_survive_other_words_tags_timings_and_options(studio):
    studio.whole("line.flac")
    lipwright.save_timeline(lipwright.align("line.flac"), "other.TextGrid")
    heard = lipwright.align("line.flac", text=TEXT.replace("young", "old"))
    lipwright.save_timeline(replace(heard, directions=BLINK), "line.timeline.json")
    for options in ({"text": TEXT}, {"text": f"[smile] {TEXT}"}, {"text": ""}, {"timing": "other.TextGrid"}):
        assert lipwright.bake("line.flac", fps=24, **options).timeline.directions == BLINK
    assert lipwright.align("line.flac", text=TEXT).words[-2].text == "young"


def test_other_words_never_drop_phones_that_were_timed_by_hand(studio):
    studio.whole("line.flac")
    edit("line.flac", directions=BLINK)
    with pytest.raises(LipwrightError, match="Other words"):
        lipwright.align("line.flac", text="Other words")


def test_a_file_of_directions_alone_leaves_the_line_to_be_heard(studio):
    studio.whole("line.flac")
    plain = lipwright.align("line.flac", text=TEXT)
    directions = [{"kind": "blink", "start_time": 1, "duration": 0.2}]
    stored = {"format": "lipwright-timeline", "version": 2, "directions": directions}
    Path("line.timeline.json").write_text(json.dumps(stored), "utf-8")
    timeline = lipwright.align("line.flac", text=TEXT)
    assert (timeline.phones, timeline.directions, timeline.notes) == (plain.phones, BLINK, ())


def test_two_recordings_with_one_stem_never_share_edits(studio):
    studio.whole("line.flac")
    shared = edit("line.flac")
    studio.record("line.wav")
    assert is_edited(lipwright.align("line.flac")) and not is_edited(lipwright.align("line.wav"))
    assert edit("line.wav", "").name == "line.wav.timeline.json"
    assert is_edited(lipwright.align("line.flac")) and is_edited(lipwright.align("line.wav"))
    shared.write_text(shared.read_text("utf-8").replace("audio_digest", "unknown"), "utf-8")
    with pytest.raises(LipwrightError, match="does not say which"):
        lipwright.align("line.flac")


def test_a_line_that_was_silenced_on_purpose_is_no_failure(studio):
    studio.record("voice/a.wav", gain=0)
    assert studio.bake().failures
    edit("voice/a.wav", "", phones=(Phone("SIL", 0, 1.2),), notes=())
    assert not studio.bake().failures


def test_companions_in_another_case_or_form_are_used(studio):
    studio.whole("Hello.flac")
    edit("Hello.flac").rename("hello.timeline.json")
    studio.whole("Caf\u00e9.flac")
    Path("CAFE\u0301.TXT").write_text(TEXT, "utf-8")
    assert is_edited(lipwright.align("Hello.flac")) and lipwright.align("Caf\u00e9.flac").text == TEXT
    assert studio.call("align", ".", "-o", "out")[0] == studio.call("align", "Hello.flac", "-o", "o.json")[0] == 0
    assert is_edited(lipwright.align("out/Hello.json")) and is_edited(lipwright.align("o.json"))
    assert lipwright.align("out/Caf\u00e9.json").text == TEXT


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.text("aBéÑŽ한がЙ_ .1", min_size=1, max_size=6).map("x{}".format),
    st.sampled_from([str.upper, str.lower, str.title]),
    st.sampled_from(["NFC", "NFD"]),
)
def test_any_spelling_of_a_companion_is_found(tmp_path_factory, stem, case, form):
    folder = tmp_path_factory.mktemp("line")
    made = [folder / unicodedata.normalize(form, case(stem + suffix)) for suffix in (".txt", ".timeline.json")]
    for path in (recording := folder / f"{stem}.wav", *made):
        path.touch()
    found = companions_of(recording).paths
    assert len(found) == 2 and all(map(Path.samefile, found, made))


def test_a_large_folder_is_not_read_again_for_each_line(tmp_path, monkeypatch):
    for number in range(2000):
        (tmp_path / f"{number}.TXT").touch()
    reads, read = [], companions.read_listing
    monkeypatch.setattr(companions, "read_listing", lambda folder: reads.append(folder) or read(folder))
    assert all(companions_of(tmp_path / f"{number}.wav").transcript for number in range(500))
    assert len(reads) < 50

"""Nothing that is typed in the editor is lost, and nothing on the disk."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from pages import READY, run, sounds
from playwright.sync_api import expect

import lipwright
from lipwright.media.audio import Audio
from lipwright.media.wav import wav_bytes

DATA = Path(__file__).parent.parent / "data"


def test_typed_phones_are_saved_without_enter_and_survive_a_change_of_line(lines, edit):
    shutil.copy(DATA / "leisure.flac", lines)
    editor = edit()
    editor("#lines button").filter(has_text="amiable").click()
    expect(editor("h1")).to_have_text("amiable")
    editor.settled()
    editor("#clear").click()
    editor.mark(1, 2)
    editor.press("i")
    editor.page.keyboard.type("D AO Q")
    editor.press("Control+s")
    expect(editor("#problem")).to_contain_text('no phone "Q"')
    expect(editor("#status")).to_have_text("Not saved")
    editor.press("Backspace", "R")
    assert sounds(editor.save()) == "SIL D AO R SIL"

    editor.page.keyboard.type(" Z")
    editor("#lines [aria-pressed=false]").click()
    editor("#answers").get_by_text("Save").click()
    expect(editor("h1")).to_have_text("leisure")
    assert sounds(lipwright.align(editor.recording)) == "SIL D AO R Z SIL"


def test_undo_in_the_transcript_takes_back_the_realignment_first(lines, edit):
    before = lipwright.align(lines / "amiable.flac")
    editor = edit()
    editor("#text").fill("")
    editor.page.keyboard.type("He might even have been made a mule")
    editor.press("Control+Enter")
    assert editor.save().words[-1].text != "himself"
    editor.press("Control+z")
    expect(editor("#text")).to_have_value("He might even have been made a mule")
    assert sounds(editor.save()) == sounds(before)


def test_letters_typed_during_a_save_or_a_realignment_are_kept(edit):
    editor, held = edit(), []
    for keys, call in (("Control+s", "save"), ("Control+Enter", "realign")):
        editor.page.route(f"**/{call}?*", lambda route: held.append(route), times=1)
        editor("#text").fill("He might")
        with editor.page.expect_request(f"**/{call}?*"):
            editor.press(keys)
        editor.page.keyboard.type(" mime")
        held.pop().continue_()
        expect(editor("#status")).to_have_text("Not saved")
        expect(editor("#text")).to_have_value("He might mime")
    expect(editor("#microphone")).to_have_attribute("aria-pressed", "false")


def test_page_down_after_a_save_goes_to_the_next_worst_line(lines, edit):
    for name in ("b", "c", "d"):
        shutil.copy(DATA / "leisure.flac", lines / f"{name}.flac")
        shutil.copy(lines / "amiable.txt", lines / f"{name}.txt")
    editor = edit()
    expect(editor("#ranking")).to_have_text("Worst first")
    expect(editor("#lines span")).to_have_text(["b", "c", "d", "amiable"])
    editor.press("PageDown")
    expect(editor("h1")).to_have_text("c")
    editor.settled()
    editor("#clear").click()
    editor.save()
    expect(editor("#lines [aria-pressed=true] small")).to_have_text("edited")
    editor.press("PageDown")
    expect(editor("h1")).to_have_text("d")


def test_a_silent_line_bakes_once_its_note_is_cleared(lines, edit):
    (silent := lines / "silent.wav").write_bytes(wav_bytes(Audio(np.zeros(16000, np.float32), 16000)))
    assert run("bake", silent, "-o", lines / "a.csv").exit_code == 1
    editor = edit(silent, None)
    editor("#notes").get_by_label("Dismiss").click()
    editor.save()
    assert run("bake", silent, "-o", lines / "a.csv").exit_code == 0
    editor.page.reload()
    editor.page.wait_for_selector(READY)
    expect(editor("#notes")).to_be_empty()


def test_damaged_edits_do_not_lock_their_line_and_are_kept(lines, edit):
    (lines / "amiable.timeline.json").write_text('{"format": "lipwright-timeline", "phones": [', "utf-8")
    editor = edit()
    expect(editor("#notes")).to_contain_text("is damaged")
    expect(editor("#status")).to_have_text("Not edited")
    assert len(editor.save().words) == 8
    assert (lines / "amiable.timeline.json.bak").read_text("utf-8").endswith("[")


def test_unsaved_work_is_not_lost_silently(lines, edit):
    shutil.copy(DATA / "leisure.flac", lines / "<b>&.flac")
    editor = edit()
    other, name = editor("#lines [aria-pressed=false]"), editor("h1").inner_text()
    assert sorted(editor("#lines span").all_inner_texts()) == ["<b>&", "amiable"]
    editor("#clear").click()
    other.click()
    editor.page.get_by_role("button", name="Cancel").click()
    expect(editor("h1")).to_have_text(name)
    with editor.page.expect_event("dialog") as asked:
        editor.page.close(run_before_unload=True)
    asked.value.dismiss()
    expect(editor("#status")).to_have_text("Not saved")


def test_a_page_outlives_its_server_and_goes_on_with_the_next(lines, edit, serve, visit):
    editor = edit(expected=["ERR_CONNECTION", "ERR_EMPTY", "403"])
    serve.stop()
    editor("#clear").click()
    editor("#save").click()
    expect(editor("#problem")).to_contain_text("no longer running")
    with editor.page.expect_download() as download:
        editor("#rescue").click()
    assert download.value.suggested_filename == "amiable.timeline.json"
    assert sounds(lipwright.align(shutil.copy(download.value.path(), lines.parent / "rescued.json"))) == "SIL"

    address = serve(lines, port=urlsplit(editor.page.url).port)
    expect(editor("#problem")).to_contain_text("has started again")
    visit(address)
    editor.page.bring_to_front()
    expect(editor("#problem")).to_be_hidden()
    assert sounds(editor.save()) == "SIL"

"""Phones, words, directions and drawings, changed by hand."""

import json
from itertools import pairwise

import numpy as np
import pytest
from pages import READY, result_of, sounds
from playwright.sync_api import expect

import lipwright
from lipwright.media import audio
from lipwright.media.wav import wav_bytes

near = lambda seconds: pytest.approx(seconds, abs=0.01)  # noqa: E731


def word_of(timeline, text):
    return next(word for word in timeline.words if word.text == text)


def test_a_dragged_boundary_survives_save_reload_and_bake(lines, edit):
    before = lipwright.bake(lines / "amiable.flac")
    phones = before.timeline.phones
    index = next(index for index, phone in enumerate(phones) if phone.phoneme == "AY")
    target = (phones[index].start + phones[index].end) / 2
    editor = edit()
    editor.drag(phones[index].start, target)
    expect(editor("#status")).to_have_text("Not saved")
    editor("#undo").click()
    expect(editor("#status")).to_have_text("Not edited")
    editor("#redo").click()
    moved = editor.save().phones[index].start
    assert moved == near(target)

    editor.page.reload()
    editor.page.wait_for_selector(READY)
    editor.click((moved + phones[index].end) / 2)
    expect(editor("#phoneme")).to_have_value("AY")
    expect(editor("#phone-span")).to_contain_text(f"{moved:.2f} s")
    after = lipwright.bake(editor.recording)
    assert after.contacts.sum() > before.contacts.sum(), "the m before it is now held longer"


def test_a_line_is_transcribed_from_nothing(edit):
    editor = edit()
    editor("#clear").click()
    editor.mark(1, 2)
    editor.press("i")
    editor.page.keyboard.type("m QQ\n")
    expect(editor("#problem")).to_contain_text('no phone "QQ"')
    editor("#phoneme").fill("m ey1 d z")
    editor.press("Enter")
    assert sounds(editor.save()) == "SIL M EY D Z SIL"

    editor("#palette [value=B]").click()
    editor.click(1.875)
    editor.press("Delete", "e")
    editor.drag(2.3, 1.3, "Expressions")
    edited = editor.save()
    assert sounds(edited) == "SIL B EY D SIL"
    assert edited.phones[3].end == near(2)
    assert [(held.name, held.start) for held in edited.expressions] == [("smile", near(0.875))]

    text = "He might even have been made amiable himself </script><b>"
    editor("#text").fill(text)
    editor("#realign").click()
    realigned = editor.save()
    assert (realigned.text, realigned.expressions) == (text, edited.expressions)
    assert len(realigned.words) == 8


def test_insert_after_a_double_click_adds_one_phone_and_keeps_the_word(lines, edit):
    before = lipwright.align(lines / "amiable.flac")
    word = word_of(before, "amiable")
    editor = edit()
    editor.page.mouse.dblclick(*editor.point((word.start + word.end) / 2, "Words"))
    editor.press("i")
    after = editor.save()
    assert len(after.phones) - len(before.phones) in (1, 2)
    kept = iter(sounds(after).split())
    assert all(phoneme in kept for phoneme in sounds(before).split())


def test_words_are_made_retimed_and_respelled(edit):
    editor = edit()
    editor("#text").fill("")
    editor("#clear").click()
    editor.mark(0.5, 1)
    editor.press("w")
    editor.page.keyboard.type("map\n")
    editor.settled()
    editor.drag(0.75, 1.25, "Words")
    editor.drag(1.5, 2, "Words")
    moved = editor.save()
    assert [word[:3] for word in moved.words] == [("map", near(1), near(2))]
    assert sounds(moved) == "SIL M AE P SIL"
    assert (moved.phones[1].start, moved.phones[3].end) == (near(1), near(2))

    editor.click(1.5, "Words")
    editor.press("Enter")
    editor.page.keyboard.type("mop")
    respelled = editor.save()
    assert ([word.text for word in respelled.words], respelled.phones) == (["mop"], moved.phones)
    expect(editor("#words")).to_have_text("mop")
    editor.click(1.5, "Words")
    editor.press("Delete")
    expect(editor("#words")).to_be_empty()


def test_a_words_edge_is_dragged_after_an_insert_across_it(lines, edit):
    edge = word_of(lipwright.align(lines / "amiable.flac"), "himself").start
    editor = edit()
    editor.mark(edge - 0.1, edge + 0.1)
    editor.press("i", "Enter")
    editor.drag(edge, edge + 0.05, "Words")
    after = editor.save()
    assert word_of(after, "amiable").end == word_of(after, "himself").start == near(edge + 0.05)


def test_a_second_expression_leaves_the_first_as_it_is(edit):
    editor = edit()
    editor.tool("acting")
    editor.mark(0.2, 1)
    editor("#place").click()
    editor.mark(1.5, 2.5)
    editor("#direction").select_option("expressions frown")
    editor("#intensity").fill("0.5")
    editor("#place").click()
    assert [held[:2] for held in editor.save().expressions] == [("smile", 1), ("frown", 0.5)]

    editor.click(0.6, "Expressions")
    editor("#intensity").fill("0.75")
    editor.mark(2.6, 3)
    editor("#intensity").fill("0.25")
    assert [held[:2] for held in editor.save().expressions] == [("smile", 0.75), ("frown", 0.5)]


def test_directions_are_placed_dragged_kept_and_removed(edit):
    editor = edit()
    editor.tool("acting")
    editor.mark(0.5, 1)
    for kind in ("jaw", "lips", "acting", "blink", "nod", "glance"):
        editor("#direction").select_option(kind)
        if kind == "glance":
            editor("#up").fill("-10")
        editor("#place").click()
    editor.drag(0.75, 1.75, "Nod")
    editor.drag(1, 1.4, "Jaw")
    editor("#strength").fill("0.5")
    editor.click(0.75, "Lips")
    editor("#remove").click()
    editor("#realign").click()
    assert {direction.kind: direction[1:6] for direction in editor.save().directions} == {
        "jaw": (near(0.5), near(1.4), 0.5, 0, 0),
        "acting": (near(0.5), near(1), 1.5, 0, 0),
        "blink": (near(0.5), near(1), 1, 0, 0),
        "glance": (near(0.5), near(1), 1, 20, -10),
        "nod": (near(1.5), near(2), 1, 0, 0),
    }


def switches(moho):
    """The drawing on each of a Moho file's frames."""
    keys = [line.split() for line in moho.decode().splitlines()[1:]]
    return {frame: name for (start, name), (end, _) in pairwise(keys) for frame in range(int(start), int(end))}


@pytest.mark.parametrize("fps", [24, 29.97])
def test_a_pinned_drawing_changes_only_its_frames_which_moho_numbers_as_the_page_does(lines, edit, fps):
    editor = edit(lines, None, fps=fps)
    before = switches(editor.export("moho")[1])
    editor.tool("drawing")
    editor.press("Shift+ArrowRight", "Shift+ArrowRight", "ArrowRight", "ArrowRight")
    editor.shows_frame(23)
    editor("#drawings [value=H]").click()
    for field, number in (("#first-frame", "41"), ("#last-frame", "44")):
        editor(field).fill(number)
        editor.press("Enter")
    editor("#drawings [value=F]").click()
    editor.settled()
    expect(editor("#sound")).to_have_text("F")
    editor.save()
    _, content, command = editor.export("moho")
    assert switches(content) == before | {23: "L", **dict.fromkeys(range(41, 45), "U")} != before
    assert result_of(command, lines) == content

    editor.drag(42 / fps, 44.2 / fps, "Drawings")
    editor.click(22.5 / fps, "Drawings")
    editor("#unpin").click()
    assert switches(editor.export("moho")[1]) == before | dict.fromkeys(range(43, 47), "U")


def test_the_face_after_an_edit_is_the_face_of_a_bake(lines, edit):
    """Only the changes are sent, and only a part of the line is animated."""
    editor = edit(lines, "oculus")
    editor.page.set_viewport_size({"width": 830, "height": 520})
    editor.click(0.5)
    editor("#palette [value=UW]").click()
    editor.settled()
    editor.click(0.5, "Sound")
    editor.settled()
    edited = editor.picture()
    editor.save()
    editor.page.reload()
    editor.page.wait_for_selector(READY)
    editor.click(0.5, "Sound")
    assert np.abs(editor.picture() - edited).max() <= 2
    editor.click(0.5)
    editor("#palette [value=M]").click()
    editor.settled()
    assert np.abs(editor.picture() - edited).max() > 50


def test_any_run_of_edits_leaves_a_whole_timeline(edit):
    timelines = edit().page.evaluate("""async () => {
        const load = (name) => import(`lipwright/${name}`);
        const [edits, data, server] = await Promise.all(["edits", "data", "server"].map(load));
        let timeline = data.readTimeline((await server.call("open", "amiable", {})).timeline);
        let seed = 7;
        const chance = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
        const any = (list) => Math.floor(chance() * list.length);
        const time = () => data.rounded(chance() * timeline.duration);
        const later = (start) => data.rounded(Math.min(start + 0.03 + chance() / 3, timeline.duration));
        const span = (start = time()) => ({ start, end: later(start) });
        const edges = (lane) => ["start", "end", "both"][any(lane === "phones" ? "ab" : "abc")];
        const shift = (lane) => () => timeline[lane].length
            ? edits.shift(timeline, lane, any(timeline[lane]), edges(lane), chance() - 0.5, 30)
            : timeline;
        const steps = [
            ...["phones", "words", "words", "expressions"].map(shift),
            () => edits.deletePhone(timeline, any(timeline.phones)),
            () => edits.overwrite(timeline, span(), chance() < 0.3 ? ["SIL"] : ["M", "AA"]),
            (at = time(), room = edits.roomAt(timeline.phones[data.indexAt(timeline.phones, at)], at)) =>
                room ? edits.overwrite(timeline, room, ["F"]) : timeline,
            () => edits.place(timeline, "expressions", { name: "smile", intensity: 1, ...span() }),
        ];
        return JSON.stringify(Array.from({ length: 600 }, () => (timeline = steps[any(steps)]())));
    }""")
    for timeline in json.loads(timelines):
        phones = timeline["phones"]
        assert [0, *(phone["end"] for phone in phones)] == [*(phone["start"] for phone in phones), timeline["duration"]]
        for lane in ("phones", "words", "expressions"):
            assert all(span["start"] < span["end"] for span in timeline[lane])
            edges = [0, *(span[edge] for span in timeline[lane] for edge in ("start", "end")), timeline["duration"]]
            assert edges == sorted(edges)


def test_the_microphone_drives_the_face(edit):
    editor = edit()
    editor("#microphone").click()
    expect(editor("#microphone")).to_have_attribute("aria-pressed", "true")
    mouths = editor.page.evaluate("""async () => {
        const [seen, pen] = [new Set(), document.querySelector(".drawing").getContext("2d")];
        while (seen.size < 4 && problem.hidden && performance.now() < 60_000)
            await new Promise(requestAnimationFrame).then(() => seen.add(`${pen.getImageData(320, 380, 1, 140).data}`));
        return seen.size;
    }""")
    expect(editor("#problem")).to_be_hidden()
    assert mouths == 4
    editor("#microphone").click()
    expect(editor("#sound")).to_have_text("X")


def test_a_line_that_ends_just_before_a_part_is_animated(lines, edit):
    sound = audio.load(lines / "amiable.flac")
    (lines / "long.wav").write_bytes(
        wav_bytes(audio.Audio(np.resize(sound.samples, int(4.92 * sound.rate)), sound.rate))
    )
    editor = edit(lines / "long.wav", None)
    editor.press("End")
    editor.settled()
    expect(editor("#problem")).to_be_hidden()

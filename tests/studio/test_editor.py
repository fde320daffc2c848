import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import lipwright

expect.set_options(timeout=60_000)
DATA = Path(__file__).parent.parent / "data"
READY = "footer:not([inert])"
MARGIN, PHONES_Y, EXPRESSIONS_Y = 12, 117, 144  # pixels in the timeline


def point(page, time, duration, y=PHONES_Y):
    """Where a time lies on the screen, with the whole line in view."""
    page.click("#zoom-fit")
    box = page.locator("#lanes").bounding_box()
    return box["x"] + MARGIN + time / duration * (box["width"] - 2 * MARGIN), box["y"] + y


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def save(page, recording):
    page.keyboard.press("Control+s")
    expect(page.locator("#status")).to_have_text("Saved")
    return lipwright.align(recording)


def sounds(timeline):
    return " ".join(phone.phoneme for phone in timeline.phones)


def test_a_dragged_boundary_survives_save_reload_and_bake(lines, serve, visit):
    recording = lines / "amiable.flac"
    before = lipwright.bake(recording)
    phones, duration = before.timeline.phones, before.timeline.duration
    index = next(index for index, phone in enumerate(phones) if phone.phoneme == "AY")
    target = (phones[index].start + phones[index].end) / 2
    page = visit(serve(lines), ready=READY)
    with page.expect_response(re.compile("/animate")):
        drag(page, point(page, phones[index].start, duration), point(page, target, duration))
    expect(page.locator("#status")).to_have_text("Not saved")
    page.click("#undo")
    expect(page.locator("#status")).to_have_text("Not edited")
    page.click("#redo")
    moved = save(page, recording).phones[index].start
    assert moved == pytest.approx(target, abs=0.006)

    page.reload()
    page.wait_for_selector(READY)
    page.mouse.click(*point(page, (moved + phones[index].end) / 2, duration))
    expect(page.locator("#phoneme")).to_have_value("AY")
    expect(page.locator("#phone-span")).to_contain_text(f"{moved:.2f} s")

    edits = (lines / "amiable.timeline.json").read_bytes()
    after = lipwright.bake(recording)
    assert after.timeline.phones[index].start == moved
    assert after.contacts.sum() > before.contacts.sum(), "the m before it is now held longer"
    assert (lines / "amiable.timeline.json").read_bytes() == edits


def test_a_line_is_transcribed_from_nothing(lines, serve, visit):
    recording = lines / "amiable.flac"
    duration = lipwright.align(recording).duration
    page = visit(serve(recording, "2D"), ready=READY)
    page.click("#clear")
    start, end = point(page, 1, duration), point(page, 2, duration)
    page.keyboard.down("Shift")
    drag(page, start, end)
    page.keyboard.up("Shift")
    page.keyboard.press("i")
    page.keyboard.type("m QQ\n")
    expect(page.locator("#problem")).to_contain_text('no phone "QQ"')
    page.fill("#phoneme", "m ey1 d z")
    page.keyboard.press("Enter")
    assert sounds(save(page, recording)) == "SIL M EY D Z SIL"

    page.click("#palette [value=B]")
    page.mouse.click(*point(page, 1.875, duration))
    page.keyboard.press("Delete")
    page.keyboard.press("e")
    drag(page, point(page, 2.3, duration, EXPRESSIONS_Y), point(page, 1.3, duration, EXPRESSIONS_Y))
    edited = save(page, recording)
    assert sounds(edited) == "SIL B EY D SIL"
    assert edited.phones[3].end == pytest.approx(2, abs=0.01)
    assert [(held.name, held.start) for held in edited.expressions] == [("smile", pytest.approx(0.875, abs=0.02))]

    text = "He might even have been made amiable himself </script><b>"
    page.fill("#text", text)
    page.click("#realign")
    expect(page.locator("#words")).to_contain_text("amiable himself")
    realigned = save(page, recording)
    assert (realigned.text, realigned.expressions) == (text, edited.expressions)

    page.locator("#jaw").fill("1.5")
    expect(page.locator("#flags")).to_have_text("bake with --jaw 1.5")
    with page.expect_download() as download:
        page.select_option("#export", "rhubarb-tsv")
    assert download.value.suggested_filename == "amiable.tsv"


def test_unsaved_work_is_not_lost_silently(lines, serve, visit):
    shutil.copy(DATA / "leisure.flac", lines / "<b>&.flac")
    page = visit(serve(lines, "2D"), ready=READY, expected=["ERR_CONNECTION_REFUSED"])
    other, name = page.locator("#lines [aria-pressed=false]"), page.inner_text("h1")
    assert sorted(page.locator("#lines span").all_inner_texts()) == ["<b>&.flac", "amiable.flac"]
    page.click("#clear")
    other.click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("h1")).to_have_text(name)
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    asked.value.dismiss()

    other.click()
    page.locator("#answers").get_by_text("Save").click()
    expect(page.locator("h1")).not_to_have_text(name)
    assert sounds(lipwright.align(lines / name)) == "SIL"

    page.click("#clear")
    serve.stop()
    page.click("#save")
    expect(page.locator("#problem")).to_contain_text("no longer running")
    with page.expect_download() as download:
        page.click("#rescue")
    assert sounds(lipwright.align(shutil.copy(download.value.path(), lines / "rescued.json"))) == "SIL"


def test_any_run_of_edits_leaves_a_whole_timeline(lines, serve, visit):
    page = visit(serve(lines, "2D"), ready=READY)
    timelines = page.evaluate("""async () => {
        const [edits, data, server] = await Promise.all(["edits", "data", "server"].map((n) => import(`studio/${n}`)));
        let timeline = data.readTimeline((await server.call("open", "amiable.flac", { jaw: 1, lips: 1 })).timeline);
        let seed = 7;
        const chance = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
        const any = (list) => Math.floor(chance() * list.length);
        const time = () => data.rounded(chance() * timeline.duration);
        const later = (start) => data.rounded(Math.min(start + 0.03 + chance() / 3, timeline.duration));
        const span = (start = time()) => ({ start, end: later(start) });
        const steps = [
            () => edits.moveBoundary(timeline, any(timeline.phones), time()),
            () => edits.deletePhone(timeline, any(timeline.phones)),
            () => edits.overwrite(timeline, span(), chance() < 0.3 ? ["SIL"] : ["M", "AA"]),
            (at = time(), room = edits.roomAt(timeline.phones[data.indexAt(timeline.phones, at)], at)) =>
                room ? edits.overwrite(timeline, room, ["F"]) : timeline,
            () => edits.placeExpression(timeline, { name: "smile", intensity: 1, ...span() }),
            (index = any(timeline.expressions)) => timeline.expressions.length
                ? edits.shiftExpression(timeline, index, ["start", "end", "both"][any("abc")], chance() - 0.5)
                : timeline,
        ];
        return JSON.stringify(Array.from({ length: 300 }, () => (timeline = steps[any(steps)]())));
    }""")
    for timeline in json.loads(timelines):
        phones = timeline["phones"]
        assert [0, *(phone["end"] for phone in phones)] == [*(phone["start"] for phone in phones), timeline["duration"]]
        for lane in ("phones", "words", "expressions"):
            assert all(span["start"] < span["end"] for span in timeline[lane])
            edges = [0, *(span[edge] for span in timeline[lane] for edge in ("start", "end")), timeline["duration"]]
            assert edges == sorted(edges)


def test_the_microphone_drives_the_face(lines, serve, visit):
    page = visit(serve(lines, "2D"), ready=READY)
    page.click("#microphone")
    expect(page.locator("#microphone")).to_have_attribute("aria-pressed", "true")
    mouths = page.evaluate("""async () => {
        const seen = new Set();
        while (seen.size < 4 && problem.hidden && performance.now() < 60_000)
            await new Promise(requestAnimationFrame).then(() => seen.add(mouth.src));
        return seen.size;
    }""")
    expect(page.locator("#problem")).to_be_hidden()
    assert mouths == 4
    page.click("#microphone")
    expect(page.locator("#microphone")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#sound")).to_have_text("X")

"""The page in small windows, and under fingers."""

import shutil

import pytest
from playwright.sync_api import expect

HIDDEN = """() => [...document.querySelectorAll("button, input, select, textarea, #clock")].filter((control) => {
    if (!control.checkVisibility() || control.closest("#lines")) return false;
    if (innerWidth < 800) control.scrollIntoView({ block: "center" });
    const { left, right, top, bottom } = control.getBoundingClientRect();
    const seen = [top + 3, bottom - 3].every((y) => control.contains(document.elementFromPoint((left + right) / 2, y)));
    const cut = control.id === "clock" && control.scrollWidth > control.clientWidth + 1;
    return !seen || cut || left < 0 || right > innerWidth;
}).map((control) => control.id || control.textContent)"""


@pytest.mark.parametrize(("width", "height"), [(390, 760), (1366, 650)])
def test_every_control_is_in_reach(lines, edit, width, height):
    shutil.copy(lines / "amiable.flac", lines / "other.flac")
    editor = edit(lines, None)
    editor.page.set_viewport_size({"width": width, "height": height})
    for tool in ("phone", "word", "acting", "drawing"):
        editor.tool(tool)
        editor.settled()
        assert editor.page.evaluate(HIDDEN) == [], tool
        assert editor.page.evaluate("document.documentElement.scrollWidth") == width


def test_fingers_swipe_pinch_and_tap_and_change_nothing(edit):
    editor = edit()
    editor.page.set_viewport_size({"width": 390, "height": 760})
    editor.drawn()
    device = editor.page.context.new_cdp_session(editor.page)
    y = editor("#legend [title=Phones]").bounding_box()["y"] + 10

    def touch(*moments):
        for step, places in enumerate((*moments, ())):
            kind = "touchEnd" if not places else "touchMove" if step else "touchStart"
            points = [{"x": x, "y": y, "id": finger} for finger, x in enumerate(places)]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            editor.drawn()

    width = editor("#track").bounding_box()["width"]
    touch([350], [300], [200])
    assert editor.page.evaluate("scroller.scrollLeft") == pytest.approx(150, abs=2)
    touch([200, 260], [185, 275], [170, 290])
    assert editor("#track").bounding_box()["width"] == pytest.approx(2 * width, rel=0.05)
    editor.shows_frame(1)
    touch([230])
    expect(editor("#phoneme")).to_be_enabled()
    expect(editor("#status")).to_have_text("Not edited")

"""Using the preview page and the editor, as a person does."""

import io
import json
import re
import shlex
from contextlib import chdir
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect

import lipwright
from lipwright.cli import group

READY = "#stage[aria-busy=false]"
MARGIN = 12  # pixels on each side of the timeline


def run(*arguments):
    return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)


def data_of(page):
    return json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page.read_text("utf-8"))[1])


def sounds(timeline):
    return " ".join(phone.phoneme for phone in timeline.phones)


class Viewer:
    def __init__(self, page):
        self.page = page

    def __call__(self, selector):
        return self.page.locator(selector)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def drawn(self):
        self.page.evaluate("new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))")

    def point(self, time, lane="Phones"):
        """Where a time lies on the screen, with the whole line in view."""
        self.page.evaluate("document.getElementById('zoom-fit').click()")
        self.drawn()
        box, row = self("#lanes").bounding_box(), self(f"#legend [title='{lane}']").bounding_box()
        share = time / self.page.evaluate("document.getElementById('length').title.split(' ')[0] * 1")
        return box["x"] + MARGIN + share * (box["width"] - 2 * MARGIN), row["y"] + row["height"] / 2

    def click(self, time, lane="Phones"):
        self.page.mouse.click(*self.point(time, lane))

    def drag(self, start, end, lane="Phones"):
        start, end = self.point(start, lane), self.point(end, lane)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def mark(self, start, end):
        self.page.keyboard.down("Shift")
        self.drag(start, end, "Sound")
        self.page.keyboard.up("Shift")

    def shows_frame(self, number):
        expect(self("#frame")).to_have_text(f" · frame {number}")

    def picture(self):
        self.drawn()
        hidden = "#sound, #views, #microphone, .speaker { visibility: hidden }"
        shot = self.page.screenshot(clip=self("#stage").bounding_box(), style=hidden)
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int)


class Editor(Viewer):
    def __init__(self, page, recording):
        super().__init__(page)
        self.recording = recording

    def settled(self):
        expect(self("#status")).not_to_contain_text("…")
        self.drawn()
        self.page.wait_for_selector(READY)

    def tool(self, name):
        self(f"#tabs [value={name}]").click()

    def save(self):
        """The timeline that a bake now takes."""
        with self.page.expect_response(re.compile("/save")):
            self.press("Control+s")
        expect(self("#status")).to_have_text("Saved")
        return lipwright.align(self.recording)

    def export(self, format):
        """The file's name, its content, and the command that is shown for it."""
        self("#export").click()
        with self.page.expect_response(lambda reply: f'"format":"{format}"' in (reply.request.post_data or "")):
            self("#format").select_option(format)
        self.drawn()
        command = self("#command").inner_text()
        with self.page.expect_download() as download:
            self("#download").click()
        return download.value.suggested_filename, Path(download.value.path()).read_bytes(), command


def result_of(command, folder):
    """The content of the file that a shown command writes."""
    _, *arguments = shlex.split(command)
    with chdir(folder):
        result, output = run(*arguments), Path(arguments[arguments.index("-o") + 1])
        assert result.exit_code == 0, result.output
        content = output.read_bytes()
        output.unlink()
        return content

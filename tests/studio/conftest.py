import asyncio
import shutil
import threading
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import consumers
import pytest
from pages import READY, Editor
from playwright.sync_api import expect, sync_playwright

from lipwright.batch import Settings, read_project
from lipwright.media import audio
from lipwright.serve import loopback
from lipwright.studio.access import Access
from lipwright.studio.folder import Folder
from lipwright.studio.page import wav
from lipwright.studio.server import editor_app

DATA = Path(__file__).parent.parent / "data"
# WebGL runs in software, and the microphone hears a recording.
FLAGS = ["--enable-unsafe-swiftshader", "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
expect.set_options(timeout=60_000)


@pytest.fixture
def lines(tmp_path):
    """A folder with one line, "He might even have been made amiable himself"."""
    folder = tmp_path / "lines"
    folder.mkdir()
    for suffix in (".flac", ".txt"):
        shutil.copy(DATA / f"amiable{suffix}", folder)
    return folder


@pytest.fixture
def serve():
    """A function that starts an editor, by default with 2D drawings, and gives its address."""
    loop, servers = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def wait(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    def start(path, rig="rhubarb", *, port=0, project=None, **changes):
        start.access = Access()
        base = read_project(project) if project else Settings()
        app = editor_app(Folder(path, base.changed(**changes | ({"rig": rig} if rig else {}))), start.access)
        return f"http://{wait(servers.enter_async_context(loopback.listening(app, port=port)))}{start.access.path}"

    start.stop = lambda: wait(servers.aclose())
    yield start
    start.stop()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    voice = tmp_path_factory.mktemp("microphone") / "voice.wav"
    voice.write_bytes(wav(partial(audio.load, DATA / "amiable.flac"), 0))
    flags = [*FLAGS, f"--use-file-for-fake-audio-capture={voice}"]
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=consumers.program("chromium"), args=flags)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """A function that opens a page. The test fails if it logs an error or asks for anything from elsewhere."""
    context = browser.new_context(viewport={"width": 1000, "height": 640}, has_touch=True)
    context.set_default_timeout(60_000)
    faults = []

    def open_page(address, *, ready="#words span", expected=()):
        def logged(message):
            if message.type == "error" and not any(text in message.text for text in expected):
                faults.append(message.text)

        own = (address if address.startswith("file:") else "/".join(address.split("/")[:3]) + "/", "data:", "blob:")
        page = context.new_page()
        page.on("console", logged)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(address)
        page.wait_for_selector(ready)
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture
def edit(lines, serve, visit):
    """A function that opens the editor, by default on the folder with one line."""

    def start(path=lines, *arguments, expected=(), **settings):
        page = visit(serve(path, *arguments, **settings), ready=READY, expected=expected)
        return Editor(page, lines / "amiable.flac")

    return start

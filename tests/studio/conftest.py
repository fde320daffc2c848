import asyncio
import shutil
import threading
from contextlib import AsyncExitStack
from pathlib import Path

import consumers
import pytest
from playwright.sync_api import sync_playwright

from lipwright.formats.options import Options
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.serve import loopback
from lipwright.studio import HEAD
from lipwright.studio.access import Access
from lipwright.studio.folder import Folder
from lipwright.studio.page import wav
from lipwright.studio.server import editor_app
from lipwright.studio.stage import set_stage

DATA = Path(__file__).parent.parent / "data"
# WebGL runs in software, and the microphone hears a recording.
FLAGS = ["--enable-unsafe-swiftshader", "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]


@pytest.fixture(scope="session")
def stages():
    return {"3D": set_stage(load_rig(HEAD), fps=30), "2D": set_stage(load_rig("rhubarb"), fps=30)}


@pytest.fixture
def lines(tmp_path):
    """A folder with one line, "He might even have been made amiable himself"."""
    folder = tmp_path / "lines"
    folder.mkdir()
    for suffix in (".flac", ".txt"):
        shutil.copy(DATA / f"amiable{suffix}", folder)
    return folder


@pytest.fixture
def serve(stages):
    """A function that starts an editor on a folder or a file, and gives its address."""
    loop, servers = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def wait(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    def start(path, face="3D"):
        start.access = Access()
        app = editor_app(Folder(path), stages[face], Style(), Options(), start.access)
        return f"http://{wait(servers.enter_async_context(loopback.listening(app)))}{start.access.path}"

    start.stop = lambda: wait(servers.aclose())
    yield start
    start.stop()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    voice = tmp_path_factory.mktemp("microphone") / "voice.wav"
    voice.write_bytes(wav(DATA / "amiable.flac", 0))
    flags = [*FLAGS, f"--use-file-for-fake-audio-capture={voice}"]
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=consumers.program("chromium"), args=flags)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """A function that opens a page. The test fails if it logs an error or asks for anything from elsewhere."""
    context = browser.new_context(viewport={"width": 900, "height": 640})
    context.set_default_timeout(60_000)
    faults = []

    def open_page(address, *, ready="#words span", expected=()):
        def logged(message):
            if message.type == "error" and not any(text in message.text for text in expected):
                faults.append(message.text)

        page = context.new_page()
        page.on("console", logged)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or faults.append(sent.url))
        page.goto(address)
        page.wait_for_selector(ready)
        return page

    yield open_page
    context.close()
    assert not faults

"""Running a page, with no window, in a browser that is on the machine."""

import os
import queue
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from lipwright.model.errors import LipwrightError

SETTING = "LIPWRIGHT_BROWSER"
PATIENCE = 180  # seconds for which the page may send nothing
_REMEDY = f"Install Chrome, Edge or Chromium, or set {SETTING} to the program of a browser that has WebGL 2."
_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "microsoft-edge", "brave-browser")
_ON_MACOS = ("Google Chrome", "Microsoft Edge", "Chromium", "Brave Browser")
_ON_WINDOWS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
_CHROMIUM_FLAGS = (
    "--enable-unsafe-swiftshader",  # WebGL without a GPU
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--password-store=basic",  # this and the next: no question about the keychain
    "--use-mock-keychain",
)


def find_browser() -> str:
    if chosen := os.environ.get(SETTING):
        if not (program := shutil.which(chosen)):
            raise LipwrightError(f"{SETTING} is {chosen}, which is not a program. Give a browser's name or full path.")
        return program
    roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    candidates = (
        *_COMMANDS,
        *(f"/Applications/{name}.app/Contents/MacOS/{name}" for name in _ON_MACOS),
        *(f"{root}/{name}" for root in roots for name in _ON_WINDOWS),
        # Last, since it has no WebGL of its own where the system has none.
        *("firefox", "firefox-esr", "/Applications/Firefox.app/Contents/MacOS/firefox"),
    )
    if not (program := next(filter(None, map(shutil.which, candidates)), None)):
        raise LipwrightError(f"A video of a 3D head is drawn by a web browser, and none was found. {_REMEDY}")
    return program


def messages(page: Callable[[str], bytes]) -> Generator[bytes]:
    """What a page posts, in order, until the caller stops. `page` is given the address to post to.

    A message of plain text tells of a failure.
    """
    program, inbox = find_browser(), queue.Queue[bytes | str](maxsize=2)
    with _serving(page, inbox) as address, _running(program, address) as process:
        while True:
            for _ in range(PATIENCE):
                with suppress(queue.Empty):
                    message = inbox.get(timeout=1)
                    break
                if status := process.poll():
                    raise LipwrightError(f"{program} stopped with status {status} while it drew the video. {_REMEDY}")
            else:
                raise LipwrightError(f"{program} drew nothing for {PATIENCE} seconds. {_REMEDY}")
            if isinstance(message, str):
                raise LipwrightError(f"{program} cannot draw the head: {message} {_REMEDY}")
            yield message


@contextmanager
def _serving(page: Callable[[str], bytes], inbox: queue.Queue[bytes | str]) -> Iterator[str]:
    # Any account can read the browser's command line, so the address on it gives the page only once.
    ticket, mailbox = (f"/{secrets.token_hex(16)}" for _ in range(2))
    unserved, ended = {ticket: page(mailbox)}, threading.Event()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            content = unserved.pop(self.path, b"")
            self._reply(200 if content else 404, content)

        def do_POST(self) -> None:
            if self.path != mailbox:
                self.send_error(404)
                return
            body = self.rfile.read(int(self.headers["Content-Length"]))
            is_text = self.headers.get("Content-Type", "").startswith("text/")
            while not ended.is_set():
                with suppress(queue.Full):
                    inbox.put(body.decode("utf-8", "replace") if is_text else body, timeout=1)
                    self._reply(200, b"")
                    return

        def handle(self) -> None:
            with suppress(ConnectionError):  # the browser is stopped in the middle of whatever it does
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            pass

        def _reply(self, status: int, content: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{ticket}"
        finally:
            ended.set()
            server.shutdown()


@contextmanager
def _running(program: str, address: str) -> Iterator[subprocess.Popen[bytes]]:
    with tempfile.TemporaryDirectory(prefix="lipwright-", ignore_cleanup_errors=True) as profile:
        if "firefox" in Path(program).name.lower():
            flags = ["--no-remote", "--profile", profile]
        else:
            flags = [*_CHROMIUM_FLAGS, f"--user-data-dir={profile}"]
            if sys.platform != "win32" and os.geteuid() == 0:  # as in a container, where it starts no other way
                flags.append("--no-sandbox")
        quiet = subprocess.DEVNULL
        try:
            process = subprocess.Popen(
                [program, "--headless", *flags, address], stdin=quiet, stdout=quiet, stderr=quiet
            )
        except OSError as error:
            raise LipwrightError(f"Cannot start {program}: {error.strerror}. {_REMEDY}") from error
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()
            process.wait()

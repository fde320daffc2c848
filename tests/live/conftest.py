import re
import subprocess
import sys
from pathlib import Path

import pytest

from lipwright.media import audio

DATA = Path(__file__).parent.parent / "data"


@pytest.fixture(scope="session")
def recording():
    return DATA / "amiable.flac"


@pytest.fixture(scope="session")
def text(recording):
    return recording.with_suffix(".txt").read_text("utf-8")


@pytest.fixture(scope="session")
def speech(recording):
    """Three seconds at 16 kHz, with six closures."""
    return audio.load(recording).samples


@pytest.fixture(scope="session")
def port():
    """Of a real server in a process of its own, which must log no failure."""
    command = [sys.executable, "-m", "lipwright", "serve", "--port", "0", "--allow-origin", "http://localhost:5173/"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield int(re.search(r"ws://127\.0\.0\.1:(\d+)/stream", server.stderr.readline())[1])
        finally:
            server.terminate()
        assert server.stderr.read() == ""

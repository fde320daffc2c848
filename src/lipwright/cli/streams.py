"""Standard streams that cannot stop the work, whatever is at their other end."""

import io
import os
import sys
from contextlib import suppress
from threading import Thread
from typing import Any

PATIENCE = 2.0  # seconds for which a message waits for room in a pipe


class _Messages(io.RawIOBase):
    """Drops what nobody reads. Plug-ins often start a tool with a pipe for stderr, and close it or never drain it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._sender = Thread()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        # Windows cannot poll a pipe for room, so a thread takes the risk of blocking.
        if not self._sender.is_alive():
            self._sender = Thread(target=self._send, args=(bytes(data),), daemon=True)
            self._sender.start()
            self._sender.join(PATIENCE)
        return len(data)

    def _send(self, data: bytes) -> None:
        with suppress(OSError):
            while data:
                data = data[os.write(self._descriptor, data) :]


def prepare_streams() -> None:
    """Escape what the console's encoding lacks, and keep a closed or full stderr from ending or blocking the run."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if (stderr := sys.__stderr__) is sys.stderr and stderr is not None and not stderr.isatty():
        messages = io.BufferedWriter(_Messages(stderr.fileno()))
        sys.stderr = io.TextIOWrapper(messages, stderr.encoding, "backslashreplace", line_buffering=True)

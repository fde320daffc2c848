"""What `lipwright live` does: sound from a source goes through a face, and its frames go to senders."""

from collections.abc import Sequence
from contextlib import suppress

from lipwright.live import Frame, Live
from lipwright.serve.senders import Sender
from lipwright.serve.sources import Source


def relay(source: Source, live: Live, senders: Sequence[Sender]) -> None:
    """Follow the source until it ends, or until Ctrl+C."""

    def send(frames: list[Frame]) -> None:
        for frame in frames:
            for sender in senders:
                sender(frame)

    try:
        with suppress(KeyboardInterrupt):
            for chunk in source.chunks:
                send(live.flush() if chunk is None else live.push(chunk))
    finally:
        send(live.flush())  # or the receiver would be left with its mouth open

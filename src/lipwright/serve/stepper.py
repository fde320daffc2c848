"""Works on all of a server's streams in one pass.

NumPy's streams are then one array, and the compiled runtime finds its weights still in the processor's cache.
"""

import asyncio

from lipwright.live import Frames, Live, step_together

# Seconds from the start of one pass to the start of the next, at least, while streams are still to bring their sound.
# It is the most delay that gathering adds.
GATHER = 0.005
_RECENT = 0.1  # seconds for which a stream that has brought sound is expected to bring more


class Stepper:
    def __init__(self) -> None:
        self._waiting: dict[Live, asyncio.Future[Frames]] = {}
        self._active: dict[int, float] = {}  # by the stream's id: when it was last in a pass
        self._last_pass = 0.0
        self._planned: asyncio.Handle | None = None

    def step(self, live: Live) -> asyncio.Future[Frames]:
        """The frames that the sound fed to this stream completes. Leave the stream alone until they have come."""
        loop = asyncio.get_running_loop()
        self._waiting[live] = frames = loop.create_future()
        if len(self._waiting) == max(len(self._active), 1):  # nobody else is expected
            if self._planned:
                self._planned.cancel()
            self._planned = loop.call_soon(self._run)
        elif not self._planned:
            self._planned = loop.call_at(self._last_pass + GATHER, self._run)
        return frames

    def _run(self) -> None:
        now = asyncio.get_running_loop().time()
        waiting = {live: frames for live, frames in self._waiting.items() if not frames.cancelled()}
        self._waiting, self._planned, self._last_pass = {}, None, now
        self._active = {key: time for key, time in self._active.items() if time > now - _RECENT}
        self._active |= dict.fromkeys(map(id, waiting), now)
        try:
            for future, frames in zip(waiting.values(), step_together(list(waiting)), strict=True):
                future.set_result(frames)
        except Exception as fault:  # or these streams would wait for ever
            for future in waiting.values():
                if not future.done():
                    future.set_exception(fault)

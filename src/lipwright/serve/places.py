"""The server has room for a fixed number of clients. One that has stalled must not keep its place for ever."""

import asyncio
import time

from aiohttp import web
from aiohttp.typedefs import Handler

from lipwright.media.files import MEGABYTE

HEALTH = "/health"
MAX_CLIENTS = 256
MAX_MESSAGE_BYTES = 16 * MEGABYTE  # in a message of the stream, or in a request's body
STALL = 20.0  # seconds without a sign of life, after which a client counts as stalled
SLOWEST_UPLOAD = 8000  # bytes a second: a telephone call's, sent as it is spoken


class Places:
    def __init__(self) -> None:
        self._taken: dict[int, tuple[float, web.Request]] = {}  # by the request's id, with when it was last heard
        self._last_left = time.monotonic()

    def __len__(self) -> int:
        return len(self._taken)

    def idle_seconds(self) -> float:
        """For how long there has been no client."""
        return 0.0 if self._taken else time.monotonic() - self._last_left

    def heard(self, request: web.Request) -> None:
        if id(request) in self._taken:
            self._taken[id(request)] = time.monotonic(), request

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path == HEALTH:  # a monitor is answered when the server is full, and does not keep it from exiting
            return await handler(request)
        if len(self._taken) >= MAX_CLIENTS and not self._make_room():
            raise web.HTTPServiceUnavailable(text=f"This server has its {MAX_CLIENTS} clients. Start another.")
        self._taken[id(request)] = time.monotonic(), request
        try:
            return await handler(request)
        finally:
            self._taken.pop(id(request), None)
            self._last_left = time.monotonic()

    def _make_room(self) -> bool:
        """A stream may be quiet for hours between replies, so it is dropped only when its place is needed."""
        streams = [place for place in self._taken.values() if not place[1].body_exists]
        since, quietest = min(streams, key=lambda place: place[0], default=(0.0, None))
        if quietest is None or time.monotonic() - since < STALL:
            return False
        del self._taken[id(quietest)]
        if quietest.transport:
            quietest.transport.abort()
        return True


async def read_body(request: web.Request) -> bytes:
    """The body, unless it is too large, stops coming, or only trickles."""
    body, now = bytearray(), asyncio.get_running_loop().time
    began = now()
    try:
        async with asyncio.timeout(STALL) as limit:
            async for piece in request.content.iter_any():
                body += piece
                if len(body) > MAX_MESSAGE_BYTES:
                    raise web.HTTPRequestEntityTooLarge(MAX_MESSAGE_BYTES, len(body))
                limit.reschedule(min(now(), began + len(body) / SLOWEST_UPLOAD) + STALL)
    except TimeoutError:
        raise web.HTTPRequestTimeout(text="The request's body came too slowly. Send it again.") from None
    return bytes(body)

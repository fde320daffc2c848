"""One client's WebSocket. Messages are read as they come and obeyed in order, so an interruption can overtake sound."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler

from lipwright.media.files import MEGABYTE
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.motion.style import Style
from lipwright.serve import protocol
from lipwright.serve.places import MAX_MESSAGE_BYTES
from lipwright.serve.protocol import Message, Session
from lipwright.serve.stepper import Stepper

MAX_WAITING_BYTES = 32 * MEGABYTE  # received from one client, and not yet dealt with
PATIENCE = 20.0  # seconds for which a reply waits for a client to make room for it
_LEAST_BYTES = 500  # what a message counts for, however short it is
_SHORT_REPLY = 16_000  # characters, which are well under the 64 kB at which asyncio makes a writer wait
_OF_SPEECH = ("flush", "sentence", "pose")  # the messages that an interruption drops, with the sound

_Job = bytes | Message | LipwrightError


def stream_handler(rig: Rig, style: Style, heard: Callable[[web.Request], None] = lambda request: None) -> Handler:
    """The handler of the stream, for clients that get this rig and style unless they ask for others.

    `heard` is called for each message that comes.
    """
    stepper = Stepper()

    async def handle(request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False, timeout=1)
        await socket.prepare(request)
        connection = _Connection(socket, request.transport, rig, style, stepper)
        tasks = [asyncio.create_task(connection.read(partial(heard, request))), asyncio.create_task(connection.work())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        try:
            done.pop().result()
        except (TimeoutError, ConnectionError):
            if request.transport:
                request.transport.abort()  # closing would wait for the client to read
        return socket

    return handle


class _Connection:
    def __init__(
        self, socket: web.WebSocketResponse, wire: asyncio.Transport | None, rig: Rig, style: Style, stepper: Stepper
    ) -> None:
        self._socket, self._wire, self._rig, self._style, self._stepper = socket, wire, rig, style, stepper
        self._session: Session | None = None
        self._jobs: deque[tuple[_Job, int, int]] = deque()  # each with its size, and the interruptions before it
        self._waiting = self._interruptions = 0
        self._arrived = asyncio.Event()

    async def read(self, heard: Callable[[], None]) -> None:
        async for message in self._socket:
            heard()
            if message.type not in (WSMsgType.BINARY, WSMsgType.TEXT):
                return
            size = max(len(message.data), _LEAST_BYTES)
            self._waiting += size
            if self._waiting > MAX_WAITING_BYTES:
                await self._turn_away()
                return
            job: _Job = message.data
            if isinstance(job, str):
                try:
                    job = protocol.parse(job)
                    self._interruptions += job["type"] == "interrupt"
                except LipwrightError as problem:
                    job = LipwrightError(*problem.args)  # without the traceback, which holds the message
                await asyncio.sleep(0)
            self._jobs.append((job, size, self._interruptions))
            self._arrived.set()

    async def work(self) -> None:
        while await self._arrived.wait():
            self._arrived.clear()
            while self._jobs:
                job, size, interruptions = self._jobs.popleft()
                try:
                    await self._do(job, interruptions)
                except LipwrightError as problem:
                    await self._send(protocol.error(problem))
                self._waiting -= size
                more_sound = self._jobs and isinstance(self._jobs[0][0], bytes)
                if self._session and self._session.fed and not more_sound:
                    await self._step(self._session)
                if self._jobs:
                    await asyncio.sleep(0)

    async def _do(self, job: _Job, interruptions: int) -> None:
        if isinstance(job, LipwrightError):
            raise job
        if isinstance(job, dict) and job["type"] == "start":
            self._session = None  # sound meant for settings that are refused must not be read with the old ones
            self._session = await asyncio.to_thread(Session, job, self._rig, self._style)
            await self._send(self._session.ready())
        elif self._session is None:
            raise LipwrightError('Send {"type": "start", "sample_rate": ...} first.')
        elif interruptions < self._interruptions and (isinstance(job, bytes) or job["type"] in _OF_SPEECH):
            return
        elif isinstance(job, bytes):
            for _ in self._session.feed(job):
                await self._step(self._session)
                if interruptions < self._interruptions:
                    return
        elif job["type"] == "sentence":
            await self._send(await asyncio.to_thread(self._session.obey, job))
        else:
            await self._send(self._session.obey(job))

    async def _step(self, session: Session) -> None:
        await self._send(session.stepped(await self._stepper.step(session.live)))

    async def _send(self, reply: str | None) -> None:
        if reply and len(reply) < _SHORT_REPLY and self._wire and not self._wire.get_write_buffer_size():
            await self._socket.send_str(reply)  # which cannot wait, and a timer would cost as much as the sending
        elif reply:
            async with asyncio.timeout(PATIENCE):
                await self._socket.send_str(reply)

    async def _turn_away(self) -> None:
        reason = f"Over {MAX_WAITING_BYTES // MEGABYTE} MB is waiting. Send sound more slowly, and read the replies."
        self._jobs.clear()
        self._interruptions += 1
        async with asyncio.timeout(PATIENCE):
            await self._socket.close(code=WSCloseCode.POLICY_VIOLATION, message=reason.encode())

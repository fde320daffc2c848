"""The live server: the stream, and one call that bakes a line."""

import asyncio
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from lipwright.api import bake
from lipwright.formats.options import Options
from lipwright.formats.writers import choose_writer, render_clips
from lipwright.live.samples import Pcm
from lipwright.live.speaker import MAX_QUEUED_SECONDS
from lipwright.media import audio
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.rig import Rig
from lipwright.motion.style import Style
from lipwright.serve import loopback, protocol
from lipwright.serve.connection import MAX_MESSAGE_BYTES, stream_handler

PORT = 8715
MAX_CLIENTS = 256
_PARAMETERS = ("text", "language", "rig", "fps", "format", "sample_rate", "encoding", "channels")


class Server:
    def __init__(self, rig: Rig, style: Style, origins: Collection[str] = ()) -> None:
        self._rig, self._style = rig, style
        self._clients, self._last_left = 0, time.monotonic()
        self.app = web.Application(
            middlewares=[loopback.guard(origins), self._admit], client_max_size=MAX_MESSAGE_BYTES
        )
        self.app.router.add_get("/stream", stream_handler(rig, style))
        self.app.router.add_post("/bake", self._bake)
        self.app.router.add_options("/bake", _preflight)
        self.app.on_response_prepare.append(_share)

    def idle_seconds(self) -> float:
        """For how long there has been no client."""
        return 0.0 if self._clients else time.monotonic() - self._last_left

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if self._clients >= MAX_CLIENTS:
            raise web.HTTPServiceUnavailable(text=f"This server has its {MAX_CLIENTS} clients. Start another.")
        self._clients += 1
        try:
            return await handler(request)
        finally:
            self._clients, self._last_left = self._clients - 1, time.monotonic()

    async def _bake(self, request: web.Request) -> web.Response:
        try:
            name, content = await asyncio.to_thread(self._clip, await request.read(), request.query)
        except LipwrightError as problem:
            return web.json_response(text=protocol.error(problem), status=400)
        except ConnectionError:
            raise web.HTTPBadRequest(text="The request was cut short.") from None
        kind = "application/json" if name.suffix == ".json" else "application/octet-stream"
        return web.Response(body=content, content_type=kind)

    def _clip(self, body: bytes, query: Mapping[str, str]) -> tuple[Path, bytes]:
        if unknown := [name for name in query if name not in _PARAMETERS]:
            raise LipwrightError(f"There is no parameter {unknown[0]!r:.40}. Choose from {', '.join(_PARAMETERS)}.")
        writer = choose_writer("line.json", query.get("format"))
        rig = protocol.preset(query["rig"]) if "rig" in query else self._rig
        writer.check(rig)
        sound = _raw(body, query) if "sample_rate" in query else _decoded(body)
        text, fps = protocol.checked_text(query.get("text", "")), _number(query, "fps", 30)
        clip = bake(sound, rig=rig, fps=fps, style=self._style, text=text, language=query.get("language"))
        files = render_clips([clip], Path(f"line{writer.suffix}"), writer, Options())
        return next(iter(files.items()))


def _raw(body: bytes, query: Mapping[str, str]) -> audio.Audio:
    rate = _number(query, "sample_rate", 0)
    check_range("sample_rate", rate, audio.MIN_RATE, audio.MAX_RATE, whole=True)
    samples = Pcm(query.get("encoding", "s16le"), _number(query, "channels", 1)).read_whole(body)
    _check_length(len(samples) / rate)
    return audio.from_samples(samples, int(rate))


def _decoded(body: bytes) -> audio.Audio:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "body")).write_bytes(body)
        try:
            _check_length(audio.duration(path))
            sound = audio.load(path)
        except LipwrightError as problem:
            raise LipwrightError(str(problem).replace(str(path), "The request's body")) from problem
    _check_length(sound.duration)
    return audio.Audio(sound.samples, sound.rate, sound.clipped)


def _check_length(seconds: float) -> None:
    if seconds > MAX_QUEUED_SECONDS:
        raise LipwrightError(
            f"The line is longer than {MAX_QUEUED_SECONDS} s. Use the command `lipwright bake` for it."
        )


def _number(query: Mapping[str, str], name: str, default: float) -> float:
    try:
        return float(query.get(name, default))
    except ValueError:
        raise LipwrightError(f"{name} is {query[name]!r:.40}. Give a number.") from None


async def _preflight(request: web.Request) -> web.Response:
    return web.Response(headers={hdrs.ACCESS_CONTROL_ALLOW_HEADERS: hdrs.CONTENT_TYPE})


async def _share(request: web.Request, response: web.StreamResponse) -> None:
    """A page that the guard has let in may also read the answer."""
    if hdrs.ORIGIN in request.headers and response.status != web.HTTPForbidden.status_code:
        response.headers[hdrs.ACCESS_CONTROL_ALLOW_ORIGIN] = request.headers[hdrs.ORIGIN]

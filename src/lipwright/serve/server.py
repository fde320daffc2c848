"""The live server: the stream, and one call that bakes a line."""

import asyncio
import math
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import hdrs, web

from lipwright.api import bake
from lipwright.formats.options import Options
from lipwright.formats.writers import choose_writer, render_clips
from lipwright.live import Live
from lipwright.live.samples import Pcm
from lipwright.live.speaker import MAX_QUEUED_SECONDS
from lipwright.media import audio
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.rig import Rig
from lipwright.motion.style import Style
from lipwright.serve import loopback, protocol
from lipwright.serve.connection import stream_handler
from lipwright.serve.places import Places, read_body

PORT = 8715
_TOO_LONG = f"The line is longer than {MAX_QUEUED_SECONDS} s. Use the command `lipwright bake` for it."
_PARAMETERS = ("text", "language", "rig", "fps", "format", "sample_rate", "encoding", "channels")


class Server:
    def __init__(self, rig: Rig, style: Style, origins: Collection[str] = ()) -> None:
        self._rig, self._style = rig, style
        Live(rig, style=style)  # a bad rig or expression is found now, and the first client does not wait
        self._places = Places()
        self.app = web.Application(middlewares=[loopback.guard(origins), self._places.admit])
        self.app.router.add_get("/stream", stream_handler(rig, style, heard=self._places.heard))
        self.app.router.add_post("/bake", self._bake)
        self.app.router.add_options("/bake", _preflight)
        self.app.on_response_prepare.append(_share)

    def run(self, host: str, port: int, *, ready: Callable[[str], None], idle_exit: float | None = None) -> None:
        """Serve until Ctrl+C, or until there has been no client for `idle_exit` seconds."""
        patience = idle_exit or math.inf
        loopback.serve(self.app, host=host, port=port, ready=ready, done=lambda: self._places.idle_seconds() > patience)

    async def _bake(self, request: web.Request) -> web.Response:
        try:
            name, content = await asyncio.to_thread(self._clip, await read_body(request), request.query)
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
    if len(samples) / rate > MAX_QUEUED_SECONDS:
        raise LipwrightError(_TOO_LONG)
    return audio.from_samples(samples, int(rate))


def _decoded(body: bytes) -> audio.Audio:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "body")).write_bytes(body)
        try:
            sound = audio.load(path, max_seconds=MAX_QUEUED_SECONDS)
        except audio.TooLong:
            raise LipwrightError(_TOO_LONG) from None
        except LipwrightError as problem:
            raise LipwrightError(str(problem).replace(str(path), "The request's body")) from problem
    return audio.Audio(sound.samples, sound.rate, sound.clipped)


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

"""The live server: the stream, one call that bakes a line, and a health check."""

import asyncio
import math
from collections.abc import Callable, Collection

from aiohttp import hdrs, web

from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.motion.style import Style
from lipwright.serve import loopback, protocol
from lipwright.serve.baking import bake_request
from lipwright.serve.connection import stream_handler
from lipwright.serve.places import HEALTH, MAX_CLIENTS, Places, read_body
from lipwright.version import __version__

PORT = 8715


class Server:
    def __init__(self, rig: Rig, style: Style, origins: Collection[str] = ()) -> None:
        self._rig, self._style = rig, style
        # A bad rig or expression is found now, and the first client does not wait.
        protocol.Session({"sample_rate": 16_000}, rig, style)
        self._places = Places()
        self.app = web.Application(middlewares=[loopback.guard(origins), self._places.admit])
        self.app.router.add_get("/stream", stream_handler(rig, style, heard=self._places.heard))
        self.app.router.add_get(HEALTH, self._health)
        self.app.router.add_post("/bake", self._bake)
        self.app.router.add_options("/bake", _preflight)
        self.app.on_response_prepare.append(_share)

    def run(self, host: str, port: int, *, ready: Callable[[str], None], idle_exit: float | None = None) -> None:
        """Serve until Ctrl+C, or until there has been no client for `idle_exit` seconds."""
        patience = idle_exit or math.inf
        loopback.serve(self.app, host=host, port=port, ready=ready, done=lambda: self._places.idle_seconds() > patience)

    async def _health(self, request: web.Request) -> web.Response:
        counts = {"clients": len(self._places), "max_clients": MAX_CLIENTS}
        return web.json_response({"status": "ok", "release": __version__, "version": protocol.VERSION, **counts})

    async def _bake(self, request: web.Request) -> web.Response:
        try:
            body, query = await read_body(request), list(request.query.items())
            name, content = await asyncio.to_thread(bake_request, body, query, self._rig, self._style)
        except LipwrightError as problem:
            return web.json_response(text=protocol.error(problem), status=400)
        except ConnectionError:
            raise web.HTTPBadRequest(text="The request was cut short.") from None
        kind = "application/json" if name.suffix == ".json" else "application/octet-stream"
        return web.Response(body=content, content_type=kind)


async def _preflight(request: web.Request) -> web.Response:
    return web.Response(headers={hdrs.ACCESS_CONTROL_ALLOW_HEADERS: hdrs.CONTENT_TYPE})


async def _share(request: web.Request, response: web.StreamResponse) -> None:
    """A page that the guard has let in may also read the answer."""
    if hdrs.ORIGIN in request.headers and response.status != web.HTTPForbidden.status_code:
        response.headers[hdrs.ACCESS_CONTROL_ALLOW_ORIGIN] = request.headers[hdrs.ORIGIN]

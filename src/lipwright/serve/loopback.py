"""What the editor and the live server share: listening on this machine, and turning other people's pages away."""

import asyncio
import errno
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from lipwright.model.errors import LipwrightError

HOST = "127.0.0.1"
SHUTDOWN_SECONDS = 1  # an open WebSocket never ends by itself


def guard(origins: Collection[str] = ()) -> Middleware:
    """Lets in programs, the server's own pages, and pages from `origins`, each spelled like "http://localhost:5173"."""
    origins = {origin.lower().rstrip("/") for origin in origins}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not _is_own_name(request):
            raise web.HTTPForbidden(text="Lipwright answers only to localhost or to its IP address.")
        if (origin := request.headers.get(hdrs.ORIGIN)) is not None:
            welcome = origin in origins or origin == f"http://{request.host}"
        else:
            # A browser names no origin when a page embeds a script or a sound, but it does say that one is foreign.
            welcome = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not welcome:
            raise web.HTTPForbidden(text="Lipwright does not answer pages from other origins.")
        return await handler(request)

    return check


def _is_own_name(request: web.Request) -> bool:
    """Anyone can point a domain of theirs at this machine, and its pages would then count as the server's own."""
    try:
        name = request.url.host or ""
        local = ip_address(request.get_extra_info("sockname", (HOST,))[0]).is_loopback
        # A server that was asked to listen on the network may be reached through any address, as in a container.
        return name == "localhost" or ip_address(name).is_loopback or not local
    except ValueError:
        return False


@asynccontextmanager
async def listening(app: web.Application, *, host: str = HOST, port: int = 0) -> AsyncIterator[str]:
    """Serve for the length of the block, which is given the address, as "127.0.0.1:8000". Port 0 takes a free one."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=SHUTDOWN_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = "another program has that port" if error.errno == errno.EADDRINUSE else error.strerror
            raise LipwrightError(f"Cannot listen on {host}:{port}: {cause}. Choose another with --port.") from error
        bound_host, bound_port = runner.addresses[0][:2]
        yield f"[{bound_host}]:{bound_port}" if ":" in bound_host else f"{bound_host}:{bound_port}"
    finally:
        await runner.cleanup()


def serve(
    app: web.Application,
    *,
    host: str = HOST,
    port: int = 0,
    ready: Callable[[str], None],
    done: Callable[[], bool] = lambda: False,
) -> None:
    """Serve until `done`, or Ctrl+C. `ready` is called with the address once connections are taken."""

    async def run() -> None:
        async with listening(app, host=host, port=port) as address:
            ready(address)
            while not done():
                await asyncio.sleep(0.5)

    with suppress(KeyboardInterrupt):
        asyncio.run(run())

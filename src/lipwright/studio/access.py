"""The secret in the editor's address, which keeps out the other accounts on this computer."""

import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

_TOKEN_BYTES = 16


class Access:
    """Everything is served under `path`. A browser is started with `ticket`, which leads there once.

    Any account can read the command line of a browser, so the lasting secret must not be on it.
    """

    def __init__(self) -> None:
        self.path, self.ticket = (f"/{secrets.token_hex(_TOKEN_BYTES)}/" for _ in range(2))
        self._ticket_used = False

    def middleware(self) -> Middleware:
        @web.middleware
        async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
            asked = f"{request.rel_url.raw_path}/"
            if _starts_with(asked, self.ticket) and not self._ticket_used:
                self._ticket_used = True
                raise web.HTTPSeeOther(self.path)
            if not _starts_with(asked, self.path):
                raise web.HTTPForbidden(text="Open the whole address that `lipwright edit` printed when it started.")
            if asked == self.path:  # the page's own addresses are relative, and need the last slash
                raise web.HTTPSeeOther(self.path)
            return await handler(request)

        return check


def _starts_with(path: str, secret: str) -> bool:
    return secrets.compare_digest(path[: len(secret)].encode("utf-8", "replace"), secret.encode())

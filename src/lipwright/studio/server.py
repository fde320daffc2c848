"""The editor's server. The page holds the edits, and sends its timeline with each call that needs it."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator, Callable
from contextlib import nullcontext, suppress
from typing import Any
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler

from lipwright.formats.records import Record, parse
from lipwright.media.files import real
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONES
from lipwright.model.timeline import DIRECTION_RANGES
from lipwright.motion.style import RANGES
from lipwright.serve import loopback
from lipwright.serve.connection import stream_handler
from lipwright.serve.places import read_body
from lipwright.studio import exports, page
from lipwright.studio.access import Access
from lipwright.studio.calls import STRENGTHS, Calls, Download
from lipwright.studio.folder import Folder

RANKING_PATIENCE = 1.5  # seconds for which the page's first list waits, so that a small folder opens on its worst line
_SOUNDS = """
    SIL silence, P pat, B bat, M mat, F fat, V vat, TH thin, DH this, T top, D dog, DX water (a tap), K cat, G go,
    NG sing, HH hat, CH chin, JH jam, SH she, ZH measure, S see, Z zoo, N no, L lie, R red, ER bird, AA father, AH cup,
    AE cat, AY my, AW now, VOC a laugh or a scream, EH bed, EY day, AX about, IY see, IH sit, Y yes, OW go, AO law,
    OY boy, OE French deux, UW too, UH book, W we, UE French tu
"""
EXAMPLES = dict(sound.strip().split(" ", 1) for sound in _SOUNDS.split(","))


class _Editor:
    def __init__(self, folder: Folder) -> None:
        self._folder, self.calls = folder, Calls(folder)
        self._ranked = asyncio.Event()
        self._turn = asyncio.Lock()  # the user's calls and the ranking take turns, so the pipeline runs once at a time
        self._html = page.page(
            "editor",
            project=hashlib.sha256(os.fsencode(real(folder.source))).hexdigest(),
            phones={phone: EXAMPLES[phone] for phone in PHONES},
            strengths={name: RANGES[name] for name in STRENGTHS},
            ranges=DIRECTION_RANGES | {"intensity": RANGES["intensity"]},
            formats=exports.MENU,
            videos=[*exports.VIDEOS],
        )

    async def ranking(self, _app: web.Application) -> AsyncIterator[None]:
        async def rank() -> None:
            while self._folder.unranked:
                await self._work(self._folder.rank, self._folder.unranked[0])
                self._folder.unranked.popleft()
            self._ranked.set()

        task = asyncio.create_task(rank())
        yield
        task.cancel()

    async def index(self, _request: web.Request) -> web.Response:
        headers = {"X-Frame-Options": "DENY", "Cache-Control": "no-store", "Referrer-Policy": "same-origin"}
        return web.Response(body=self._html, content_type="text/html", charset="utf-8", headers=headers)

    async def lines(self, _request: web.Request) -> web.Response:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ranked.wait(), RANKING_PATIENCE)
        return web.json_response({"lines": self._folder.listing(), "waiting": len(self._folder.unranked)})

    async def sound(self, request: web.Request) -> web.Response:
        content = await asyncio.to_thread(self.calls.sound, request.query.get("line", ""))
        return web.Response(body=content, content_type="audio/wav", headers={"Cache-Control": "no-store"})

    async def face(self, request: web.Request) -> web.Response:
        stage = await self._work(self.calls.stage, request.query.get("line", ""))
        return web.json_response(stage.document, headers={"Cache-Control": "no-store"})

    async def microphone(self, request: web.Request) -> web.StreamResponse:
        name = request.query.get("line", "")
        stage = await self._work(self.calls.stage, name)
        rig = stage.flat if request.query.get("flat") else stage.solid or stage.flat
        return await stream_handler(rig, self._folder.line(name).settings.style)(request)

    def post(self, answer: Callable[[str, Record], object], *, in_turn: bool = True) -> Handler:
        """A handler for a POST that names a line and carries a JSON object."""

        async def handle(request: web.Request) -> web.Response:
            bodies = parse((await read_body(request)).decode("utf-8", "replace"))
            if len(bodies) != 1:
                raise LipwrightError("The request is not one JSON object. Reload the page.")
            reply = await self._work(answer, request.query.get("line", ""), bodies[0], in_turn=in_turn)
            if isinstance(reply, Download):
                return web.Response(body=reply.content, headers={"File-Name": quote(reply.name, errors="replace")})
            return web.json_response(reply)

        return handle

    async def _work(self, function: Callable[..., Any], *arguments: object, in_turn: bool = True) -> Any:
        async with self._turn if in_turn else nullcontext():
            return await asyncio.to_thread(function, *arguments)


@web.middleware
async def _explaining(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except LipwrightError as error:
        raise web.HTTPUnprocessableEntity(text=str(error).encode("utf-8", "backslashreplace").decode()) from error


def editor_app(folder: Folder, access: Access) -> web.Application:
    editor = _Editor(folder)
    app = web.Application(middlewares=[loopback.guard(), access.middleware(), _explaining])
    app.cleanup_ctx.append(editor.ranking)
    calls, path = editor.calls, access.path
    app.router.add_get(path, editor.index)
    for handler in (editor.lines, editor.sound, editor.face, editor.microphone):
        app.router.add_get(path + handler.__name__, handler)
    for answer in (calls.open, calls.animate, calls.realign, calls.words, calls.save):
        app.router.add_post(path + answer.__name__, editor.post(answer))
    for aside in (calls.wording, calls.command, calls.export):  # editing goes on while a video is drawn
        app.router.add_post(path + aside.__name__, editor.post(aside, in_turn=False))
    return app


def run_editor(folder: Folder, *, port: int, ready: Callable[[str, str], None]) -> None:
    """Serve until Ctrl+C. `ready` is given the editor's address, and one to start a browser with."""
    access = Access()
    loopback.serve(
        editor_app(folder, access),
        port=port,
        ready=lambda host: ready(f"http://{host}{access.path}", f"http://{host}{access.ticket}"),
    )

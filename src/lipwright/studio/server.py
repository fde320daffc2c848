"""The editor's server. It holds no edits: the page sends its whole timeline with each call."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler

from lipwright.formats.options import Options
from lipwright.formats.records import Record, parse
from lipwright.formats.timings import timeline_json
from lipwright.heads.gltf.container import Json
from lipwright.media import audio
from lipwright.media.files import MEGABYTE
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONES
from lipwright.model.timeline import NEUTRAL, Timeline
from lipwright.motion import EXPRESSIONS, Style
from lipwright.rigs.face import face_for
from lipwright.serve import loopback
from lipwright.serve.connection import stream_handler
from lipwright.studio import exports, page
from lipwright.studio.access import Access
from lipwright.studio.folder import Folder
from lipwright.studio.stage import Stage

MAX_REQUEST_BYTES = 32 * MEGABYTE
RANKING_PATIENCE = 1.5  # seconds for which the page's first list waits, so that a small folder opens on its worst line
STRENGTHS = ("jaw", "lips")
_SOUNDS = """
    SIL silence, P pat, B bat, M mat, F fat, V vat, TH thin, DH this, T top, D dog, DX water (a tap), K cat, G go,
    NG sing, HH hat, CH chin, JH jam, SH she, ZH measure, S see, Z zoo, N no, L lie, R red, ER bird, AA father, AH cup,
    AE cat, AY my, AW now, VOC a laugh or a scream, EH bed, EY day, AX about, IY see, IH sit, Y yes, OW go, AO law,
    OY boy, OE French deux, UW too, UH book, W we, UE French tu
"""
EXAMPLES = dict(sound.strip().split(" ", 1) for sound in _SOUNDS.split(","))


class _Editor:
    def __init__(self, folder: Folder, stage: Stage, style: Style, options: Options) -> None:
        self._folder, self._stage, self._style, self._options = folder, stage, style, options
        self._ranked = asyncio.Event()
        self._turn = asyncio.Lock()  # the user's calls and the ranking take turns, so the pipeline runs once at a time
        names = sorted([*EXPRESSIONS, *stage.rig.expressions], key=lambda name: name == NEUTRAL)
        can_show = face_for(stage.rig, style).can_show
        self._html = page.page(
            "editor",
            stage,
            phones={phone: EXAMPLES[phone] for phone in PHONES},
            expressions={name: name if can_show(name) else f"{name} (not on this face)" for name in names},
            strengths={name: getattr(style, name) for name in STRENGTHS},
            formats=exports.MENU,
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
        def read(name: str) -> bytes:
            recording = self._folder.recording(name)
            page.check_length(name, seconds := audio.duration(recording))
            return page.wav(recording, seconds)

        content = await asyncio.to_thread(read, request.query.get("line", ""))
        return web.Response(body=content, content_type="audio/wav", headers={"Cache-Control": "no-store"})

    def call(self, answer: Callable[[str, Record], Json | web.Response]) -> Handler:
        """A handler for a POST that names a line and carries a JSON object."""

        async def handle(request: web.Request) -> web.Response:
            bodies = parse((await request.read()).decode("utf-8", "replace"))
            if len(bodies) != 1:
                raise LipwrightError("The request is not one JSON object. Reload the page.")
            reply = await self._work(answer, request.query.get("line", ""), bodies[0])
            return reply if isinstance(reply, web.Response) else web.json_response(reply)

        return handle

    def open(self, name: str, body: Record) -> Json:
        revision = self._folder.revision(name)  # first, so that a change during the reading counts as a later one
        timeline = self._folder.open(name)
        animation = self._stage.animation(timeline, self._styled(body))
        return {"name": name, "timeline": page.document(timeline), "animation": animation, "revision": revision}

    def animate(self, name: str, body: Record) -> Json:
        return self._stage.animation(self._folder.voiced(name, _timeline(name, body)), self._styled(body))

    def realign(self, name: str, body: Record) -> Json:
        return page.document(self._folder.realign(name, body.string("text")))

    def save(self, name: str, body: Record) -> Json:
        if saved := self._folder.save(name, _timeline(name, body), body.string("revision")):
            self._folder.rank(name)
        return {"saved": saved, "revision": self._folder.revision(name)}

    def export(self, name: str, body: Record) -> web.Response:
        timeline, recording = self._folder.voiced(name, _timeline(name, body)), self._folder.recording(name)
        file_name, content = exports.export(
            body.string("format"), timeline, recording, self._stage, self._styled(body), self._options
        )
        return web.Response(body=content, headers={"File-Name": quote(file_name, errors="replace")})

    def _styled(self, body: Record) -> Style:
        return replace(self._style, jaw=body.number("jaw"), lips=body.number("lips"))

    async def _work(self, function: Callable[..., Any], *arguments: object) -> Any:
        async with self._turn:
            return await asyncio.to_thread(function, *arguments)


def _timeline(name: str, body: Record) -> Timeline:
    timeline = timeline_json.loads(body.string("timeline"))
    if not timeline.phones:
        raise LipwrightError("The timeline has no phones, not even silence. Reload the page.")
    page.check_length(name, timeline.duration)
    return timeline


@web.middleware
async def _explaining(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except LipwrightError as error:
        raise web.HTTPUnprocessableEntity(text=str(error).encode("utf-8", "backslashreplace").decode()) from error


def editor_app(folder: Folder, stage: Stage, style: Style, options: Options, access: Access) -> web.Application:
    editor = _Editor(folder, stage, style, options)
    middlewares = [loopback.guard(), access.middleware(), _explaining]
    app = web.Application(middlewares=middlewares, client_max_size=MAX_REQUEST_BYTES)
    app.cleanup_ctx.append(editor.ranking)
    microphone = stream_handler(stage.solid or stage.flat, style)
    pages = {"": editor.index, "lines": editor.lines, "sound": editor.sound, "microphone": microphone}
    calls = (editor.open, editor.animate, editor.realign, editor.save, editor.export)
    app.add_routes(web.get(access.path + name, handler) for name, handler in pages.items())
    app.add_routes(web.post(access.path + answer.__name__, editor.call(answer)) for answer in calls)
    return app


def run_editor(
    folder: Folder, stage: Stage, style: Style, options: Options, *, port: int, ready: Callable[[str, str], None]
) -> None:
    """Serve until Ctrl+C. `ready` is given the editor's address, and one to start a browser with."""
    access = Access()
    loopback.serve(
        editor_app(folder, stage, style, options, access),
        port=port,
        ready=lambda host: ready(f"http://{host}{access.path}", f"http://{host}{access.ticket}"),
    )

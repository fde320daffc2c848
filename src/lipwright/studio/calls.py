"""What the editor's page can ask for. Each call names a line, and carries a JSON object."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from lipwright.formats.records import Record
from lipwright.formats.timings import timeline_json
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.timeline import Timeline, Word
from lipwright.motion import Style
from lipwright.rigs.animate import MAX_FPS
from lipwright.studio import HEAD, exports, page
from lipwright.studio.commands import command_for
from lipwright.studio.drafts import Drafts, with_words
from lipwright.studio.exports import EditedLine
from lipwright.studio.folder import Folder
from lipwright.studio.preview import Viewing
from lipwright.studio.stage import Stage
from lipwright.video.options import CameraView, VideoOptions, parse_pair
from lipwright.video.wire import Json
from lipwright.video.wording import wording

STRENGTHS = ("jaw", "lips", "acting")
_FACES_KEPT = 16


class Download(NamedTuple):
    name: str
    content: bytes


class Calls:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._drafts = folder, Drafts()
        self._stage_for = lru_cache(_FACES_KEPT)(Stage)

    def stage(self, name: str) -> Stage:
        settings = self._folder.line(name).settings
        return self._stage_for(self._folder.rig(settings.rig or HEAD), settings.fps)

    def sound(self, name: str) -> bytes:
        return page.wav(self._folder.line(name).sound, self._folder.open(name).duration)

    def open(self, name: str, _body: Record) -> Json:
        revision = self._folder.revision(name)  # first, so that a change during the reading counts as a later one
        line, timeline = self._folder.line(name), self._folder.open(name)
        return {
            "name": name,
            "scene": line.scene,
            "cast": [*map(self._member, self._folder.cast(name))],
            "timeline": page.document(timeline),
            "version": self._drafts.keep(timeline),
            "edits": line.edits.name,
            "edited": self._folder.is_edited(name),
            "revision": revision,
        }

    def animate(self, name: str, body: Record) -> Json:
        """The frames from `first` to `end`: of the saved line, of a whole timeline, or of changes to a `base`."""
        if body.has("base"):
            changes, spans = timeline_json.loads(body.string("timeline")), map(body.numbers, ("phones", "words"))
            if not (timeline := self._drafts.changed(body.string("base"), changes, *spans)):
                return {}
        else:
            timeline = self._timeline(name, body) if body.has("timeline") else self._folder.open(name)
        for key in ("first", "end"):
            check_range(key, body.number(key), 0, 2 * page.MAX_SECONDS * MAX_FPS, whole=True)
        stage, style = self.stage(name), self._style(name, body)
        frames = range(int(body.number("first")), int(body.number("end")))
        if not frames or frames.start > timeline.duration * stage.fps + 1:
            raise LipwrightError("The request names no frame of the line. Reload the page.")
        if body.get("flat"):
            made = stage.shots(timeline, style, frames, set(body.strings("known")))
        else:
            made = stage.poses(timeline, style, frames)
        return made | {"first": frames.start, "version": body.has("timeline") and self._drafts.keep(timeline)}

    def wording(self, _name: str, body: Record) -> object:
        words = tuple(Word(text, 0.0, 0.0) for text in body.strings("words"))
        return wording(Timeline((), words, text=body.string("text")))

    def words(self, name: str, body: Record) -> Json:
        span, settings = (body.number("start"), body.number("end")), self._folder.line(name).settings
        return page.document(with_words(self._timeline(name, body), body.string("text"), *span, settings))

    def realign(self, name: str, body: Record) -> Json:
        return page.document(self._folder.line(name).realign(body.string("text")))

    def save(self, name: str, body: Record) -> Json:
        if saved := self._folder.save(name, self._timeline(name, body), body.string("revision")):
            self._folder.rank(name)
        return {"saved": saved, "revision": self._folder.revision(name)}

    def command(self, name: str, body: Record) -> Json:
        return command_for(*self._export(name, body), self._folder)._asdict()

    def export(self, name: str, body: Record) -> Download:
        return Download(*exports.export(*self._export(name, body)))

    def _member(self, name: str) -> Json:
        line = self._folder.line(name)
        strengths = {key: getattr(line.settings.style, key) for key in STRENGTHS}
        return {"name": name, "speaker": line.speaker, "face": self.stage(name).document["id"], "strengths": strengths}

    def _export(self, name: str, body: Record) -> tuple[str, EditedLine, list[EditedLine], Viewing]:
        format, take = body.string("format"), self._take(name, body)
        told = {member.string("name"): member for member in body.records("cast")}
        cast = [
            take if other == name else self._take(other, told.get(other, body)) for other in self._folder.cast(name)
        ]
        flat = bool(body.get("flat"))
        video = VideoOptions(camera=CameraView() if flat else CameraView(*body.numbers("camera")[:3]))
        if format in exports.VIDEOS:
            size, background = parse_pair("The size", body.string("size")), body.string("background") or None
            video = replace(video, size=size, background=background, captions=bool(body.get("captions")))
        return format, take, cast, Viewing(view="2d" if flat else "3d", video=video)

    def _take(self, name: str, body: Record) -> EditedLine:
        line = self._folder.line(name)
        timeline = self._timeline(name, body) if body.has("timeline") else self._folder.open(name)
        return EditedLine(line, timeline, self.stage(name).rig if line.settings.rig else None, self._style(name, body))

    def _timeline(self, name: str, body: Record) -> Timeline:
        """The page's timeline, with the recording's loudness and pitch, which the page does not hold."""
        timeline = timeline_json.loads(body.string("timeline"))
        if not timeline.phones:
            raise LipwrightError("The timeline has no phones, not even silence. Reload the page.")
        page.check_length(name, timeline.duration)
        return replace(timeline, prosody=self._folder.open(name).prosody)

    def _style(self, name: str, body: Record) -> Style:
        style = self._folder.line(name).settings.style
        return replace(style, **{key: body.number(key, default=getattr(style, key)) for key in STRENGTHS})  # type: ignore[arg-type]

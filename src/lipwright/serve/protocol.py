"""What one client's messages mean. docs/server.md is the specification; nothing here knows of sockets."""

import base64
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import orjson

from lipwright.live import Frame, Frames
from lipwright.live.core import LOOKAHEAD
from lipwright.live.samples import Pcm
from lipwright.live.speaker import Speaker
from lipwright.live.stream import Live
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.motion.style import Style
from lipwright.rigs import PRESETS, load_rig, rig_of_shapes

VERSION = 1
MAX_SHAPES, MAX_TEXT = 1000, 20_000
_SLICE = 0.1  # seconds of one stream's sound that are followed in one turn

Message = dict[str, Any]
_NUMBER = int | float
# The fields of each type of message, the required ones first, with their number.
_FIELDS: dict[str, tuple[int, dict[str, Any]]] = {
    "start": (
        1,
        {"sample_rate": _NUMBER, "encoding": str, "channels": _NUMBER, "fps": _NUMBER, "lookahead": _NUMBER}
        | {"rig": str, "shapes": list, "style": dict, "gate": _NUMBER, "version": _NUMBER},
    ),
    "flush": (0, {}),
    "interrupt": (0, {}),
    "expression": (1, {"name": str, "intensity": _NUMBER}),
    "sentence": (1, {"audio": str, "text": str, "language": str, "start": _NUMBER, "frames": bool}),
    "pose": (1, {"time": _NUMBER}),
}
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_rig_of_shapes = lru_cache(maxsize=16)(rig_of_shapes)


def parse(text: str) -> Message:
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict) or message.get("type") not in tuple(_FIELDS):
        raise LipwrightError(f'A text message must be a JSON object whose "type" is one of {", ".join(_FIELDS)}.')
    message = {name: value for name, value in message.items() if value is not None}
    version = message.get("version", VERSION)
    if version != VERSION:
        raise LipwrightError(
            f"This server speaks version {VERSION} of the protocol, not {version!r:.20}. Update Lipwright."
        )
    required, fields = _FIELDS[kind := message["type"]]
    for name in [*list(fields)[:required], *message]:
        if name != "type" and name not in fields:
            raise LipwrightError(
                f"A {kind} message has no field {name!r:.40}. It takes: {', '.join(['type', *fields])}."
            )
        if name != "type" and not isinstance(message.get(name), fields[name]):
            kinds = {str: "a string", list: "a list", dict: "an object", bool: "true or false"}
            wanted = kinds.get(fields[name], "a number")
            raise LipwrightError(f'A {kind} message needs {wanted} as its "{name}".')
    return message


def error(problem: object) -> str:
    return _encode({"type": "error", "message": str(problem)})


def _preset(name: str) -> Rig:
    """Clients choose among the presets only, since a path would have the server read files for them."""
    if name.lower() not in PRESETS:
        raise LipwrightError(f"There is no preset {name!r:.40}. Choose from {', '.join(PRESETS)}, or serve with --rig.")
    return load_rig(name.lower())


class Session:
    """One voice and its face, as a start message sets them up."""

    def __init__(self, start: Message, rig: Rig, style: Style) -> None:
        rig, style, fps = chosen_rig(start, rig), chosen_style(start.get("style", {}), style), start.get("fps", 60)
        self._pcm = Pcm(start.get("encoding", "s16le"), start.get("channels", 1))
        settings = {"style": style, "lookahead": start.get("lookahead", LOOKAHEAD), "gate": start.get("gate")}
        self.live = Live(rig, start["sample_rate"], fps, **settings)
        self._speaker = Speaker(rig, fps, style=style)
        self.fed = 0  # samples that `live` has been given, and has not yet been stepped over

    def ready(self) -> str:
        rig = self.live.rig
        roles = [rig.roles.get(control, "") for control in rig.controls]
        return _encode({"type": "ready", "version": VERSION, "controls": rig.controls, "roles": roles})

    def feed(self, data: bytes) -> Iterator[None]:
        """Give the sound to `live`. It stops whenever there is enough for a turn, so that the caller can step it."""
        sound, size = self._pcm.read(data), int(_SLICE * self.live.sample_rate)
        for at in range(0, len(sound), size):
            self.live.feed(piece := sound[at : at + size])
            self.fed += len(piece)
            if self.fed >= size:
                yield

    def stepped(self, frames: Frames) -> str | None:
        """The reply, if there is one, to the sound that was fed."""
        self.fed = 0
        rows = list(map(_row, frames.times, frames.visemes, frames.rows()))
        return orjson.dumps({"type": "frames", "frames": rows}).decode() if rows else None  # five times as fast

    def obey(self, message: Message) -> str | None:
        match message["type"]:
            case "flush":
                self._pcm.left = b""
                return _frames("flushed", self.live.flush())
            case "interrupt":
                self._pcm.left = b""
                self.live.reset()
                self._speaker.interrupt()
                return _frames("interrupted", [self._speaker.pose(0.0)])
            case "expression":
                for face in (self.live, self._speaker):
                    face.express(message["name"], message.get("intensity", 1.0))
                return None
            case "sentence":
                return self._queue(message)
            case _:
                return _frames("frames", [self._speaker.pose(message["time"])])

    def _queue(self, message: Message) -> str:
        start, end, timeline = self._speaker.queue(
            self._sound(message["audio"]),
            sample_rate=self.live.sample_rate,
            text=checked_text(message.get("text", "")),
            start=message.get("start"),
            language=message.get("language"),
        )
        reply = {"type": "queued", "start": start, "end": end, "notes": [note.message for note in timeline.notes]}
        if message.get("frames"):
            fps = self.live.fps
            times = (min(start + n / fps, end) for n in range(math.ceil((end - start) * fps) + 1))
            reply["frames"] = _rows([self._speaker.pose(time) for time in times])
        return _encode(reply)

    def _sound(self, text: str) -> Floats:
        try:
            return self._pcm.read_whole(base64.b64decode(text, validate=True))
        except ValueError as problem:
            raise LipwrightError('A sentence\'s "audio" must be raw PCM in base64, with no line breaks.') from problem


def checked_text(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise LipwrightError(f"The text is over the limit of {MAX_TEXT:,} characters. Send a sentence at a time.")
    return text


def chosen_rig(start: Message, served: Rig) -> Rig:
    if "shapes" not in start:
        return _preset(start["rig"]) if "rig" in start else served
    shapes = start["shapes"]
    if len(shapes) > MAX_SHAPES or not all(isinstance(name, str) and len(name) <= 200 for name in shapes):
        raise LipwrightError(f'"shapes" must be a list of at most {MAX_SHAPES:,} names.')
    return _rig_of_shapes(tuple(dict.fromkeys(shapes)))


def chosen_style(fields: Mapping[str, Any], served: Style) -> Style:
    with suppress(TypeError):
        return replace(served, **fields)
    raise LipwrightError(f'"style" has a field that is none of {", ".join(vars(served))}.')


def _frames(kind: str, frames: list[Frame]) -> str:
    return _encode({"type": kind, "frames": _rows(frames)})


def _rows(frames: list[Frame]) -> list[Message]:
    return [_row(time, viseme, [*weights.values()]) for time, weights, viseme in frames]


def _row(time: float, viseme: str, weights: list[float]) -> Message:
    return {"time": round(time, 6), "viseme": viseme, "weights": weights}

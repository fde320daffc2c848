"""What a request to /bake means. docs/server.md is the specification."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lipwright.api import bake
from lipwright.formats.options import Options
from lipwright.formats.writers import choose_writer, render_clips
from lipwright.live.samples import Pcm
from lipwright.live.speaker import MAX_QUEUED_SECONDS
from lipwright.media import audio
from lipwright.model.dialogue import EVERYONE
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.rig import Rig
from lipwright.motion.style import LIFE, Style, parse_expression
from lipwright.serve import protocol

_PARAMETERS = ("text", "language", "rig", "shapes", "fps", "format", "sample_rate", "encoding", "channels", "life")
_SWITCHES = {"true": True, "1": True, "": True, "false": False, "0": False}
_TOO_LONG = f"The line is longer than {MAX_QUEUED_SECONDS} s. Use the command `lipwright bake` for it."


def bake_request(body: bytes, pairs: Sequence[tuple[str, str]], rig: Rig, style: Style) -> tuple[Path, bytes]:
    """A file's name and content, from the query's names and values. The rig and the style are the server's own."""
    query = {name.replace("-", "_"): value for name, value in pairs}  # as the command line spells them, or as Python
    known = (*_PARAMETERS, *vars(style))
    if unknown := [name for name in query if name not in known]:
        raise LipwrightError(f"There is no parameter {unknown[0]!r:.40}. Choose from {', '.join(known)}.")
    writer = choose_writer("line.json", query.get("format"))
    shapes = [shape.strip() for name, value in pairs if name == "shapes" for shape in value.split(",")]
    rig = protocol.chosen_rig(query | ({"shapes": shapes} if shapes else {}), rig)
    writer.check(rig)
    style = protocol.chosen_style(_style_fields(query, style), style)
    text, fps = protocol.checked_text(query.get("text", "")), _number(query, "fps", 30)
    sound = _raw(body, query) if "sample_rate" in query else _decoded(body)
    clip = bake(sound, rig=rig, fps=fps, style=style, text=text, language=query.get("language"), speaker=EVERYONE)
    return next(iter(render_clips([clip], Path(f"line{writer.suffix}"), writer, Options()).items()))


def _style_fields(query: Mapping[str, str], served: Style) -> dict[str, Any]:
    fields: dict[str, Any] = dict.fromkeys(LIFE, _switch(query, "life")) if "life" in query else {}
    if "expression" in query:
        fields["expression"], fields["intensity"] = parse_expression(query["expression"])
    for name, usual in vars(served).items():
        if name not in query or name == "expression":
            continue
        if isinstance(usual, bool):
            fields[name] = _switch(query, name)
        elif isinstance(usual, str):
            fields[name] = query[name].lower()
        else:
            number = _number(query, name, usual)
            fields[name] = int(number) if number.is_integer() else number
    return fields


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


def _switch(query: Mapping[str, str], name: str) -> bool:
    if query[name].lower() not in _SWITCHES:
        raise LipwrightError(f"{name} is {query[name]!r:.40}. Give true or false.")
    return _SWITCHES[query[name].lower()]

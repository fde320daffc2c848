"""The page as one HTML text, with its code and, for a preview, its faces and its line inside."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import Literal, NamedTuple, get_args

import numpy as np

from lipwright.formats.timings import timeline_json
from lipwright.media import audio
from lipwright.media.wav import wav_bytes
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VOWELS
from lipwright.model.timeline import DirectionKind, Timeline
from lipwright.motion import Style
from lipwright.studio.stage import Stage
from lipwright.video import wire
from lipwright.video.options import CameraView
from lipwright.video.saving import Voice
from lipwright.video.wire import Json
from lipwright.video.wording import wording

WEB = Path(__file__).parent / "web"
DOUBTFUL = 0.4  # the confidence under which a phone is marked: 2% of clear speech, of which over half is wrong
MAX_SECONDS = 3600
# The sound is stored plain, since every browser plays that and seeks in it exactly; a long one gives up its treble.
FULL_RATE, FULL_RATE_SECONDS = 44_100, 120
SILENT_RATE = 8000
_STYLES = ("controls.css", "page.css", "tools.css", "narrow.css")


class Role(NamedTuple):
    """One speaker's share of a recording, and the face that plays it."""

    timeline: Timeline
    stage: Stage
    style: Style


def page(mode: Literal["preview", "editor"], **data: object) -> bytes:
    shared = {
        "vowels": sorted(VOWELS),
        "doubtful": DOUBTFUL,
        "directions": get_args(DirectionKind),
        "camera": CameraView()._asdict(),
    }
    modules = [*wire.RENDERER, *WEB.glob("*.js"), *(WEB.glob("editor/*.js") if mode == "editor" else ())]
    scripts = {"modules": wire.import_map(modules), "start": f'import "lipwright/{mode}";'}
    hashes = (f"'sha256-{wire.encoded(hashlib.sha256(text.encode()).digest())}'" for text in scripts.values())
    reach = "'self'" if mode == "editor" else "'none'"
    html = Template((WEB / "page.html").read_text(encoding="utf-8")).substitute(
        scripts,
        mode=mode,
        policy=f"default-src 'none'; script-src {' '.join(hashes)} data:; style-src 'unsafe-inline'; img-src data:; "
        f"media-src blob:; connect-src {reach}",
        style="".join((WEB / name).read_text(encoding="utf-8") for name in _STYLES),
        data=wire.embedded(shared | data),
    )
    return html.encode("utf-8")


def preview(name: str, roles: Sequence[Role], voice: Voice | None, camera: CameraView, *, flat: bool) -> bytes:
    """`camera` and `flat` are the view that it opens with."""
    check_length(name, seconds := roles[0].timeline.duration)
    cast = [
        {
            "speaker": timeline.speaker,
            "face": stage.document["id"],
            "timeline": document(timeline),
            "wording": wording(timeline),
            "frames": {"first": 0}
            | stage.poses(timeline, style)
            | stage.shots(timeline, style, known=stage.document["layers"]),
        }
        for timeline, stage, style in roles
    ]
    faces = {role.stage.document["id"]: role.stage.document for role in roles}
    sound = wire.encoded(wav(voice, seconds))
    return page("preview", name=name, cast=cast, faces=faces, wav=sound, camera=camera._asdict(), flat=flat)


def check_length(name: str, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise LipwrightError(f"{name} is longer than the {MAX_SECONDS // 60} minutes that the page holds. Split it.")


def document(timeline: Timeline) -> Json:
    """The page reads and sends back a timeline in the format of its file."""
    return json.loads(timeline_json.dumps(replace(timeline, prosody=None)))


def wav(voice: Voice | None, seconds: float) -> bytes:
    """The sound as 16-bit mono; silence where there is no recording, since the page keeps time by it."""
    if voice:
        return wav_bytes(voice(FULL_RATE if seconds <= FULL_RATE_SECONDS else audio.ANALYSIS_RATE))
    return wav_bytes(audio.Audio(np.zeros(round(seconds * SILENT_RATE) + 1, np.float32), SILENT_RATE))

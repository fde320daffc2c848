"""The page as one HTML text, with its code, its faces and, for a preview, its line inside."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import Literal

import numpy as np

from lipwright.formats.timings import timeline_json
from lipwright.heads.gltf.container import Json
from lipwright.media import audio
from lipwright.media.wav import wav_bytes
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VOWELS
from lipwright.model.timeline import Timeline
from lipwright.motion import Style
from lipwright.studio.stage import Stage
from lipwright.studio.wire import encoded

WEB = Path(__file__).parent / "web"
DOUBTFUL = 0.4  # the confidence under which a phone is marked: 2% of clear speech, of which over half is wrong
MAX_SECONDS = 3600
# The sound is stored plain, since every browser plays that and seeks in it exactly; a long one gives up its treble.
FULL_RATE, FULL_RATE_SECONDS = 44_100, 120
SILENT_RATE = 8000


def page(mode: Literal["preview", "editor"], stage: Stage, **data: object) -> bytes:
    shared = {
        "fps": stage.fps,
        "scene": stage.scene,
        "mouths": {drawing: encoded(png) for drawing, png in stage.mouths.items()},
        "notes": stage.notes,
        "vowels": sorted(VOWELS),
        "doubtful": DOUBTFUL,
    }
    # A page opened from a file may import no other file, so each module is an address that holds its own text.
    modules = [*WEB.glob("*.js"), *(WEB.glob("editor/*.js") if mode == "editor" else ())]
    addresses = {
        f"studio/{path.stem}": f"data:text/javascript;charset=utf-8;base64,{encoded(path.read_bytes())}"
        for path in sorted(modules)
    }
    scripts = {"modules": json.dumps({"imports": addresses}), "start": f'import "studio/{mode}";'}
    hashes = " ".join(f"'sha256-{encoded(hashlib.sha256(text.encode()).digest())}'" for text in scripts.values())
    reach = "'self'" if mode == "editor" else "'none'"
    html = Template((WEB / "page.html").read_text(encoding="utf-8")).substitute(
        scripts,
        mode=mode,
        policy=f"default-src 'none'; script-src {hashes} data:; style-src 'unsafe-inline'; img-src blob: data:; "
        f"media-src blob:; connect-src {reach}",
        style="".join((WEB / name).read_text(encoding="utf-8") for name in ("controls.css", "page.css")),
        data=json.dumps(shared | data).replace("<", "\\u003c"),  # so no text of the user's can end the element
    )
    return html.encode("utf-8")


def preview(stage: Stage, name: str, timeline: Timeline, recording: Path | None, style: Style) -> bytes:
    check_length(name, timeline.duration)
    line = {"name": name, "timeline": document(timeline), "animation": stage.animation(timeline, style)}
    return page("preview", stage, line=line, wav=encoded(wav(recording, timeline.duration)))


def check_length(name: str, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise LipwrightError(f"{name} is longer than the {MAX_SECONDS // 60} minutes that the page holds. Split it.")


def document(timeline: Timeline) -> Json:
    """The page reads and sends back a timeline in the format of its file."""
    return json.loads(timeline_json.dumps(replace(timeline, prosody=None)))


def wav(recording: Path | None, seconds: float) -> bytes:
    """The sound as 16-bit mono; silence where there is no recording, since the page keeps time by it."""
    if recording:
        sound = audio.load(recording, FULL_RATE if seconds <= FULL_RATE_SECONDS else audio.ANALYSIS_RATE)
    else:
        sound = audio.Audio(np.zeros(round(seconds * SILENT_RATE) + 1, np.float32), SILENT_RATE)
    return wav_bytes(sound)

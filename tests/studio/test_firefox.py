import base64
import io
from pathlib import Path

import consumers
import numpy as np
from pages import run, sounds
from PIL import Image

import lipwright

SCRIPT = (Path(__file__).parent / "firefox.mjs").read_text("utf-8")


def test_the_preview_and_the_editor_work_in_firefox(lines, serve):
    run("preview", lines / "amiable.flac", "-o", preview := lines.parent / "page.html")
    consumers.npm_package("puppeteer-core")
    node = (consumers.program("xvfb-run"), "-a", consumers.program("node"), "--input-type=module", "--eval", SCRIPT)
    arguments = (consumers.program("firefox-esr"), preview.as_uri(), serve(lines, None))
    seen = consumers.report(consumers.run(*node, "--", *arguments, cwd=consumers.CONSUMERS))

    assert (seen["faults"], seen["previewProblem"], seen["editorProblem"]) == ([], "", "")
    rest, speaking = (
        np.asarray(Image.open(io.BytesIO(base64.b64decode(seen[name]))), int) for name in ("rest", "speaking")
    )
    assert (rest[..., 0] > rest[..., 2] + 40).mean() > 0.04, "no skin is drawn"
    assert (np.abs(rest - speaking).max(axis=2) > 30).mean() > 0.001
    edited = lipwright.align(lines / "amiable.flac")
    assert sounds(edited) == "SIL D AO R SIL"
    assert [held.name for held in edited.expressions] == ["smile"]
    assert [direction.drawing for direction in edited.directions] == ["H"]
    assert seen["command"].startswith("lipwright bake")

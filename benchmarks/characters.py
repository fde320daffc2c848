"""How characters speak with no rig file, as three.js shows it: python benchmarks/characters.py CHARACTER...

Each is baked into its own file (a .glb, or an .fbx for an .fbx), which three.js then loads and plays. characters.mjs
defines the figures. Of the rig it is told only where to look. Sizes are millimetres on a mouth of a person's size.
It needs the real consumers: .ci/install-consumers.sh.
"""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import lipwright
from lipwright.heads.lips import HUMAN_WIDTH
from lipwright.model.timeline import Phone, Timeline
from lipwright.motion import Style

HERE = Path(__file__).parent
HELD = ("AA", "IY", "UW")  # each for a second, before the spoken line
LEAD_S = 0.06  # lips may act this long before the sound
STILL = Style(blinks=False, saccades=False, brows=False, nods=False)
FPS = 30


def script() -> Timeline:
    """The held vowels, and then the project's own recordings with their transcripts."""
    phones = [Phone("SIL", 0, 1), *(Phone(vowel, start, start + 1) for start, vowel in enumerate(HELD, 1))]
    for recording in sorted((HERE.parent / "tests" / "data").glob("*.flac")):
        start = phones[-1].end
        phones += [p._replace(start=p.start + start, end=p.end + start) for p in lipwright.align(recording).phones]
    return Timeline(tuple(phones))


def measure(character: Path, timeline: Timeline, folder: Path) -> dict[str, object]:
    start = time.process_time()
    rig = lipwright.load_rig(character)
    seconds = time.process_time() - start
    output = folder / ("line.fbx" if character.suffix.lower() == ".fbx" else "line.glb")
    replace(lipwright.bake(timeline, rig=rig, fps=FPS, style=STILL), name="line").save(output)
    closures = [phone for phone in timeline.phones if phone.viseme == "PP"]
    job = {
        "file": str(output),
        "mouth": rig.frame.mouth.tolist(),
        "axes": rig.frame.axes.tolist(),
        "width": (width := HUMAN_WIDTH * rig.lips.scale),
        "top": 0.22 + max(float(rig.lips.rest.min()), 0) / 2000 / width,  # in widths: above the lips, below the nose
        "drawn": rig.lips.drawn,
        "held": {vowel: start + 0.5 for start, vowel in enumerate(HELD, 1)},
        "closures": [
            [f / FPS for f in range(int((p.start - LEAD_S) * FPS) + 1, int(p.end * FPS) + 1)] for p in closures
        ],
    }
    command = ["node", "--input-type=module", "--eval", (HERE / "characters.mjs").read_text("utf-8"), json.dumps(job)]
    printed = subprocess.run(command, cwd=HERE.parent / ".consumers", stdout=subprocess.PIPE, check=True).stdout
    output.unlink()
    return {"speaks with": rig.convention, "load_s": round(seconds, 2), **json.loads(printed.splitlines()[-1])}


def main(*characters: str) -> None:
    timeline = script()
    with TemporaryDirectory() as folder:
        for character in map(Path, characters):
            try:
                figures = measure(character, timeline, Path(folder))
            except lipwright.LipwrightError as error:
                figures = {"refused": str(error).partition(". ")[0]}
            print(json.dumps({"character": character.name, **figures}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What a character costs in Godot: python benchmarks/godot.py GODOT FOLDER [--head HEAD.glb]

FOLDER has speech as .flac files. Godot runs with no screen at 60 frames a second. Each figure is the processor time of
all its threads, less that of the same crowd with no Lipwright node, for one character.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from lipwright import Style, load_rig
from lipwright.embed.folder import embed
from lipwright.media import audio, piper

HERE = Path(__file__).parent
PROJECT = "config_version=5\n[application]\nrun/flush_stdout_on_print=true\n"
CROWDS = {"speaker": ("bare", 50), "silent": ("bare", 50), "speaking": ("bare_speaking", 10)}  # the baseline, the size


def seconds_used(godot: list[str], kind: str, count: int, seconds: float) -> float:
    command = [*godot, "-s", "godot_crowd.gd", "--", kind, str(count), str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        marks = (line for line in process.stdout if line.strip() in ("START", "END"))
        start, end = [sum(psutil.Process(process.pid).cpu_times()[:2]) for _ in marks]
    return end - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("godot")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--head", type=Path, default=HERE.parent / "integrations/godot/example/head.glb")
    parser.add_argument("--seconds", type=float, default=10)
    given = parser.parse_args()
    speech = np.concatenate([audio.load(path).samples for path in sorted(given.folder.glob("*.flac"))[:30]])
    with TemporaryDirectory() as name:
        project, godot = Path(name), [given.godot, "--headless", "--path", name]
        (project / "project.godot").write_text(PROJECT, "utf-8")
        (project / "speech.wav").write_bytes(piper.wav(audio.Audio(speech, 16000)))
        shutil.copy(HERE / "godot_crowd.gd", project)
        embed("godot", project, load_rig(shutil.copy(given.head, project / "head.glb")), Style())
        subprocess.run([*godot, "--import"], check=True, capture_output=True)
        for kind, (baseline, count) in CROWDS.items():
            used, bare = (seconds_used(godot, each, count, given.seconds) for each in (kind, baseline))
            print(json.dumps({"node": kind, "core_percent": round(100 * (used - bare) / count / given.seconds, 3)}))


if __name__ == "__main__":
    main()

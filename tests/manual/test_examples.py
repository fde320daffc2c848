"""The tutorial's commands and the programs under examples/, run as a reader would run them."""

import csv
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lipwright.cli import main
from lipwright.heads.gltf import container
from lipwright.media import audio
from lipwright.media.wav import wav_bytes
from lipwright.studio import DEMO_LINE, HEAD

ROOT = Path(__file__).parents[2]
WORDS = "He might even have been made amiable himself."


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(HEAD, "hero.glb")
    Path("voice").mkdir()
    for name in ("hello.wav", "voice/a.wav", "voice/b.wav"):
        Path(name).write_bytes(wav_bytes(audio.load(DEMO_LINE)))


def example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_the_tutorial_works_from_its_first_command_to_its_last(capsys):
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    outputs = []
    for language, block in re.findall(r"```(sh|text)\n(.*?)```", page, re.DOTALL):
        if language == "text":
            Path("hello.txt").write_text(block, "utf-8")
            continue
        for line in block.splitlines():
            _, *arguments = shlex.split(line, comments=True)
            with pytest.raises(SystemExit) as end:
                main(arguments)
            assert not end.value.code, (line, capsys.readouterr().err)
            outputs.append(Path(arguments[arguments.index("-o") + 1]))
    assert len(outputs) > 5 and all(output.exists() for output in outputs)
    assert "mouthSmileLeft" in Path("hello.tres").read_text("utf-8")
    assert Path("hero.glb").read_bytes() == HEAD.read_bytes()


def test_a_line_is_baked_into_the_character():
    example("bake_line.py", "hello.wav", "hero.glb", "hello.glb")
    animations = container.read_gltf(Path("hello.glb")).document["animations"]
    assert [animation["name"] for animation in animations] == ["hello"]


def test_a_folder_is_baked_once():
    assert "Baked 2 lines" in example("bake_folder.py", "voice", "hero.glb", "faces")
    assert "2 were up to date" in example("bake_folder.py", "voice", "hero.glb", "faces")
    assert sorted(path.name for path in Path("faces").glob("*.tres")) == ["a.tres", "b.tres"]


def test_a_directed_glance_turns_the_eyes():
    assert 'a nod on "himself' in example("direct_line.py", "hello.wav", WORDS, "hello.csv")
    rows = list(csv.DictReader(Path("hello.csv").read_text("utf-8").splitlines()))
    assert max(float(row["eyeLookOutLeft"]) for row in rows[:30]) > 0.4


def test_a_stream_opens_the_mouth_and_ends_at_rest():
    frames = example("follow_stream.py", "hello.wav").splitlines()
    assert any(" PP " in frame for frame in frames)
    assert max(frame.count("#") for frame in frames) > 8 and "#" not in frames[-1]

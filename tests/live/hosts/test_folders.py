"""What `lipwright embed` writes, what it refuses to replace, and the folder for C."""

import struct
import subprocess

import consumers
import numpy as np
import pytest
from click.testing import CliRunner
from heads import write_head

from lipwright import LipwrightError, Style, load_rig
from lipwright.cli import group
from lipwright.embed import folder
from lipwright.live import lipface
from lipwright.live.runtime import LIBRARIES, built


def embed(*arguments):
    result = CliRunner().invoke(group, ["embed", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stderr


def stamps(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*") if path.is_file()}


def test_the_face_is_named_after_the_rig_and_holds_the_options(tmp_path):
    head = write_head(tmp_path / "Zoë v1.2.glb")
    embed("web", "-o", tmp_path / "web", "--rig", head, "--jaw", 1.5, "--no-blinks")
    assert (tmp_path / "web/Zoë v1.2.lipface").read_bytes() == lipface.pack(
        load_rig(head), Style(jaw=1.5, blinks=False)
    )
    assert '"Zo%C3%AB%20v1.2.lipface"' in (tmp_path / "web/example.html").read_text("utf-8")
    assert "LibriSpeech" in (tmp_path / "web/LICENSE.md").read_text("utf-8")


def test_a_second_character_joins_the_first_and_what_is_the_same_is_not_written_again(tmp_path, monkeypatch):
    (tmp_path / "project.godot").touch()
    embed("godot", "-o", tmp_path)
    before, add_on = stamps(tmp_path), tmp_path / "addons/lipwright"
    monkeypatch.setattr(folder, "__version__", "99")
    assert "arkit.lipface was written by Lipwright" in embed("godot", "-o", tmp_path, "--rig", "vrm")
    changed = {path.relative_to(add_on).name for path, _ in stamps(tmp_path).items() - before.items()}
    assert changed == {"vrm.lipface", "vrm.idle.tres", folder.LIST}
    embed("godot", "-o", tmp_path, "--jaw", 0.5)
    assert (add_on / "arkit.lipface").read_bytes() == lipface.pack(load_rig("arkit"), Style(jaw=0.5))


def test_a_users_own_files_and_edits_are_kept(tmp_path):
    (own := tmp_path / "package.json").write_text('{"name": "my-game"}', "utf-8")
    with pytest.raises(LipwrightError, match=r"package\.json exists"):
        embed("web", "-o", tmp_path)
    assert list(tmp_path.iterdir()) == [own]

    embed("web", "-o", web := tmp_path / "web")
    (web / "live.js").write_bytes((web / "live.js").read_bytes().replace(b"\n", b"\r\n"))  # as Git may leave it
    embed("web", "-o", web)
    (web / "live.js").write_text("// mine", "utf-8")
    with pytest.raises(LipwrightError, match=r"live\.js exists"):
        embed("web", "-o", web)
    with pytest.raises(LipwrightError, match="written for web"):
        embed("c", "-o", web)
    assert (web / "live.js").read_text("utf-8") == "// mine"
    embed("web", "-o", web, "--overwrite")
    assert "class Live" in (web / "live.js").read_text("utf-8")


def test_the_example_for_c_follows_a_line_with_the_library(tmp_path, speech, native):
    embed("c", "-o", tmp_path)
    library = tmp_path / "lib" / native
    flags = ["-std=c99", "-Wall", "-Werror", f"-L{library}", f"-Wl,-rpath,{library}", "-llipwright"]
    consumers.run(consumers.program("gcc"), tmp_path / "example.c", *flags, "-o", tmp_path / "example")
    command, sound = [tmp_path / "example", tmp_path / "arkit.lipface", "16000"], (speech * 32767).astype("<i2")
    lines = subprocess.run(command, input=sound.tobytes(), capture_output=True, check=True).stdout.decode().splitlines()
    times, visemes, controls, _ = zip(*map(str.split, lines), strict=True)
    assert {"PP", "aa"} < set(visemes) and "jawOpen" in controls and visemes[-1] == "sil"
    assert np.isclose(float(times[-1]), len(speech) / 16000, atol=0.05)

    source = [tmp_path / "example.c", tmp_path / "lipwright.c", "-lm"]
    consumers.run(consumers.program("gcc"), *source, "-o", tmp_path / "example")
    again = subprocess.run(command, input=sound.tobytes(), capture_output=True, check=True).stdout.decode().splitlines()
    assert np.mean([line.split()[1] == viseme for line, viseme in zip(again, visemes, strict=True)]) > 0.97

    data = (tmp_path / "lib/macos/liblipwright.dylib").read_bytes()
    assert struct.unpack_from(">II", data) == (0xCAFEBABE, 2)
    for place, (platform, processor) in enumerate({"macos-x86_64": 0x1000007, "macos-arm64": 0x100000C}.items()):
        kind, _, start, size, bits = struct.unpack_from(">5I", data, 8 + 20 * place)
        assert (kind, start % (1 << bits), data[start : start + size]) == (processor, 0, built(LIBRARIES[platform]))

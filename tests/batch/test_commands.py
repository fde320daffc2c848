import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lipwright
from lipwright.cli import COMMANDS

COMMAND = [sys.executable, "-m", "lipwright"]


def column(path, name):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [float(row[name]) for row in csv.DictReader(file)]


def test_one_line_gives_what_the_api_gives_and_nothing_else(studio):
    studio.whole("line.flac")
    assert studio.call("bake", "line.flac", "-o", "out/line.csv", "--fps", "24", "--jaw", "1.5")[:2] == (0, "")
    lipwright.bake("line.flac", fps=24, style=lipwright.Style(jaw=1.5)).save("api/line.csv")
    assert studio.files(hidden=True) == studio.files("api")
    assert max(column("out/line.csv", "jawOpen")) > 0.1


def test_a_format_brings_its_own_rig(studio):
    studio.record("line.wav")
    assert studio.call("bake", "line.wav", "-o", "line.tsv")[0] == 0
    assert {row.split("\t")[1] for row in Path("line.tsv").read_text("utf-8").splitlines()} <= set("ABCDEFGHX")


def test_the_transcript_comes_from_the_flag_the_file_beside_or_nowhere(studio):
    studio.whole("line.flac")
    Path("line.txt").write_text("He was not an ill disposed young man.", "utf-8")

    def words(*flags):
        assert studio.call("align", "line.flac", "-o", "line.json", *flags)[0] == 0
        return [word["text"] for word in json.loads(Path("line.json").read_bytes())["words"]]

    assert "was" in words()
    assert "wuz" in words("--text", "He wuz not an ill disposed young man")
    assert words("--no-text") == []


def test_a_timing_file_is_an_input_and_no_sheet(studio):
    Path("line.tsv").write_text("0\t0.2\tSIL\n0.2\t0.6\tAA\n0.6\t0.9\tSIL\n", "utf-8")
    assert studio.call("bake", "line.tsv", "-o", "line.csv")[0] == 0
    assert column("line.csv", "jawOpen")[12] > 0.1


@pytest.mark.parametrize(
    "arguments",
    [
        "bake voice/a.wav",
        "bake voice/a.wav -o a.xyz",
        "bake voice -o out --format xyz",
        "bake voice -o out.csv",
        "bake voice -o out --text Hello",
        "bake voice/a.wav -o a.csv --text Hello --no-text",
        "bake voice/a.wav -o a.csv --fps nan",
        "bake voice/a.wav -o a.glb",
        "bake voice -o out -f csv,unreal",
        "bake voice/a.wav -o voice/a.timeline.json",
        "align voice -o out --format csv",
        "bake voice/a.wav -o b.wav -f csv",
        "bake voice/a.wav -o - -f csv",
        "sing",
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(studio, arguments):
    studio.record("voice/a.wav")
    status, out, err = studio.call(*arguments.split())
    assert (status, out) == (2, "") and "Error: " in err
    assert list(studio.files(".", hidden=True)) == ["voice/a.wav"]


def test_a_missing_input_is_one_line_and_status_1(studio):
    assert studio.call("bake", "no.wav", "-o", "a.csv") == (
        1,
        "",
        "Error: There is no file or folder no.wav. Check the path.\n",
    )


def test_a_name_too_long_for_the_system_is_one_line_too(studio):
    studio.record("a.wav")
    status, _, err = studio.call("bake", "a.wav", "-o", f"{'x' * 300}.csv")
    assert status == 1 and err.startswith("Error: ") and len(err.splitlines()) == 1


@pytest.mark.parametrize("command", ["bake", "align"])
def test_a_line_with_no_voice_is_named_and_fails_on_every_run(studio, command):
    studio.record("voice/good.wav")
    studio.record("voice/hush.wav", gain=0)
    for arguments in (["voice", "-o", "out"], ["voice", "-o", "out"], ["voice/hush.wav", "-o", "hush.json"]):
        status, _, err = studio.call(command, *arguments, "--quiet")
        assert status == 1 and "hush.wav: No voice" in err and len(err.splitlines()) == 1
    assert len(studio.files()) == 2


@pytest.mark.parametrize("output", ["line.wav", "line.txt", "line.timeline.json", "words.dict", "link.json"])
def test_one_line_never_replaces_what_it_reads(studio, output):
    studio.record("line.wav")
    Path("words.dict").write_text("Zorg Z AO R G\n", "utf-8")
    assert studio.call("align", "line.wav", "-o", "line.timeline.json")[0] == 0
    os.link("line.timeline.json", "link.json")
    before = studio.files(".")
    assert studio.call("align", "line.wav", "-o", output, "-f", "json", "--pronunciations", "words.dict")[0] == 1
    assert studio.files(".") == before


def test_flags_win_over_the_project_and_speakers_over_both(studio):
    studio.record("voice/Mira/a.wav", "voice/b.wav")
    Path("game.toml").write_text('fps = 10\njaw = 0.3\nformats = ["json"]\n[speakers.mira]\nfps = 50\n', "utf-8")
    assert studio.call("bake", "voice", "-o", "out", "--project", "game.toml", "--fps", "20", "-f", "csv")[0] == 0
    assert (column("out/b.csv", "time")[1], column("out/Mira/a.csv", "time")[1]) == (0.05, 0.02)
    weak = max(column("out/b.csv", "jawOpen"))
    studio.call("bake", "voice", "-o", "out", "--project", "game.toml", "--fps", "20", "-f", "csv", "--jaw", "1")
    assert max(column("out/b.csv", "jawOpen")) > 1.5 * weak


def test_a_dry_run_foretells_and_writes_nothing(studio):
    studio.record("voice/a.wav", "voice/b.wav")
    studio.bake()
    studio.record("voice/b.wav", "voice/c.wav", seconds=2)
    before = studio.files(".", hidden=True)
    status, out, _ = studio.call("bake", "voice", "-o", "out", "--dry-run")
    assert status == 0 and "2 lines to do, 4.0 s of audio; 1 up to date" in out
    assert "Expected wait" in out and "jawOpen" in out and "c.csv (new)" in out and "a.csv" not in out
    plan = json.loads(studio.call("bake", "voice", "-o", "out", "--dry-run", "--json")[1])
    assert plan["lines"] == ["b", "c"] and [Path(file).name for file in plan["files"]] == ["b.csv", "c.csv"]
    assert studio.files(".", hidden=True) == before


def test_json_mode_tells_of_each_line(studio):
    studio.record("voice/a.wav")
    Path("voice/b.wav").touch()
    status, out, err = studio.call("bake", "voice", "-o", "out", "--json")
    start, good, bad, end = map(json.loads, out.splitlines())
    assert (status, err, start["total"], good["error"], bad["done"], end["done"]) == (1, "", 2, None, 2, 1)
    assert end["failures"] == [{"name": "b", "message": bad["error"]}]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(studio, name):
    status, out, _ = studio.call(name, "--help")
    assert status == 0 and f"Usage: lipwright {name}" in out


def test_one_line_imports_nothing_that_only_many_need(studio):
    studio.record("line.wav")
    script = (
        "import atexit, os, sys; from lipwright.cli import main; assert 'numpy' not in sys.modules;"
        "atexit.register(lambda: print(os.environ['OPENBLAS_NUM_THREADS'], *sys.modules)); main()"
    )
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}
    run = [sys.executable, "-c", script, "bake", "line.wav", "-o", "line.csv"]
    threads, *modules = subprocess.check_output(run, env=environment, encoding="utf-8").split()
    assert threads == "1" and "onnxruntime" in modules
    assert not {"multiprocessing", "tqdm", "openpyxl", "tomllib", "scipy", "lipwright.formats.curves.godot"} & set(
        modules
    )


def test_japanese_and_spaces_in_every_path_on_a_western_console(studio):
    shutil.copytree(Path(lipwright.__file__).parent, "プログラム 一覧/lipwright")
    studio.record(*(f"音声 素材/台詞 {number}.WAV" for number in range(30)))
    Path("音声 素材/空.Wav").touch()
    environment = os.environ | {"PYTHONPATH": str(Path("プログラム 一覧").resolve()), "PYTHONIOENCODING": "cp1252"}
    where = [sys.executable, "-c", "import lipwright; print(ascii(lipwright.__file__))"]
    assert b"\\u4e00\\u89a7" in subprocess.check_output(where, env=environment)
    command = [*COMMAND, "bake", "音声 素材", "-o", "出力 先", "--jobs", "2"]
    assert b"\\u53f0\\u8a5e 7.csv" in subprocess.check_output([*command, "--dry-run"], env=environment)
    result = subprocess.run(command, env=environment, capture_output=True)
    assert result.returncode == 1 and b"\\u7a7a.Wav is empty" in result.stderr
    assert set(studio.files("出力 先")) == {f"台詞 {number}.csv" for number in range(30)}


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_the_time_left(studio):
    import termios

    studio.record("voice/a.wav", "voice/b.wav")
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    environment = os.environ | {"TQDM_MININTERVAL": "0"}
    subprocess.run([*COMMAND, "bake", "voice", "-o", "out"], stderr=terminal, env=environment, check=True)
    assert re.search(rb"1/2 \[\d\d:\d\d<\d\d:\d\d", os.read(screen, 10_000))
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_closed_pipes_stop_nothing(studio, flags):
    studio.record("voice/a.wav", "voice/b.wav")
    command = [*COMMAND, "bake", "voice", "-o", "out", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        process.stderr.close()
        assert process.wait(120) == 0
    assert list(studio.files()) == ["a.csv", "b.csv"]


def test_a_pipe_that_nobody_drains_stops_nothing(studio):
    studio.record("a.wav")
    missing = "".join(f"{number}{'x' * 100}.wav\n" for number in range(2000))  # far more errors than a pipe holds
    Path("lines.csv").write_text(f"audio\n{missing}a.wav\n", "utf-8")
    with subprocess.Popen([*COMMAND, "bake", "lines.csv", "-o", "out"], stderr=subprocess.PIPE) as process:
        assert process.wait(120) == 1
    assert list(studio.files()) == ["a.csv"]

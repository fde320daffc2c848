"""`lipwright-rhubarb`, called and parsed as Rhubarb's plug-ins do."""

import json
import re
import shutil
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest

from lipwright.cli.rhubarb import main
from lipwright.media import audio

DATA = Path(__file__).parent.parent / "data"
SOUND, DIALOG = DATA / "amiable.flac", DATA / "amiable.txt"
PROGRAM = [sys.executable, "-c", "from lipwright.cli.rhubarb import main; main()"]


@pytest.fixture
def rhubarb(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main(list(map(str, arguments)))
        return (end.value.code, *capsys.readouterr())

    return run


def write_wav(path, samples, rate):
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes((np.asarray(samples) * 32000).astype("<i2").tobytes())
    return path


def test_the_version_is_one_that_the_plug_ins_accept_and_needs_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--version"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "\nRhubarb Lip Sync version 1.14.0\n\n")
    assert "numpy" not in done.stderr


@pytest.mark.parametrize(("extended", "shapes"), [("GHX", "ABCDEFGHX"), ("", "ABCDEF")])
def test_blenders_rhubarb_lipsync_ng(tmp_path, extended, shapes):
    """It reads both pipes in the locale's encoding, and takes every line of stderr for an event."""
    sound = shutil.copy(SOUND, tmp_path / "声 [1].flac")
    arguments = ["-f", "json", "--machineReadable", "--extendedShapes", extended, "-r", "pocketSphinx"]
    done = subprocess.run([*PROGRAM, *arguments, "--dialogFile", DIALOG, sound], capture_output=True, encoding="ascii")
    events = [json.loads(line) for line in done.stderr.splitlines()]
    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert re.fullmatch("start( progress)+ success", " ".join(event["type"] for event in events))
    assert all(event["log"]["level"] and event["log"]["message"] for event in events)
    assert events[-2]["value"] == 1
    assert result["metadata"]["soundFile"] == events[0]["file"] == str(sound)
    assert set("ABC") <= {cue["value"] for cue in result["mouthCues"]} <= set(shapes)
    assert (
        result["mouthCues"][-1]["end"] == result["metadata"]["duration"] == int(audio.load(SOUND).duration * 100) / 100
    )


def test_rhubarb_for_spine(tmp_path):
    """It sends stdout to a file and reads that the moment it sees "success". Its numbers must have a decimal point."""
    arguments = ["--machineReadable", "--recognizer", "phonetic", "--exportFormat", "json", "--extendedShapes", "GH"]
    with (
        (tmp_path / "out").open("wb") as out,
        subprocess.Popen([*PROGRAM, *arguments, SOUND], stdout=out, stderr=subprocess.PIPE) as process,
    ):
        for event in map(json.loads, process.stderr):
            assert isinstance(event.get("value", 0.0), float)
            if event["type"] == "success":
                break
        cues = json.loads((tmp_path / "out").read_bytes())["mouthCues"]
    assert event["type"] == "success"
    assert len(cues) > 10 and all(isinstance(cue["start"], float) and cue["value"] in "ABCDEFGH" for cue in cues)


def test_rhubarb_for_after_effects(rhubarb, tmp_path):
    """It always passes a dialog file, even an empty one, and takes anything in the log for a failure."""
    dialog, log, result = tmp_path / "dialog.txt", tmp_path / "log", tmp_path / "out.json"
    dialog.touch()
    arguments = ["--dialogFile", dialog, "--recognizer", "pocketSphinx", "--extendedShapes", "GHX"]
    arguments += ["--exportFormat", "json", "--logFile", log, "--logLevel", "fatal", "--output", result]
    assert rhubarb(*arguments, SOUND)[:2] == (0, "")
    assert log.read_bytes() == b"" and len(json.loads(result.read_bytes())["mouthCues"]) > 10
    assert rhubarb(*arguments, tmp_path / "gone.wav")[0] == 1
    assert re.search(r"\[Fatal\] [\s\S]*gone\.wav", log.read_text(encoding="utf-8"))


def test_by_default_tsv_goes_to_stdout_and_progress_to_stderr(rhubarb, tmp_path):
    status, out, err = rhubarb("-d", DIALOG, "--logFile", tmp_path / "log", "--threads", "4", "--", SOUND)
    assert status == 0 and re.fullmatch(r"0\.00\tX\n(\d\.\d\d\t[A-HX]\n)+\d\.\d\d\tX\n", out.replace("\r", ""))
    assert err == f"Generating lip sync data for {SOUND}.\nProgress: [{'#' * 20}] 100%\nDone.\n"
    assert re.search(r"\[Debug\] ##phone\[\d\.\d\d-\d\.\d\d\]: M\n", (tmp_path / "log").read_text(encoding="utf-8"))
    assert rhubarb("-q", "--machineReadable", "-d", DIALOG, SOUND) == (0, out, "")


def test_an_option_and_its_value_may_be_one_argument(rhubarb):
    status, out, _ = rhubarb("-f json", f"--dialogFile {DIALOG}", SOUND)
    assert status == 0 and json.loads(out) == json.loads(rhubarb("-f", "json", "-d", DIALOG, SOUND)[1])


def test_a_dialog_of_several_speakers_moves_the_one_mouth(rhubarb, tmp_path):
    (tmp_path / "dialog").write_text("ADA: He might even have been\nMAX: made amiable himself.", "utf-8")
    assert rhubarb("-d", tmp_path / "dialog", SOUND)[:2] == rhubarb("-d", DIALOG, SOUND)[:2]


def test_dat_at_12_fps_keeps_every_closure(rhubarb):
    status, out, _ = rhubarb("-f", "DAT", "--datFrameRate", "12", "--datUsePrestonBlair", "-d", DIALOG, SOUND)
    assert status == 0 and out.split()[:3] == ["MohoSwitch1", "1", "rest"]
    assert out.count("MBP") >= 5  # might, been, made, amiable twice, himself; at 12 fps two may meet


def test_8_khz_and_a_streamed_header_are_read(rhubarb, tmp_path):
    path = write_wav(tmp_path / "phone.wav", audio.load(SOUND, rate=8000).samples, 8000)
    whole = rhubarb("-q", "-d", DIALOG, path)
    assert whole[0] == 0 and whole[1].count("A") >= 5
    for size in (b"\xff" * 4, b"\0" * 4):
        content = path.read_bytes()
        path.write_bytes(content[:4] + size + content[8:40] + size + content[44:])
        assert rhubarb("-q", "-d", DIALOG, path) == whole


def test_an_empty_wav_is_one_rest(rhubarb, tmp_path):
    path = write_wav(tmp_path / "empty.wav", [], 16000)
    assert rhubarb("-q", path)[1].split() == ["0.00", "X"]
    assert json.loads(rhubarb("-f", "json", path)[1])["mouthCues"] == [{"start": 0, "end": 0, "value": "X"}]


@pytest.mark.parametrize(
    "arguments",
    [
        ["gone.wav"],
        [DIALOG],
        [DATA],
        ["-d", "gone.txt", SOUND],
        ["--threads", "0", SOUND],
        ["--extendedShapes", "GQ", SOUND],
        ["-f", "dat", "--datFrameRate", "nan", SOUND],
        ["--logFile", DATA, SOUND],
    ],
)
def test_a_failure_is_an_event_and_status_1(rhubarb, arguments):
    status, out, err = rhubarb("--machineReadable", *arguments)
    last = json.loads(err.splitlines()[-1])
    assert (status, out, last["type"], last["log"]["level"]) == (1, "", "failure", "Fatal")
    assert "A fault" not in last["reason"]


def test_errors_read_as_rhubarbs_do(rhubarb):
    assert rhubarb("-q", "gone.wav")[2].startswith(
        "Rhubarb Lip Sync 1.14.0 processing file gone.wav:\n"
        "[Fatal] Application terminating with error: Error processing file gone.wav.\n"
    )
    assert [rhubarb(*arguments)[0] for arguments in ([], ["--nope", SOUND], ["-f", "x", SOUND], ["-h"])] == [1, 1, 1, 0]


@pytest.mark.parametrize("flag", ["-o", "--logFile"])
def test_the_recording_is_never_overwritten(rhubarb, tmp_path, flag):
    sound = Path(shutil.copy(SOUND, tmp_path))
    assert rhubarb(flag, sound, sound)[0] == 1
    assert sound.read_bytes() == SOUND.read_bytes()

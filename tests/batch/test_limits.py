import json
import struct
import subprocess
import sys
import zipfile
from pathlib import Path
from pkgutil import resolve_name

import pytest

from lipwright.media.files import MEGABYTE

# Each row of docs/limits.md by its first words, with the constants that it states and the unit that it states them in.
ROWS = {
    "Length of a recording": ("model.timeline:MAX_SECONDS", 3600),
    "Sample rate": ("media.audio:MIN_RATE media.audio:MAX_RATE", 1),
    "Channels": ("media.audio:MAX_CHANNELS", 1),
    "Transcript file": ("reading:MAX_TRANSCRIPT_BYTES", MEGABYTE),
    "Transcript text": ("speech.script:MAX_CHARACTERS", 1),
    "Speakers in a scene": ("reading:MAX_SPEAKERS", 1),
    "Pronunciations file": ("speech.pronounce:MAX_FILE_BYTES", MEGABYTE),
    "Timing file": ("formats.timings:MAX_BYTES", MEGABYTE),
    "Head (": ("heads.files:MAX_BYTES", MEGABYTE),
    "Nesting of a head": ("heads.transforms:MAX_DEPTH", 1),
    "Triangles of a head": ("heads.files:MAX_TRIANGLES", 1),
    "One array of a glTF": ("heads.gltf.accessors:MAX_ELEMENTS", 1),
    "One array of a binary FBX": ("heads.fbx.records:MAX_ELEMENTS", 1),
    "Records of an FBX": ("heads.fbx.records:MAX_RECORDS", 1),
    "Unity's `.meta`": ("formats.curves.unity_scene:MAX_META_BYTES", MEGABYTE),
    "Rig file or": ("rigs.lists:MAX_BYTES", MEGABYTE),
    "Controls in a rig file": ("rigs.rig_file:MAX_CONTROLS", 1),
    "Names in a list": ("rigs.lists:MAX_SHAPES", 1),
    "Frame rate": ("rigs.animate:MIN_FPS rigs.animate:MAX_FPS", 1),
    "Idle clip": ("rigs.animate:MAX_IDLE_SECONDS", 60),
    "Mouth picture's side": ("video.pictures:MAX_SIDE", 1),
    "Mouth picture's file": ("video.pictures:_MAX_BYTES", MEGABYTE),
    "Spine skeleton": ("formats.drawings.spine:_MAX_BYTES", MEGABYTE),
    "Cyberpunk clip": ("formats.curves.cyberpunk:MAX_SECONDS", 60),
    "Cyberpunk lipmap": ("cyberpunk.lipmap:_MAX_MAP_BYTES", MEGABYTE),
    "Nesting of folders": ("batch.lines:MAX_DEPTH", 1),
    "Line sheet's file": ("batch.table:MAX_BYTES", MEGABYTE),
    "Workbook, unpacked": ("batch.workbook:MAX_UNPACKED_BYTES", MEGABYTE),
    "Rows of a sheet": ("batch.table:MAX_ROWS", 1),
    "Project file": ("batch.settings:MAX_BYTES", MEGABYTE),
    "State of": ("batch.state:MAX_BYTES", MEGABYTE),
    "Recording on the page": ("studio.page:MAX_SECONDS", 60),
    "Head on the page or in a video": ("video.model:MAX_TRIANGLES", 1),
    "Request to the editor": ("serve.places:MAX_MESSAGE_BYTES", MEGABYTE),
    "Controls of a face in the": ("live.lipface:MAX_CONTROLS", 1),
    "Text for `say`": ("say:MAX_CHARACTERS", 1),
}

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (600_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from lipwright.cli import main
for call in json.loads(sys.argv[1]):
    try:
        main(["bake", *call.split(), "-o", "out/", "--jobs", "1", "--quiet"])
    except SystemExit as end:
        print(f"status {end.code}", end="\\0", file=sys.stderr, flush=True)
"""


@pytest.mark.parametrize("start", ROWS)
def test_the_docs_state_the_limit_that_the_code_has(start):
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    (row,) = (row for row in page.splitlines() if row.startswith(f"| {start}"))
    names, unit = ROWS[start]
    for name in names.split():
        assert f" {resolve_name(f'lipwright.{name}') // unit:,} " in row.split("|")[2]


def sparse(name, size, start=b""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with Path(name).open("wb") as file:
        file.write(start)
        file.truncate(size)


@pytest.mark.skipif(sys.platform != "linux", reason="caps a process with Linux's resource limits")
def test_what_is_past_a_limit_is_refused_in_little_time_and_memory(studio):
    studio.record("a.wav", "wordy.wav", "wordier.wav", "/".join(["deep"] * 70) + "/a.wav")
    size = 5 * 3600 * 16000 * 2
    header = struct.pack(
        "<4sI8sIHHIIHH4sI", b"RIFF", size + 36, b"WAVEfmt ", 16, 1, 1, 16000, 32000, 2, 16, b"data", size
    )
    sparse("long.wav", size + 44, header)
    for name in ("wordier.txt", "big.glb", "big.toml", "big.csv", "big.xlsx", "big.dict", "big.TextGrid"):
        sparse(name, 3000 * MEGABYTE)
    Path("wordy.txt").write_text("word " * 300_000, "utf-8")
    Path("rows.csv").write_text("audio\n" + "a\n" * 1_000_000, "utf-8")
    Path("nested.toml").write_text("a = " + "[" * 100_000, "utf-8")
    Path("nested.json").write_text('{"phones": ' + "[" * 100_000, "utf-8")
    nodes = [{"children": [number + 1]} for number in range(100_000)] + [{}]
    Path("nested.gltf").write_text(json.dumps({"asset": {"version": "2.0"}, "nodes": nodes}), "utf-8")
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(201 * MEGABYTE))
    causes = {
        **dict.fromkeys(("long.wav", "wordy.wav", "wordier.wav", "deep", "rows.csv", "bomb.xlsx"), "limit"),
        **dict.fromkeys(("big.csv", "big.xlsx", "a.wav --timing big.TextGrid", "a.wav --rig big.glb"), "limit"),
        **{f"a.wav --{flag}": "limit" for flag in ("rig big.toml", "project big.toml", "pronunciations big.dict")},
        "a.wav --rig nested.gltf": "500 deep",
        "a.wav --rig nested.toml": "nested.toml",
        "a.wav --project nested.toml": "nested.toml",
        "nested.json": "nested.json",
    }
    result = subprocess.run([sys.executable, "-c", CAPPED, json.dumps(list(causes))], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    for (call, cause), said in zip(causes.items(), result.stderr.split("\0")[:-1], strict=True):
        error, status = said.splitlines()
        assert cause in error and "fault" not in error and status == "status 1", call
    assert not studio.files()

"""The source under sanitizers, and the libraries of other processors under emulation."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soxr
from consumers import missing, program, run, runtime_tool
from native import PLATFORM, NativeLive
from streams import assert_alike, head, recorded, table, whole

from lipwright import Style
from lipwright.live.lipface import pack
from lipwright.live.runtime import HEADER, LIBRARIES, SOURCE, built

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(not PLATFORM.startswith("linux"), reason="It uses Linux's compilers and emulators.")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime")
    for name in (HEADER, SOURCE):
        (folder / name).write_bytes(built(name))
    (folder / "head.lipface").write_bytes(pack(head(), Style()))
    return folder


@pytest.mark.parametrize(
    ("sanitizers", "rounds"), [("address,undefined", {"faces": 300, "calls": 150}), ("thread", {"threads": 300})]
)
def test_damaged_files_and_careless_calls_do_no_harm_and_allocate_nothing(folder, sanitizers, rounds):
    flags = ("-std=gnu11", "-Og", "-fwrapv", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", f"-I{folder}")
    run(program("gcc"), *flags, HERE / "abuse.c", "-o", folder / "abuse", "-lm", "-lpthread")
    for kind, count in rounds.items():
        # gcc 12's sanitizers cannot place their tables among addresses as random as newer kernels make them.
        assert run(program("setarch"), "-R", folder / "abuse", kind, folder / "head.lipface", count) == "survived\n"


# Each processor takes another version of the network's arithmetic.
@pytest.mark.parametrize(
    ("platform", "triple", "processors"),
    [
        ("linux-x86_64", "x86_64-linux-gnu", ["qemu64", "Conroe", "Haswell"]),
        ("linux-arm64", "aarch64-linux-gnu", ["cortex-a53", "cortex-a76"]),
        ("android-x86_64", "x86_64-linux-gnu", ["Nehalem"]),
        ("android-arm64", "aarch64-linux-gnu", ["cortex-a53", "cortex-a76"]),
        ("android-arm32", "arm-linux-gnueabi", ["cortex-a8"]),
    ],
)
def test_libraries_give_the_same_frames_on_old_and_new_processors(folder, tmp_path, platform, triple, processors):
    """Android's libraries take only a few standard functions from the system, so Linux's C library can serve them."""
    if not (system := Path("/usr") / triple).is_dir():
        missing(f"The C library for {triple}")
    zig = runtime_tool("ziglang") / "zig"
    compiler = (zig, "cc", "-O2", "-target", f"{triple}.2.17", "-mcpu=baseline")
    (tmp_path / "liblipwright.so").write_bytes(built(LIBRARIES[platform]))
    (tmp_path / "empty.c").touch()
    run(*compiler, HERE / "play.c", f"-I{folder}", tmp_path / "liblipwright.so", "-o", tmp_path / "play")
    run(*compiler, "-shared", "-nostdlib", tmp_path / "empty.c", "-o", tmp_path / "libc.so")  # Android's name for it
    face, sound = (folder / "head.lipface").read_bytes(), soxr.resample(recorded("amiable")[:16000], 16000, 22050)
    expected, given = table(whole(NativeLive(head(), 22050), sound)), struct.pack("<i", len(face)) + face
    emulator = [
        program(f"qemu-{triple.partition('-')[0]}"),
        "-L",
        system,
        "-E",
        f"LD_LIBRARY_PATH={tmp_path}:{system}/lib",
    ]
    for processor in processors:
        command = [*emulator, "-cpu", processor, tmp_path / "play"]
        played = subprocess.run(command, input=given + sound.tobytes(), capture_output=True, timeout=120, check=False)
        assert played.returncode == 0, played.stderr
        assert_alike(np.frombuffer(played.stdout, np.float32).reshape(-1, expected.shape[1]), expected, 0.99)

"""The source under sanitizers, and the libraries of other processors under emulation."""

import struct
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import soxr
from consumers import missing, program, run
from native import PLATFORM, CompiledLive
from streams import DEMO_HEAD, assert_alike, recorded, table, whole

from lipwright import Style
from lipwright.embed.lipface import pack
from lipwright.embed.runtime import HEADER, LIBRARIES, SOURCE, built
from lipwright.rigs import load_rig

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(not PLATFORM.startswith("linux"), reason="It uses Linux's compilers and emulators.")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime")
    for name in (HEADER, SOURCE):
        (folder / name).write_bytes(built(name))
    (folder / "head.lipface").write_bytes(pack(load_rig(DEMO_HEAD), Style()))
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
    ("machine", "processors"), [("x86_64", ["qemu64", "Conroe", "Haswell"]), ("aarch64", ["cortex-a53", "cortex-a76"])]
)
def test_linux_libraries_give_the_same_frames_on_old_and_new_processors(folder, machine, processors):
    platform = "linux-" + machine.replace("aarch64", "arm64")
    libraries = Path("/" if platform == PLATFORM else f"/usr/{machine}-linux-gnu")
    if not (libraries / "lib").is_dir():
        missing(f"The C library for {machine}")
    (folder / "liblipwright.so").write_bytes(built(LIBRARIES[platform]))
    linking = (f"-I{folder}", f"-L{folder}", "-llipwright", f"-Wl,-rpath,{folder}")
    zig = Path((find_spec("ziglang") or missing("The package ziglang")).origin).with_name("zig")
    run(zig, "cc", "-O2", "-target", f"{machine}-linux-gnu.2.17", HERE / "play.c", *linking, "-o", folder / "play")
    face, sound = (folder / "head.lipface").read_bytes(), soxr.resample(recorded("amiable")[:16000], 16000, 22050)
    expected = table(whole(CompiledLive(DEMO_HEAD, 22050), sound))
    for processor in processors:
        command = [program(f"qemu-{machine}"), "-cpu", processor, "-L", libraries, folder / "play"]
        given = struct.pack("<i", len(face)) + face + sound.tobytes()
        played = subprocess.run(command, input=given, capture_output=True, timeout=120, check=True).stdout
        assert_alike(np.frombuffer(played, np.float32).reshape(-1, expected.shape[1]), expected, 0.99)

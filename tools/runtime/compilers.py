"""From the runtime's source to a library for each platform, with the C compiler in the `ziglang` package."""

import platform
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import ziglang

from lipwright.live.runtime import LIBRARIES, WASM

HERE = Path(__file__).parent
NAMES = {"wasm": WASM, **LIBRARIES}
# Signed sums wrap, as NumPy's do. Nothing else is relaxed but that no value is NaN, infinite or a signed zero.
_ARITHMETIC = ("-fwrapv", "-ffinite-math-only", "-fno-signed-zeros", "-fno-math-errno")
# Unrolling every small loop would take three times as long to compile.
FLAGS = ("-std=c11", "-O2", "-fno-unroll-loops", "-w", *_ARITHMETIC)
_EXPORTED = '-DLIPWRIGHT_API=__attribute__((visibility("default")))'
_HEADERS = Path(ziglang.__file__).parent / "lib" / "libc" / "include"


class _Target(NamedTuple):
    triple: str
    flags: tuple[str, ...] = ()


_TARGETS = {
    "wasm": _Target("wasm32-wasi", ("-mcpu=mvp+simd128+bulk_memory+nontrapping_fptoint+sign_ext",)),
    "windows-x86_64": _Target("x86_64-windows-gnu"),
    "windows-arm64": _Target("aarch64-windows-gnu"),
    "macos-x86_64": _Target("x86_64-macos.10.15"),
    "macos-arm64": _Target("aarch64-macos.11.0"),
    "linux-x86_64": _Target("x86_64-linux-gnu.2.17"),
    "linux-arm64": _Target("aarch64-linux-gnu.2.17"),
    "android-x86_64": _Target("x86_64-linux-android"),
    "android-arm64": _Target("aarch64-linux-android"),
    "android-arm32": _Target("arm-linux-androideabi", ("-mcpu=generic+v7a+neon",)),
}
# What the runtime takes from the system, where zig has no library to link against or would spend minutes on one.
_IMPORTS = ("calloc", "free", "memcmp", "memcpy", "memmove", "memset", "strcmp", "strlen")
_BARE = ("-nostdlib", "-rtlib=compiler-rt")  # the second holds the mathematical functions


def this_platform() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    return f"{system}-{'arm64' if platform.machine().lower() in ('aarch64', 'arm64') else 'x86_64'}"


def build(name: str, folder: Path, *flags: str) -> bytes:
    """One of NAMES, from the lipwright.c and the weights in the folder."""
    target, system = _TARGETS[name], name.partition("-")[0]
    compiler = ["cc", "-target", target.triple, *target.flags]
    output = folder / name / Path(NAMES[name]).name
    output.parent.mkdir(exist_ok=True)
    exported = "-DLIPWRIGHT_API=__declspec(dllexport)" if system == "windows" else _EXPORTED
    options = [*FLAGS, *flags, "-g0", "-fvisibility=hidden", "-fno-stack-protector", exported, *_headers(target)]
    objects = []
    for source in [folder / "lipwright.c", *[HERE / "godot.c"] * (system != "wasm")]:
        objects.append(output.with_name(f"{source.stem}.o"))
        zig(*compiler, *options, "-c", source, "-o", objects[-1])
    zig(*compiler, "-O2", "-s", *objects, *_linking(system, compiler, output), "-o", output)
    return output.read_bytes()


def zig(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "ziglang", *arguments], check=True)


def _headers(target: _Target) -> list[str]:
    """zig has no headers for Android. The standard functions are declared alike in musl's."""
    if "android" not in target.triple:
        return []
    folders = (f"{target.triple.partition('-')[0]}-linux-musl", "generic-musl")
    return ["-fPIC", *(f"-isystem{_HEADERS / folder}" for folder in folders)]


def _linking(system: str, compiler: list[str], output: Path) -> list[str | Path]:
    if system == "wasm":
        exports = ("--export-dynamic", "--export=malloc", "--export=free", "--no-entry", "-z,stack-size=65536")
        return ["-mexec-model=reactor", *(f"-Wl,{option}" for option in exports)]
    if system == "macos":
        return ["-shared", f"-Wl,-install_name,@rpath/{output.name}", "-Wl,-headerpad,0x1000"]
    if system == "windows":
        return ["-shared", *_BARE, *_windows_imports(compiler, output.parent)]
    shared = ["-shared", f"-Wl,-soname,{output.name}"]
    if system == "linux":
        return shared
    # A stand-in for Android's libc.so, which only tells the linker which names are found there.
    source, stand_in = output.with_name("libc.c"), output.with_name("libbionic.so")
    source.write_text("".join(f"void {name}(void) {{}}\n" for name in (*_IMPORTS, "getauxval")), "utf-8")
    zig(*compiler, "-O2", "-w", "-fno-builtin", "-shared", "-nostdlib", "-Wl,-soname,libc.so", source, "-o", stand_in)
    return [*shared, *_BARE, stand_in, "-Wl,-z,max-page-size=16384", "-Wl,-z,defs"]


def _windows_imports(compiler: list[str], folder: Path) -> list[Path]:
    libraries = []
    for library, names in {"ucrtbase": _IMPORTS, "kernel32": ("IsProcessorFeaturePresent",)}.items():
        listing = folder / f"{library}.def"
        listing.write_text("\n".join([f"LIBRARY {library}.dll", "EXPORTS", *names, ""]), "utf-8")
        libraries.append(listing.with_suffix(".lib"))
        machine = "arm64" if "aarch64" in compiler[2] else "i386:x86-64"
        zig("dlltool", "-m", machine, "-d", listing, "-l", libraries[-1])
    # Windows calls this as it loads the library, which has nothing to set up.
    entry = folder / "entry.c"
    entry.write_text("int DllMainCRTStartup(void *module, unsigned reason, void *more) { return 1; }\n", "utf-8")
    zig(*compiler, "-O2", "-g0", "-fno-stack-protector", "-c", entry, "-o", entry.with_suffix(".o"))
    return [*libraries, entry.with_suffix(".o")]

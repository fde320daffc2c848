"""The built runtime, which `python -m tools.runtime` writes into the package.

Most of each file is the network's weights. They are stored once, and each file as the parts before and after them.
"""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "data" / "runtime"
WEIGHTS = "weights.bin"
WASM, HEADER, SOURCE = "lipwright.wasm", "lipwright.h", "lipwright.c"
LIBRARIES = {
    f"{system}-{processor}": f"{system}-{processor}/{file}"
    for system, file, processors in (
        ("windows", "lipwright.dll", ("x86_64", "arm64")),
        ("macos", "liblipwright.dylib", ("x86_64", "arm64")),
        ("linux", "liblipwright.so", ("x86_64", "arm64")),
        ("android", "liblipwright.so", ("x86_64", "arm64", "arm32")),
    )
    for processor in processors
}
GAP = b'#embed "weights.bin"'  # stands for the weights. A C23 compiler reads it so too


def built(name: str) -> bytes:
    """WASM, HEADER, SOURCE or one of LIBRARIES, whole."""
    weights = (FOLDER / WEIGHTS).read_bytes()
    if name == SOURCE:  # which older compilers must read
        numbers = [b"%d" % number for number in range(256)]
        lines = (weights[at : at + 256] for at in range(0, len(weights), 256))
        weights = b",\n".join(b",".join(map(numbers.__getitem__, line)) for line in lines)
    return stored_path(name).read_bytes().replace(GAP, weights)


def stored_path(name: str) -> Path:
    return FOLDER / f"{name.replace('/', '-')}.part"

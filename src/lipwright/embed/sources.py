"""The code that runs in other programs: engines' add-ons, and the module for the web."""

from pathlib import Path

_HERE = Path(__file__).parent
_LEFT_BY_TOOLS = (".uid", ".import", ".meta", ".DS_Store")


def host_folder(name: str) -> Path:
    """A folder of `integrations`. The wheel holds a copy of it, and a checkout has it at its top."""
    packed = _HERE / "hosts"
    return (packed if packed.is_dir() else _HERE.parents[2] / "integrations") / name


def host_files(name: str) -> dict[str, bytes]:
    """The files under such a folder, by their paths inside it."""
    root = host_folder(name)
    paths = (path for path in sorted(root.rglob("*")) if path.is_file() and not path.name.endswith(_LEFT_BY_TOOLS))
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}

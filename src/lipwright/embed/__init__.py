"""What `lipwright embed` writes: a character's face as data, the compiled runtime, and the code of each host."""

from pathlib import Path

_HERE = Path(__file__).parent
_LEFT_BY_TOOLS = (".uid", ".import", ".pyc", ".DS_Store")


def host_files(folder: str) -> dict[str, bytes]:
    """The files of a folder of integrations/, by their paths inside it. A wheel holds that folder under hosts/."""
    root = (_HERE / "hosts" if (_HERE / "hosts").is_dir() else _HERE.parents[2] / "integrations") / folder
    paths = (path for path in sorted(root.rglob("*")) if path.is_file() and not path.name.endswith(_LEFT_BY_TOOLS))
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}

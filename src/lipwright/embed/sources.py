"""The code that runs in other programs: engines' add-ons, and the module for the web."""

from pathlib import Path

_HERE = Path(__file__).parent


def host_folder(name: str) -> Path:
    """A folder of `integrations`. The wheel holds a copy of it, and a checkout has it at its top."""
    packed = _HERE / "hosts"
    return (packed if packed.is_dir() else _HERE.parents[2] / "integrations") / name

"""Seeing a line and correcting it: the preview page, and the editor that serves the same page."""

from pathlib import Path

_DATA = Path(__file__).parent.parent / "data"
HEAD, DEMO_LINE = _DATA / "head.glb", _DATA / "demo.flac"

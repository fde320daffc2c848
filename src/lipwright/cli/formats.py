"""`lipwright formats`: what is read and written."""

from collections.abc import Sequence

import click

from lipwright import heads
from lipwright.formats.timings import TIMELINE_WRITERS
from lipwright.formats.timings.readers import TIMING_READERS
from lipwright.formats.writers import ANY, CURVES, DRAWINGS, FBX, HEAD, WRITERS, Writer
from lipwright.media import audio

RIGS = {ANY: "any", CURVES: "any but 2D", HEAD: "your glTF head", FBX: "your FBX head", DRAWINGS: "2D"}


def rigs_of(writer: Writer) -> str:
    return RIGS.get(writer.takes) or writer.default_rig


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


@click.command("formats")
def command() -> None:
    """List the formats that are read and written, and the rigs that each takes."""
    clips = [(writer.name, writer.suffix, rigs_of(writer), writer.summary) for writer in WRITERS.values()]
    timelines = [(name, writer.suffix, writer.title) for name, writer in TIMELINE_WRITERS.items()]
    sections = {
        "Clips written (bake --format)": _table([("FORMAT", "SUFFIX", "RIGS", "WHAT"), *clips]),
        "Timelines written (align --format)": _table([("FORMAT", "SUFFIX", "WHAT"), *timelines]),
        "Audio read": "  " + " ".join(sorted(audio.SUFFIXES)),
        "Heads read (--rig)": "  " + " ".join(heads.SUFFIXES),
        "Timings read (--timing)": _table([(reader.title,) for reader in TIMING_READERS if reader.listed]),
    }
    click.echo("\n\n".join(f"{title}:\n{body}" for title, body in sections.items()))

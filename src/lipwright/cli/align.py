"""`lipwright align`."""

from dataclasses import replace
from typing import Any

import click

from lipwright import batch
from lipwright.cli.batch_options import batch_options, carry_out


@click.command("align")
@batch_options
def command(**arguments: Any) -> None:
    """Find the timed phones and words of voice lines.

    INPUT is a recording, a folder of them, a line sheet (CSV, TSV or XLSX) or a timing file. NAME.txt beside a
    recording is its transcript. For one line, the suffix of OUT picks the format; for many, it is json unless
    --format says otherwise.
    """
    # A project's formats are those of its clips.
    carry_out(batch.plan_align, adjust=lambda it: it if arguments["formats"] else replace(it, formats=()), **arguments)

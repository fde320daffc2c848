"""The arguments that `bake` and `align` share, and the way from them to a run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lipwright import batch
from lipwright.batch.recipes import checking_the_call
from lipwright.batch.runner import check_report
from lipwright.cli import reporting
from lipwright.cli.options import FILE, chosen_text, language_options, overwrite_option, stacked, text_options

jobs_option = click.option(
    "-j", "--jobs", metavar="N", type=click.IntRange(1), help="Worker processes.  [default: all cores]"
)
prune_option = click.option("--prune", is_flag=True, help="Remove from libraries the clips that are not in the input.")
batch_options = stacked(
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(readable=False)),
    click.option("-o", "--output", metavar="OUT", required=True, help="A file for one line, a folder for many."),
    click.option("-f", "--format", "formats", metavar="F", multiple=True, help="See `lipwright formats`. Repeatable."),
    text_options,
    language_options,
    click.option("--project", type=FILE, help="A TOML file of settings, for all lines and for each speaker."),
    jobs_option,
    overwrite_option,
    click.option("--report", type=FILE, help="Where to write the CSV that ranks the lines worth a look."),
    click.option("-n", "--dry-run", is_flag=True, help="Say what would be done, and write nothing."),
    click.option("-q", "--quiet", is_flag=True, help="Print only failures."),
    click.option("--json", "as_json", is_flag=True, help="Print progress and results to stdout as JSON lines."),
)


def carry_out(
    planner: Callable[..., batch.Plan],
    settings: batch.Settings,
    *,
    inputs: tuple[str, ...],
    output: str,
    formats: tuple[str, ...],
    no_text: bool,
    jobs: int | None,
    overwrite: bool,
    report: Path | None,
    dry_run: bool,
    quiet: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Plan, run and report. What is `given` on the command line takes the place of the project's `settings`."""
    given["text"] = chosen_text(given["text"], no_text=no_text)
    given["formats"] = tuple(name.strip() for names in formats for name in names.split(",")) or None
    try:
        with checking_the_call():
            settings = settings.changed(**{name: value for name, value in given.items() if value is not None})
        plan = planner(inputs, output, settings, overwrite=overwrite)
    except batch.WrongCall as error:
        raise click.UsageError(str(error)) from error
    reporter = reporting.Events() if as_json else reporting.Messages(quiet=quiet)
    jobs = jobs or settings.jobs or batch.cores()
    if report := report or (Path(settings.report) if settings.report else None):
        check_report(plan, report)
    if dry_run:
        reporter.foretell(plan, jobs)
        failures = plan.failures
    else:
        with batch.taking_turn(plan, reporter.wait) as plan, reporter.following(plan) as on_line:
            summary = batch.run(plan, jobs=jobs, report=report, on_line=on_line)
        reporter.sum_up(plan, summary)
        failures = summary.failures
    click.get_current_context().exit(1 if failures else 0)

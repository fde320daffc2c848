"""The arguments that `bake` and `align` share, and the way from them to a run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from lipwright import batch
from lipwright.batch.recipes import checking_the_call
from lipwright.batch.runner import check_report
from lipwright.cli import reporting
from lipwright.cli.options import FILE, chosen_text, language_options, overwrite_option, stacked, text_options
from lipwright.formats.options import Options
from lipwright.motion.style import LIFE, Style

# The flags that set a field other than their own.
_ALSO_SET_BY = {"intensity": "expression", **dict.fromkeys(LIFE, "life")}

project_option = click.option("--project", type=FILE, help="A TOML file of settings, for all lines and each speaker.")
jobs_option = click.option(
    "-j", "--jobs", metavar="N", type=click.IntRange(1), help="Worker processes.  [default: all cores]"
)
prune_option = click.option("--prune", is_flag=True, help="Remove from libraries the clips that are not in the input.")
speaker_option = click.option(
    "--speaker", metavar="NAME", help="Only this speaker's lines. With `all`, one face says every line of a scene."
)
pick_options = stacked(
    speaker_option,
    click.option("--line", "lines", metavar="NAME", multiple=True, help="Only this line of the input. Repeatable."),
)
batch_options = stacked(
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(readable=False)),
    click.option("-o", "--output", metavar="OUT", required=True, help="A file for one line, a folder for many."),
    click.option("-f", "--format", "formats", metavar="F", multiple=True, help="See `lipwright formats`. Repeatable."),
    pick_options,
    text_options,
    language_options,
    project_option,
    jobs_option,
    overwrite_option,
    click.option("--report", type=FILE, help="Where to write the CSV that ranks the lines worth a look."),
    click.option("-n", "--dry-run", is_flag=True, help="Say what would be done, and write nothing."),
    click.option("-q", "--quiet", is_flag=True, help="Print only failures."),
    click.option("--json", "as_json", is_flag=True, help="Print progress and results to stdout as JSON lines."),
)


def chosen_settings(
    project: Path | None, *, style: Style | None = None, options: Options | None = None, **flags: Any
) -> batch.Settings:
    """The project's settings, with those flags that were typed in their place. `flags` are fields of the settings."""
    source_of = click.get_current_context().get_parameter_source
    flags |= (asdict(style) if style else {}) | (asdict(options) if options else {})
    typed = {
        name: value
        for name, value in flags.items()
        if ParameterSource.COMMANDLINE in (source_of(name), source_of(_ALSO_SET_BY.get(name, name)))
    }
    if (text := chosen_text(typed.get("text"), no_text=typed.pop("no_text", False))) is not None:
        typed["text"] = text
    if "formats" in typed:
        typed["formats"] = tuple(name.strip() for names in typed["formats"] for name in names.split(","))
    settings = batch.read_project(project) if project else batch.Settings()
    with telling_of_wrong_calls(), checking_the_call():
        return settings.changed(**typed)


@contextmanager
def telling_of_wrong_calls() -> Iterator[None]:
    try:
        yield
    except batch.WrongCall as error:
        raise click.UsageError(str(error)) from error


def carry_out(
    planner: Callable[..., batch.Plan],
    *,
    inputs: tuple[str, ...],
    output: str,
    overwrite: bool,
    dry_run: bool,
    quiet: bool,
    as_json: bool,
    adjust: Callable[[batch.Settings], batch.Settings] = lambda settings: settings,
    **flags: Any,
) -> None:
    """Plan, run and report."""
    settings = adjust(chosen_settings(**flags))
    with telling_of_wrong_calls():
        plan = planner(inputs, output, settings, overwrite=overwrite)
    reporter = reporting.Events() if as_json else reporting.Messages(quiet=quiet)
    jobs = settings.jobs or batch.cores()
    if report := Path(settings.report) if settings.report else None:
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

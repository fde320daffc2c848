"""What --text and --no-text mean together."""

import click


def chosen_text(text: str | None, *, no_text: bool) -> str | None:
    """The `text` to pass to `align`."""
    if no_text and text is not None:
        raise click.UsageError("--text and --no-text contradict each other. Pass one of them.")
    return "" if no_text else text

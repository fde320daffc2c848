"""docs/command-line.md names every command and option, and no others."""

import re
from pathlib import Path

import click
import pytest

from lipwright.cli import COMMANDS, group

PAGE = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^#+ (.*)\n((?:(?!#+ ).*\n)*)", PAGE, re.MULTILINE))


def flags_in(text):
    return set(re.findall(r"`(--[a-z-]+)", text))


def flags_of(name):
    options = (option for option in group.get_command(None, name).params if isinstance(option, click.Option))
    return {flag for option in options for flag in (*option.opts, *option.secondary_opts) if flag.startswith("--")}


def test_the_table_has_every_command():
    assert re.findall(r"^\| \[`(\w+)`\]", PAGE, re.MULTILINE) == list(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_s_section_has_its_options_or_links_to_them(name):
    (own,) = (text for heading, text in SECTIONS.items() if f"`{name}`" in heading)
    shared = (SECTIONS[f"Options for the {topic}"] for topic in re.findall(r"\(#options-for-the-(\w+)\)", own))
    assert flags_of(name) - flags_in(own + "".join(shared)) == set()


def test_every_option_on_the_page_exists():
    assert flags_in(PAGE) - {flag for name in COMMANDS for flag in flags_of(name)} == set()

"""The manual's links lead somewhere, and its API reference says what the code has."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import lipwright
from lipwright import batch, video
from lipwright.formats import timings

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md", ROOT / "training/README.md"]
REFERENCE = (ROOT / "docs" / "api.md").read_text("utf-8")


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r'\]\(([^)\s]+)\)|src="([^"]+)"', re.sub(r"`[^`\n]*`", "code", prose(page)))
    return [link for link in map("".join, found) if not link.startswith("http")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    def is_broken(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    assert not list(filter(is_broken, links(page)))


def test_the_readme_lists_every_page():
    listed = {link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert not {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} - listed


def test_the_reference_has_every_public_name_and_setting():
    fields = [field.name for kind in (lipwright.Style, lipwright.Options) for field in dataclasses.fields(kind)]
    names = {*lipwright.__all__, *fields, *lipwright.Frame._fields} - {"__version__"}
    assert not {name for name in names if not re.search(rf"`{name}[`(]", REFERENCE)}


def public_calls():
    yield from (getattr(lipwright, name) for name in lipwright.__all__ if name[0].islower())
    yield from (batch.read_project, batch.plan_bake, batch.plan_align, batch.run, video.save_video, timings.read_timing)
    yield from (lipwright.Direction, lipwright.BakedClip.save)
    for kind in (lipwright.Live, lipwright.Speaker, lipwright.Mapper):
        yield kind
        yield from (member for name, member in vars(kind).items() if callable(member) and name[0] != "_")


@pytest.mark.parametrize("call", list(public_calls()), ids=lambda call: call.__qualname__)
def test_the_reference_has_the_arguments_of_each_call(call):
    parameters = [parameter for parameter in inspect.signature(call).parameters.values() if parameter.name != "self"]
    bare = inspect.Signature([inspect.Parameter(parameter.name, parameter.kind) for parameter in parameters])
    assert f"{call.__name__}{bare}`" in REFERENCE

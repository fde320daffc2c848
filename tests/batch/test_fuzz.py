"""Damaged files give a result or our own error. LIPWRIGHT_FUZZ_ROUNDS makes the run longer."""

import io
import os
import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from shelves import targets

from lipwright import LipwrightError, bake, batch
from lipwright.formats.writers import WRITERS

ROUNDS = int(os.environ.get("LIPWRIGHT_FUZZ_ROUNDS", 150))
SHEET = (
    b'Title\nid,audio,text,speaker,language,expression\n1,voice/a.wav,"Hi, you",Mira,en,smile:0.5\n2,voice/b,Yo,,,\n'
)
PROJECT = (
    b'version = 1\nformats = ["csv", "godot-library"]\nlanguages = ["en"]\nfps = 30\ntolerance = 0.1\nseed = 3\n'
    b'[speakers.Mira]\nrig = "vrm"\njaw = 1.5\nexpression = "smile"\nblinks = false\nnode = "Face"\ndriver = "ladder"\n'
)
TOKENS = (
    *(b'""', b'"x"', b"[]", b"{}", b"[[1]]", b"null", b"true", b"nan", b"NaN", b"-1", b"1e999", b"9" * 400, b"\0"),
    *(b'"', b",", b";", b"\n", b"..", b"/", b"\\", b"\xff", b'"\\ud800"', b'"\\u0000"', b"x" * 300, b"[" * 2000),
)


def damaged(content):
    pieces = re.findall(rb'"[^"\n]*"|[\w.]+|.', content, re.DOTALL)
    places, lengths = st.sampled_from(range(len(pieces))), st.sampled_from((1, 1, 1, 0, 5))

    def spliced(changes):
        result = list(pieces)
        for at, length, piece in changes:
            result[at : at + length] = [piece]
        return b"".join(result)

    change = st.tuples(places, lengths, st.sampled_from(TOKENS) | st.sampled_from(pieces))
    return st.lists(change, min_size=1, max_size=3).map(spliced)


def survivors(inputs, attempt, rounds=ROUNDS):
    """The share of the inputs for which `attempt` gave a true result. Of errors, only our own is allowed."""
    results = []

    @settings(
        max_examples=rounds,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(inputs)
    def run(value):
        results.append(False)
        with suppress(LipwrightError):
            results[-1] = bool(attempt(value))

    run()
    return sum(results) / len(results)


def test_sheets(studio):
    studio.record("voice/a.wav", "voice/b.wav")

    def attempt(content):
        Path("lines.csv").write_bytes(content)
        plan = batch.plan_bake("lines.csv", "out", batch.Settings(formats=("csv", "godot-library")))
        assert all(".." not in path.parts and path.is_relative_to(plan.state.root) for path in plan.outputs)
        return plan.steps

    assert 0.1 < survivors(damaged(SHEET), attempt) < 1


def test_workbooks(studio):
    studio.record("voice/a.wav")
    book, whole = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "audio", "text"], [1, "voice/a.wav", "Hi"], [2.5, "voice/a.wav", True]):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(whole)
    with zipfile.ZipFile(whole) as source:
        parts = {name: source.read(name) for name in source.namelist()}

    def attempt(changed):
        with zipfile.ZipFile("lines.xlsx", "w") as archive:
            for name, part in (parts | changed).items():
                archive.writestr(name, part)
        return batch.plan_bake("lines.xlsx", "out").steps

    victims = ("xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml")
    books = st.one_of(st.fixed_dictionaries({name: damaged(parts[name])}) for name in victims)
    assert 0 < survivors(books, attempt) < 1


def test_projects(studio):
    studio.record("voice/Mira/a.wav", seconds=0.8)

    def attempt(content):
        Path("game.toml").write_bytes(content)
        summary = batch.run(batch.plan_bake("voice", "out", batch.read_project("game.toml")))
        assert not any("met a fault" in failure.message for failure in summary.failures)
        return not summary.failures

    assert 0.01 < survivors(damaged(PROJECT), attempt, 2 * ROUNDS) < 1


def test_state(studio):
    studio.record("voice/a.wav", seconds=0.8, gain=40)
    formats = ("csv", "godot-library")
    studio.bake(formats=formats)
    clean, state = studio.files(), Path("out/.lipwright/state.jsonl").read_bytes()

    def attempt(case):
        name, content = case
        Path("out/.lipwright/state.jsonl").write_bytes(state)
        Path("out/.lipwright/journal.jsonl").unlink(missing_ok=True)
        Path(f"out/.lipwright/{name}.jsonl").write_bytes(content)
        try:
            return not studio.bake(formats=formats).failures
        finally:
            assert studio.files() == clean

    assert survivors(st.tuples(st.sampled_from(("state", "journal")), damaged(state)), attempt) > 0.9


@pytest.mark.parametrize("format", [name for name, writer in WRITERS.items() if writer.gathers])
def test_libraries(studio, format):
    studio.record("a.wav", seconds=0.5)
    rig, options = targets()[format]
    clip, path = bake("a.wav", rig=rig), Path("library")
    replace(clip, name="1").save(path, format, options)

    def attempt(case):
        content, overwrite = case
        path.write_bytes(content)
        try:
            return replace(clip, name="2").save(path, format, options, overwrite=overwrite)
        except LipwrightError:
            assert path.read_bytes() == content
            raise

    assert survivors(st.tuples(damaged(path.read_bytes()), st.booleans()), attempt, ROUNDS // 3) > 0.1

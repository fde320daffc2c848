"""Damaged files give a result or our own error. LIPWRIGHT_FUZZ_ROUNDS makes the run longer."""

import io
import os
import random
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl

from lipwright import LipwrightError, batch

ROUNDS = int(os.environ.get("LIPWRIGHT_FUZZ_ROUNDS", 200))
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


def damaged(content, seed):
    chance = random.Random(seed)
    pieces = re.findall(rb'"[^"\n]*"|[\w.]+|.', content, re.DOTALL)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(pieces))
        pieces[at : at + chance.choice((0, 1, 1, 1, 5))] = [chance.choice(chance.choice((TOKENS, pieces)))]
    return b"".join(pieces)


def test_sheets(studio):
    studio.record("voice/a.wav", "voice/b.wav")
    read = 0
    for seed in range(ROUNDS):
        Path("lines.csv").write_bytes(damaged(SHEET, seed))
        with suppress(LipwrightError):
            plan = batch.plan_bake("lines.csv", "out", batch.Settings(formats=("csv", "godot-library")))
            assert all(".." not in path.parts and path.is_relative_to(plan.state.root) for path in plan.outputs)
            read += 1
    assert ROUNDS / 10 < read < ROUNDS


def test_workbooks(studio):
    studio.record("voice/a.wav")
    book, whole, read = openpyxl.Workbook(), io.BytesIO(), 0
    for row in (["id", "audio", "text"], [1, "voice/a.wav", "Hi"], [2.5, "voice/a.wav", True]):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(whole)
    with zipfile.ZipFile(whole) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    for seed in range(ROUNDS // 2):
        victim = ("xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml")[seed % 3]
        with zipfile.ZipFile("lines.xlsx", "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, damaged(part, seed) if name == victim else part)
        with suppress(LipwrightError):
            read += bool(batch.plan_bake("lines.xlsx", "out").steps)
    assert 0 < read < ROUNDS // 2


def test_projects(studio):
    studio.record("voice/Mira/a.wav", seconds=0.8)
    read = 0
    for seed in range(ROUNDS * 2):
        Path("game.toml").write_bytes(damaged(PROJECT, seed))
        with suppress(LipwrightError):
            summary = batch.run(batch.plan_bake("voice", "out", batch.read_project("game.toml")))
            assert not any("met a fault" in failure.message for failure in summary.failures)
            read += 1
    assert 0 < read < ROUNDS * 2


def test_state(studio):
    studio.record("voice/a.wav", seconds=0.8, gain=40)
    formats = ("csv", "godot-library")
    studio.bake(formats=formats)
    clean, state = studio.files(), Path("out/.lipwright/state.jsonl").read_bytes()
    for seed in range(ROUNDS):
        Path("out/.lipwright/state.jsonl").write_bytes(state)
        Path(f"out/.lipwright/{('state', 'journal')[seed % 2]}.jsonl").write_bytes(damaged(state, seed))
        try:
            studio.bake(formats=formats)
        except LipwrightError as error:
            assert "Upgrade Lipwright" in str(error)
        assert studio.files() == clean

import csv
import io
import json
import os
from pathlib import Path

import openpyxl
import pytest

from lipwright import LipwrightError, batch

HEADER = ["id", "audio", "text", "speaker", "language", "expression"]
ROWS = [
    ["007", "vo/a.wav", 'Well, "he" was; not', "Zoë", "en", "smile:0.5"],
    ["007", "vo/b.wav", "Déjà vu, c’était très étrange.\nN’est-ce pas, chère amie ?", "Zoë", "fr", ""],
    ["12", "vo/c.wav", "", "", "", ""],
]
EXPECTED = [
    ("en/007", "a.wav", ROWS[0][2], "Zoë", "en", "smile:0.5"),
    ("fr/007", "b.wav", ROWS[1][2], "Zoë", "fr", ""),
    ("12", "c.wav", None, "", "", ""),
]


@pytest.fixture(autouse=True)
def recordings(studio):
    studio.record("vo/a.wav", "vo/b.wav", "vo/c.wav")


def saved(rows, name="lines.csv", encoding="utf-8", before="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    Path(name).write_bytes((before + text.getvalue()).encode(encoding))
    return name


def read(sheet):
    plan = batch.plan_bake(sheet, "out")
    assert not plan.failures
    return [(line.name, line.source.name, *line[3:7]) for line in (step.task.line for step in plan.steps)]


@pytest.mark.parametrize(
    "way",
    [
        {},
        {"delimiter": ";", "encoding": "cp1252"},
        {"delimiter": ";", "before": "sep=;\r\n", "encoding": "utf-8-sig"},
        {"delimiter": "\t", "name": "lines.TXT", "encoding": "utf-16"},
        {"delimiter": "\t", "name": "lines.tsv", "lineterminator": "\n"},
        {"before": 'Act 1; the "final" audio\n\n,,,\n', "quoting": csv.QUOTE_ALL},
        {"before": "Audio\n"},
    ],
    ids=str,
)
def test_a_sheet_reads_the_same_however_it_is_saved(way):
    assert read(saved([HEADER, *ROWS], **way)) == EXPECTED


def test_a_producers_headings_and_layout():
    header = [" Line ID", "AUDIO_FILE", "Dialogue ", "Character", "Lang", "Expression:", "Emotion"]
    first, second, third = ([*row, "retake"] for row in ROWS)
    first[1], second[1] = "VO\\A.WAV", " ./vo/b "
    rows = [header, ["Act 1"], first, [], [""] * 7, second, header, third, ["Total: 3"]]
    assert read(saved([["", *row] for row in rows])) == EXPECTED


def test_a_name_has_one_spelling():
    rows = [["a", "vo/a.wav", "", "Zoë B", "en"], ["b", "vo/b.wav", "", "ZOE\u0308\xa0Ｂ.", "EN"]]
    assert [(line[0], line[3]) for line in read(saved([HEADER, *rows]))] == [("en/a", "Zoë B"), ("en/b", "Zoë B")]


def test_transcripts_under_an_unknown_heading_are_not_lost_in_silence():
    assert "gives no transcripts" in batch.plan_bake(saved([["audio", "English"], ["vo/a.wav", "Hi"]]), "out").notes[-1]


def test_a_workbook_with_tabs_and_numbers():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, rows in {"Act 1": ROWS[:2], "Act 2": ROWS[2:], "Cut": ROWS}.items():
        tab = book.create_sheet(title)
        for row in (["Voice lines"], [], HEADER, *([int(row[0]), *row[1:]] for row in rows)):
            tab.append(row)
    book["Cut"].sheet_state = "hidden"
    book["Act 1"]["A4"].number_format = book["Act 1"]["A5"].number_format = "000"
    book["Act 2"]["J4"] = "a remark"
    book.save("lines.xlsx")
    assert read("lines.xlsx") == EXPECTED
    book["Act 2"]["A4"] = 1234567890123456789
    book.save("lines.xlsx")
    with pytest.raises(LipwrightError, match="tab Act 2, row 4: the id cell is a long number"):
        read("lines.xlsx")


def test_a_merged_cell_counts_in_each_of_its_rows():
    book = openpyxl.Workbook()
    for row in (["speaker", "audio"], ["Zoë", "vo/a.wav"], [None, "vo/b.wav"], [None, "vo/c.wav"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save("lines.xlsx")
    assert [line[3] for line in read("lines.xlsx")] == ["Zoë", "Zoë", ""]


def test_tables_pasted_under_one_another_keep_every_line():
    rows = [["id", "audio"], ["a", "vo/a.wav"], ["b", "vo/b"], ["Speaker", "Audio", "ID"], ["Bo", "vo/c.wav", "c"]]
    assert [(line[0], line[1], line[3]) for line in read(saved(rows))] == [
        ("a", "a.wav", ""),
        ("b", "b.wav", ""),
        ("c", "c.wav", "Bo"),
    ]


def workbook(**tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        for row in rows:
            tab.append(row)
    book.save("lines.xlsx")
    return book


def test_no_tab_of_lines_is_passed_over_in_silence():
    first = [["id", "audio", "text"], ["x", "vo/a.wav", "Hi"]]
    workbook(One=first, Two=[["id", "Audio clip", "text"], ["y", "vo/b.wav", "Ho"]])
    assert [line[0] for line in read("lines.xlsx")] == ["x", "y"]
    workbook(One=first, Two=[["Nr", "Aufnahme"], ["y", "vo/b.wav"]])
    with pytest.raises(LipwrightError, match="tab Two, row 2 names a recording"):
        read("lines.xlsx")
    workbook(One=first, Two=[["id", "Take", "text"], ["y", "vo/b", "Ho"]], Cast=[["Mira", "Ann"]])
    plan = batch.plan_bake("lines.xlsx", "out")
    assert "tab Two has no header row that names audio" in plan.failures[0].message
    assert any("tab Cast has no header row" in note for note in plan.notes)


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1.1, "0.00", "1.10"),
        (7, '"VO_"000', "VO_007"),
        (1234, '"VO_"000', "VO_1234"),
        (7, r"\V\O\_000_);[Red]\(0\)", "VO_007"),
        (10203, "00-00-00", "01-02-03"),
        (5, "##0", "5"),
        (2.5, "0", "3"),
        (2.5, "0.0##", "2.5"),
        (1234567, "#,##0", "1,234,567"),
        (12, '"L"General', "L12"),
        ("inn", '"VO_"@', "VO_inn"),
        ("inn", "0.00", "inn"),
    ],
)
def test_an_id_is_what_the_sheet_shows(value, number_format, shown):
    book = workbook(One=[["id", "audio"], [value, "vo/a.wav"]])
    book["One"]["A2"].number_format = number_format
    book.save("lines.xlsx")
    assert read("lines.xlsx")[0][0] == shown


def test_a_formula_without_its_value_fails_its_row():
    workbook(One=[["id", "audio"], ["a", "vo/a.wav"], ['="x_"&ROW()', "vo/b.wav"]])
    plan = batch.plan_bake("lines.xlsx", "out")
    assert len(plan.steps) == 1
    assert "row 3: the id cell holds a formula that was never calculated" in plan.failures[0].message


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Jiří", "cp1250"), ("勇者", "cp932"), ("Иван", "cp1251"), ("Ayşe", "cp1254"), ("용사", "cp949")],
)
def test_a_name_never_rests_on_a_guess_of_the_encoding(name, encoding):
    rows = [["id", "audio", "text", "speaker"], ["a", "vo/a.wav", "He was not an ill disposed young man.", name]]
    assert read(saved(rows))[0][3] == name
    try:
        outcome = read(saved(rows, encoding=encoding))[0][3]
    except LipwrightError as error:
        outcome = str(error)
    assert outcome == name or ("row 2" in outcome and "UTF-8" in outcome)


YARN = ["language", "id", "text", "file", "node", "lineNumber", "lock", "comment"]


def test_yarn_spinners_strings_find_their_recordings_and_speakers(studio):
    studio.record("Voice/en/a1b2.wav", "Voice/de/a1b2.wav", "Voice/en/c3d4.wav")
    Path("Inn.yarn").write_text("title: Start", "utf-8")
    rows = [
        [language, f"line:{id}", text, "Inn.yarn", "Start", "3", "0", ""]
        for language, id, text in [("en", "a1b2", "Mira: At 7:30."), ("de", "a1b2", "Ja."), ("de", "c3d4", "Nein.")]
    ]
    plan = batch.plan_bake(saved([YARN, *rows]), "out")
    lines = [step.task.line for step in plan.steps]
    assert [(line.name, line.source.parent.name, line.speaker, line.text) for line in lines] == [
        ("en/a1b2", "en", "Mira", "At 7:30."),
        ("de/a1b2", "de", "", "Ja."),
    ]
    assert "row 4: no recording" in plan.failures[0].message  # and never the English one


def test_other_dialogue_tools_exports():
    renpy = [
        ["Identifier", "Character", "Dialogue", "Filename", "Line Number"],
        ["b", "e", "So: hi", "game/s.rpy", "9"],
    ]
    assert read(saved(renpy, "dialogue.tab", delimiter="\t")) == [("b", "b.wav", "So: hi", "e", "", "")]
    assert read(saved([["ID", "Text"], ["c", "Hi"]])) == [("c", "c.wav", "Hi", "", "", "")]
    assert read(saved([["id", "file", "sound"], ["x", "Inn.ink", "vo/a.wav"]]))[0][:2] == ("x", "a.wav")
    assert read(saved([["id", "file"], ["b", "vo/a"]]))[0][:2] == ("b", "a.wav")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no FIFOs")
def test_a_pipe_among_the_recordings_fails_alone(studio):
    for name in ("vo/pipe.wav", "vo/a.txt"):
        os.mkfifo(name)
    for source, done in (("vo", 3), (saved([["audio"], ["vo/a.wav"], ["vo/pipe.wav"]]), 1)):
        summary = studio.bake(source, f"out{done}")
        assert (summary.done, len(summary.failures)) == (done, 1)
        assert "a pipe" in summary.failures[0].message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,vo/a.wav\nid,audio\ny,vo/b.wav", "row 1 names a recording"),
        ("id,text\n1,Hello", "no header row that names audio"),
        ("audio,text\n", "no lines under its header"),
        ("audio,text,Text\nvo/a.wav,a,b", "two columns are headed text"),
        ("audio,text\nvo/a.wav,Well, hello", "row 2 has more cells than the header"),
        ('audio,text\nvo/a.wav,"Hello\nvo/b.wav,Bye', "row 2: a quotation mark is not closed"),
        ('audio,text\nvo/a.wav,"Hello\nvo/b.wav,Bye"', "row 2: a quotation mark is not closed"),
        ("audio,text\nvo/a.wav,#NAME?", "row 2: the text cell holds a formula's error"),
        ("id,audio\n1.23457E+18,vo/a.wav", "row 2: the id cell is a long number"),
        ("id,audio\nx,vo/a.wav\nX,vo/b.wav", "row 2 and .*row 3 would both write"),
    ],
)
def test_an_ambiguous_sheet_is_refused_with_the_cause(text, message):
    Path("lines.csv").write_text(text, "utf-8")
    with pytest.raises(LipwrightError, match=message):
        read("lines.csv")


def test_a_bad_row_fails_alone_and_no_id_leaves_the_output(studio):
    rows = [["../x", "vo/a.wav"], ["/x", "vo/a.wav"], ["c:x", "vo/a.wav"], ["gone", "vo/z.wav"], ["todo", "", "Hi"]]
    rows += [[".lipwright/report", "vo/a.wav"], ["mood", "vo/a.wav", "", "", "", "smile:7"], ["good", "vo/a.wav"]]
    summary = studio.bake(saved([HEADER, *rows]))
    assert sorted(int(failure.message.split("row ")[1][0]) for failure in summary.failures) == [2, 3, 4, 5, 6, 7, 8]
    assert list(studio.files()) == ["good.csv"]


def test_cells_reach_the_face_and_a_changed_cell_redoes_its_line(studio):
    rows = [HEADER, ["a", "vo/a.wav", "He was not", "Mira", "", "smile"], ["b", "vo/a.wav", "", "mirra"]]
    studio.bake(saved(rows))
    clips = {name: list(csv.DictReader(io.StringIO(text.decode()))) for name, text in studio.files().items()}
    assert float(clips["a.csv"][18]["mouthSmileLeft"]) > float(clips["b.csv"][18]["mouthSmileLeft"]) + 0.2
    batch.run(batch.plan_align("lines.csv", "times"))
    assert json.loads(Path("times/a.json").read_bytes())["text"] == "He was not"
    rows[1][2] = "He was"
    assert studio.bake(saved(rows)).done == 1
    assert "no table for mirra" in batch.plan_bake("lines.csv", "out", batch.Settings(speakers={"MIRA": {}})).notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\nnovelty = 1", "Upgrade Lipwright"),
        ("jaww = 1", "no setting 'jaww'"),
        ('fps = "30"', "fps is '30'. Give a number"),
        ("fps = 0", "fps is 0"),
        ('formats = ["cvs"]', "no format 'cvs'"),
        ("[speakers.Mira]\njaw = 9", "for the speaker Mira, jaw is 9"),
        ("[speakers.Mira]\n[speakers.mira]", "one table"),
        ('rig = "heads\\new.glb"', "with / in paths"),
        ("rig = “arkit”", "straight quotes"),
    ],
)
def test_a_bad_project_is_refused_with_the_cause(text, message):
    Path("game.toml").write_text(text, "utf-8")
    with pytest.raises(LipwrightError, match=f"game.toml.*{message}"):
        batch.read_project("game.toml")


def test_a_projects_paths_start_from_its_folder():
    Path("vo/game.toml").write_bytes("Rig = 'VRM'\r\n[Speakers.Mira]\r\nrig = 'heads\\m.glb'\r\n".encode("utf-8-sig"))
    settings = batch.read_project("vo/game.toml")
    assert (settings.rig, settings.speakers) == ("VRM", {"Mira": {"rig": Path("vo/heads/m.glb")}})

"""Rhubarb's three formats, and Moho's, which it also writes."""

import csv
import json
import random
from pathlib import Path
from xml.dom import minidom

import pytest
from cartoons import MAMA, babble, drawn, frames, spoken

from lipwright.formats.timings import read_timing
from lipwright.model.errors import LipwrightError
from lipwright.rigs.drawings import PRESTON_BLAIR

FORMATS = ("rhubarb-tsv", "rhubarb-xml", "rhubarb-json")
SHORT = spoken("SIL 270, T 70, UW 60, T 140, SIL 15", drawn=True)
TYPED = "XXADDDXXXXFFX"  # at 10 fps


def saved(clip, tmp_path, format):
    return clip.save(tmp_path / "cues", format)[0].read_bytes().decode()


def read(text, tmp_path):
    (tmp_path / "in").write_text(text, encoding="utf-8")
    return read_timing(tmp_path / "in")


def test_the_layouts_are_rhubarbs_to_the_character(tmp_path):
    sound = tmp_path / "s.wav"
    clip = drawn(SHORT, fps=100, audio=sound)
    assert saved(clip, tmp_path, "rhubarb-tsv") == "0.00\tX\n0.27\tB\n0.34\tF\n0.40\tB\n0.54\tX\n0.55\tX\n"
    lines = saved(clip, tmp_path, "rhubarb-json").split("\n")
    assert lines[:7] + lines[-4:] == [
        "{",
        '  "metadata": {',
        f'    "soundFile": {json.dumps(str(sound))},',
        '    "duration": 0.55',
        "  },",
        '  "mouthCues": [',
        '    { "start": 0.00, "end": 0.27, "value": "X" },',
        '    { "start": 0.54, "end": 0.55, "value": "X" }',
        "  ]",
        "}",
        "",
    ]
    lines = saved(clip, tmp_path, "rhubarb-xml").split("\n")
    assert lines[:8] + lines[-3:] == [
        '<?xml version="1.0" encoding="utf-8"?>',
        "<rhubarbResult>",
        "  <metadata>",
        f"    <soundFile>{sound}</soundFile>",
        "    <duration>0.55</duration>",
        "  </metadata>",
        "  <mouthCues>",
        '    <mouthCue start="0.00" end="0.27">X</mouthCue>',
        "  </mouthCues>",
        "</rhubarbResult>",
        "",
    ]


def test_moho_counts_frames_from_one_and_ends_with_a_rest_of_its_own(tmp_path):
    assert saved(drawn(SHORT, PRESTON_BLAIR, 24), tmp_path, "moho") == (
        "MohoSwitch1\n1 rest\n7 etc\n9 U\n11 etc\n14 rest\n15 rest\n"
    )
    with pytest.raises(LipwrightError, match="how many make a second"):
        read_timing(tmp_path / "cues")


@pytest.mark.parametrize("fps", [8, 12, 24, 29.97, 60])
def test_moho_shows_every_drawing_on_its_frame(tmp_path, fps):
    clip = drawn(babble(1), PRESTON_BLAIR, fps)
    keys = {
        int(frame): name for frame, name in csv.reader(saved(clip, tmp_path, "moho").split("\n")[1:-1], delimiter=" ")
    }
    expected = frames(clip.cues, fps)
    assert [keys[max(key for key in keys if key <= frame + 1)] for frame in range(len(expected))] == expected


def test_awkward_names_stay_text(tmp_path):
    name = '口 "o\'pen" <a.b> & c'
    clip = drawn(MAMA, {"X": "shut", "D": name}, audio=Path("<&>\x01\udce9.wav"))
    assert json.loads(saved(clip, tmp_path, "rhubarb-json"))["mouthCues"][1]["value"] == name
    document = minidom.parseString(saved(clip, tmp_path, "rhubarb-xml"))
    assert document.getElementsByTagName("mouthCue")[1].firstChild.data == name
    assert f"\t{name}\n" in saved(clip, tmp_path, "rhubarb-tsv")
    for format in (*FORMATS, "moho", "papagayo"):
        with pytest.raises(LipwrightError, match="control character"):
            saved(drawn(MAMA, {"X": "shut", "D": "a\n9 b"}), tmp_path, format)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("fps", [12, 30, 100])
def test_round_trip(tmp_path, format, fps):
    for seed in range(10):
        first = saved(drawn(babble(seed), fps=fps), tmp_path, format)
        assert saved(drawn(read(first, tmp_path), fps=100), tmp_path, format) == first


@pytest.mark.parametrize(
    "text",
    [
        "0.2\tA\n0.3\tD\n0.6\tX\n1.0\tF\n1.3\tX\n",
        "My line\n\nTime;Shape\n0,2;a\n\n0,3;d\n0,6;x\n1;f\n1,3;x\n;\n",
        '"0.2","A"\n"0.3","D"\n0.6, X\n1.0,F,\n1.3,X',
        "# typed\n.2 A  # shut\n0.3s D\n1 F\n0.6: X\n1.3 X",
        "0.2 MBP\n0.3 AI\n0.6 rest\n1 U\n1.3 rest",
        "0.2 mouth_a\n0.3 mouth_d\n0.6 mouth_x\n1 mouth_f\n1.3 mouth_x",
        "start end shape\n0.2 0.3 A\n0.3 0.6 D\n1.0 1.3 F\n",
        '[{"start": 0.2, "end": 0.3, "value": "A"}, {"start": 0.3, "end": 0.6, "value": "D"},'
        ' {"start": 1, "end": 1.3, "value": "F"}]',
        '{"metadata": {"duration": "1.30"}, "mouthCues": [{"start": 1, "end": 1.2, "value": "f"},'
        ' {"start": 0.2, "value": "A"}, {"start": "0.3", "end": 0.6, "value": "D"}]}',
        '\n<mouthCues><mouthCue start="0.2">A</mouthCue><mouthCue start="0.3" end="0.6"> D </mouthCue>'
        '<MouthCue Start="1" End="1.3">F</MouthCue></mouthCues>',
    ],
)
def test_typed_cues_are_kept_and_rest_in_their_gaps(tmp_path, text):
    timeline = read(text, tmp_path)
    assert "".join(frames(drawn(timeline, fps=10).cues, 10)) == TYPED
    assert not timeline.notes


def test_a_slip_takes_the_nearest_look_with_one_warning(tmp_path):
    timeline = read("0 X\n0.2 M\n0.3 D\n0.5 M\n0.6 C\n0.7 B\n0.8 X", tmp_path)
    assert "".join(frames(drawn(timeline, fps=10).cues, 10)) == "XXADDACX"
    assert len(timeline.notes) == 1


def test_phones_that_are_also_letters_stay_phones(tmp_path):
    assert [phone.phoneme for phone in read("0 .1 B\n.1 .2 AE\n.2 .3 D\n.3 .4 F", tmp_path).phones][2:] == ["D", "F"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("n/a\tX\n0.2\tA\n0.5\tX", "line 1"),
        ("0 X\n0.2 A\nsoon D\n0.5 X", "line 3"),
        ('{"mouthCues": []}', "no cues"),
        ('{"mouthCues": [{"start": 2, "end": 1, "value": "A"}]}', "runs from 2"),
        ('<rhubarbResult><mouthCue start="x">A</mouthCue></rhubarbResult>', "should be a number"),
        ("<rhubarbResult><mouthCue>", "XML is broken"),
        ('<!DOCTYPE r [<!ENTITY a "A">]><rhubarbResult/>', "entities"),
    ],
)
def test_a_broken_file_names_its_cause(tmp_path, text, cause):
    with pytest.raises(LipwrightError, match=cause):
        read(text, tmp_path)


@pytest.mark.parametrize("format", [*FORMATS, "papagayo"])
def test_damaged_files_give_cues_or_a_message(tmp_path, format):
    text, pick, outcomes = saved(drawn(), tmp_path, format), random.Random(0), set()
    for _ in range(200):
        at = pick.randrange(len(text))
        junk = pick.choice(["", "\n", "\t", "-", "9", "9" * 12, "1e999", '"', "<", "nan", "²", "٣", "null"])
        try:
            timeline = read(text[:at] + junk + text[at + pick.choice([0, 1, 5, 40]) :], tmp_path)
            outcomes.add(drawn(timeline, fps=8).cues[-1].drawing)
        except LipwrightError:
            outcomes.add("refused")
    assert outcomes == {"X", "refused"}

"""Who says what, in subtitles and scripts as people write them."""

import pytest

from lipwright import LipwrightError
from lipwright.formats.scripts import read_transcript
from lipwright.formats.timings import read_dialogue, subtitles

FOUNTAIN = """Title: The Key
Author: Nobody

FADE IN:

INT. HALL - NIGHT

A LOUD BANG!
The door flies open. /* ADA
An older line. */

ADA (V.O.)
(quietly)
It is *late*. [[check this]]

CLOSE ON THE KEY
It glints.

@McMax ^
Is it?

ADA (CONT'D)
Very.

CUT TO:
"""
PRINTED = """  12   INT. HALL - NIGHT   12
     Ada waits.
                    ADA
          It is
          late.
     She turns.
                    MAX (O.S.)
          Is it?
                    (MORE)
                                        7.
                    ADA
          Very.
"""


def said(dialogue):
    return [(passage.speaker, passage.text) for passage in dialogue.passages]


def cues(*texts):
    return "".join(f"{at}\n00:00:{at:02},000 --> 00:00:{at:02},900\n{text}\n\n" for at, text in enumerate(texts, 1))


@pytest.mark.parametrize(
    "form",
    [
        *("{}: {}", "{}:\n{}", "- {}: {}", ">> {}: {}", "&gt;&gt; {}: {}", "{} : {}", "{}：{}", "{} (V.O.): {}"),
        *(
            "[{}] {}",
            "[{}]: {}",
            "-[{}] {}",
            "({})\n{}",
            "【{}】{}",
            "<b>{}:</b> {}",
            "<v {}>{}",
            "<v\u00a0{}>{}",
            "<v.a.b {}>{}</v>",
        ),
        '{{\\an8}}<font color="#ff0">{}: {}</font>',
    ],
)
@pytest.mark.parametrize(
    "names", [("ADA", "MAX"), ("Dr. Ada", "Guard #2"), ("SPEAKER_00", "SPEAKER_01"), ("Jiří", "勇者")]
)
def test_subtitles_name_their_speakers(form, names):
    lines = [(names[0], "It is late."), (names[1], "Is it?"), (names[0], "Very.")]
    assert said(subtitles.read_dialogue(cues(*(form.format(*line) for line in lines)))) == lines


def test_a_cue_without_a_name_goes_on_and_a_dash_answers():
    dialogue = subtitles.read_dialogue(
        cues("ADA: It is", "late.", "- MAX: Is it?\n- Yes.", "- Very.\n- Oh.", "Ada: Go.")
    )
    assert [speaker for speaker, _ in said(dialogue)] == ["ADA", "ADA", "MAX", "ADA", "ADA", "MAX", "ADA"]
    assert dialogue.passages[2].pieces[0].end == dialogue.passages[3].pieces[0].start
    assert "3 of the cues name no speaker" in dialogue.notes[0].message


@pytest.mark.parametrize(
    "texts",
    [
        ("[SIGHS] It is late.", "[LAUGHING] Is it?", "(DOOR SLAMS) Oh."),
        ("[smile] It is late.", "[Music]", "[Applause]", "[Sad] Oh.", "[Angry] No."),
        ("We meet at 10:30.", "See http://example.com now.", "I told you this: go."),
        ("- It is late.\n- Is it?", "- Very."),
    ],
)
def test_sounds_tags_times_and_dashes_name_nobody(texts):
    assert not subtitles.read_dialogue(cues(*texts)).names


def test_among_names_in_capitals_a_sentence_s_start_is_none():
    assert subtitles.read_dialogue(cues("ADA: Read it.", "MAX: It says,", "Warning: keep out.")).names == ("ADA", "MAX")


@pytest.mark.parametrize(
    "text",
    [
        "ADA: It is late.\nMAX: Is it?\nADA: Very.",
        "ADA: It is late. MAX: Is it? ADA: Very.",
        "INT. HALL\n\n**ADA:** It is\nlate.\n\n[00:00:03] MAX:\nIs it?\n\nada: Very.",
        "ADA. It is late.\n\nMAX. Is it?\n\nADA. Very.",
        "ACT I\n\nADA.\nIt is late.\n\nMAX.\nIs it?\n\nEnter a guard.\n\nADA.\nVery.",
        "ADA\n\nIt is late.\n\nMAX\n\nIs it?\n\nShe nods.\n\nADA\n\nVery.",
        "ADA  0:01\nIt is late.\n\nMAX  0:03\nIs it?\n\nADA  0:04\nVery.",
        PRINTED,
    ],
)
def test_scripts_name_their_speakers(text):
    assert said(read_transcript(text)) == [("ADA", "It is late."), ("MAX", "Is it?"), ("ADA", "Very.")]


def test_fountain_keeps_only_the_speeches():
    assert said(read_transcript(FOUNTAIN)) == [("ADA", "(quietly) It is late."), ("McMax", "Is it?"), ("ADA", "Very.")]


@pytest.mark.parametrize("text", ["It is late.\nGo home.", "[smile] Hello\n\n[frown] Bye", "At 10:30,\nwe go.", ""])
def test_an_ordinary_transcript_has_no_speakers(text):
    assert not read_transcript(text).names


def test_a_label_may_stand_for_several():
    dialogue = read_transcript("ADA: a\nMAX: b\nKIM: c\nADA & MAX: d\nALL: e\nSALT AND PEPPER: f")
    assert dialogue.names == ("ADA", "MAX", "KIM", "SALT AND PEPPER")
    assert dialogue.members["ADA & MAX"] == ("ADA", "MAX") and dialogue.members["ALL"] == dialogue.names


def grid(path, **tiers):
    rows = "".join(f'"IntervalTier" "{name}" 0 9 1 {start} {start + 1} "hello"\n' for name, start in tiers.items())
    path.write_text(f'"ooTextFile" "TextGrid" 0 9 <exists> {len(tiers)}\n{rows}', "utf-8")
    return read_dialogue(path).names


def test_tiers_that_take_turns_are_speakers_and_tiers_of_the_same_speech_are_not(tmp_path):
    path = tmp_path / "a.TextGrid"
    assert grid(path, Ada_words=0, Max_words=2) == grid(path, Ada=0, Max=0.8) == ("Ada", "Max")
    assert grid(path, Wordsworth=0, Alfonso=2) == ("Wordsworth", "Alfonso")
    assert grid(path, manual_words=0, auto_words=0.05) == grid(path, words=0, notes=3) == ()


@pytest.mark.parametrize("piece", ["A: ", "A" * 50 + " ", "(", "[[", "/* ", "A\n", "A.", "\n", "<v ", "- ", "Mr. "])
def test_long_runs_of_anything_are_read(piece):
    """A pattern that backtracks would not end."""
    text = "ADA: " + piece * (60_000 // len(piece))
    assert len(read_transcript(text).names) < 3 and len(subtitles.read_dialogue(cues(text)).names) < 3


def test_a_broken_file_is_named(tmp_path):
    (tmp_path / "a.srt").write_text(cues("ADA: a", "MAX: b").replace("02,900", "01,900"), "utf-8")
    with pytest.raises(LipwrightError, match=r"a\.srt.*runs from 2 s to 1\.9 s"):
        read_dialogue(tmp_path / "a.srt")

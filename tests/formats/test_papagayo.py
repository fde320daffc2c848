import json
from dataclasses import replace

import pytest
from cartoons import MAMA, babble, drawn, frames, spoken

from lipwright.formats.drawings import papagayo
from lipwright.formats.timings import read_timing
from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import Word
from lipwright.rigs.drawings import PRESTON_BLAIR, RHUBARB

VOICE = "\tAda\n\tMy, you\n\t1\n\t\tMy, you\n\t\t1\n\t\t8\n\t\t2\n"
VOICE += "\t\t\tMy, 1 3 2\n\t\t\t\t1 MBP\n\t\t\t\t2 AI\n\t\t\tyou 6 8 2\n\t\t\t\t6 etc\n\t\t\t\t7 U\n"
PROJECT = f"lipsync version 1\nC:\\takes\\my line.wav\n10\n10\n1\n{VOICE}"


def as_papagayo_shows(text):
    """The drawing on each frame, by Papagayo's rules and with none of our reader: a word's end frame is its own."""
    lines = iter(text.split("\n"))
    *_, length, voices = (next(lines) for _ in range(5))
    assert voices == "1"
    shown = ["rest"] * int(length)
    *_, phrases = (next(lines) for _ in range(3))
    for _ in range(int(phrases)):
        _, phrase_start, phrase_end, words = (next(lines) for _ in range(4))
        for _ in range(int(words)):
            _, start, end, count = next(lines).split()
            assert int(phrase_start) <= int(start) <= int(end) <= int(phrase_end)
            for frame, name in (next(lines).split() for _ in range(int(count))):
                assert int(start) <= int(frame) <= int(end)
                shown[int(frame) : int(end) + 1] = [name] * (int(end) + 1 - int(frame))
    assert list(lines) == [""]
    return shown


@pytest.mark.parametrize("fps", [8, 24, 60])
@pytest.mark.parametrize("transcript", [True, False])
def test_papagayo_and_our_reader_show_the_cues(tmp_path, fps, transcript):
    for seed in range(15):
        line = babble(seed) if transcript else replace(babble(seed), words=())
        clip = drawn(line, PRESTON_BLAIR, fps)
        (path,) = clip.save(tmp_path / "line.pgo")
        back = read_timing(path)
        assert as_papagayo_shows(path.read_text(encoding="utf-8")) == frames(clip.cues, fps)
        assert frames(drawn(back, PRESTON_BLAIR, fps).cues, fps) == frames(clip.cues, fps)
        assert back.text.replace("_", " ").split() == [word.text for word in line.words]


def test_awkward_words_keep_to_their_lines_and_the_sound_is_found_from_the_file(tmp_path):
    words = (Word('"New York."|\n', 0.3, 0.7), Word("猫", 0.7, 1.1))
    clip = drawn(replace(MAMA, words=words), PRESTON_BLAIR, name="a\nb", audio=tmp_path / "a b.wav")
    text = clip.save(tmp_path / "line.pgo")[0].read_text(encoding="utf-8")
    assert as_papagayo_shows(text) == frames(clip.cues, 30)
    assert text.split("\n")[1] == "a b.wav"
    assert papagayo.read(text).text == '"New_York." 猫'


def test_silence_is_a_project_without_phrases(tmp_path):
    (path,) = drawn(spoken("SIL 90"), PRESTON_BLAIR).save(tmp_path / "line.pgo")
    assert as_papagayo_shows(path.read_text(encoding="utf-8")) == ["rest"] * 3


@pytest.mark.parametrize(
    ("clip", "cause"), [(drawn(fps=29.97), "whole frame rates"), (drawn(MAMA, {"X": "x", "D": "a h"}), "a space")]
)
def test_what_papagayo_cannot_hold_is_refused(tmp_path, clip, cause):
    with pytest.raises(LipwrightError, match=cause):
        clip.save(tmp_path / "line.pgo")


@pytest.mark.parametrize(
    "text",
    [
        PROJECT,
        PROJECT.upper(),
        PROJECT.replace("\t", "  ").replace("\n", " \n\n"),
        PROJECT + "\n\t\n",
        PROJECT.replace("C:\\takes\\my line.wav", "").replace("\tAda", "\t"),
        PROJECT.replace("MBP", "A").replace("AI", "D").replace("etc", "B").replace(" U", " F"),
        PROJECT.replace("MBP", "M").replace("AI", "AA1").replace("etc", "Y").replace(" U", " UW"),
    ],
)
def test_a_project_reads_the_same_however_it_is_saved_and_in_each_set(text):
    assert "".join(frames(drawn(papagayo.read(text), RHUBARB, 10).cues, 10)) == "XADDXXBFFX"


def test_papagayo_ngs_json_reads_like_a_pgo():
    keys = [{"text": drawing, "frame": frame} for frame, drawing in ((2, "MBP"), (5, "AI"), (9, "MBP"))]
    word = {"text": "Mom", "start_frame": 2, "end_frame": 11, "phonemes": keys}
    voices = [{"name": "Ada", "phrases": [{"text": "Mom", "words": [word]}]}]
    text = json.dumps({"version": 2, "fps": 24, "sound_duration": 14, "voices": voices})
    pgo = "lipsync version 1\na.wav\n24\n14\n1\nAda\nMom\n1\nMom\n2\n11\n1\nMom 2 11 3\n2 MBP\n5 AI\n9 MBP\n"
    assert papagayo.recognise(text)
    assert papagayo.read(text) == papagayo.read(pgo)
    assert [phone.viseme for phone in papagayo.read(text).phones] == ["sil", "PP", "aa", "PP", "sil"]


def test_a_second_voice_is_mentioned():
    timeline = papagayo.read(PROJECT.replace("10\n1\n", "10\n2\n") + VOICE)
    assert "'Ada'" in timeline.notes[0].message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PROJECT.replace("version 1", "version 2"), "newer version"),
        (PROJECT.replace("wav\n10", "wav\n0"), "frame rate is 0"),
        (PROJECT.replace("you 6 8 2", "you 6 8"), "line 16"),
        (PROJECT[:-9], "ends where"),
    ],
)
def test_a_broken_project_names_its_cause(text, cause):
    with pytest.raises(LipwrightError, match=cause):
        papagayo.read(text)

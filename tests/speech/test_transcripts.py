"""Scripts as people write them, and scripts that are wrong."""

import random
import shutil
import sys
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import lipwright
from lipwright import LipwrightError
from lipwright.media import audio
from lipwright.speech import english, languages, script

DATA = Path(__file__).parents[1] / "data"
LINES = {name: audio.load(DATA / f"{name}.flac") for name in ("amiable", "young_man", "leisure")}
TEXTS = {name: (DATA / f"{name}.txt").read_text("utf-8") for name in LINES}
SAID = "He might even have been made amiable himself"


def align(text, **options):
    return lipwright.align(LINES["amiable"], text=text, **options)


def words(timeline):
    return " ".join(word.text for word in timeline.words)


def looks(timeline):
    return np.repeat(
        [p.viseme for p in timeline.phones], [round(p.end * 100) - round(p.start * 100) for p in timeline.phones]
    )


def agreement(timeline):
    return np.mean(looks(timeline) == looks(align(SAID)))


def test_words_and_their_phones():
    timeline = align(SAID)
    assert (words(timeline), timeline.notes) == (SAID, ())
    might = timeline.words[1]
    assert [p.phoneme for p in timeline.phones if might.start <= p.start < might.end] == ["M", "AY", "T"]
    assert np.median([phone.confidence for phone in timeline.phones]) > 0.6


@pytest.mark.parametrize(
    "text",
    [
        "NARRATOR: He might even have been made amiable himself.",
        "Old Guard 2 (sadly): “He might… even have been made—amiable—himself!”",
        "[sighs] He might *even* have (a pause) been made <i>amiable</i> himself. *laughs*",
        "He might even: have been made\n[color=red]amiable[/color] himself [exits, pursued by a bear]",
    ],
)
def test_what_is_not_spoken_changes_nothing(text):
    timeline = align(text)
    assert (words(timeline), timeline.notes) == (SAID, ())
    assert agreement(timeline) > 0.97


@pytest.mark.parametrize("stand_in", ["aymeeabul", "{adjective}", "[mumbles]", "エイミアブル"])
def test_a_word_that_no_lexicon_has(stand_in):
    timeline = align(SAID.replace("amiable", stand_in))
    assert not timeline.notes
    assert agreement(timeline) > 0.88


@pytest.mark.parametrize(
    ("text", "told", "word"),
    [
        (SAID.replace("made", "made perfectly"), '"perfectly"', None),
        (SAID.replace("amiable", "castles"), '"castles"', 6),
        (SAID.replace("amiable ", ""), "not in the transcript", 6),
    ],
)
def test_the_recording_wins_and_the_user_is_told_where(text, told, word):
    timeline, right = align(text), align(SAID).words
    (note,) = timeline.notes
    assert note.kind == "mismatch"
    assert told in note.message
    assert (note.start, note.end) == pytest.approx(right[word][1:3] if word else (right[5].end,) * 2, abs=0.15)
    assert agreement(timeline) > 0.85


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Welcome, traveler, to our shop of curious goods.", "mismatch"),
        ("Он мог бы стать любезным.", "language"),
        ("Il pleut beaucoup ce matin.", "language"),
        ("Der Mann ist nicht hier.", "language"),
        ("Incluso podría haberse vuelto amable él mismo también.", "language"),
    ],
)
def test_the_wrong_text_does_no_worse_than_none(text, kind):
    timeline = align(text)
    assert timeline.phones == align("").phones
    assert [note.kind for note in timeline.notes] == [kind]
    assert ("--language" in timeline.notes[0].message) == (kind == "language")


@pytest.mark.parametrize("text", ["Rio de Janeiro", "Los Angeles is not El Paso", "Die, Von Helsing!", "A la carte"])
def test_foreign_names_do_not_make_a_line_foreign(text):
    assert all(note.kind != "language" for note in align(text).notes)


@pytest.mark.parametrize("place", [0, 3, 8])
def test_a_word_in_another_script_that_is_not_said_gets_no_time(place):
    said = SAID.split()
    timeline = align(" ".join([*said[:place], "こんにちは", *said[place:]]))
    assert (words(timeline), timeline.phones) == (SAID, align(SAID).phones)
    assert "こんにちは" in timeline.notes[0].message


@pytest.mark.parametrize("text", ["...", " \n", "[sighs]"])
def test_a_transcript_with_no_words(text):
    timeline = align(text)
    assert (timeline.phones, timeline.notes) == (align("").phones, ())


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("1905", "nineteen oh five"),
        ("1,250", "one thousand two hundred and fifty"),
        ("007", "oh oh seven"),
        ("21st", "twenty first"),
        ("40th", "fortieth"),
        ("$3.50", "three dollars and fifty cents"),
        ("$1", "one dollar"),
        ("$5", "dollar five"),  # as eSpeak NG, and so Piper, says it
        ("$3.50", "dollar three point five zero"),
        ("3.14", "three point one four"),
        ("7:30", "seven thirty"),
        ("80s", "eighties"),
        ("100%", "a hundred percent"),
        ("café", "cafe"),
    ],
)
def test_numbers_are_read(written, spoken):
    (token,) = script.parse(written).tokens
    assert sum((english.pronounce(word)[0] for word in spoken.split()), ()) in english.pronounce(token.text)


def test_expression_tags_hold_until_the_next():
    timeline = align("[smile] He might [coughs] even [neutral] have been [Smirk:0.5] made amiable himself")
    starts = [word.start for word in timeline.words]
    assert timeline.expressions == (("smile", 1, 0, starts[3]), ("smirk", 0.5, starts[5], timeline.duration))


@pytest.mark.parametrize(
    "row",
    [
        "Xq EY1 M IY0 AH0 B AH0 L",
        "Our names\r\nnote;Pronunciation;Word\r\n\r\na villain;ey m iy ax b ax l;XQ",
        '# names\n"xq","/ˈeɪmiəbəl/"',
    ],
)
def test_own_pronunciations(tmp_path, row):
    (tmp_path / "names.txt").write_text(row, "utf-8-sig")
    assert align(SAID.replace("amiable", "Xq"), pronunciations=tmp_path / "names.txt").phones == align(SAID).phones


@pytest.mark.parametrize(("listed", "written"), [("Kaer-Morhen",) * 2, ("kaer-morhen", "Kaer Morhen"), ("R2-D2",) * 2])
def test_an_own_pronunciation_may_span_several_words(listed, written):
    timeline = align(SAID.replace("amiable", written), pronunciations={listed: "EY M IY AX B AX L"})
    assert (timeline.words[6].text, timeline.phones) == (written, align(SAID).phones)


def test_a_bad_pronunciation_names_its_line(tmp_path):
    (tmp_path / "names.txt").write_text("a AH\nGeralt gair-alt", "utf-8")
    with pytest.raises(LipwrightError, match=r'names\.txt, line 2: "Geralt"'):
        align(SAID, pronunciations=tmp_path / "names.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_transcript_beside_the_audio(tmp_path, encoding):
    shutil.copy(DATA / "amiable.flac", tmp_path / "line.flac")
    (tmp_path / "line.TXT").write_bytes(f"“{SAID}…”\r\n\r\n".encode(encoding))
    assert lipwright.align(tmp_path / "line.flac").text == f"“{SAID}…”"
    assert not lipwright.align(tmp_path / "line.flac", text="").words


def test_a_word_document_is_no_transcript(tmp_path):
    shutil.copy(DATA / "amiable.flac", tmp_path / "line.flac")
    with zipfile.ZipFile(tmp_path / "line.txt", "w", zipfile.ZIP_DEFLATED) as document:
        document.writestr("word/document.xml", f"<w:t>{SAID}</w:t>")
    with pytest.raises(LipwrightError, match=r"line\.txt is not plain text"):
        lipwright.align(tmp_path / "line.flac")


def long_take(names):
    return audio.Audio(np.concatenate([LINES[name].samples for name in names]), 16_000)


def test_a_long_recording_keeps_its_place():
    names = random.Random(0).choices(list(LINES), k=20)
    timeline = lipwright.align(long_take(names), text=" ".join(TEXTS[name] for name in names))
    assert len(timeline.words) >= 0.99 * len(timeline.text.split())
    assert timeline.words[-1].end > timeline.duration - 0.6


def test_a_long_recording_finds_its_place_after_pages_that_were_not_read():
    unread = "Quick brown foxes jump over lazy dogs while purple zebras watch from behind the garage. " * 40
    names = ["amiable"] * 8 + ["leisure", "young_man"] * 5
    text = TEXTS["amiable"] * 8 + unread + (TEXTS["leisure"] + TEXTS["young_man"]) * 5
    timeline = lipwright.align(long_take(names), text=text)
    assert words(timeline).count("Dashwood") == 5
    assert "zebras" not in words(timeline)
    assert any("Quick brown" in note.message for note in timeline.notes)


def test_any_text_gives_a_whole_timeline():
    rng = random.Random(0)
    pieces = [
        *SAID.split(),
        *"[]{}()<>*:\n'&$%.,-²½٣",
        "[smile]",
        "[x:2]",
        "1,2.3",
        "9" * 30,
        "ß",
        "猫",
        "\0",
        "😀",
        " ",
        " ",
    ]
    for _ in range(40):
        timeline = align(rng.choice(["", " "]).join(rng.choices(pieces, k=rng.randrange(1, 25))))
        assert (timeline.phones[0].start, timeline.duration) == (0, LINES["amiable"].duration)
        assert all(a.start < a.end == b.start for a, b in pairwise(timeline.phones))
        assert all(a.end <= b.start for a, b in pairwise(timeline.words))


@pytest.mark.parametrize(
    ("language", "word", "closures"),
    [
        ("es-MX", "bomba", 3),
        ("French", "pomme", 2),
        ("de", "Baum", 2),
        ("it", "bambino", 3),
        ("pt_BR", "problema", 3),
        ("pl", "pomoc", 2),
        ("ru", "память", 2),
        ("ja", "名前", 1),
        ("ko", "바람", 2),
        ("zh-CN", "爸妈", 2),
    ],
)
def test_other_languages_close_the_lips_where_their_words_do(language, word, closures):
    said = [phone for _, ways in languages.reader(languages.code_of(language))(word) for phone in ways[0]]
    assert sum(phone in ("P", "B", "M") for phone in said) == closures


def test_text_in_another_language_is_aligned():
    timeline = align("Хи майт ивен хэв бин мэйд эймиабл химселф", language="ru")
    assert [w.start for w in timeline.words] == pytest.approx([w.start for w in align(SAID).words], abs=0.1)


def test_without_the_extra_it_listens_freely_and_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "espeakng_loader", None)
    timeline = align("Hyvää päivää", language="fi")
    assert timeline.phones == align("", language="fi").phones
    assert "extra" in timeline.notes[0].message


def test_an_unknown_language_is_named():
    assert '"klingon"' in align("nuqneH", language="Klingon").notes[0].message

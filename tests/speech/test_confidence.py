"""Good lines are left alone, and lines whose text is wrong are flagged."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from lipwright.batch.review import review
from lipwright.media import audio
from lipwright.model.phones import PHONE_INDEX, SILENCE
from lipwright.speech import force
from lipwright.speech.analyse import analyse, listen, read_script
from lipwright.speech.decode import Span
from lipwright.speech.findings import crowded_words
from lipwright.studio.page import DOUBTFUL

DATA = Path(__file__).parents[1] / "data"
NAMES = ("amiable", "young_man", "leisure")
TEXTS = {name: (DATA / f"{name}.txt").read_text("utf-8") for name in NAMES}


@cache
def heard(name):
    return listen(audio.load(DATA / f"{name}.flac"))


def aligned(line, text, language="en"):
    return analyse(line, read_script(text), language, {})


def is_flagged(timeline):
    return any(finding.kind == "mismatch" for finding in review(timeline).findings)


@pytest.mark.parametrize("name", NAMES)
def test_a_good_line_is_not_flagged_and_few_of_its_phones_are_doubted(name):
    timeline = aligned(heard(name), TEXTS[name])
    assert not review(timeline).findings
    assert np.mean([phone.confidence < DOUBTFUL for phone in timeline.phones if phone.phoneme != SILENCE]) < 0.05


@pytest.mark.parametrize("name", NAMES)
def test_another_lines_text_is_flagged(name):
    assert all(is_flagged(aligned(heard(name), TEXTS[other])) for other in NAMES if other != name)


@pytest.mark.parametrize("name", NAMES)
def test_a_missing_phrase_is_flagged_wherever_it_was(name):
    words = TEXTS[name].split()
    texts = [" ".join(words[:at] + words[at + 3 :]) for at in range(len(words) - 2)]
    assert [text for text in texts if not is_flagged(aligned(heard(name), text))] == []


def test_words_that_stretch_over_a_missing_phrase_are_flagged(monkeypatch):
    monkeypatch.setattr(force, "_STRICT", 9)  # so that any text fits, as it may in quick speech of a strange language
    assert not aligned(heard("leisure"), TEXTS["leisure"]).notes
    timeline = aligned(heard("leisure"), TEXTS["leisure"].replace("had then leisure ", ""))
    assert any("more is said" in note.message and 1.5 < note.start < 2.8 for note in timeline.notes)


@pytest.mark.parametrize(("sounds", "flagged"), [("IY EH AE AA AO UW", False), ("IY T AA K UW S", True)])
def test_a_glide_through_vowels_is_one_syllable_and_not_missing_text(sounds, flagged):
    free = [Span(PHONE_INDEX[phone], 8 * at, 8 * at + 8) for at, phone in enumerate(sounds.split())]
    word = force.Stretch(0, [Span(PHONE_INDEX["AA"], 0, 48)])
    assert bool(list(crowded_words([word], free))) == flagged


# Not "laid": l looks like the n of "been" before it, so it fits fairly well.
@pytest.mark.parametrize(("word", "phone"), [("raid", "R"), ("wade", "W"), ("fade", "F")])
def test_a_phone_that_fits_badly_has_less_confidence(word, phone):
    right, wrong = (aligned(heard("amiable"), TEXTS["amiable"].replace("made", its)) for its in ("made", word))
    said, written = (next(p for p in line.phones if p.start == line.words[5].start) for line in (right, wrong))
    assert (said.phoneme, written.phoneme) == ("M", phone)
    assert written.confidence < said.confidence - 0.15

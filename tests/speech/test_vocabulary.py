"""The prior from English words: what it mends, and what it must leave alone."""

import numpy as np
import pytest

from lipwright.model.phones import PHONE_INDEX, PHONES
from lipwright.speech.decode import decode
from lipwright.speech.vocabulary import with_likely_words

# "remember the number", where the listener leans to n and d for an m and a b
MISHEARD = "SIL R IH N/M EH M B ER DH AX N AH M D/B ER SIL"
MEANT = "SIL R IH M EH M B ER DH AX N AH M B ER SIL"


def chances_of(sounds):
    """Eight frames for each. Of two with a slash between them, the first is a little likelier."""
    rows = np.full((len(sounds.split()), len(PHONES)), 1e-4, np.float32)
    for row, sound in zip(rows, sounds.split(), strict=True):
        for phone, chance in zip(sound.split("/"), (0.7, 0.3), strict=False):
            row[PHONE_INDEX[phone]] = chance
    return (rows / rows.sum(1, keepdims=True)).repeat(8, 0)


def spelled(chances):
    return " ".join(PHONES[span.phone] for span in decode(chances))


def test_a_doubtful_closure_is_found_from_its_word():
    assert spelled(chances_of(MISHEARD)) == MISHEARD.replace("/M", "").replace("/B", "")
    assert spelled(with_likely_words(chances_of(MISHEARD))) == MEANT


def test_a_doubtful_closure_that_spoils_a_word_goes():
    heard = chances_of("SIL AX N AH DH ER M/N AY T AX G OW SIL DH AX M AO R M/N IH NG SIL")
    assert "M AO R N IH NG" in spelled(with_likely_words(heard))


def test_a_made_up_name_among_english_words_keeps_its_sounds():
    line = f"{MEANT} Z AO P UW G L AY B SIL"
    assert spelled(with_likely_words(chances_of(line))) == line


def test_speech_that_is_not_english_is_left_as_it_was_heard():
    japanese = chances_of("SIL K OW N/M IY CH IY W AA G EH NG K IY D/B EH S UW K AA SIL")
    assert with_likely_words(japanese) == pytest.approx(japanese, abs=1e-6)
    assert (with_likely_words(chances_of(MISHEARD), "de") == chances_of(MISHEARD)).all()


def test_every_phrase_of_a_long_recording_is_mended():
    heard = chances_of(" ".join([MISHEARD] * 60))
    assert spelled(with_likely_words(heard)) == " ".join([MEANT] * 60).replace("SIL SIL", "SIL")


def test_any_probabilities_stay_probabilities_with_the_same_silence():
    rng = np.random.default_rng(0)
    for _ in range(60):
        runs = rng.dirichlet(np.full(len(PHONES), rng.choice([0.005, 0.05, 1])), rng.choice([1, 2, 30, 300]))
        chances = np.repeat(runs, rng.integers(1, 9, len(runs)), axis=0).astype(np.float32)
        moved = with_likely_words(chances)
        assert moved.min() >= 0 and moved.sum(1) == pytest.approx(1, abs=1e-4)
        assert (moved[:, PHONE_INDEX["SIL"]] == chances[:, PHONE_INDEX["SIL"]]).all()

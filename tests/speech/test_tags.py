import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lipwright
from lipwright.media import audio
from lipwright.model.emotions import WORDS
from lipwright.model.errors import LipwrightError
from lipwright.motion import EXPRESSIONS, Style
from lipwright.speech import script, tags

SOUND = audio.load(lipwright.__path__[0] + "/data/demo.flac")
SAID = "He might even have been made amiable himself"


def meant(text):
    parsed = script.parse(text).tags
    return [(WORDS[tag.name].expression, round(tag.intensity * WORDS[tag.name].intensity, 2)) for tag in parsed]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[angry] Go.", [("scowl", 1)]),
        ("[ Happy : 0,5 ] Go.", [("smile", 0.5)]),
        ("[Sorrow] [Fun] [relaxed]", [("sadness", 1), ("relaxed", 1), ("relaxed", 1)]),
        ("[slightly angry]", [("scowl", 0.5)]),
        ("[annoyed] [very annoyed]", [("scowl", 0.55), ("scowl", 1)]),
        ("[whispers nervously]", [("whisper", 1), ("fear", 0.5)]),
        ("[in a disgusted voice]", [("disgust", 1)]),
        ("GUARD (to Mira, angrily): Go.", [("scowl", 1)]),
        ("Well *sighs* go.", [("tired", 0.6)]),
        ("Well <laugh> go.", [("laugh", 1)]),
        ('<mstts:express-as style="cheerful">Go</mstts:express-as>', [("smile", 1), ("neutral", 1)]),
        ('<amazon:effect name="whispered">Go</amazon:effect>', [("whisper", 1), ("neutral", 1)]),
        ("I am not *happy* or *nervous* (and I was happy then). Happy: go <i>on</i>", []),
        ("[not angry] [sad music] [audience laughs] [color=warm] [/b] [take 2]", []),
        ("[emotion=angry] [Tone: very sad] [a beat, sadly]", [("scowl", 1), ("sadness", 1), ("sadness", 1)]),
        (
            "[angry:70%] [angry 0.5] [angry:70] [/angry]",
            [("scowl", 0.7), ("scowl", 0.5), ("scowl", 0.7), ("neutral", 1)],
        ),
    ],
)
def test_tags_as_people_write_them(text, expected):
    assert meant(text) == expected


def test_every_word_means_an_expression_and_every_expression_is_a_word():
    assert {meaning.expression for meaning in WORDS.values()} == set(EXPRESSIONS)
    assert all(WORDS[name] == (name, 1) for name in EXPRESSIONS)


def test_a_laugh_passes_and_leaves_the_emotion_that_it_interrupts():
    timeline = lipwright.align(SOUND, text="[sad] He might even [laughs] have been made amiable himself")
    sad, laugh = timeline.expressions
    have = timeline.words[[word.text for word in timeline.words].index("have")]
    assert sad == ("sad", 1, 0, timeline.duration)
    assert laugh.start < have.start < laugh.end < timeline.duration - 1
    assert not timeline.notes


def test_a_tag_that_is_not_understood_is_noted_once_and_markup_is_not():
    text = "[b]He[/b] might [zorp] even [pause] have [zorp] [color=red]been[/color] [00:12] made amiable himself"
    timeline = lipwright.align(SOUND, text=text)
    (note,) = timeline.notes
    assert note.kind == "expression" and "[zorp]" in note.message
    assert timeline.words[1].start < note.start <= timeline.words[2].start


@pytest.mark.parametrize("rig", ["arkit", "vrm"])
def test_a_word_shows_its_expression_in_a_tag_and_in_a_style(rig):
    def weights(text, **style):
        clip = lipwright.bake(SOUND, text=text, rig=rig, style=Style(**style))
        assert not clip.timeline.notes
        return clip.weights

    assert (weights(f"[angry] {SAID}") == weights(f"[scowl] {SAID}")).all()
    assert np.allclose(
        weights(SAID, expression="A little Disgusted"), weights(SAID, expression="disgust", intensity=0.5)
    )
    assert np.abs(weights(SAID, expression="disgusted") - weights(SAID)).max() > 0.4
    with pytest.raises(LipwrightError, match="no expression called"):
        weights(SAID, expression="angry zorp")


def test_a_rig_files_own_expression_wins_over_the_word(tmp_path):
    (tmp_path / "own.toml").write_text('base = "arkit"\n[expressions]\nangry = { cheekPuff = 0.6 }\n')
    shown = lipwright.Mapper(tmp_path / "own.toml").map({}, expression="angry")
    assert {name for name, weight in shown.items() if weight} == {"cheekPuff"}


PIECES = ["word", "[angry]", "[laughs]", "[neutral]", "(sadly)", "*gasps*", "<sigh>", "</emotion>", "[zorp]", "{x}"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.floats(0.05, 20), st.data())
def test_tags_are_placed_in_order_inside_the_line(pieces, duration, data):
    written = script.parse(" ".join(pieces))
    count = len(written.tokens)
    starts = {at: duration * at / count for at in range(count) if data.draw(st.booleans())}
    spans = tags.placed(written.tags, [token.sure for token in written.tokens], starts, duration)
    assert all(0 <= span.start < span.end <= duration and span.name != "neutral" for span in spans)
    assert [span.start for span in spans] == sorted(span.start for span in spans)
    assert sum(span.name in ("laughs", "gasps", "sigh") for span in spans) == sum(tag.brief for tag in written.tags)

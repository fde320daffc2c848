"""A word that another aligner did not know keeps its closures."""

from dataclasses import replace
from pathlib import Path

import pytest

import lipwright
from lipwright.formats.timings import textgrid

LINE = Path(__file__).parents[1] / "data" / "amiable.flac"


@pytest.fixture(scope="module")
def heard():
    return lipwright.align(LINE)


def without(timeline, text, path, spelled=None):
    """A TextGrid of the timeline with "spn" for that word, as the Montreal Forced Aligner writes one."""
    (word,) = (word for word in timeline.words if word.text == text)
    phones = [phone for phone in timeline.phones if not word.start <= phone.start < word.end]
    phones = sorted([*phones, phones[0]._replace(phoneme="VOC", start=word.start, end=word.end)], key=lambda p: p.start)
    grid = textgrid.dumps(replace(timeline, phones=tuple(phones))).replace('"VOC"', '"spn"')
    path.write_text(grid.replace(text, spelled or text), "utf-8")
    return word


def closures(timeline, word):
    return [phone.start for phone in timeline.phones if phone.viseme == "PP" and word.start <= phone.start < word.end]


@pytest.mark.parametrize("spelled", ["amiable", "<unk>"])
def test_it_is_listened_to_and_the_rest_stands(heard, tmp_path, spelled):
    word = without(heard, "amiable", tmp_path / "a.TextGrid", spelled)
    timeline = lipwright.align(LINE, timing=tmp_path / "a.TextGrid")
    assert len(closures(heard, word)) == 2
    assert closures(timeline, word) == pytest.approx(closures(heard, word), abs=0.03)
    before = [[phone[:3] for phone in line.phones if phone.end <= word.start] for line in (timeline, heard)]
    assert (before[0], timeline.notes) == (before[1], ())


def test_without_audio_it_is_sounded_out_or_else_reported(heard, tmp_path):
    word = without(heard, "amiable", tmp_path / "a.TextGrid")
    assert len(closures(lipwright.align(tmp_path / "a.TextGrid"), word)) == 2
    without(heard, "amiable", tmp_path / "b.TextGrid", "<unk>")
    assert "did not know the word" in lipwright.align(tmp_path / "b.TextGrid").notes[0].message


def test_a_laugh_stays_a_laugh(tmp_path):
    (tmp_path / "a.tsv").write_text("0.3\t0.5\tHH\n0.5\t1.5\tlaugh\n1.5\t3\tAA\n", "utf-8")
    assert "VOC" in [phone.phoneme for phone in lipwright.align(LINE, timing=tmp_path / "a.tsv").phones]

"""The timing formats that are written as well as read."""

import random
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

import consumers
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright.formats.timings import read_timing, save_timeline, timeline_json
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import PHONES
from lipwright.model.timeline import Direction, Expression, Note, Phone, Prosody, Timeline, Turn, Word, fill_gaps

VERSION_1 = Path(__file__).with_name("version1.timeline.json")
WORDS = ["Hello,", 'say "no"', "naïve", "rest", "你好", "it's", "xmin = 3", "traveller"]


def random_timeline(seed):
    chance = random.Random(seed)
    edges = [time / 1000 for time in accumulate(chance.randint(1, 300) for _ in range(60))]
    phones = [Phone(chance.choice(PHONES), start, end) for start, end in pairwise(edges)]
    words = [Word(chance.choice(WORDS), start, end) for start, end in zip(edges[::6], edges[4::6], strict=True)]
    return Timeline(fill_gaps(phones, edges[-1]), tuple(words))


def saved(timeline, path):
    save_timeline(timeline, path)
    return read_timing(path)


@pytest.mark.parametrize("suffix", ["json", "tsv", "TextGrid", "phn"])
def test_phones_round_trip(tmp_path, suffix):
    for timeline in map(random_timeline, range(15)):
        assert saved(timeline, tmp_path / f"line.{suffix}").phones == timeline.phones


@pytest.mark.parametrize("suffix", ["json", "TextGrid", "wrd"])
def test_words_round_trip(tmp_path, suffix):
    for timeline in map(random_timeline, range(15)):
        assert saved(timeline, tmp_path / f"line.{suffix}").words == timeline.words


def test_tsv_has_four_columns_and_no_gaps(tmp_path):
    phones = [Phone("B", 0.1, 0.2), Phone("T", 0.2, 0.2001), Phone("IY", 0.2001, 0.35)]
    save_timeline(Timeline(fill_gaps(phones, 0.5)), tmp_path / "line.tsv")
    assert (tmp_path / "line.tsv").read_bytes() == (
        b"0.000\t0.100\tSIL\tsil\n0.100\t0.200\tB\tPP\n0.200\t0.350\tIY\tI\n0.350\t0.500\tSIL\tsil\n"
    )


def test_version_1_opens():
    timeline = read_timing(VERSION_1)
    assert replace(timeline, prosody=None) == Timeline(
        phones=(Phone("SIL", 0, 0.01), Phone("M", 0.01, 0.025, 0.5), Phone("AE", 0.025, 0.05, 0.9375)),
        words=(Word("Mä!", 0.01, 0.05, 0.75),),
        expressions=(Expression("smile", 0.8, 0, 0.05),),
        text="[smile] Mä!",
        notes=(Note("clipping", 0.02, 0.03, "The sound clips."),),
        audio_digest="0123456789abcdef0123456789abcdef",
    )
    assert timeline.prosody.loudness.tolist() == [-60, -12.5, -3.25, 0, -1]
    assert timeline.prosody.band_loudness.tolist() == [-70, -20.5, -4.25, -1, -2]
    assert timeline.prosody.pitch.tolist() == [0, 110.5, 112, 115.25, 0]
    assert timeline.prosody.effort is None
    upgraded = VERSION_1.read_text("utf-8").replace('"version": 1', '"version": 2')
    assert timeline_json.dumps(timeline) == upgraded.replace('  "notes"', '  "directions": [],\n  "notes"')


SPANS = st.lists(st.integers(0, 10**7), min_size=2, max_size=2, unique=True).map(lambda ms: sorted(t / 1e3 for t in ms))
NAMES = st.text(st.characters(exclude_categories=["Cs"]), min_size=1).map(str.strip).filter(bool)
SETTINGS = st.one_of(
    st.fixed_dictionaries(
        {"kind": st.sampled_from(["jaw", "lips", "acting", "blink", "nod"]), "strength": st.sampled_from([0, 0.35, 2])}
    ),
    st.fixed_dictionaries({"kind": st.just("glance"), "left": st.integers(-60, 60), "up": st.integers(-45, 45)}),
    st.fixed_dictionaries({"kind": st.just("drawing"), "drawing": NAMES}),
)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(SPANS, SETTINGS)), NAMES, st.lists(st.tuples(NAMES, SPANS)), st.none() | NAMES | st.just(""))
def test_directions_and_turns_round_trip(directions, speaker, turns, transcript):
    timeline = replace(
        random_timeline(0),
        directions=tuple(Direction(start=start, end=end, **rest) for (start, end), rest in directions),
        speaker=speaker,
        turns=tuple(sorted((Turn(name, *span) for name, span in turns), key=lambda turn: turn.start)),
        transcript=transcript,
    )
    assert timeline_json.loads(timeline_json.dumps(timeline)) == timeline


def test_effort_is_stored():
    prosody = Prosody(*np.zeros((3, 3)), np.array([0, 0.512, 1]))
    again = timeline_json.loads(timeline_json.dumps(replace(random_timeline(0), prosody=prosody)))
    assert again.prosody.effort == pytest.approx(prosody.effort)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('"kind": "wink", "duration": 1', "'wink' is no kind of direction.*blink"),
        ('"kind": "jaw", "duration": 1, "strength": 50', "strength of the jaw direction at 0.5 s.*0 to 2"),
        ('"kind": "blink", "duration": 0', "duration above 0"),
        ('"kind": "drawing", "duration": 1', "names no drawing"),
    ],
)
def test_a_direction_that_cannot_be_followed_is_refused(read, entry, message):
    entries = f'"directions": [{{"start_time": 0.5, {entry}}}], "notes"'
    with pytest.raises(LipwrightError, match=message):
        read(VERSION_1.read_text("utf-8").replace('"notes"', entries))


def test_saving_again_changes_nothing():
    chance = np.random.default_rng(1)
    edges = np.cumsum(chance.uniform(0.001, 0.3, 200))
    phones = fill_gaps((Phone("AA", *span, np.float32(0.3)) for span in pairwise(edges)), edges[-1])
    text = timeline_json.dumps(Timeline(phones, prosody=Prosody(*chance.uniform(-80, 500, (3, 50))), drawn=True))
    again = timeline_json.loads(text)
    assert again.drawn
    assert len(again.phones) == len(phones)
    assert timeline_json.dumps(again) == text


def test_a_phone_deleted_by_hand_becomes_silence(read):
    text = "".join(line for line in VERSION_1.read_text("utf-8").splitlines(keepends=True) if '"M",' not in line)
    assert [phone[:3] for phone in read(text).phones] == [("SIL", 0, 0.025), ("AE", 0.025, 0.05)]


def test_a_newer_version_is_refused(read):
    with pytest.raises(LipwrightError, match=r"timing\.dat.*version 3.*Upgrade"):
        read(VERSION_1.read_text("utf-8").replace('"version": 1', '"version": 3'))


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(LipwrightError, match=r"line\.doc.*textgrid"):
        save_timeline(random_timeline(0), tmp_path / "line.doc")


PRAAT = """
Read from file: "ours.TextGrid"
for tier to 3
    count = Get number of intervals: tier
    for interval to count
        label$ = Get label of interval: tier, interval
        start = Get start time of interval: tier, interval
        appendInfoLine: tier, tab$, fixed$(start, 6), tab$, label$
    endfor
endfor
Save as text file: "long.TextGrid"
Save as short text file: "short.TextGrid"
"""


def test_praat_reads_our_textgrid_and_we_read_its(tmp_path):
    timeline = random_timeline(3)
    # Praat would drop the interval after one of no length.
    first = timeline.words[0]
    save_timeline(replace(timeline, words=(Word("um", 0, 0), *timeline.words)), tmp_path / "ours.TextGrid")
    (tmp_path / "check.praat").write_text(PRAAT, "utf-8")
    output = consumers.run(consumers.program("praat"), "--run", "--no-pref-files", "--utf8", tmp_path / "check.praat")
    seen = [(tier, float(start), label) for tier, start, label in (row.split("\t") for row in output.splitlines())]
    spoken = [phone for phone in timeline.phones if phone.phoneme != "SIL"]
    assert ("1", first.start, first.text) in seen
    assert [row for row in seen if row[2]] == [
        *(("1", word.start, word.text) for word in timeline.words),
        *(("2", phone.start, phone.phoneme) for phone in spoken),
        *(("3", phone.start, phone.viseme) for phone in spoken),
    ]
    for layout in ("long", "short"):
        path = tmp_path / f"{layout}.TextGrid"
        assert path.read_bytes().startswith(b"\xfe\xff")  # UTF-16
        assert (read_timing(path).phones, read_timing(path).words) == (timeline.phones, timeline.words)

"""Each speaker of a scene says their own lines, and only those."""

import numpy as np
import pytest
from conversations import OVERLAP, RATE, scene, screenplay, subtitles, textgrid
from hypothesis import given, settings
from hypothesis import strategies as st

import lipwright
from lipwright import LipwrightError
from lipwright.scenes.intervals import Intervals

FORMS = {
    "srt": subtitles,
    "brackets": lambda: subtitles("- [{}] <i>{}</i>"),
    "vtt": lambda: "WEBVTT\n\n" + subtitles("<v.loud {}>{}</v>"),
    "late subtitles": lambda: subtitles(shift=0.3),
    "screenplay": screenplay,
    "labels": lambda: "\n".join(f"{turn.speaker}: {turn.text}" for turn in scene()[1]),
    "phone tiers": lambda: textgrid(words="{} - words", phones="{} - phones"),
    "word tiers": lambda: textgrid(words="words@{}"),
    "a tier each": lambda: textgrid(lines="{}"),
}


@pytest.fixture
def parts(tmp_path):
    def aligned(content, call=lipwright.align_scene, **options):
        (tmp_path / "script").write_text(content, "utf-8")
        return call(scene()[0], sample_rate=RATE, timing=tmp_path / "script", **options)

    return aligned


def own(speaker):
    return [turn for turn in scene()[1] if turn.speaker == speaker]


def strays(timeline, turns):
    """The seconds for which it speaks outside these turns."""
    lines = Intervals.of((turn.span[0] - 0.15, turn.span[1] + 0.15) for turn in turns)
    spoken = Intervals.of(phone[1:3] for phone in timeline.phones if phone.phoneme != "SIL")
    return sum(end - start for start, end in spoken.without(lines).stretches)


def closures_kept(timeline, turns):
    """For each p, b and m of the turns, whether the timeline shuts the lips within 0.1 s of it."""
    shut = Intervals.of(phone[1:3] for phone in timeline.phones if phone.viseme == "PP")
    return [bool(shut.within(p.start - 0.1, p.end + 0.1)) for turn in turns for p in turn.phones if p.viseme == "PP"]


@pytest.mark.parametrize("form", FORMS)
def test_each_says_their_own_lines_through_the_overlap_too(parts, form):
    timelines = parts(FORMS[form]())
    assert list(timelines) == ["ADA", "MAX"]
    for (speaker, timeline), other in zip(timelines.items(), ("MAX", "ADA"), strict=True):
        assert timeline.speaker == speaker and timeline.duration == pytest.approx(len(scene()[0]) / RATE)
        assert strays(timeline, own(speaker)) < 0.2 and all(closures_kept(timeline, own(speaker)))
        assert [word.text for word in timeline.words] == [word.text for turn in own(speaker) for word in turn.words]
        assert {turn.speaker for turn in timeline.turns} == {other}
        heard = sum(turn.end - turn.start for turn in timeline.turns)
        assert heard == pytest.approx(sum(turn.span[1] - turn.span[0] for turn in own(other)), rel=0.15)


def test_a_listener_s_mouth_is_still_and_a_quiet_speaker_s_opens_fully():
    samples, turns = scene()
    start, end = turns[1].span
    quiet = samples.copy()
    quiet[round((start - 0.1) * RATE) : round((end + 0.3) * RATE)] *= 0.1
    peaks = []
    for sound in (samples, quiet):
        for speaker, timeline in lipwright.align_scene(sound, sample_rate=RATE, text=screenplay()).items():
            clip = lipwright.bake(timeline, style=lipwright.Style(acting=0))
            jaw = clip.curves["jawOpen"][(clip.times > start + 0.3) & (clip.times < end - 0.3)]
            assert jaw.max() < 0.02 if speaker == "ADA" else jaw.max() > 0.2
        peaks.append(np.mean(jaw))
    assert peaks[1] == pytest.approx(peaks[0], rel=0.1)


def test_one_timeline_needs_a_speaker(parts):
    with pytest.raises(LipwrightError, match=r"several speakers: ADA, MAX.*--speaker"):
        parts(subtitles(), lipwright.align)
    with pytest.raises(LipwrightError, match="no speaker Kim, but ADA, MAX"):
        parts(subtitles(), lipwright.align, speaker="Kim")
    assert parts(subtitles(), lipwright.bake, speaker="max").timeline.speaker == "MAX"


@pytest.mark.parametrize("form", ["srt", "screenplay", "phone tiers"])
def test_all_gives_one_face_every_line(parts, form):
    timeline = parts(FORMS[form](), lipwright.align, speaker="all")
    assert all(closures_kept(timeline, scene()[1][:3])) and not timeline.turns and not timeline.speaker
    assert not {"ADA", "MAX", "door"} & {word.text for word in timeline.words}


@pytest.mark.parametrize("form", ["{1}", "{}: {}"])
@pytest.mark.parametrize("speaker", ["ADA", "MAX"])
def test_with_one_character_s_subtitles_the_face_rests_outside_the_cues(parts, speaker, form):
    timeline = parts(subtitles(form, own(speaker)), lipwright.align)
    assert strays(timeline, own(speaker)) < 0.2 and all(closures_kept(timeline, own(speaker)[:1]))
    others = Intervals.of(turn[1:] for turn in timeline.turns)
    assert others.within(*scene()[1][speaker == "ADA"].span) and not others.within(*own(speaker)[0].span)


def said_as_label(turn):
    first, second, rest = turn.text.split(" ", 2)
    return turn._replace(speaker=f"{first} {second}".upper(), text=rest)


def test_a_label_that_is_spoken_names_nobody(parts):
    turns = scene()[1]
    text = "\n".join(f"{turn.speaker}: {turn.text}" for turn in map(said_as_label, turns[:3]))
    line = lipwright.align(scene()[0], sample_rate=RATE, text=text)
    assert [word.text for word in line.words[:3]] == ["HE", "WAS", "not"]
    # Among real names, its words stay with the speaker before it.
    timelines = parts(subtitles(turns=[turns[0], turns[1], said_as_label(turns[2])._replace(), turns[3]]))
    assert list(timelines) == ["ADA", "MAX"] and "MISTER" in [word.text for word in timelines["MAX"].words]


def test_those_who_are_not_in_this_recording_get_no_timeline():
    later = "\nEXT. STREET - DAY\n\nKIM\nNobody told me that the bridge would be closed until Thursday.\n"
    assert list(lipwright.align_scene(scene()[0], sample_rate=RATE, text=screenplay() + later)) == ["ADA", "MAX"]


def test_a_line_that_is_said_in_other_words_stays_its_speaker_s(parts):
    turns = list(scene()[1])
    turns[2] = turns[2]._replace(text="Quick, fetch six jugs of cider.")
    for script in (screenplay(turns), subtitles(turns=turns)):
        ada = parts(script)["ADA"]
        assert np.mean(closures_kept(ada, turns[2:3])) > 0.7 and strays(ada, own("ADA")) < OVERLAP


def test_subtitles_in_another_language_still_say_who_speaks_when(parts):
    turns = [turn._replace(text="Это совсем другие слова.") for turn in scene()[1]]
    for speaker, timeline in parts(subtitles(turns=turns)).items():
        assert strays(timeline, own(speaker)) < 0.2 and np.mean(closures_kept(timeline, own(speaker)[:1])) > 0.7


def test_subtitles_at_the_wrong_times_are_used_for_their_words(parts):
    samples = np.concatenate([np.zeros(9 * RATE, np.float32), scene()[0]])
    path = parts(subtitles(), lambda _, *, timing, **__: timing)
    ada = lipwright.align_scene(samples, sample_rate=RATE, timing=path)["ADA"]
    assert ada.words[0].start == pytest.approx(9 + own("ADA")[0].words[0].start, abs=0.1)
    assert any("do not fit" in note.message for note in ada.notes)


def test_speakers_may_have_different_languages():
    """Spanish rules read these English words badly, and must not be used for the other speaker's."""
    timelines = lipwright.align_scene(scene()[0], sample_rate=RATE, text=screenplay(), language={"max": "es"})
    assert [word.text for word in timelines["ADA"].words] == [word.text for turn in own("ADA") for word in turn.words]
    assert all(strays(timeline, own(speaker)) < OVERLAP for speaker, timeline in timelines.items())


def test_a_tag_ends_with_its_speech(parts):
    turns = list(scene()[1])
    turns[0] = turns[0]._replace(text=f"(angry)\n{turns[0].text}")
    timelines = parts(screenplay(turns))
    (angry,) = timelines["ADA"].expressions
    assert (angry.start, angry.end) == pytest.approx(turns[0].span, abs=0.4) and not timelines["MAX"].expressions


def test_a_line_for_both_moves_both(parts):
    first, second, *rest = scene()[1]
    timelines = parts(subtitles(turns=[first, second._replace(speaker="BOTH"), *rest]))
    assert list(timelines) == ["ADA", "MAX"] and all(all(closures_kept(it, [second])) for it in timelines.values())


def test_subtitles_alone_give_each_speaker_their_cues(tmp_path):
    (tmp_path / "scene.srt").write_text(subtitles(), "utf-8")
    timelines = lipwright.align_scene(tmp_path / "scene.srt")
    assert len({timeline.duration for timeline in timelines.values()}) == 1
    assert all(it.words and it.turns and strays(it, own(speaker)) == 0 for speaker, it in timelines.items())


STRETCHES = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=8)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(STRETCHES, STRETCHES)
def test_intervals_act_as_sets_of_moments(first, second):
    def moments(stretches):
        return {moment for start, end in stretches for moment in range(start, end)}

    one, other = Intervals.of(first), Intervals.of(second)
    assert moments(one.without(other).stretches) == moments(first) - moments(second)
    assert moments(one.within(10, 30)) == moments(first) & set(range(10, 30))
    assert one.mirrored().mirrored() == one

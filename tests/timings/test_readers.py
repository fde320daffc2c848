"""Other tools' timing files. Most say "my boy": M 0.1 AY 0.2 B 0.4 OY 0.5, until 0.8."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lipwright.model.errors import LipwrightError
from lipwright.model.timeline import MAX_SECONDS

TIMES = [(0.1, 0.2), (0.2, 0.4), (0.4, 0.5), (0.5, 0.8)]
SAID = [(phone, *span) for phone, span in zip(["M", "AY", "B", "OY"], TIMES, strict=True)]
WORDS = [("my", 0.1, 0.4), ("boy", 0.4, 0.8)]


def spans(labels):
    return zip(labels.split(), TIMES, strict=True)


def rows(pattern, labels="m ay b oy", scale=1):
    numbers = ((label, *(round(time * scale, 3) for time in (a, b, b - a))) for label, (a, b) in spans(labels))
    return "".join(pattern.format(label=label, a=a, b=b, d=d) + "\n" for label, a, b, d in numbers)


def listed(labels):
    return json.dumps([{"phoneme": p, "start_time": a, "duration": b - a} for p, (a, b) in spans(labels)], indent=1)


def grid(**tiers):
    text = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n{len(tiers) + 1}\n'
    text += '"TextTier"\n"tones"\n0\n1\n1\n0.3\n"H*"\n'
    for name, marks in tiers.items():
        text += f'"IntervalTier"\n"{name}"\n0\n1\n{len(marks)}\n' + "".join(f'{a}\n{b}\n"{p}"\n' for p, a, b in marks)
    return text


def gentle(*more):
    def word(text, start, end, *phones):
        phones = [{"duration": duration, "phone": phone} for phone, duration in phones]
        return {"alignedWord": text, "case": "success", "word": text, "start": start, "end": end, "phones": phones}

    words = [word("my", 0.1, 0.4, ("m_B", 0.1), ("ay_E", 0.2)), word("boy", 0.4, 0.8, ("b_B", 0.1), ("oy_E", 0.3))]
    return json.dumps({"transcript": "my boy", "words": [*words, *more]}, indent=1)


PHONE_FILES = {
    "arpabet list": listed("M AY1 B OY1"),
    "ipa list": listed("m ˈaɪ b ɔɪ"),
    "wrapped list": json.dumps(
        {"phonemes": [{"phone": p, "startMs": a * 1000, "endMs": b * 1000} for p, a, b in SAID]}, indent=1
    ),
    "table": "phoneme,start_time,duration\n" + rows("{label},{a},{d}"),
    "european table": "Take 3\n\nStart;End;Phone\n" + rows("{a};{b};{label}").replace(".", ","),
    "rows": rows("{a}\t{b}\t{label}\tPP"),
    "rows with commas": rows('{a},{b},"{label}"'),
    "rows with decimal commas": rows("{a}\t{b}\t{label}").replace(".", ","),
    "aligner's textgrid": grid(
        **{"Ann - words": [("<eps>", 0, 0.1), *WORDS], "Ann - phones": [(p, *t) for p, t in spans("mʲ aj b ɔj")]}
    ),
    "sampa textgrid": grid(MAU=[("<p:>", 0, 0.1), *((p, *t) for p, t in spans("m aI b OI"))]),
    "aligner's csv": "Begin,End,Label,Type,Speaker\n"
    + "".join(f"{a},{b},{word},words,Wordsworth\n" for word, a, b in WORDS)
    + rows("{a},{b},{label},phones,Wordsworth"),
    "aligner's json": json.dumps(
        {
            "tiers": {
                name: {"type": "interval", "entries": [[a, b, label] for label, a, b in marks]}
                for name, marks in (("words", WORDS), ("phones", SAID))
            }
        },
        indent=1,
    ),
    "aligner's csv, retyped": "Begin;End;Label;Type;Speaker\n"
    + rows("{a};{b};{label};phones;Bo").replace(".", ",").replace("phones;Bo", "Phones;BO.", 1),
    "table with a total": "phoneme,start_time,duration\n" + rows("{label},{a},{d}") + "Total,1.2,0.7\n",
    "praat's table": "tmin\ttier\ttext\ttmax\n" + rows("{a}\tphones\t{label}\t{b}"),
    "gentle": gentle(),
    "htk": "0 1000000 sil\n" + rows("{a:.0f} {b:.0f} {label} -301.5", scale=1e7),
    "hts": rows("{a:.0f} {b:.0f} x^x-{label}+x=x@1_2/A:0;1|2", scale=1e7),
    "festival": "#\n0.1 125 pau\n" + rows("{b} 125 {label}"),
    "cslu": "MillisecondsPerFrame: 10.0\nEND OF HEADER\n" + rows("{a:.0f} {b:.0f} {label}", "m aI b >i", 100),
}
AZURE = [(21, 0.1), (11, 0.2), (21, 0.4), (10, 0.5), (0, 0.8)]
POLLY = [("word", "my", 100), ("viseme", "p", 100), ("viseme", "a", 200), ("word", "boy", 400)]
POLLY += [("viseme", "p", 400), ("viseme", "O", 500), ("viseme", "sil", 800), ("sentence", "my boy", 0)]
VISEME_FILES = {
    "azure": json.dumps([{"privAudioOffset": round(at * 1e7), "privVisemeId": id} for id, at in AZURE], indent=1),
    "azure in milliseconds": json.dumps([{"offset": at * 1000, "id": id} for id, at in AZURE], indent=1),
    "polly": "\n".join(json.dumps({"time": at, "type": kind, "start": 3, "value": value}) for kind, value, at in POLLY),
    "oculus": listed("PP aa PP oh"),
}
CHARACTERS = list(zip("my boy", [0.1, 0.2, 0.4, 0.4, 0.5, 0.6], [0.2, 0.4, 0.4, 0.5, 0.6, 0.8], strict=True))
TIMED = [{"word": f" {word}", "start": start, "end": end} for word, start, end in WORDS]
PIECES = [(" my", 100, 400), (" b", 400, 500), ("oy", 500, 800)]
WORD_FILES = {
    "whisper": json.dumps({"text": " my boy", "segments": [{"start": 0, "end": 1, "text": "", "words": TIMED}]}),
    "whisper's service": json.dumps({"words": TIMED, "segments": [{"start": 0, "end": 1, "text": "my boy"}]}),
    "whisper.cpp": json.dumps(
        {"transcription": [{"offsets": {"from": a * 1000, "to": b * 1000}, "text": word} for word, a, b in WORDS]}
    ),
    "whisper.cpp's pieces": json.dumps(
        {"transcription": [{"offsets": {"from": a, "to": b}, "text": piece} for piece, a, b in PIECES]}
    ),
    "whisper.cpp's csv": "start,end,text\n" + "".join(f'{a},{b},"{piece}"\n' for piece, a, b in PIECES),
    "whisper.cpp's srt": "\n".join(
        f"{n}\n00:00:00,{a} --> 00:00:00,{b}\n{piece}\n" for n, (piece, a, b) in enumerate(PIECES, 1)
    ),
    "whisper's tsv": "start\tend\ttext\n100\t400\tmy\n400\t800\tboy\n",
    "whisper.cpp's csv, saved again": "start,end,text\n" + "".join(f"{a}.0,{b}.0,{p}\n" for p, a, b in PIECES),
    "whisper's tsv, with a stray space": "start\tend\ttext\n100\t400\t my\n400\t800\tboy\n",
    "a table in seconds": "start,end,text\n0.1,0.4,my\n0.4,0.8,boy\n",
    "hugging face": json.dumps({"chunks": [{"text": word, "timestamp": span} for word, *span in WORDS]}),
    "elevenlabs": json.dumps(
        {
            "alignment": dict(
                zip(
                    ["characters", "character_start_times_seconds", "character_end_times_seconds"],
                    zip(*CHARACTERS, strict=True),
                    strict=True,
                )
            ),
            "normalized_alignment": None,
        }
    ),
    "elevenlabs streamed": """
        {"alignment": {"chars": ["m", "y", " "], "charStartTimesMs": [100, 200, 400], "charDurationsMs": [100, 200, 0]}}
        {"alignment": {"chars": ["b", "o", "y"], "charStartTimesMs": [0, 100, 200], "charDurationsMs": [100, 100, 200]}}
        {"alignment": null, "isFinal": true}""",
    "srt": "1\n00:00:00,100 --> 00:00:00,400\n<i>my</i>\n\n2\n00:00:00,400 --> 00:00:00,800\n{\\an8}boy\n",
    "vtt": "WEBVTT\n\n00:00.100 --> 00:00.400 line:0\n<v Ann>my\n\nNOTE a\nb\n\ntwo\n00:00.400 --> 00:00.800\nboy\n",
    "rolling vtt": "WEBVTT\n\n00:00.100 --> 00:00.800\nmy<00:00.400><c> boy</c>\n\n00:00.800 --> 00:00.810\nmy boy\n",
    "cslu words": "MillisecondsPerFrame: 1.0\nEND OF HEADER\n0 100 .pau\n100 400 my\n400 800 boy\n",
    "audacity": "0.100000\t0.400000\tmy\n0.400000\t0.800000\tboy\n",
    "textgrid": grid(Ann=WORDS),
}
FILES = PHONE_FILES | VISEME_FILES | WORD_FILES


def spoken(timeline):
    return [phone[:3] for phone in timeline.phones if phone.phoneme != "SIL"]


@pytest.mark.parametrize("name", PHONE_FILES)
def test_phones(read, name):
    timeline = read(PHONE_FILES[name])
    assert (spoken(timeline), timeline.notes) == (SAID, ())


@pytest.mark.parametrize("name", VISEME_FILES)
def test_visemes(read, name):
    timeline = read(VISEME_FILES[name])
    seen = [(phone.viseme, phone.start, phone.end) for phone in timeline.phones if phone.viseme != "sil"]
    assert (seen, timeline.notes) == ([(viseme, *span) for viseme, span in spans("PP aa PP O")], ())


@pytest.mark.parametrize(
    "name", [*WORD_FILES, "polly", "gentle", "aligner's textgrid", "aligner's csv", "aligner's json"]
)
def test_words(read, name):
    timeline = read(FILES[name])
    assert ([word[:3] for word in timeline.words], timeline.text) == (WORDS, "my boy")
    assert bool(timeline.phones) == (name not in WORD_FILES)


@pytest.mark.parametrize("name", FILES)
def test_saved_another_way(read, name):
    text = FILES[name]
    clean = read(text)
    assert read(text.replace("\n", "\r\n"), encoding="utf-8-sig") == clean
    assert read(text.replace("\n", "\r"), encoding="utf-16") == clean
    assert read("\n\n" + text.replace("\n", " \t\n") + "\n\n") == clean
    if name != "vtt":  # where a blank line ends a comment
        assert read(text.replace("\n", "\n\n")) == clean


@pytest.mark.parametrize("name", ["arpabet list", "table", "rows", "gentle", "htk", "azure"])
def test_letter_case(read, name):
    assert spoken(read(FILES[name].upper())) == spoken(read(FILES[name].lower())) == spoken(read(FILES[name]))


def test_worldbet(hasta):
    assert (
        " ".join(phone.phoneme for phone in hasta.phones)
        == "SIL HH AE S T AX SIL L AA SIL V IH S T AH SIL B EY B IY SIL"
    )
    assert [phone[1:3] for phone in hasta.phones if phone.phoneme == "B"] == [(1.63, 1.65), (1.84, 1.91)]
    assert (hasta.duration, hasta.notes) == (2.507, ())


def test_the_file_chooses_the_alphabet(read):
    assert [phone[0] for phone in spoken(read(rows("{a} {b} {label}", "y a sh i")))] == ["Y", "AA", "SH", "IY"]
    assert [phone[0] for phone in spoken(read(rows("{a} {b} {label}", "y ə j i")))] == ["UE", "AX", "Y", "IY"]


@pytest.mark.parametrize(
    ("labels", "phones"),
    [("q v4 x ve2", "CH UE SH UE EH"), ("n i3 x i1", "N IY SH IY"), ("zh ong q iu", "JH UH NG CH Y OW")],
)
def test_pinyin(read, labels, phones):
    timeline = read(grid(phones=[(label, *span) for label, span in spans(labels)]))
    assert (" ".join(phone[0] for phone in spoken(timeline)), timeline.notes) == (phones, ())


@pytest.mark.parametrize(
    ("plain", "normalised", "text"),
    [("你好", "Ni Hao", "你好"), ("мир", "mir", "мир"), ("été", "ete", "été"), ("12", "twelve", "twelve")],
)
def test_elevenlabs_normalised_text_is_used_unless_it_is_romanised(read, plain, normalised, text):
    def alignment(letters):
        times = [index / len(letters) for index in range(len(letters) + 1)]
        return {
            "characters": list(letters),
            "character_start_times_seconds": times[:-1],
            "character_end_times_seconds": times[1:],
        }

    assert read(json.dumps({"alignment": alignment(plain), "normalized_alignment": alignment(normalised)})).text == text


def test_only_pieces_of_one_word_are_joined(read):
    def words(*pieces):
        segments = [{"offsets": {"from": 100 * n, "to": 100 * n + 100}, "text": text} for n, text in enumerate(pieces)]
        return [word[:3] for word in read(json.dumps({"transcription": segments})).words]

    assert words(" Zor", "bl", "ax", ",", " go") == [("Zorblax,", 0, 0.3), ("go", 0.4, 0.5)]
    assert [word[0] for word in words(" OK", "你", "好")] == ["OK", "你", "好"]


def test_whispers_tsv_keeps_speech_with_an_open_quotation_mark(read):
    timeline = read('start\tend\ttext\n0\t900\t"Well, he\n900\t2000\twas not."\n')
    assert [word[1:3] for word in timeline.words] == [(0, 0.9), (0.9, 2)]


def test_a_sentence_that_starts_like_a_phone_is_words(read):
    assert read(grid(Ann=[("i can't think", 0, 1)])).words[0].text == "i can't think"


def test_spikes_last_until_the_next(read):
    assert spoken(read("0.210 0.045 m\n0.300 0.045 ɑ\n0.900 0.045 ʃ\n")) == [
        ("M", 0.21, 0.3),
        ("AA", 0.3, 0.45),
        ("SH", 0.9, 1.05),
    ]


def test_an_overlap_does_not_hide_a_closure(read):
    assert spoken(read("0 0.5 aa\n0.2 0.25 b\n0.25 0.5 iy")) == [("AA", 0, 0.2), ("B", 0.2, 0.25), ("IY", 0.25, 0.5)]


def test_unknown_symbols_take_a_near_look_with_one_warning(read):
    timeline = read(listed("MBX AY1 MBX ☃"))
    assert [phone[0] for phone in spoken(timeline)] == ["M", "AY", "M", "AX"]
    assert [note.message for note in timeline.notes] == [
        "Unknown symbols took the nearest known look: 'MBX' as M, '☃' as AX."
    ]


def test_words_that_a_tool_left_untimed_are_kept(read):
    lost = read(gentle({"case": "not-found-in-audio", "word": "Tom"}))
    assert (lost.text, lost.notes[0].message) == ("my boy Tom", "Gentle did not find 'Tom' in the audio.")
    whisperx = read(json.dumps({"segments": [{"words": [TIMED[0], {"word": "12"}, TIMED[1]]}]}))
    assert [word.text for word in whisperx.words] == ["my", "12 boy"]


def test_highlighted_subtitles_give_word_times(read):
    cues = ["<u>oh</u> my boy", "oh <u>my</u> boy", "oh my <u>boy</u>"]
    text = "\n".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},500\n{cue}\n" for n, cue in enumerate(cues, 1))
    assert [word[:2] for word in read(text).words] == [("oh", 1), ("my", 2), ("boy", 3)]


def marks_at(scale):
    return json.dumps([{"time": at * scale, "type": kind, "value": value} for kind, value, at in POLLY])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (marks_at(10_000), "ticks read as milliseconds"),
        (marks_at(0.001), "seconds read as milliseconds"),
        (rows("{a} {b} {label}", scale=1000), "milliseconds read as seconds"),
        (rows("{a} {b} {label}", scale=16_000), "samples read as seconds"),
        (f"{MAX_SECONDS} {MAX_SECONDS}.1 aa", "limit of 4 hours"),
        ("0.1 0.2 m\n0.4 0.3 ay\n0.4 0.5 b", "from 0.4 s to 0.3 s"),
        ("0.1 0.2 m\n0.2 O.4 ay\n", "line 2"),
        ("#REF!\t0.2\tm\n0.2\t0.4\tay\n", "line 1"),
        ("\t0.2\tm\n0.2\t0.4\tay\n", "line 1"),
        (FILES["arpabet list"].replace("0.1", '"soon"', 1), "\"start_time\" should be a number, and is 'soon'"),
        (FILES["gentle"][:-30], "JSON breaks at line"),
        (FILES["textgrid"][:-8], "missing where the file ends"),
        (FILES["srt"].replace("00,800", "0x,800"), "not a cue's times"),
        (grid(**{"Ann - phones": SAID, "Bo - phones": SAID}), "several speakers .Ann, Bo"),
        (FILES["aligner's csv"] + "1,2,m,phones,Bo", "several speakers .Bo, Wordsworth"),
        (grid(Ann=WORDS, Bo=WORDS), "'Ann', 'Bo'"),
        ('{"text": "", "start": 0, "end": 1}', "no timed phones or words"),
        (grid(**{"Ann - words": WORDS, "Bo - words": WORDS}), "several speakers .Ann, Bo"),
        ("0.1 0.2\n0.2 0.4", "times but no labels"),
        ("Dear diary", "no timing format"),
        ("", "is empty"),
    ],
)
def test_faults_are_named(read, text, cause):
    with pytest.raises(LipwrightError, match=rf"timing\.dat.*{cause}"):
        read(text)


JUNK = [*'"{}[],:;-.\n0 <>', "1e999", "NaN", "null", "-1", "9" * 400, "[]", "{}", '""', "\\ud800", "true"]
HARM = st.tuples(st.integers(0, 100), st.sampled_from(JUNK), st.sampled_from([0, 1, 3, 20]))


@pytest.mark.parametrize("name", FILES)
def test_damage_gives_a_timeline_or_a_message(read, name):
    outcomes = set()

    @settings(max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(HARM, max_size=3))
    def damage(harms):
        text = FILES[name]
        for percent, junk, length in harms:
            at = len(text) * percent // 100
            text = text[:at] + junk + text[at + length :]
        try:
            timeline = read(text)
        except LipwrightError:
            outcomes.add("refused")
            return
        outcomes.add("read")
        edges = [0.0, *(phone.end for phone in timeline.phones)]
        assert [phone.start for phone in timeline.phones] == edges[:-1]
        assert all(0 <= item.start <= item.end <= MAX_SECONDS for item in (*timeline.phones, *timeline.words))

    damage()
    assert outcomes == {"read", "refused"}

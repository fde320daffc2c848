"""The registry of the timing formats that are read."""

from collections.abc import Callable
from typing import NamedTuple

from lipwright.formats.drawings import moho, papagayo, rhubarb
from lipwright.formats.timings import (
    azure,
    cslu,
    elevenlabs,
    gentle,
    htk,
    phone_list,
    phone_tsv,
    polly,
    subtitles,
    textgrid,
    tiers,
    timeline_json,
    whisper,
)
from lipwright.model.dialogue import Dialogue
from lipwright.model.timeline import Timeline


class TimingReader(NamedTuple):
    title: str
    recognise: Callable[[str], bool]
    read: Callable[[str], Timeline]
    listed: bool = True  # False for a format that is recognised only to say why it cannot be read
    read_dialogue: Callable[[str], Dialogue] | None = None  # for a format that can say who speaks


# The first to recognise a file reads it, so those with the surest signs come first.
TIMING_READERS = (
    TimingReader("a Lipwright timeline", timeline_json.recognise, timeline_json.loads),
    TimingReader("a Praat TextGrid", textgrid.recognise, textgrid.read, read_dialogue=textgrid.read_dialogue),
    TimingReader(
        "the Montreal Forced Aligner's CSV or JSON", tiers.recognise, tiers.read, read_dialogue=tiers.read_dialogue
    ),
    TimingReader("CSLU or BaldiSync labels", cslu.recognise, cslu.read),
    TimingReader("SRT or WebVTT subtitles", subtitles.recognise, subtitles.read, read_dialogue=subtitles.read_dialogue),
    TimingReader("a Papagayo project", papagayo.recognise, papagayo.read),
    TimingReader("Moho switch data", moho.recognise, moho.read, listed=False),
    TimingReader("Gentle's alignment", gentle.recognise, gentle.read),
    TimingReader("ElevenLabs character times", elevenlabs.recognise, elevenlabs.read),
    TimingReader("Amazon Polly speech marks", polly.recognise, polly.read),
    TimingReader("Azure visemes", azure.recognise, azure.read),
    TimingReader("Rhubarb's cues", rhubarb.recognise, rhubarb.read),
    TimingReader("a list of timed phonemes", phone_list.recognise, phone_list.read),
    TimingReader("Whisper or ElevenLabs word times", whisper.recognise, whisper.read),
    TimingReader("Whisper's TSV or CSV", whisper.recognise_table, whisper.read_table),
    TimingReader("HTK labels", htk.recognise, htk.read),
    TimingReader("rows of start, end and label", phone_tsv.recognise, phone_tsv.read),
)

"""What motion knows of a voice."""

from typing import NamedTuple

from lipwright.model.arrays import Bools, Floats

NO_NOISE_DB = -55.0  # where nothing is known of the background


class Sounds(NamedTuple):
    """A line for each stream, and in it a row for each 10 ms."""

    shares: Floats  # of each phone
    loudness: Floats  # these two are as in `Prosody`
    band: Floats
    noise: Floats  # a loudness that the background is known to have
    effort: Floats  # counted from that of ordinary speech
    pitch: Floats  # semitones above the speaker's usual pitch; 0 where there is none
    voiced: Bools
    other: Bools  # somebody else is speaking

"""Synthetic Japanese. Its unrounded u must still show as the mouth of う, and the corpora have minutes of it."""

from collections.abc import Iterator

import numpy as np
import pyopenjtalk
import soxr

from lipwright.speech.features import RATE
from training.tapes import Recording

_PLAIN = (
    "アイウエオカキクケコサシスセソタチツテトナニヌネノヒフホマミ"
    "ムメモヤユヨラリルレロワガギグゲゴザジズゼゾダデドバビブベボパピプペポ"
)
MORAE = (*_PLAIN, *"シャ シュ ショ チャ チュ チョ ジャ ジュ ジョ キョ リョ ミョ".split())


def nonsense(hours: float) -> Iterator[Recording]:
    """Random words in Open JTalk's voice Mei, played at the sizes of many other speakers."""
    rng, made = np.random.default_rng(0), 0
    while made < hours * 3600 * RATE:
        words = ("".join(rng.choice(MORAE, rng.integers(2, 6))) + rng.choice(["", "", "ン", "ー"]) for _ in range(6))
        text = "".join(word + rng.choice(["の", "に", "も", "、"]) for word in words)
        size = rng.uniform(0.78, 1.05)
        sound, rate = pyopenjtalk.tts(text, speed=rng.uniform(0.75, 1.1) / size, half_tone=rng.uniform(-9, 2))
        sound = soxr.resample(sound.astype(np.float32), rate * size, RATE)
        made += len(sound)
        yield {"path": text, "speaker": "mei", "language": "ja", "transcript": text}, sound

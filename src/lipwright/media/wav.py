"""The plain WAV that old programs and audio middleware ask for: one channel of 16-bit PCM."""

import io
import wave

import numpy as np

from lipwright.media.audio import Audio


def wav_bytes(sound: Audio) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, sound.rate, 0, "NONE", ""))
        file.writeframes(np.rint(sound.samples * 32768).clip(-32768, 32767).astype(np.int16).tobytes())
    return content.getvalue()

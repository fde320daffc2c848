"""Speech from a local Piper voice, for lines that have no recording yet."""

import re
import struct
from pathlib import Path

import numpy as np

from lipwright.media.audio import Audio
from lipwright.media.files import MEGABYTE, read_bytes
from lipwright.media.wav import wav_bytes
from lipwright.model.errors import LipwrightError

VOICE = "en_US-ljspeech-medium"  # trained on recordings in the public domain
REPOSITORY = "rhasspy/piper-voices"
_EXTRA = 'Speaking needs an extra, which is under the GPL. In the folder of Lipwright, run: pip install ".[say]"'
_PAUSE = 0.2  # seconds after each sentence
# RIFF's own way to name the program that wrote a file. It tells a stand-in from a recording, which must be kept.
_SIGNATURE = b"LIST" + struct.pack("<I", 26) + b"INFOISFT" + struct.pack("<I", 14) + b"Lipwright say\0"


def find_voice(voice: str) -> Path:
    """The model of a voice, given its path or its name in Piper's catalogue. A name is downloaded the first time."""
    if voice.lower().endswith(".onnx"):
        for path in (Path(voice), Path(f"{voice}.json")):
            if not path.is_file():
                raise LipwrightError(f"Cannot find {path}. A Piper voice is NAME.onnx with NAME.onnx.json beside it.")
        return Path(voice)
    if not (parts := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", voice)):
        raise LipwrightError(f"{voice!r} is no Piper voice. Give a name such as {VOICE}, or the path of an .onnx file.")
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
    except ImportError as error:
        raise LipwrightError(_EXTRA) from error
    locale, language, name, quality = parts.groups()
    model = f"{language}/{locale}/{name}/{quality}/{voice}.onnx"
    files = (model, f"{model}.json")
    found = [try_to_load_from_cache(REPOSITORY, file) for file in files]
    if not all(isinstance(path, str) for path in found):
        try:
            found = [hf_hub_download(REPOSITORY, file) for file in files]
        except Exception as error:  # the client's errors have no common base
            raise LipwrightError(
                f"Cannot download the voice {voice} from {REPOSITORY} on Hugging Face. "
                "Check its name and the network, or give the path of an .onnx file."
            ) from error
    return Path(str(found[0]))


def speak(text: str, voice: str, *, speaker: int = 0, speed: float = 1.0) -> tuple[Audio, str]:
    """The text spoken, and the code of the voice's language."""
    try:
        from piper import PiperVoice, SynthesisConfig
    except ImportError as error:
        raise LipwrightError(_EXTRA) from error
    model = find_voice(voice)
    try:
        piper = PiperVoice.load(model)
    except Exception as error:  # from JSON, from Piper's own checks or from ONNX Runtime
        raise LipwrightError(f"{model} or its .json is damaged, or is no Piper voice. Download both again.") from error
    config = piper.config
    if speaker >= config.num_speakers:
        raise LipwrightError(f"{voice} has no speaker {speaker}. Give a number below {config.num_speakers}.")
    settings = SynthesisConfig(speaker_id=speaker, length_scale=config.length_scale / speed, volume=0.9)
    pause = np.zeros(round(_PAUSE * config.sample_rate), np.float32)
    parts = [part for sentence in piper.synthesize(text, settings) for part in (sentence.audio_float_array, pause)]
    if not parts:
        raise LipwrightError(f"{voice} finds nothing to say in the text. Give words in its language.")
    return Audio(np.concatenate(parts), config.sample_rate), config.espeak_voice


def wav(sound: Audio) -> bytes:
    body = wav_bytes(sound)[8:] + _SIGNATURE
    return b"RIFF" + struct.pack("<I", len(body)) + body


def check_replaceable(path: Path) -> None:
    if path.exists() and not read_bytes(path, limit=200 * MEGABYTE).endswith(_SIGNATURE):
        raise LipwrightError(f"{path} is there already and may be a real recording. Delete it, or choose another name.")

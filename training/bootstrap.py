"""The first labels, from PocketSphinx's forced alignment. Later labels come from our own networks."""

import re

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import Decoder

from lipwright.model.phones import PHONE_INDEX, SILENCE
from lipwright.speech.lexicon import look_up
from training.tapes import HOP, UNLABELLED, Tape

# PocketSphinx dates a frame by the start of its 26 ms window, and we by the middle.
LAG_FRAMES = 1


def label_tape(tape: Tape, every: int) -> NDArray[np.uint8]:
    decoder, labels = Decoder(lm=None, bestpath=False, loglevel="FATAL"), tape.no_labels()
    for take in tape.takes[::every]:
        labels[take.start : take.end] = label_take(decoder, tape.samples[take.start * HOP : take.end * HOP], take.text)
    return labels


def label_take(decoder: Decoder, samples: NDArray[np.int16], text: str) -> NDArray[np.uint8]:
    labels = np.full(len(samples) // HOP, UNLABELLED, np.uint8)
    words = re.findall(r"[\w']+", text.lower())
    if not words or not all(map(decoder.lookup_word, words)):
        return labels

    def listen() -> None:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()

    try:
        decoder.set_align_text(" ".join(words))
        listen()
        decoder.set_alignment()
        listen()
    except RuntimeError:
        return labels
    labels[:] = PHONE_INDEX[SILENCE]
    for word in decoder.get_alignment():
        spans = [(phone.name, phone.start + LAG_FRAMES, phone.duration) for phone in word]
        heard = [name for name, _, _ in spans]
        # Its dictionary has no schwa; ours says which AH is one.
        variants = look_up(word.name.split("(")[0])
        names = next((v for v in variants if [p.replace("AX", "AH") for p in v] == heard), heard)
        for name, (_, start, length) in zip(names, spans, strict=True):
            labels[start : start + length] = PHONE_INDEX.get(name, PHONE_INDEX[SILENCE])
    return labels

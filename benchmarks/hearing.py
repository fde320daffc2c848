"""How well the listener hears: python benchmarks/hearing.py SETS

SETS has the folders english, languages and singing (ID.flac, ID.phones.tsv, and ID.txt for English), acted (ID.flac
and ID.txt) and voices (sound alone).
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import score

import lipwright
from lipwright.media import audio

ROOM_SECONDS, ROOM_DB, NOISE_DB = 0.4, -5, -10


def in_noisy_room(sound: audio.Audio, seed: int) -> audio.Audio:
    """A tail of decaying noise below the direct sound, and then pink noise."""
    rng, count, tail = np.random.default_rng(seed), len(sound.samples), int(ROOM_SECONDS * sound.rate)
    room = rng.standard_normal(tail) * 10 ** (-3 * np.arange(tail) / tail)
    room *= 10 ** (ROOM_DB / 20) / np.linalg.norm(room)
    room[0] = 1
    wet = np.fft.irfft(np.fft.rfft(sound.samples, 2 * count) * np.fft.rfft(room, 2 * count))[:count]
    white = np.fft.rfft(rng.standard_normal(count))
    pink = np.fft.irfft(white / np.sqrt(np.arange(1, len(white) + 1)), count)
    return audio.Audio((wet + pink * wet.std() / pink.std() * 10 ** (NOISE_DB / 20)).astype(np.float32), sound.rate)


def visemes(timeline: lipwright.Timeline, length: int | None = None) -> np.ndarray:
    frames = np.full(length or round(timeline.duration / score.FRAME_S), score.SILENCE)
    for phone in timeline.phones:
        frames[round(phone.start / score.FRAME_S) : round(phone.end / score.FRAME_S)] = score.VISEMES.index(
            phone.viseme
        )
    return frames


def against_labels(folder: Path, *, text: bool = False, noisy: bool = False) -> dict[str, float]:
    total = Counter()
    for number, path in enumerate(sorted(folder.glob("*.flac"))):
        truth = score.read_frames(path.with_suffix(".phones.tsv"), predicted=False)
        source = in_noisy_room(audio.load(path), number) if noisy else path
        total += score.count(truth, visemes(lipwright.align(source, text=None if text else ""), len(truth)))
    return score.summarise(total)


def with_lyrics(folder: Path) -> dict[str, float]:
    """The songs come with no text, so their labels are spelled out in romaji, a phrase to a word."""
    total = Counter()
    for path in sorted(folder.glob("*.flac")):
        labels = path.with_suffix(".phones.tsv")
        sounds = [row.split("\t")[2] for row in labels.read_text("utf-8").splitlines()]
        lyrics = "".join({"pau": " ", "cl": ""}.get(sound, sound.lower()) for sound in sounds)
        truth = score.read_frames(labels, predicted=False)
        total += score.count(truth, visemes(lipwright.align(path, text=lyrics, language="ja"), len(truth)))
    return score.summarise(total)


def against_text(folder: Path) -> dict[str, int]:
    """With no labels, the closures heard freely are paired with those of the aligned transcript."""
    total = Counter()
    for path in sorted(folder.glob("*.flac")):
        total += score.count_closures(visemes(lipwright.align(path)), visemes(lipwright.align(path, text="")))
    return dict(total)


def main(sets: Path) -> None:
    rows = {
        "english": against_labels(sets / "english"),
        "english, with transcript": against_labels(sets / "english", text=True),
        "english, noisy room": against_labels(sets / "english", noisy=True),
        "languages": against_labels(sets / "languages"),
        "singing": against_labels(sets / "singing"),
        "singing, with lyrics": with_lyrics(sets / "singing"),
        "acted": against_text(sets / "acted"),
    }
    for path in sorted((sets / "voices").glob("*.flac")):
        frames = visemes(lipwright.align(path, text=""))
        closures = sum(viseme == score.CLOSED for _, _, viseme in score.runs(frames))
        rows[f"voices/{path.stem}"] = {"moving": round(100 * np.mean(frames != score.SILENCE)), "closures": closures}
    for name, figures in rows.items():
        print(f"{name:28}", json.dumps(figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

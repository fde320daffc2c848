"""Whether a transcript helps in other languages: python -m benchmarks.transcripts CORPORA

The speakers are those that training holds aside. Nobody has labelled their phones, so the reference comes from the
clean recording: the frames on which the listener gives the same viseme with and without the text. The recording is
then put in a noisy room and heard both ways. "Against free" takes every frame of the clean recording heard without its
text; that reference shares the free listener's own mistakes, which counts against the transcript.
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

import numpy as np
import score
from hearing import in_noisy_room, visemes

import lipwright
from lipwright.media import audio
from training.recipe import held_aside

MOST_LINES = 60


def main(corpora: Path) -> None:
    lines = defaultdict(list)
    for corpus in ("commonvoice_multi", "commonvoice_zh"):
        with (corpora / corpus / "manifest.tsv").open(encoding="utf-8", newline="") as manifest:
            for row in csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE):
                if held_aside(row["speaker"], row["language"]):
                    lines[row["language"]].append((corpora / corpus / row["path"], row["transcript"]))
    print(
        "| Language | Lines | With no mismatch note | Viseme | Closure F1 "
        "| Viseme, against free | Closure F1, against free |"
    )
    for language, its in sorted(lines.items()):
        counts, whole = defaultdict(Counter), 0
        for number, (path, text) in enumerate(its[:MOST_LINES]):
            clean = audio.load(path)
            noisy = in_noisy_room(clean, number)
            free, told = (lipwright.align(clean, text=words, language=language) for words in ("", text))
            whole += all(note.kind != "mismatch" for note in told.notes)
            agreed = np.where(visemes(free) == visemes(told), visemes(free), score.UNSCORED)
            for words in ("", text):
                heard = visemes(lipwright.align(noisy, text=words, language=language))
                counts["agreed", bool(words)] += score.count(agreed, heard)
                counts["free", bool(words)] += score.count(visemes(free), heard)
        pairs = [
            " → ".join(str(score.summarise(counts[reference, with_text])[name]) for with_text in (False, True))
            for reference in ("agreed", "free")
            for name in ("viseme", "closure_f1")
        ]
        print("|", " | ".join([language, str(number + 1), str(whole), *pairs]), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

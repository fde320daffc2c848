"""Whether a transcript helps in other languages: python -m benchmarks.transcripts CORPORA

The speakers are those that training holds aside. Nobody has labelled their phones, so the reference is what the
listener hears in the clean recording with no text. The recording is then put in a noisy room and heard with and
without its text. The reference shares the free listener's own mistakes, which counts against the transcript.
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

import score
from hearing import in_noisy_room, visemes

import lipwright
from lipwright import audio
from training.recipe import held_aside

MOST_LINES = 60


def main(corpora: Path) -> None:
    lines = defaultdict(list)
    for corpus in ("commonvoice_multi", "commonvoice_zh"):
        with (corpora / corpus / "manifest.tsv").open(encoding="utf-8", newline="") as manifest:
            for row in csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE):
                if held_aside(row["speaker"], row["language"]):
                    lines[row["language"]].append((corpora / corpus / row["path"], row["transcript"]))
    print("language lines  words aligned  viseme: free, with text  closure F1: free, with text")
    for language, its in sorted(lines.items()):
        free, told, aligned = Counter(), Counter(), 0
        for number, (path, text) in enumerate(its[:MOST_LINES]):
            clean = audio.load(path)
            truth, noisy = visemes(lipwright.align(clean)), in_noisy_room(clean, number)
            free += score.count(truth, visemes(lipwright.align(noisy)))
            told += score.count(truth, visemes(lipwright.align(noisy, text=text, language=language)))
            aligned += all(
                note.kind != "mismatch" for note in lipwright.align(clean, text=text, language=language).notes
            )
        figures = [score.summarise(n)[name] for name in ("viseme", "closure_f1") for n in (free, told)]
        print(f"{language:8} {number + 1:5} {aligned:5} lines whole", *(f"{figure:8}" for figure in figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Which lines a batch asks its user to review: python benchmarks/review.py FOLDER [EVERY]

FOLDER has recordings and a manifest.tsv with the columns path, language and transcript, as `training.corpora` lays
them out. Each line is aligned with its own text, and with three kinds of wrong text. Prints percentages.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from lipwright.batch.review import review
from lipwright.media import audio
from lipwright.model.phones import SILENCE
from lipwright.speech.analyse import analyse, listen, read_script
from lipwright.speech.languages import ENGLISH, code_of
from lipwright.studio.page import DOUBTFUL

PHRASE = 3  # words, or twice as many signs in a language that has no spaces
ABOUT_THE_WORDS = {"mismatch", "low_confidence", "language", "no_speech"}  # noise and clipping are true or not anyway


def texts(rng: np.random.Generator, own: str, other: str) -> dict[str, str]:
    joint, phrase = (" ", PHRASE) if own.isascii() or " " in own else ("", 2 * PHRASE)
    words, others = (text.split() if joint else list(text) for text in (own, other))
    made = {"good": own} | ({"another line's text": other} if other != own else {})
    if len(words) >= 2 * phrase and len(others) >= phrase:
        at = rng.integers(len(words) - phrase + 1)
        made["phrase not written"] = joint.join(words[:at] + words[at + phrase :])
        made["phrase not said"] = joint.join(words[:at] + others[:phrase] + words[at:])
    return made


def main(folder: Path, every: int) -> None:
    with (folder / "manifest.tsv").open(encoding="utf-8", newline="") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    rng, figures = np.random.default_rng(0), defaultdict(lambda: defaultdict(list))
    for row in rows[::every]:
        language, heard = code_of(row["language"]), listen(audio.load(folder / row["path"]))
        other = rng.choice([them["transcript"] for them in rows if them["language"] == row["language"]])
        for kind, text in texts(rng, row["transcript"], str(other)).items():
            timeline = analyse(heard, read_script(text), language, {})
            for group in [language] if language == ENGLISH else [language, "all but English"]:
                figures[group][kind].append(any(found.kind in ABOUT_THE_WORDS for found in review(timeline).findings))
                if kind == "good":
                    amber = (phone.confidence < DOUBTFUL for phone in timeline.phones if phone.phoneme != SILENCE)
                    figures[group]["amber phones"] += amber
    for group, kinds in sorted(figures.items()):
        print(f"{group}:", ", ".join(f"{kind} {100 * np.mean(its):.1f} of {len(its)}" for kind, its in kinds.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1)

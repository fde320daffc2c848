"""Write the shipped trie of common English words, from the lexicon and the word counts of PocketSphinx."""

import numpy as np
import pocketsphinx

from lipwright.model.phones import PHONE_INDEX
from lipwright.speech.lexicon import look_up
from lipwright.speech.vocabulary import NODE, TRIE

WORDS = 24_000  # about as many as leave the nodes countable in 16 bits
FLATTENING = 0.8  # the listener knows the commonest words already. Chosen on the validation set


def common_words() -> dict[str, float]:
    model = pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))
    words = (line.split("\t")[0] for line in TRIE.with_name("lexicon.tsv").read_text("utf-8").splitlines() if line)
    logs = pocketsphinx.LogMath()
    chances = {word: logs.exp(model.prob([word])) for word in words}
    return {word: chances[word] ** FLATTENING for word in sorted(chances, key=chances.get, reverse=True)[:WORDS]}


def write_trie() -> None:
    words = common_words()
    nodes, places, total = np.zeros(2**16, NODE), {}, sum(words.values())
    for word, weight in words.items():
        for variant in (variants := look_up(word)):
            at, share = 0, weight / total / len(variants)
            for phone in map(PHONE_INDEX.get, variant):
                parent, at = at, places.setdefault((at, phone), len(places) + 1)
                nodes[at] = (parent, phone, nodes[at]["word"], nodes[at]["below"] + share)
            nodes[at]["word"] += share
    np.save(TRIE, nodes[: len(places) + 1])


if __name__ == "__main__":
    write_trie()

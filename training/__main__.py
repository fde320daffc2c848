"""Rebuild the shipped listener: python -m training CORPORA WORK

Each stage leaves its result in WORK and is skipped if that is there, so the command can be stopped and run again.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from lipwright.arrays import Ints
from lipwright.speech import listener
from training import augment, bootstrap, fit, japanese, relabel, sounds, voices
from training.export import export
from training.recipe import CORPORA, ROUNDS, SCENERY, SYNTHETIC, VOICES_FROM, VOICES_HOURS, VOICES_WEIGHT
from training.tapes import Recording, has_tape, read_corpus, read_tape, write_tape

SHIPPED_WEIGHTS = Path(__file__).with_name("listener.pt")
SHIPPED_MODELS = listener.MODELS


def make_tapes(corpora: Path, work: Path) -> augment.Scenery:
    hours = {name: corpus.hours for name, corpus in CORPORA.items()} | dict.fromkeys(SCENERY, np.inf)
    for name in hours:
        if not has_tape(work, name):
            read = japanese.nonsense if name == SYNTHETIC else partial(read_corpus, corpora / name)
            write_tape(work, name, read(hours[name]))
    if not has_tape(work, "music"):
        write_tape(work, "music", sounds.music())
    return augment.scenery(*(read_tape(work, name) for name in (*SCENERY, "music")))


def kept(path: Path, make: Callable[[], Ints]) -> Ints:
    if not path.exists():
        print(f"making {path}", flush=True)
        path.parent.mkdir(exist_ok=True)
        np.save(draft := path.with_suffix(".part.npy"), make())
        draft.replace(path)
    return np.load(path)


def first_labels(work: Path) -> list[augment.Source]:
    sources = []
    for name, corpus in CORPORA.items():
        if every := corpus.bootstrap_every:
            tape = read_tape(work, name)
            labels = kept(work / "labels-0" / f"{name}.npy", lambda t=tape, e=every: bootstrap.label_tape(t, e))
            sources.append(augment.source(tape, labels, 1))
    return sources


def next_labels(work: Path, number: int, before: list[augment.Source]) -> list[augment.Source]:
    """Every corpus, labelled by the network that the round before left in WORK/model-N."""
    listener.MODELS = work / f"model-{number - 1}"
    listener.network.cache_clear()
    paths = {name: work / f"labels-{number}" / f"{name}.npy" for name in CORPORA}
    tapes = {name: read_tape(work, name) for name in CORPORA}
    narrow = None
    if not all(path.exists() for path in paths.values()):
        narrow = relabel.fit_narrow([(s.tape, s.labels) for s in before if s.tape.name in CORPORA], takes_each=120)
        # Once more, on its own labels, to shed the habits of the earlier ones.
        narrow = relabel.fit_narrow(
            [(tapes[name], relabel.relabel(tapes[name], narrow, 300)) for name in VOICES_FROM[:3]]
        )
    return [
        augment.source(tape, kept(paths[name], lambda t=tape: relabel.relabel(t, narrow)), CORPORA[name].weight)
        for name, tape in tapes.items()
    ]


def other_voices(work: Path, sources: list[augment.Source]) -> augment.Source:
    def make() -> Ints:
        labels = []

        def recordings() -> Iterator[Recording]:
            by_name = {source.tape.name: source for source in sources}
            for name, sound, its_labels in voices.restyled([by_name[name] for name in VOICES_FROM], VOICES_HOURS):
                labels.append(its_labels)
                yield sounds.unspoken(name), sound

        write_tape(work, "voices", recordings())
        return np.concatenate(labels)

    labels = kept(work / "voices.npy", make)
    return augment.source(read_tape(work, "voices"), labels, VOICES_WEIGHT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder for each corpus, with its manifest.tsv")
    parser.add_argument("work", type=Path, help="for tapes, labels and the checkpoint (8 GB)")
    parser.add_argument("--go-on", type=int, metavar="STEPS", help="train the shipped weights for more steps instead")
    options = parser.parse_args()
    work, checkpoint = options.work, options.work / "listener.pt"
    work.mkdir(parents=True, exist_ok=True)
    scene = make_tapes(options.corpora, work)
    sources = first_labels(work)
    examples = torch.tensor(augment.batch(np.random.default_rng(0), sources, scene, 32)[0]).float()
    rounds = ROUNDS
    if options.go_on:
        fit.start_from(SHIPPED_WEIGHTS, checkpoint)
        rounds = ((0, (0, 0)), (options.go_on, (0.7, 0)))
    for number, (until, rates) in enumerate(rounds):
        if number:
            sources = next_labels(work, number, sources)
            sources.append(other_voices(work, sources))
        fit.fit(checkpoint, sources, scene, until=until, rates=rates)
        if not (work / f"model-{number}" / "live.onnx").exists():
            export(fit.averaged(checkpoint), examples, work / f"model-{number}")
    model = fit.averaged(checkpoint)
    export(model, examples, SHIPPED_MODELS)
    torch.save(model.half().state_dict(), SHIPPED_WEIGHTS)


if __name__ == "__main__":
    main()

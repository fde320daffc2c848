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
from lipwright.files import write_files
from lipwright.speech import listener
from training import augment, bootstrap, fit, japanese, relabel, sounds, voices
from training.export import export
from training.network import Listener
from training.recipe import (
    CORPORA,
    LAST_RATES,
    LAST_STEPS,
    SCENERY,
    SHARED_ROUNDS,
    SYNTHETIC,
    VOICES_FROM,
    VOICES_HOURS,
    VOICES_WEIGHT,
)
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
    sources = [
        augment.source(tape, kept(paths[name], lambda t=tape: relabel.relabel(t, narrow)), CORPORA[name].weight)
        for name, tape in tapes.items()
    ]
    return [*sources, other_voices(work, sources)]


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
    work, shared = options.work, options.work / "listener.pt"
    work.mkdir(parents=True, exist_ok=True)
    scene = make_tapes(options.corpora, work)
    sources = first_labels(work)
    examples = torch.tensor(augment.batch(np.random.default_rng(0), sources, scene, 32)[0]).float()
    if options.go_on:
        write_files({work / "model-0" / "bake.onnx": (SHIPPED_MODELS / "bake.onnx").read_bytes()})
        sources = next_labels(work, 1, sources)
    for number, (until, rates) in enumerate(() if options.go_on else SHARED_ROUNDS):
        sources = next_labels(work, number, sources) if number else sources
        fit.fit(shared, sources, scene, until=until, rates=rates)
        if not (work / f"model-{number}" / "bake.onnx").exists():
            export(fit.averaged(shared), "bake", examples, work / f"model-{number}")

    weights = {}
    for head, until in LAST_STEPS.items():
        checkpoint = work / f"{head}.pt"
        if options.go_on:
            fit.start_from(torch.load(SHIPPED_WEIGHTS)[head], checkpoint)
        elif not checkpoint.exists():
            write_files({checkpoint: shared.read_bytes()})
        fit.fit(checkpoint, sources, scene, until=options.go_on or until, rates=LAST_RATES, heads=(head,))
        weights[head] = fit.averaged(checkpoint)
    ship(weights, examples)


def ship(models: dict[str, Listener], examples: torch.Tensor) -> None:
    for head, model in models.items():
        export(model, head, examples, SHIPPED_MODELS)
    torch.save({head: model.half().weights_of(head) for head, model in models.items()}, SHIPPED_WEIGHTS)


if __name__ == "__main__":
    main()

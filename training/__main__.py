"""Rebuild the shipped listeners: python -m training CORPORA WORK

Each stage leaves its result in WORK and is skipped if that is there, so the command can be stopped and run again.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch

from lipwright.media.files import write_files
from lipwright.model.arrays import Ints
from lipwright.speech import listener
from training import augment, bootstrap, fit, japanese, relabel, sounds, teacher, voices, whisper
from training.augment import Scenery, Source
from training.export import export
from training.network import LAYOUTS, Listener
from training.recipe import (
    CORPORA,
    FIRST_ROUNDS,
    LAST_RATES,
    LAST_STEPS,
    NARROW_FROM,
    SCENERY,
    SYNTHETIC,
    VOICES_FROM,
    VOICES_HOURS,
    VOICES_WEIGHT,
)
from training.tapes import Recording, has_tape, read_corpus, read_tape, write_tape

SHIPPED_WEIGHTS = Path(__file__).with_name("listener.pt")
SHIPPED_MODELS = listener.MODELS


def make_tapes(corpora: Path, work: Path) -> Scenery:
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


def first_labels(work: Path) -> list[Source]:
    sources = []
    for name, corpus in CORPORA.items():
        if every := corpus.bootstrap_every:
            tape = read_tape(work, name)
            labels = kept(work / "labels-0" / f"{name}.npy", partial(bootstrap.label_tape, tape, every))
            sources.append(augment.source(tape, labels, 1))
    return sources


def next_labels(work: Path, number: int) -> dict[str, Source]:
    """Every corpus, labelled by the network that the round before left in WORK/model-N."""
    listener.MODELS = work / f"model-{number - 1}"
    listener.network.cache_clear()
    tapes = {name: read_tape(work, name) for name in CORPORA}

    @cache
    def narrow() -> torch.nn.Module:
        model = None
        for _ in range(2):  # the second time on its own labels, to shed the habits of the earlier ones
            model = relabel.fit_narrow(
                [(tapes[name], relabel.relabel(tapes[name], model, 300)) for name in NARROW_FROM]
            )
        return model

    def labels(name: str) -> Ints:
        return relabel.with_fair_edges(tapes[name], relabel.relabel(tapes[name], narrow()))

    labelled = {name: kept(work / f"labels-{number}" / f"{name}.npy", partial(labels, name)) for name in CORPORA}
    sources = {name: augment.source(tapes[name], labelled[name], corpus.weight) for name, corpus in CORPORA.items()}
    return sources | {"voices": other_voices(work, sources)}


def other_voices(work: Path, sources: dict[str, Source]) -> Source:
    def make() -> Ints:
        labels = []

        def recordings() -> Iterator[Recording]:
            for name, sound, its_labels in voices.restyled([sources[name] for name in VOICES_FROM], VOICES_HOURS):
                labels.append(its_labels)
                yield sounds.unspoken(name), sound

        write_tape(work, "voices", recordings())
        return np.concatenate(labels)

    labels = kept(work / "voices.npy", make)
    return augment.source(read_tape(work, "voices"), labels, VOICES_WEIGHT)


def taught(work: Path, sources: dict[str, Source]) -> dict[str, Source]:
    """The sources, with the teacher's opinions of the corpora that the recipe has it hear."""

    @cache
    def judge() -> Callable:
        encode = whisper.Encoder(work / "whisper.onnx")
        lessons = [(sources[name].tape, sources[name].labels, c.lesson) for name, c in CORPORA.items() if c.lesson]
        return partial(teacher.opinions_of, encode, teacher.fit_teacher(encode, lessons))

    def with_opinions(name: str) -> Source:
        tape, labels = sources[name].tape, sources[name].labels
        opinions = kept(work / "opinions" / f"{name}.npy", lambda: judge()(tape))
        return augment.source(tape, labels, CORPORA[name].weight, opinions)

    return sources | {name: with_opinions(name) for name, corpus in CORPORA.items() if corpus.taught}


def calibration(sources: list[Source], scene: Scenery) -> torch.Tensor:
    """The crops from which the 8-bit scales are set."""
    return torch.tensor(augment.batch(np.random.default_rng(0), sources, scene, 32)[0]).float()


def first_rounds(work: Path, scene: Scenery) -> None:
    for number, (until, rates) in enumerate(FIRST_ROUNDS):
        if not (work / f"model-{number}" / "bake.onnx").exists():
            sources = list(next_labels(work, number).values()) if number else first_labels(work)
            fit.fit(work / "bake.pt", sources, scene, until=until, rates=rates)
            export(fit.averaged(work / "bake.pt"), calibration(sources, scene), work / f"model-{number}")


def ship(models: list[Listener], examples: torch.Tensor) -> None:
    for model in models:
        export(model, examples, SHIPPED_MODELS)
    torch.save({model.name: model.half().state_dict() for model in models}, SHIPPED_WEIGHTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder for each corpus, with its manifest.tsv")
    parser.add_argument("work", type=Path, help="for tapes, labels and the checkpoints (14 GB)")
    parser.add_argument("--go-on", type=int, metavar="STEPS", help="train the shipped weights for more steps instead")
    options = parser.parse_args()
    work = options.work
    work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # the stages run threads of their own
    scene = make_tapes(options.corpora, work)
    if options.go_on:
        write_files({work / "model-0" / "bake.onnx": (SHIPPED_MODELS / "bake.onnx").read_bytes()})
        for name, weights in torch.load(SHIPPED_WEIGHTS).items():
            fit.start_from(weights, work / f"{name}.pt")
    else:
        first_rounds(work, scene)
    sources = list(taught(work, next_labels(work, 1 if options.go_on else len(FIRST_ROUNDS))).values())
    for name in LAYOUTS:
        fit.fit(work / f"{name}.pt", sources, scene, until=options.go_on or LAST_STEPS[name], rates=LAST_RATES)
    ship([fit.averaged(work / f"{name}.pt") for name in LAYOUTS], calibration(sources, scene))


if __name__ == "__main__":
    main()

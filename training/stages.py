"""The stages of a run. Each leaves its result in WORK, and is skipped if that is there."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from lipwright.media.files import replacing, sha256_of
from lipwright.model.arrays import Ints
from training import augment, fit, label, sounds, traits
from training.augment import Scenery, Source
from training.export import export
from training.network import Listener, load_listeners, save_listeners
from training.recipe import JAPANESE, SCENERY, START, START_HASHES, VOICES, Recipe
from training.tapes import Recording, Tape, has_tape, packed, read_corpus, read_tape, write_tape

WEIGHTS = "listener.pt"


def starting_listeners() -> dict[str, Listener]:
    for name, pinned in START_HASHES.items():
        if sha256_of(START / name) != pinned:
            raise SystemExit(f"{START / name} is not the pinned file. If that is meant, put its hash in recipe.py.")
    return load_listeners(START / WEIGHTS)


def tape_of(work: Path, name: str, recordings: Callable[[], Iterator[Recording]]) -> Tape:
    if not has_tape(work, name):
        print(f"making the tape {name}", flush=True)
        write_tape(work, name, recordings())
    return read_tape(work, name)


def kept(path: Path, make: Callable[[], Ints]) -> Ints:
    if not path.exists():
        print(f"making {path}", flush=True)
        array = make()
        with replacing(path) as draft, draft.open("wb") as file:
            np.save(file, array)
    return np.asarray(np.load(path, mmap_mode="r"))


def scenery(recipe: Recipe, corpora: Path, work: Path) -> Scenery:
    tapes = [tape_of(work, name, partial(read_corpus, corpora / name, 1)) for name in SCENERY]
    return augment.scenery(*tapes, tape_of(work, "music", partial(sounds.music, recipe.tunes, recipe.sampled_tunes)))


def speech_tape(recipe: Recipe, corpora: Path, work: Path, name: str) -> Tape:
    def japanese() -> Iterator[Recording]:
        from training.japanese import nonsense  # its synthesiser is large, and a recipe may do without it

        return nonsense(recipe.japanese_hours)

    read = japanese if name == JAPANESE else partial(read_corpus, corpora / name, recipe.corpora[name].share)
    return tape_of(work, name, read)


def other_voices(recipe: Recipe, work: Path, sources: dict[str, Source]) -> Ints:
    """Writes the tape of vocoded voices, and gives what is wanted of it."""
    from training.voices import restyled

    labels = []

    def recordings() -> Iterator[Recording]:
        for name, sound, its_labels in restyled([sources[name] for name in recipe.voices_from], recipe.voices_hours):
            labels.append(its_labels)
            yield sounds.unspoken(name), sound

    write_tape(work, VOICES, recordings())
    return packed(augment.CERTAIN)[np.concatenate(labels)]


def labelled(recipe: Recipe, corpora: Path, work: Path) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    for name, corpus in recipe.corpora.items():
        if name == VOICES:
            wanted = kept(work / f"{name}.npy", partial(other_voices, recipe, work, sources))
            tape = read_tape(work, name)
        else:
            tape = speech_tape(recipe, corpora, work, name)
            wanted = kept(work / "wanted" / f"{name}.npy", partial(label.wanted_of, tape))
        sources[name] = augment.source(tape, wanted, traits.efforts_of(tape), corpus.weight)
    return sources


def trained(recipe: Recipe, start: Listener, sources: dict[str, Source], scene: Scenery, work: Path) -> Listener:
    """WORK/result gets the graph that ships. WORK/before and WORK/after get graphs for measuring."""
    name, mix = start.name, list(sources.values())
    finished = work / "after" / f"{name}.pt"
    if not finished.exists():
        model = fit.fit(start, recipe.courses[name], mix, scene, work / f"{name}.pt", recipe.threads)
        acted = [replace(source, weight=recipe.corpora[corpus].for_traits) for corpus, source in sources.items()]
        model = traits.with_traits(model, acted, scene, recipe.trait_batches)
        calibration = torch.tensor(augment.batch(np.random.default_rng(0), mix, scene, 32).sound).float()
        export(model, calibration, work / "result", streaming=name == "live")
        export(model, calibration, work / "after", streaming=False)
        export(start, calibration, work / "before", streaming=False)
        with replacing(finished) as draft:
            save_listeners([model], draft)
        print(f"{name} is finished", flush=True)
    return load_listeners(finished)[name]

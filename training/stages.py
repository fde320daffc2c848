"""The stages of a run. Each leaves its result in WORK, and is skipped if that is there."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch

from lipwright.media.files import replacing, sha256_of
from lipwright.model.arrays import Floats, Ints
from lipwright.speech.listener import STRIDE
from training import augment, label, sounds, teacher, traits, whisper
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


def opinions(recipe: Recipe, tapes: dict[str, Tape], work: Path, each: Callable) -> Callable[[str], Ints]:
    """Gives the `packed` probabilities of a tape, from the labeller and the teacher together."""
    heard = {name: kept(work / "heard" / f"{name}.npy", partial(label.heard_of, tapes[name], each)) for name in tapes}
    pieces = {name: list(teacher.pieces_of(tapes[name], heard[name], recipe.corpora[name].taught)) for name in tapes}

    def rows(name: str) -> Floats:
        encode = partial(whisper.encode, whisper.encoder(recipe.whisper, work / "whisper.onnx"))
        return kept(work / "encoded" / f"{name}.npy", partial(teacher.encoded, encode, tapes[name], pieces[name], each))

    def lesson(name: str) -> teacher.Lesson:
        phones = kept(work / "aligned" / f"{name}.npy", partial(label.phones_of, tapes[name], heard[name]))
        return teacher.Lesson(rows(name), phones[teacher.frames_of(pieces[name])].reshape(-1, STRIDE))

    @cache
    def fitted() -> teacher.Teacher:
        lessons = [lesson(name) for name in tapes if pieces[name]]
        print("fitting the teacher", flush=True)
        return teacher.fit_teacher(lessons, recipe.teacher_steps)

    def opinion(name: str) -> Ints:
        return teacher.opinions_of(fitted(), heard[name], pieces[name], rows(name)) if pieces[name] else heard[name]

    return opinion


def labelled(recipe: Recipe, corpora: Path, work: Path) -> dict[str, Source]:
    tapes = {name: speech_tape(recipe, corpora, work, name) for name in recipe.corpora if name != VOICES}
    opinion = opinions(recipe, tapes, work, ThreadPoolExecutor(recipe.threads).map)
    sources: dict[str, Source] = {}
    for name, corpus in recipe.corpora.items():
        if name == VOICES:
            wanted = kept(work / f"{name}.npy", partial(other_voices, recipe, work, sources))
            tape = read_tape(work, name)
        else:
            tape = tapes[name]
            wanted = kept(work / "wanted" / f"{name}.npy", lambda tape=tape: label.wanted_of(tape, opinion(tape.name)))
        sources[name] = augment.source(tape, wanted, traits.efforts_of(tape), corpus.weight)
    return sources


def finished(recipe: Recipe, model: Listener, sources: dict[str, Source], scene: Scenery, work: Path) -> Listener:
    """With its heads for traits. WORK/result gets the graph that ships, and WORK/after a graph for measuring."""
    name, path = model.name, work / "after" / f"{model.name}.pt"
    if not path.exists():
        acted = [replace(source, weight=recipe.corpora[corpus].for_traits) for corpus, source in sources.items()]
        model = traits.with_traits(model, acted, scene, recipe.trait_batches)
        examples = torch.tensor(augment.batch(np.random.default_rng(0), [*sources.values()], scene, 32).sound).float()
        export(model, examples, work / "result", streaming=name == "live")
        export(model, examples, work / "after", streaming=False)
        export(starting_listeners()[name], examples, work / "before", streaming=False)
        with replacing(path) as draft:
            save_listeners([model], draft)
        print(f"{name} is finished", flush=True)
    return load_listeners(path)[name]

"""The whole of training in miniature, on the project's own recordings: python -m training.miniature

It lays corpora out from an index, trains a few steps, and checks the exported graphs. It changes no shipped file.
"""

import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from lipwright.media import audio
from lipwright.speech import features, listener
from training import corpora, fit, stages
from training.__main__ import run
from training.network import load_listeners
from training.recipe import SCENERY, VOICES, Corpus, Course, Recipe, Whisper

RECORDINGS = Path(__file__).parents[1] / "tests" / "data"
NAMES = ("amiable", "leisure", "young_man")
COURSE = Course(4, {"bake": 0.002, "live": 0.002})
RECIPE = Recipe(
    corpora={"commonvoice_en": Corpus(1, 1, 1), VOICES: Corpus(1, 1, 1)},
    voices_from=("commonvoice_en",),
    voices_hours=0.01,
    tunes=2,
    sampled_tunes=0,
    whisper=Whisper("openai/whisper-tiny", "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395", (1, 3)),
    teacher_steps=60,
    course=COURSE,
    trait_batches=2,
    threads=2,
)


def index_of_a_repository(clones: Path) -> list[corpora.Row]:
    """The same recordings stand in for every corpus, and for the rooms and noises too."""
    repository = clones / "lipwright+recordings"
    subprocess.run(["git", "init", "-q", "--bare", repository], check=True)

    def stored(content: bytes) -> str:
        command = ["git", "--git-dir", repository, "hash-object", "-w", "--stdin"]
        return subprocess.run(command, input=content, capture_output=True, check=True).stdout.decode().strip()

    said = (" ".join([name, *(RECORDINGS / f"{name}.txt").read_text("utf-8").split()]) for name in NAMES)
    source = {"repository": "lipwright/recordings", "text": stored("\n".join(said).encode()) + ".txt"}
    blobs = {name: stored((RECORDINGS / f"{name}.flac").read_bytes()) for name in NAMES}
    return [
        source | {"corpus": corpus, "path": f"{folder}/{name}.flac", "speaker": name, "language": "en", "blob": blob}
        for corpus in ("commonvoice_en", "validation", *SCENERY)
        for folder, (name, blob) in zip(("sneeze", "rain", "fire"), blobs.items(), strict=True)
    ]


def check_export(work: Path) -> None:
    """Each 8-bit graph hears as its weights do, and differs from the shipped one in nothing but its numbers."""
    power = features.mel_power(audio.load(RECORDINGS / "amiable.flac").samples)[:320]
    heard = features.normalise(power, features.peak_nearby(features.decibels(power.sum(1))))
    start = stages.starting_listeners()
    for name, model in load_listeners(work / "result" / stages.WEIGHTS).items():
        assert not torch.allclose(model.head.narrow.weight, start[name].head.narrow.weight), f"{name} learnt nothing"
        exact = model(torch.tensor(heard)[None]).softmax(1).detach().numpy()
        steps = heard.reshape(-1, listener.STRIDE * features.BANDS)
        rounded = listener.network(name, work / "after").run(None, {"features": steps})[0]
        assert np.abs(rounded - exact).sum(1).mean() < 0.1, f"{name} was harmed by its export"
        new, shipped = (listener.network(name, folder) for folder in (work / "result", listener.MODELS))
        for ports in ("get_inputs", "get_outputs"):
            assert list(map(str, getattr(new, ports)())) == list(map(str, getattr(shipped, ports)())), name


def check_resuming(folder: Path, work: Path) -> None:
    """A run that is killed after its first checkpoint ends with the very weights of a whole run."""
    sources, scene = list(stages.labelled(RECIPE, folder, work).values()), stages.scenery(RECIPE, folder, work)
    start, checkpoint = [*stages.starting_listeners().values()], work / "stopped.pt"
    three_steps = mock.Mock(wraps=fit.gradients, side_effect=[*[mock.DEFAULT] * 3 * fit.PARTS, KeyboardInterrupt])
    with mock.patch.multiple(fit, SAVE_EVERY=2, gradients=three_steps), suppress(KeyboardInterrupt):
        fit.fit(start, COURSE, sources, scene, checkpoint, threads=1)
    assert torch.load(checkpoint)["step"] == 2
    resumed = fit.fit(start, COURSE, sources, scene, checkpoint, threads=1)
    for model, whole in zip(resumed, torch.load(work / "checkpoint.pt")["parts"], strict=False):
        assert all(torch.equal(model.state_dict()[key], whole[key]) for key in whole), "resuming changed the weights"


def main(top: Path) -> None:
    folder, work = top / "corpora", top / "work"
    corpora.lay_out(index_of_a_repository(top), top, folder)
    run(RECIPE, folder, work)
    check_export(work)
    check_resuming(folder, work)
    print("The miniature passed.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top:
        main(Path(top))

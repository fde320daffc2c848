"""The compiled runtime beside HeadAudio and wLipSync: python -m benchmarks.runtime.run FOLDER NODE_MODULES [PART...]

FOLDER has FLAC files of speech. NODE_MODULES has what `npm install @met4citizen/headaudio wlipsync` gives. It needs
Linux, Node and the extra `runtime`. The parts are size, cost, agreement and delay.
"""

import argparse
import gzip
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

import lipwright
from lipwright import Style
from lipwright.embed.folder import embed
from lipwright.live import runtime
from lipwright.media import audio
from lipwright.model.rig import Rig
from lipwright.rigs import load_rig
from tests.native import NativeLive
from tests.streams import ArrayLive
from tools.runtime import compilers

HERE, RATE = Path(__file__).parent, 48000
PEERS = {
    "HeadAudio": ("@met4citizen/headaudio/dist", ("headaudio.min.mjs", "headworklet.min.mjs", "model-en-mixed.bin")),
    "wLipSync": ("wlipsync/dist", ("wlipsync.js", "audio-processor.js", "wlipsync.wasm")),
}


class Setup(NamedTuple):
    rig: Rig
    speech: np.ndarray
    modules: Path
    folder: Path  # holds what `lipwright embed web` writes
    face: Path
    sound: Path


def output(*command: object) -> bytes:
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout


def size(setup: Setup) -> Iterator[dict]:
    face = setup.face.read_bytes()
    downloads = {
        "web": [face, *(path.read_bytes() for path in setup.folder.iterdir() if path.suffix in (".js", ".wasm"))],
        **{platform: [face, runtime.built(name)] for platform, name in runtime.LIBRARIES.items()},
        **{peer: [(setup.modules / at / name).read_bytes() for name in names] for peer, (at, names) in PEERS.items()},
    }
    for name, files in downloads.items():
        packed = sum(len(gzip.compress(file)) for file in files)
        yield {"of": name, "kB": sum(map(len, files)) // 1000, "gzip_kB": packed // 1000}


def cost(setup: Setup) -> Iterator[dict]:
    """The percentage of a core, in CPU time: the median of three runs."""
    platform = compilers.this_platform()
    for name in (runtime.SOURCE, runtime.WEIGHTS):
        stored = runtime.stored_path(name) if name == runtime.SOURCE else runtime.FOLDER / name
        (setup.folder / name).write_bytes(stored.read_bytes())
    libraries = {
        "native": runtime.built(runtime.LIBRARIES[platform]),
        "native, oldest instructions": compilers.build(platform, setup.folder, "-DLIPWRIGHT_BASELINE"),
    }
    game, library = setup.folder / "game", setup.folder / "liblipwright.so"
    for name, content in libraries.items():
        library.write_bytes(content)
        linking = (f"-I{compilers.HERE}", library, f"-Wl,-rpath,{setup.folder}")
        output("cc", "-O2", HERE / "game.c", *linking, "-o", game)
        runs = [json.loads(output(game, setup.face, setup.sound)) for _ in range(3)]
        yield {"of": name, **{sound: float(np.median([run[sound] for run in runs])) for sound in runs[0]}}
    in_node = json.loads(output("node", HERE / "page.mjs", setup.folder, setup.face, setup.modules, setup.sound))
    yield from ({"of": f"{name} in Node", **figures} for name, figures in in_node.items())


def agreement(setup: Setup) -> Iterator[dict]:
    def weights(live: ArrayLive | NativeLive) -> np.ndarray:
        seconds = np.split(setup.speech, range(RATE, len(setup.speech), RATE))
        frames = [frame for second in seconds for frame in live.push(second)] + live.flush()
        return np.array([list(frame.weights.values()) for frame in frames]).ravel()

    expected = weights(ArrayLive(setup.rig, RATE))
    wasm = np.frombuffer(output("node", HERE / "frames.mjs", setup.folder, setup.face, setup.sound), np.float32)
    for name, values in {"native": weights(NativeLive(setup.rig, RATE)), "wasm": wasm}.items():
        errors = np.abs(values - expected)
        within = round(100 * float((errors <= 0.02).mean()), 3)
        yield {"of": name, "values": len(errors), "within_0.02_percent": within, "largest": round(errors.max(), 3)}


def delay(setup: Setup) -> Iterator[dict]:
    """From the moment of a frame's sound to the end of the 20 ms chunk that completes it."""
    chunk = RATE // 50
    for kind, fps in ((kind, fps) for kind in (ArrayLive, NativeLive) for fps in (60, 100)):
        live, ends = kind(setup.rig, RATE, fps), range(chunk, 2 * RATE, chunk)
        waits = [end / RATE - frame.time for end in ends for frame in live.push(setup.speech[end - chunk : end])]
        longest, mean = (round(1000 * float(figure), 1) for figure in (max(waits), np.mean(waits)))
        yield {"of": kind.__name__, "fps": fps, "mean_ms": mean, "longest_ms": longest}


PARTS = {part.__name__: part for part in (size, cost, agreement, delay)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("modules", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--rig", default=Path(lipwright.__file__).parent / "data" / "head.glb")
    parser.add_argument("--seconds", type=int, default=120)
    given = parser.parse_args()
    joined = np.concatenate([audio.load(path).samples for path in sorted(given.folder.glob("*.flac"))])
    speech, rig = soxr.resample(joined[: given.seconds * 16000], 16000, RATE), load_rig(given.rig)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        face = embed("web", folder, rig, Style()).face
        speech.tofile(sound := folder / "speech.f32")
        for name in given.parts:
            for row in PARTS[name](Setup(rig, speech, given.modules.resolve(), folder, face, sound)):
                print(name, json.dumps(row), flush=True)

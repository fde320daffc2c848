import platform
import sys
from dataclasses import replace

import numpy as np
import pytest
from clips import edited
from heads import ARKIT, VRM_VOWELS, write_head
from streams import ArrayLive

from lipwright.media import piper
from lipwright.media.audio import Audio
from lipwright.model.rig import BoneMove, Joint
from lipwright.rigs import load_rig, rig_of_shapes


@pytest.fixture(scope="session")
def hero(tmp_path_factory):
    """ARKit's shapes, and a pose that goes with jawOpen: it turns the bone "Jaw" by 0.3 about X and moves it 1 cm."""
    path = write_head(tmp_path_factory.mktemp("hero") / "hero.glb", jaw="Jaw")
    rig = rig_of_shapes(ARKIT)
    return replace(
        rig,
        path=path,
        controls=(*rig.controls, "JawPose"),
        drives={channel: {**pose, "JawPose": pose.get("jawOpen", 0)} for channel, pose in rig.drives.items()},
        joints={"Jaw": Joint(None, (np.sin(0.2), 0, 0, np.cos(0.2)), (0, 0, 0))},
        bone_poses={"JawPose": {"Jaw": BoneMove(turn=(0.3, 0, 0), shift=(0.006, -0.008, 0))}},
    )


@pytest.fixture(scope="session")
def hidden(tmp_path_factory):
    """A head that has its shapes' names on its primitives, as older VRM exporters put them. jawOpen is number 1."""

    def move_names(document):
        for mesh in document["meshes"]:
            mesh["primitives"][0]["extras"] = mesh.pop("extras", {})

    path = write_head(tmp_path_factory.mktemp("hidden") / "hidden.glb", ("mouthPucker", "jawOpen"))
    return load_rig(edited(path, move_names))


@pytest.fixture(scope="session")
def strict(tmp_path_factory):
    """A VRM 1 whose vowels are binary, whose smile blocks mouth and blinks, and whose expressions move its eyes."""
    looks = {f"look{way}": f"Eye_{way}" for way in ("Left", "Right", "Up", "Down")}
    binds = VRM_VOWELS | looks | {"happy": "Joy", "blink": "Blink"}

    def restrict(document):
        vrm = document["extensions"]["VRMC_vrm"]
        presets = vrm["expressions"]["preset"] | vrm["expressions"]["custom"]
        for vowel in VRM_VOWELS:
            presets[vowel]["isBinary"] = True
        presets["happy"] |= {"overrideMouth": "block", "overrideBlink": "block"}
        vrm |= {"expressions": {"preset": presets}, "lookAt": {"type": "expression"}}

    path = write_head(tmp_path_factory.mktemp("strict") / "strict.vrm", tuple(binds.values()), vrm=1, binds=binds)
    return load_rig(edited(path, restrict))


@pytest.fixture(scope="session")
def wav(speech):
    return piper.wav(Audio(speech, 16000))


@pytest.fixture(scope="session")
def lateness(hero, speech):
    """A function that gives how many seconds a jaw is behind Python's on the same line. It fails if they are unlike."""
    live = ArrayLive(hero)
    times, jaws = np.array([(frame.time, frame.weights["jawOpen"]) for frame in live.push(speech) + live.flush()]).T

    def measure(seen_times, seen_jaws):
        lags = np.arange(-0.3, 0.6, 0.005)
        likeness = [np.corrcoef(seen_jaws, np.interp(seen_times - lag, times, jaws))[0, 1] for lag in lags]
        assert max(likeness) > 0.85 and max(seen_jaws) > 0.7 * jaws.max()
        return lags[np.argmax(likeness)]

    return measure


@pytest.fixture(scope="session")
def native():
    """The folder of this machine's library."""
    if sys.platform != "linux":
        pytest.skip("The tests link and load libraries as Linux does.")
    return "linux-arm64" if platform.machine() == "aarch64" else "linux-x86_64"

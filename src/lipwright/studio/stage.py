"""The faces that the page shows for a rig, and a timeline animated for them."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from lipwright.heads.gltf.container import Json
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import SILENCE
from lipwright.model.rig import Rig
from lipwright.model.timeline import Phone, Timeline
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.studio import HEAD
from lipwright.studio.scene import scene
from lipwright.studio.wire import encoded
from lipwright.video import mouth_pictures

TELLING_PHONES = ("AA", "M", "UW", "IY", "F")  # open, shut, round, wide, and lip on teeth


@dataclass(frozen=True, eq=False)
class Stage:
    rig: Rig  # the user's, whose main curves are drawn
    curves: list[int]
    solid: Rig | None  # that of the 3D head: the user's own where it can be drawn, and None beside a 2D mouth
    scene: Json | None
    flat: Rig
    mouths: dict[str, bytes]
    notes: tuple[str, ...]
    fps: float

    def animation(self, timeline: Timeline, style: Style) -> Json:
        cues = animate(timeline, self.flat, fps=self.fps, style=style).cues
        if not self.solid:
            return {"cues": cues}
        weights = {rig: animate(timeline, rig, fps=self.fps, style=style).weights for rig in {self.rig, self.solid}}
        return {
            "cues": cues,
            "face": _curves(self.solid, weights[self.solid], list(range(len(self.solid.controls)))),
            "curves": _curves(self.rig, weights[self.rig], self.curves),
        }


def set_stage(rig: Rig, *, fps: float) -> Stage:
    flat = rig if rig.drawings else load_rig("rhubarb")
    pictures = mouth_pictures(flat)
    if rig.drawings:
        return Stage(rig, [], None, None, flat, pictures, rig.notes, fps)
    solid, notes = rig, rig.notes
    try:
        drawn = _scene(rig)
    except LipwrightError as error:
        solid, notes = load_rig(HEAD), (*notes, f"{error} The bundled head stands in for it.")
        drawn = _scene(solid)
    return Stage(rig, _main_controls(rig), solid, drawn, flat, pictures, notes, fps)


def _scene(rig: Rig) -> Json:
    if not rig.head:
        raise LipwrightError(f"The curves are those of {rig.name}, which has no head.")
    return scene(rig, rig.head, _main_controls(rig))


def _main_controls(rig: Rig) -> list[int]:
    """For each telling sound, the control that it moves most, of those that no earlier sound has taken."""
    sounds = (SILENCE, *TELLING_PHONES, SILENCE)
    probe = Timeline(tuple(map(Phone, sounds, count(), count(1))))
    still = Style(blinks=False, saccades=False, brows=False, nods=False)
    weights = animate(probe, rig, fps=10, style=still).weights
    chosen: list[int] = []
    for pose in np.abs(weights[15:-10:10] - weights[0]):
        for column in chosen:  # the other side of a pair would only hide its twin's curve
            pose[(weights == weights[:, [column]]).all(axis=0)] = 0
        if pose.max() > 0.02:
            chosen.append(int(pose.argmax()))
    return chosen


def _curves(rig: Rig, weights: Floats, columns: list[int]) -> Json:
    names = [rig.controls[column] for column in columns]
    low, high = np.array([rig.bounds.get(name, (0, 1)) for name in names], np.float32).reshape(-1, 2).T
    shares = ((weights[:, columns] - low) / (high - low)).clip(0, 1)
    return {"names": names, "weights": encoded((shares * 255).round().astype(np.uint8).tobytes())}

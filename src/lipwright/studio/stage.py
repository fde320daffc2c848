"""What the page shows for a rig, in 3D and in 2D, and a timeline's frames for each."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import count

import numpy as np

from lipwright.model.errors import LipwrightError
from lipwright.model.phones import SILENCE
from lipwright.model.rig import Rig
from lipwright.model.timeline import NEUTRAL, Phone, Timeline, fill_gaps
from lipwright.motion import EXPRESSIONS, Style
from lipwright.motion.cues import stand_ins
from lipwright.motion.style import LIFE
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.rigs.face import face_for
from lipwright.studio import HEAD
from lipwright.video import cartoon, wire
from lipwright.video.cutout import Layer, Shot
from lipwright.video.model import model_of
from lipwright.video.options import VideoOptions
from lipwright.video.pictures import read_cutout, to_png
from lipwright.video.wire import Json

TELLING_PHONES = ("AA", "M", "UW", "IY", "F")  # open, shut, round, wide, and lip on teeth
_PAUSE, _MARGIN = 0.15, 5.0  # seconds; the margin is past any offset
PROBE = Timeline(tuple(map(Phone, (SILENCE, *TELLING_PHONES, SILENCE), count(), count(1))))  # a second of each


class Stage:
    def __init__(self, rig: Rig, fps: float) -> None:
        self.rig, self.fps = rig, float(fps)
        self.flat = rig if rig.drawings else load_rig("rhubarb")
        self.solid: Rig | None = None  # that of the 3D head: the user's own where it can be drawn
        self.notes = rig.notes
        self._model: Json | None = None
        self._layers: dict[int, tuple[str, Json]] = {}  # by the identity of a picture, which its cutout keeps
        if rig.pictures:
            self._cutout = read_cutout(rig.drawings, rig.pictures, VideoOptions(), None)
        else:
            self._cutout = cartoon.whole_face(self.flat.drawings)
        if not rig.drawings:
            try:
                self._show(rig)
            except LipwrightError as error:
                self.notes += (f"{error} The bundled head stands in for it.",)
                self._show(load_rig(HEAD))

    @cached_property
    def document(self) -> Json:
        """All that the page needs once for a face. Its `id` is the same for the same face."""
        drawings, shown = self.flat.drawings, set(stand_ins(self.flat.drawings).values())
        layers: Json = {}
        mouths = {
            shape: {"drawing": drawing, "layers": self._stack(Shot(drawing, False, NEUTRAL), layers)}
            for shape, drawing in drawings.items()
            if shape in shown
        }
        document = {
            "fps": self.fps,
            "notes": self.notes,
            "expressions": self._expressions(),
            "model": self._model,
            "controls": len(self.solid.controls) if self.solid else 0,
            "curves": [self.rig.controls[column] for column in self._curves],
            "size": self._cutout.size,
            "pixelArt": self._cutout.pixel_art,
            "mouths": mouths,
            "layers": layers,
        }
        return document | {"id": _digest(wire.embedded(document).encode())}

    def poses(self, timeline: Timeline, style: Style, frames: range | None = None) -> Json:
        """The weights of the head's controls, and the main curves of the user's rig, each from 0 to 1."""
        if not self.solid:
            return {}
        rigs = {self.rig, self.solid}
        weights = {rig: animate(timeline, rig, fps=self.fps, style=style, frames=frames).weights for rig in rigs}
        bounds = [self.rig.bounds.get(self.rig.controls[column], (0, 1)) for column in self._curves]
        low, high = np.reshape(bounds, (-1, 2)).T
        curves = ((weights[self.rig][:, self._curves] - low) / (high - low)).clip(0, 1)
        return {
            "poses": wire.weights(weights[self.solid]),
            "curves": wire.weights(curves),
            "highest": curves.max(axis=0, initial=0).tolist(),
        }

    def shots(self, timeline: Timeline, style: Style, frames: range | None = None, known: Collection[str] = ()) -> Json:
        """The 2D pictures: the different shots, which of them each frame shows, and their layers but the `known`."""
        near = _around(timeline, frames.start / self.fps, frames.stop / self.fps) if frames else timeline
        clip = replace(animate(near, self.flat, fps=self.fps, style=style), timeline=timeline)
        shots = self._cutout.shots(clip, style, frames)
        numbers = {shot: number for number, shot in enumerate(dict.fromkeys(shots))}
        layers: Json = {}
        return {
            "shots": [{"drawing": shot.drawing, "layers": self._stack(shot, layers)} for shot in numbers],
            "shown": [numbers[shot] for shot in shots],
            "layers": {name: layer for name, layer in layers.items() if name not in known},
        }

    def _show(self, rig: Rig) -> None:
        if not rig.head:
            raise LipwrightError(f"The curves are those of {rig.name}, which has no head.")
        self._model, notes = model_of(rig, rig.head)
        self.solid, self.notes = rig, (*self.notes, *notes)

    def _stack(self, shot: Shot, used: Json) -> list[str]:
        """The names of a shot's layers, which are added to those `used`."""
        named = [self._named(layer) for layer in self._cutout.layers(shot)]
        used.update(named)
        return [name for name, _ in named]

    def _named(self, layer: Layer) -> tuple[str, Json]:
        if id(layer.picture) not in self._layers:
            png = to_png(layer.picture)
            name = f"{_digest(png)} {layer.at}"
            self._layers[id(layer.picture)] = name, {"png": wire.encoded(png), "at": layer.at}
        return self._layers[id(layer.picture)]

    def _expressions(self) -> dict[str, str]:
        """What can be placed, each with its label."""
        own = self._cutout.expressions if self.rig.drawings else self.rig.expressions
        names = sorted([*EXPRESSIONS, *own], key=lambda name: name == NEUTRAL)
        if self.rig.drawings:
            shown = {NEUTRAL, *(name for name in names if self._cutout.shown_for(name) != NEUTRAL)}
        else:
            shown = set(filter(face_for(self.rig, Style()).can_show, names))
        return {name: name if name in shown else f"{name} (not on this face)" for name in names}

    @cached_property
    def _curves(self) -> list[int]:
        """For each telling sound, the control that it moves most, of those that no earlier sound has taken."""
        if self.rig.drawings:
            return []
        still = Style(**dict.fromkeys(LIFE, False))  # type: ignore[arg-type]
        weights = animate(PROBE, self.rig, fps=10, style=still).weights
        chosen: list[int] = []
        for pose in np.abs(weights[15:-10:10] - weights[0]):
            for column in chosen:  # the other side of a pair would only hide its twin's curve
                pose[(weights == weights[:, [column]]).all(axis=0)] = 0
            if pose.max() > 0.02:
                chosen.append(int(pose.argmax()))
        return chosen


def _around(timeline: Timeline, start: float, end: float) -> Timeline:
    """Silent but for the phrases near a span. Drawings are chosen phrase by phrase, so those in the span stay."""
    phones = timeline.phones
    pauses = [
        index for index, phone in enumerate(phones) if phone.phoneme == SILENCE and phone.end - phone.start > _PAUSE
    ]
    first = max((index for index in pauses if phones[index].end < start - _MARGIN), default=0)
    last = min((index for index in pauses if phones[index].start > end + _MARGIN), default=len(phones))
    return replace(timeline, phones=fill_gaps(phones[first:last], timeline.duration))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]

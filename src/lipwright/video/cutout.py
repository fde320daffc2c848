"""A 2D character: a body, eyes and a mouth, laid over each other, and which of each shows on every frame."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from lipwright.model.clip import Clip
from lipwright.model.timeline import NEUTRAL
from lipwright.motion import Style
from lipwright.motion.expressions import meaning_of
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.video.options import Size

_FAINT = 0.25  # a drawing cannot show an expression in part, so one that is weaker than this stays neutral
_SHUT = 0.6  # of a blink


class Layer(NamedTuple):
    picture: Image.Image
    at: tuple[int, int] = (0, 0)  # its top left corner


class Costume(NamedTuple):
    """The pictures for one expression."""

    mouths: Mapping[str, Layer]  # by drawing
    body: Layer | None = None
    eyes: Layer | None = None
    blink: Layer | None = None


class Shot(NamedTuple):
    """All that can differ between two frames."""

    drawing: str
    blinking: bool
    expression: str


@dataclass(frozen=True, eq=False)
class Cutout:
    size: Size
    costume: Callable[[str], Costume]  # for neutral, or one of the `expressions`
    expressions: Collection[str] = ()
    pixel_art: bool = False
    stands: bool = False  # its picture cuts it off at the bottom

    def layers(self, shot: Shot) -> list[Layer]:
        """From the back to the front."""
        mouths, body, eyes, blink = self.costume(shot.expression)
        return [*filter(None, (body, (shot.blinking and blink) or eyes, mouths[shot.drawing]))]

    def draw(self, shot: Shot) -> Image.Image:
        picture = Image.new("RGBA", self.size)
        for layer in self.layers(shot):
            picture.alpha_composite(*layer)
        return picture

    def shots(self, clip: Clip, style: Style, frames: range | None = None) -> list[Shot]:
        """A shot for each frame of a clip of drawings, or for some of its `frames`."""
        frames = range(len(clip.weights))[slice(frames.start, frames.stop) if frames else slice(None)]
        cues = np.searchsorted([round(cue.start * clip.fps) for cue in clip.cues], frames, side="right") - 1
        blinking = _blinks(clip, style, frames) if frames and self.costume(NEUTRAL).blink else [False] * len(frames)
        expressions = [self.shown_for(style.expression, style.intensity)] * len(frames)
        for held in clip.timeline.expressions:
            edges = (round((time + style.offset) * clip.fps) - frames.start for time in (held.start, held.end))
            span = slice(*(max(edge, 0) for edge in edges))
            expressions[span] = [self.shown_for(held.name, held.intensity)] * len(expressions[span])
        return [*map(Shot, (clip.cues[cue].drawing for cue in cues), blinking, expressions)]

    def shown_for(self, expression: str, intensity: float = 1.0) -> str:
        """Its own expression that is nearest to one asked for: a folder called "angry" also serves "furious"."""
        if (name := expression.lower()) in self.expressions:
            return name if intensity >= _FAINT else NEUTRAL
        meant = meaning_of(name, ())
        shares = [(sum(meant.get(part, 0.0) for part in meaning_of(own, ())), own) for own in self.expressions]
        share, nearest = max(shares, default=(0.0, NEUTRAL))
        return nearest if intensity * share >= _FAINT else NEUTRAL


def _blinks(clip: Clip, style: Style, frames: range) -> list[bool]:
    """A drawn character blinks when a 3D one would. Its lids are only open or shut, so nothing else may lower them."""
    lids_alone = Style(blinks=style.blinks, seed=style.seed, offset=style.offset)
    lids = animate(clip.timeline, load_rig("arkit"), fps=clip.fps, style=lids_alone, frames=frames)
    return (lids.curves["eyeBlinkLeft"] > _SHUT).tolist()

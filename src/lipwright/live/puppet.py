"""What both kinds of live face share: a rig, the expression that it wears, and the frames that it gives."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.rig import Rig
from lipwright.model.timeline import NEUTRAL, Expression
from lipwright.motion.expressions import FADE, strengths
from lipwright.motion.style import Style
from lipwright.rigs.face import face_for

_UNTAGGED = ""  # stands for whatever share of the face a transcript's tags leave


class Frame(NamedTuple):
    time: float  # the moment of the audio that it depicts, in seconds
    weights: dict[str, float]  # every control of the rig, in the rig's order
    viseme: str


class Puppet:
    def __init__(self, rig: Rig, style: Style) -> None:
        self.rig, self._face = rig, face_for(rig, style)
        self._spans: list[Expression] = []
        self._wear(style.expression, style.intensity, -math.inf)

    def express(self, name: str, intensity: float, *, at: float) -> None:
        check_range("intensity", intensity, 0, 1)
        self._face.check_expression(name)
        if not self._face.can_show(name):
            raise LipwrightError(
                f"{self.rig.name} has no shapes for the expression {name!r}. A rig file can name some."
            )
        self._wear(name, intensity, at)

    def rewind(self) -> None:
        """Time starts again, with the latest expression already whole."""
        self._spans = [span._replace(start=-math.inf) for span in self._spans if span.end == math.inf]

    def pose(self, times: Floats, performance: Floats, tags: Sequence[Expression] = ()) -> Floats:
        shown = strengths(self._spans, times, base=NEUTRAL, intensity=0) if self._spans else {}
        if tags:
            tagged = strengths(tags, times, base=_UNTAGGED, intensity=1)
            left = tagged.pop(_UNTAGGED)
            shown = {name: left * shown.get(name, 0) + tagged.get(name, 0) for name in shown | tagged}
        return self._face.pose(performance, self._face.blend(shown))

    def frames(self, times: Iterable[float], weights: Floats, visemes: Iterable[str]) -> list[Frame]:
        rows = weights.astype(float).round(4).tolist()  # so that they are short in JSON
        return [
            Frame(time, dict(zip(self.rig.controls, row, strict=True)), viseme)
            for time, row, viseme in zip(times, rows, visemes, strict=True)
        ]

    def _wear(self, name: str, intensity: float, at: float) -> None:
        ended = (span._replace(end=min(span.end, at)) for span in self._spans)
        self._spans = [span for span in ended if span.start < span.end and span.end + FADE > at]
        if name.lower() != NEUTRAL:
            self._spans.append(Expression(name, intensity, at, math.inf))

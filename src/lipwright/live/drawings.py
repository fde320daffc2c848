"""A 2D mouth in a stream. Sounds cannot compete for frames as they do in baking, since the next ones are unknown."""

import math
from collections.abc import Iterable

import numpy as np

from lipwright.live.visemes import REST, SHUT
from lipwright.model.arrays import Floats
from lipwright.model.rig import Rig
from lipwright.motion.channels import PHONE_OF_VISEME
from lipwright.motion.cues import HOLD, SHAPE_OF_PHONE, stand_ins


class Flipbook:
    """Holds each drawing long enough to be read, unless the lips must shut."""

    def __init__(self, rig: Rig) -> None:
        shown, pages = stand_ins(rig.drawings), np.eye(len(rig.controls), dtype=np.float32)
        self._page_of = {
            viseme: rig.controls.index(rig.drawings[shown[SHAPE_OF_PHONE[phone]]])
            for viseme, phone in PHONE_OF_VISEME.items()
        }
        self._pages, self._open, self._since = pages, self._page_of[REST], -math.inf

    def show(self, times: Iterable[float], visemes: Iterable[str], *, end: float = math.inf) -> Floats:
        """Weights of 1 for the drawing of each frame. From `end` on, it is the rest."""
        pages = []
        for time, viseme in zip(times, visemes, strict=True):
            page = self._page_of[REST if time >= end else viseme]
            if page != self._open and (viseme == SHUT or time >= min(self._since + HOLD - 1e-6, end)):
                self._open, self._since = page, time
            pages.append(self._open)
        return self._pages[pages]

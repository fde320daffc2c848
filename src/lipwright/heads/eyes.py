"""Eyes, found on a cut from front to back: an eye is a piece of its own that shows between two lids."""

from typing import NamedTuple

import numpy as np

from lipwright.heads.body import Body
from lipwright.heads.lips import HUMAN_WIDTH, FoundMouth, outlines
from lipwright.heads.sections import Points, Section, Slicer, front_profile
from lipwright.model.arrays import Bools, Floats
from lipwright.model.head import Morph

_SCAN = 200  # heights at which a cut is looked at


class Lids(NamedTuple):
    margins: Points  # the edge of the upper lid, and of the lower
    opening: float  # the distance between them
    section: Section

    def left_open(self, body: Body, axes: Floats, morph: Morph) -> float:
        """The part of the eye that still shows under a morph."""
        ends = self.section.ends
        before = ends.of(body.positions)
        top, bottom = self.margins.of(body.positions) @ axes[1]
        heights = np.linspace(top, bottom, 22)[1:-1]
        open_eye, shut_eye = (
            front_profile(at @ axes[1], at @ axes[2], heights) for at in (before, before + ends.moves(morph))
        )
        return float(np.isin(shut_eye.segments, open_eye.segments).sum() / len(heights))


def eye_region(places: Floats, side: int) -> Bools:
    """Which places, as `FoundMouth.in_widths` gives them, an eye on the left (1) or the right (-1) could have."""
    x, y, z = places.T
    return (side * x > 0.1) & (side * x < 4) & (y > 0.35) & (y < 6) & (z > -4)


def covers_eye(body: Body, mouth: FoundMouth, slicer: Slicer, morph: Morph, side: int) -> float:
    """The height of the eye that a shape hides by bringing a lid down, in mouth widths. 0 if it leaves the eye open."""
    unit, (left, up, forward) = mouth.scale * HUMAN_WIDTH, mouth.axes
    drops = -morph.offsets @ up * eye_region(mouth.in_widths(body.positions[morph.vertices]), side)
    # What moves back more than down is being put away inside the head.
    if (drop := float(drops.max(initial=0))) < max(0.06 * unit, -0.5 * (morph.offsets @ forward).min(initial=0)):
        return 0.0
    lid = body.positions[morph.vertices[drops > 0.6 * drop]]
    ends = slicer.cut(float(np.median(lid @ left)) + 1e-3 * unit).ends
    before = ends.of(body.positions)
    after = before + ends.moves(morph)
    heights = float(np.median(lid @ up)) + np.linspace(drop, -2.5 * drop, _SCAN)
    # What the lid carries with it, such as lashes, is not what it hides. Nor is anything that lies far in front.
    labels = outlines(before @ up, before @ forward, unit) * len(body.starts) + body.surface_of(ends.vertices[:, 0, 0])
    labels = np.unique(labels, return_inverse=True)[1]
    behind = (before @ forward).min(axis=1) < float((lid @ forward).max()) + 0.1 * unit
    open_eye, shut_eye = (front_profile(at @ up, at @ forward, heights) for at in (before[behind], after[behind]))
    shown, left_shown = (np.bincount(labels[behind][p.segments], minlength=len(labels)) for p in (open_eye, shut_eye))
    gone = (left_shown < 0.25 * shown)[labels[behind][open_eye.segments]]
    if (hidden := gone.sum() * 3.5 * drop / _SCAN) < 0.4 * drop:
        return 0.0
    # An eye that only shrinks may be a drawn one that blinks, or an iris that is being put away.
    lowered = shut_eye.of((before - after)[behind] @ up)[np.isin(shut_eye.y, open_eye.y[gone])] > 0.1 * drop
    return float(hidden / unit * (0.3 + 0.7 * lowered.sum() / gone.sum()))


def find_lids(body: Body, mouth: FoundMouth, slicer: Slicer, centre: Floats) -> Lids | None:
    """The lids of the eye that lies about this point."""
    unit, (left, up, forward) = mouth.scale * HUMAN_WIDTH, mouth.axes
    section = slicer.cut(float(centre @ left) + 1e-3 * unit)
    points = section.ends.of(body.positions)
    y, z = points @ up, points @ forward
    profile = front_profile(y, z, float(centre @ up) + np.linspace(0.9 * unit, -0.9 * unit, _SCAN))
    seen = outlines(y, z, unit)[profile.segments]
    starts = np.flatnonzero(np.diff(seen)) + 1
    if len(starts) < 2:
        return None
    lengths = profile.y[starts[:-1]] - profile.y[starts[1:]]
    away = np.abs((profile.y[starts[:-1]] + profile.y[starts[1:]]) / 2 - centre @ up)
    best = int((lengths - away).argmax())
    edges = np.array([starts[best] - 1, starts[best + 1]])
    if lengths[best] < 0.05 * unit or away[best] > lengths[best]:
        return None
    return Lids(section.at(profile.segments[edges], profile.along[edges]), float(lengths[best]), section)

"""The lips of a mesh, once it is known which way the face looks and what opens its mouth.

The head is cut from front to back and looked at from the front. The lips meet where the skin stops staying and starts
dropping as the mouth opens, and the mouth is as wide as cuts to the side still show that step.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipwright.heads.sections import Points, Profile, Section, Slicer, front_profile, joined, pieces, weld
from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.head import Morph

HUMAN_WIDTH = 0.046  # metres between the corners of a usual mouth, as measured here
# In mouth widths: how far the lips reach above, below and behind their meeting.
LIP_HEIGHT, LIP_DEPTH = 0.2, 0.3
STEP = 0.15  # the part of the middle's step that counts as one, and of the lip's drop that counts as following it
# Points that tell what a control does to the mouth. Left is the character's own.
LANDMARKS = (
    "upper", "lower", "upper_left", "lower_left", "upper_right", "lower_right", "corner_left", "corner_right", "chin",
    "cheek_left", "cheek_right",
)  # fmt: skip
_SCAN = 300  # heights at which a profile is looked at
_MOST_POINTS = 16  # on each lip


class Seam(NamedTuple):
    """The place on one cut where the drop of the skin takes its largest step."""

    step: float
    section: Section
    sides: Profile  # the point just above the step, and the one just below it

    @property
    def height(self) -> float:
        return float(self.sides.y.mean())


@dataclass(frozen=True, eq=False)
class FrontView:
    """A mesh seen from the front while something opens its mouth."""

    positions: Floats
    slicer: Slicer  # across `axes[0]`
    axes: Floats  # unit rows: the character's left, up and forward
    drop: Floats  # of each vertex
    reach: float  # half the width of what drops

    def flat(self, section: Section) -> tuple[Floats, Floats, Floats]:
        """The height, the depth and the drop of both ends of each segment."""
        ends = section.ends
        points = ends.of(self.positions)
        return points @ self.axes[1], points @ self.axes[2], ends.of(self.drop)

    def seam(self, x: float, top: float, bottom: float) -> Seam | None:
        section, heights = self.slicer.cut(x), np.linspace(top, bottom, _SCAN)
        y, z, drop = self.flat(section)
        profile = front_profile(y, z, heights)
        if len(profile.y) < 2:
            return None
        profile = profile.take(~_recessed(profile.z, (top - bottom) / _SCAN, self.reach))
        profile = profile.take(~_teeth(profile, y, z, self.reach))
        if len(profile.y) < 2:
            return None
        steps = np.diff(profile.of(drop))
        best = int(steps.argmax())
        return Seam(float(steps[best]), section, profile.take(np.array([best, best + 1])))

    def seen(self, x: float, y: float) -> Points | None:
        """The point of the skin that is seen here, or else the nearest above."""
        section = self.slicer.cut(x)
        profile = front_profile(*self.flat(section)[:2], np.linspace(y + self.reach, y, 20))
        return section.at(profile.segments[-1], profile.along[-1]) if len(profile.y) else None


@dataclass(frozen=True, eq=False)
class FoundMouth:
    axes: Floats  # as in `FrontView`
    centre: Floats  # where the lips meet, in their middle
    width: float
    scale: float  # its size against a person's. A snout's length counts as well as its width
    upper: Points  # along the middle of each lip, from its outside to its inside
    lower: Points
    landmarks: Points  # in the order of LANDMARKS
    inner: Points  # one on each loose piece in the lower half of the mouth: teeth, gums, tongue
    drawn: bool = False  # it is a patch that grows, or a picture that stretches, and has no lips that could meet
    snout: bool = False  # it was traced from the side, and only its tip is known

    def gaps(self, points: Floats) -> Floats:
        """Millimetres from each point of the lower lip up to each of the upper, given the vertices' positions."""
        return self._apart(self.upper.of(points), self.lower.of(points))

    def gap_moves(self, morph: Morph) -> Floats:
        """What a morph adds to `gaps`."""
        return self._apart(self.upper.moves(morph), self.lower.moves(morph))

    def in_widths(self, points: Floats) -> Floats:
        """How far points lie to the left of, above and in front of the lips, in widths of a mouth of this size."""
        return (points - self.centre) @ self.axes.T / (self.scale * HUMAN_WIDTH)

    def _apart(self, upper: Floats, lower: Floats) -> Floats:
        return 1000 * np.subtract.outer(upper @ self.axes[1], lower @ self.axes[1]).ravel()


def _recessed(z: Floats, spacing: float, reach: float) -> Bools:
    """Which points of a profile lie in a hollow that is deep or has steep walls, as all does between parted lips."""
    span = int(min(0.7 * reach / spacing, len(z))) + 1

    def hollow(depth: Floats) -> Floats:
        highest = sliding_window_view(np.pad(depth, span - 1, mode="edge"), span).max(axis=1)
        return np.minimum(highest[: len(z)], highest[span - 1 :]) - depth

    steps = np.diff(z, prepend=z[0])
    walls = np.cumsum(np.where(np.abs(steps) > 1.7 * spacing, steps, 0))
    return (hollow(walls) > 0.08 * reach) | (hollow(z) > 0.4 * reach)


def outlines(y: Floats, z: Floats, size: float) -> Ints:
    """A number for each segment of a section, the same for all that are joined."""
    spots = weld(np.stack([y, z], axis=-1).reshape(-1, 2), 1e-4 * size).reshape(-1, 2)
    return pieces(spots, spots.max(initial=0) + 1)[spots[:, 0]]


def _teeth(profile: Profile, y: Floats, z: Floats, reach: float) -> Bools:
    """Which points of a profile are on a small loose piece that lies wholly behind what is seen next to it."""
    labels = outlines(y, z, reach)
    seen, hidden = labels[profile.segments], np.zeros(len(profile.y), bool)
    for label in np.unique(seen):
        own, heights = seen == label, y[labels == label]
        beside = ~own & (profile.y < profile.y[own][0] + 0.2 * reach) & (profile.y > profile.y[own][-1] - 0.2 * reach)
        small = np.ptp(heights) < reach and np.ptp(profile.y[own]) < 0.4 * reach  # a mask's chin is a loose piece too
        if small and profile.z[beside].max(initial=-np.inf) > profile.z[own].max() + 0.03 * reach:
            hidden |= own
    return hidden


def trace_mouth(view: FrontView, middle: float, seam: Seam) -> FoundMouth | None:
    """The whole mouth whose lips part at this seam on the cut at `middle`. None if they cannot be told apart."""
    margin = 0.35 * view.reach
    top, bottom = seam.sides.y[0] + margin, seam.sides.y[1] - margin

    def parted(offset: float) -> Seam | None:
        side = view.seam(middle + offset, top, bottom)
        return side if side and side.step > STEP * seam.step else None

    stride = view.reach / 6
    half = next((stride * index for index in range(7) if not parted(stride * (index + 1))), 7 * stride)
    for _ in range(4):
        stride /= 2
        half += stride * bool(parted(half + stride))
    width = 2 * half + stride
    upper, lower = _lips(view, seam, width)
    edges = joined([upper.take(0), lower.take(0)])
    ends = edges.of(view.positions)
    if half < 0.08 * view.reach or not -1.5 * LIP_HEIGHT * width < (ends[0] - ends[1]) @ view.axes[1] < 1.2 * width:
        return None
    height = float(ends.mean(axis=0) @ view.axes[1])

    def pair(offset: float) -> Points:
        side = parted(offset) or parted(0.7 * offset)
        return joined([lip.take(0) for lip in _lips(view, side, width)]) if side else edges

    corners = [_corner(parted(side * 0.92 * half) or parted(side * 0.7 * half) or seam) for side in (1, -1)]
    chin = view.seen(middle, float(ends[1] @ view.axes[1]) - 0.55 * width)
    cheeks = [view.seen(middle + side * 1.45 * half, height + 0.15 * width) for side in (1, -1)]
    marks = [edges, pair(half / 2), pair(-half / 2), *corners, chin or lower.take(0)]
    marks += [cheek or corner for cheek, corner in zip(cheeks, corners, strict=True)]
    front = float(seam.sides.z.max())
    length = front - float(joined(corners).of(view.positions).mean(axis=0) @ view.axes[2])
    scale = max(width, length) / HUMAN_WIDTH
    centre = np.array([middle, height, front]) @ view.axes
    inner = _inner_pieces(view, middle, float(ends[1] @ view.axes[1]), front, scale * HUMAN_WIDTH)
    return FoundMouth(view.axes, centre, width, scale, upper, lower, joined(marks), inner)


def trace_patch(view: FrontView, middle: float, top: float, bottom: float) -> FoundMouth | None:
    """A mouth that is drawn on a face: its "lips" are the two points on the middle cut that move apart the most."""
    section = view.slicer.cut(middle)
    y, z, drop = view.flat(section)
    profile = front_profile(y, z, np.linspace(top, bottom, _SCAN))
    seen = profile.of(drop)
    rises = seen - np.minimum.accumulate(seen)
    if rises.max(initial=0) <= STEP * view.drop.max():
        return None
    low = int((rises > 0.98 * rises.max()).argmax())
    high = low - int((seen[low::-1] < seen[: low + 1].min() + 0.02 * rises.max()).argmax())
    edges = section.at(profile.segments[[high, low]], profile.along[[high, low]])
    moving = np.flatnonzero(np.abs(view.drop) > 0.05 * np.abs(view.drop).max())
    x, height, _ = view.axes @ view.positions[moving].T
    level = np.abs(height - profile.y[[high, low]].mean())
    corners: Ints = moving[[int((side * x - level).argmax()) for side in (1, -1)]]
    ends = Points(corners.repeat(4).reshape(2, 4), np.full((2, 4), 0.25))
    width = float(np.ptp(view.positions[corners] @ view.axes[0]))
    if width <= 0:
        return None
    marks = joined([edges, edges, edges, ends, edges.take(1), ends])
    centre, upper, lower = edges.of(view.positions).mean(axis=0), edges.take([0]), edges.take([1])
    return FoundMouth(view.axes, centre, width, width / HUMAN_WIDTH, upper, lower, marks, edges.take(slice(0)), True)


def _corner(seam: Seam) -> Points:
    """Halfway between the two lips, on this cut."""
    sides = seam.section.at(seam.sides.segments, seam.sides.along)
    strongest = np.argsort(-sides.shares, axis=1)[:, :2]
    vertices, shares = (np.take_along_axis(part, strongest, axis=1) for part in sides)
    return Points(vertices.ravel().astype(int), (shares / shares.sum(axis=1, keepdims=True) / 2).ravel())


def _lips(view: FrontView, seam: Seam, width: float) -> tuple[Points, Points]:
    """The points of the upper and of the lower lip on one cut, each starting with the one nearest the other lip.

    The outline is followed inwards from each side of the seam, so teeth and tongue are never reached.
    """
    y, z, drop = view.flat(seam.section)
    spots = weld(np.stack([y, z, drop * width / seam.step], axis=-1).reshape(-1, 3), 1e-4 * width).reshape(-1, 2)
    seeds = seam.section.at(seam.sides.segments, seam.sides.along)
    near = (y < seam.sides.y[0] + LIP_HEIGHT * width) & (y > seam.sides.y[1] - LIP_HEIGHT * width)
    # Each lip by its own front, or an overbite would make the palate a part of the upper lip.
    upper, lower = (
        near & (z > _front(y, z, *side, width) - LIP_DEPTH * width)
        for side in zip(seam.sides.y, seam.sides.z, strict=True)
    )
    drops = drop > seam.sides.of(drop).mean()
    lips = []
    for side, (allowed, inwards) in enumerate(((upper & ~drops, 1), (lower & drops, -1))):
        labels = pieces(spots[allowed.all(axis=1)], spots.max() + 1)[spots]
        start = seam.sides.segments[side]
        reached = np.flatnonzero(allowed & np.isin(labels, labels[start, allowed[start]]))
        reached = reached[np.unique(spots.ravel()[reached], return_index=True)[1]]
        points = joined([seeds.take(side), seam.section.at(reached // 2, reached % 2)])
        heights = inwards * np.r_[seam.sides.y[side], y.ravel()[reached]]
        order = heights.argsort(kind="stable")
        lips.append(points.take(_thinned(order[heights[order] < heights.min() + LIP_HEIGHT * width])))
    return lips[0], lips[1]


def _front(y: Floats, z: Floats, height: float, depth: float, width: float) -> float:
    """How far forward a lip reaches. The seam itself lies in the groove between the two."""
    return float(z[(np.abs(y - height) < 0.1 * width) & (z < depth + 0.2 * width)].max(initial=depth))


def _thinned(points: Ints) -> Ints:
    """On a dense mesh: all of the first, and a spread of the rest."""
    if len(points) <= _MOST_POINTS:
        return points
    return points[np.unique(np.geomspace(1, len(points), _MOST_POINTS).round().astype(int) - 1)]


def _inner_pieces(view: FrontView, middle: float, lip: float, front: float, width: float) -> Points:
    section = view.slicer.cut(middle + 0.06 * width)  # through a front tooth, not between two
    y, z, _ = view.flat(section)
    labels, y, z = outlines(y, z, width).repeat(2), y.ravel(), z.ravel()
    inside = (y < lip + width) & (y > lip - 1.6 * width) & (z < front - 0.05 * width) & (z > front - 3 * width)
    loose = np.setdiff1d(labels[y < lip - 0.15 * width], labels[~inside])
    foremost = np.array([np.where(labels == label, z, -np.inf).argmax() for label in loose], int)
    foremost = foremost[y[foremost] < lip + 0.15 * width]  # the upper gums may run down into a throat
    return section.at(foremost // 2, foremost % 2)

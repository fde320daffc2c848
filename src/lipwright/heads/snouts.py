"""The mouth of a beak or a snout that gapes. From the front it shows no lips, so it is looked at from the side."""

import math

import numpy as np

from lipwright.heads.body import Body
from lipwright.heads.lips import HUMAN_WIDTH, FoundMouth, outlines
from lipwright.heads.sections import Points, Slicer, joined
from lipwright.model.arrays import Floats

_GAPE = math.radians(12), math.radians(75)  # the least and the most by which a jaw rests open
_TIP = 0.75  # the part of the jaw's length at which its tip begins


def trace_snout(body: Body, jaw: int, axes: Floats) -> FoundMouth | None:
    """Its lips are the tip of the jaw, and the place where that meets the same skin when it is swung up."""
    hold, hinge = body.hold([jaw]), body.world[jaw, :3, 3]
    held = np.flatnonzero(hold > 0.6)
    x, y, z = axes @ (body.positions[held] - hinge).T
    length = float(np.hypot(y, z)[z > 0].max(initial=0))
    if not length or abs(x.min() + x.max()) > 0.2 * np.ptp(x) or np.ptp(x) > 2.5 * length or z.min() < -length:
        return None
    section = Slicer(body.positions, body.triangles, axes[0]).cut(float(hinge @ axes[0]) + 1e-3 * length)
    _, heights, depths = np.moveaxis((section.ends.of(body.positions) - hinge) @ axes.T, -1, 0)
    radii, angles, holds = np.hypot(heights, depths), np.arctan2(heights, depths), section.ends.of(hold)
    skin = outlines(heights, depths, length)
    tips = (holds > 0.6) & (radii > _TIP * length) & (depths > 0)
    if not tips.any():
        return None
    tips &= (skin == skin[np.where(tips, radii, 0).max(axis=1).argmax()])[:, None]  # not a tooth
    segment, end = np.unravel_index(np.where(tips, angles, -np.inf).argmax(), tips.shape)
    along = (radii[segment, end] - radii[:, 0]) / (radii[:, 1] - radii[:, 0] + 1e-30)
    gapes = angles[:, 0] + along * (angles[:, 1] - angles[:, 0]) - angles[segment, end]
    gapes[(along < 0) | (along > 1) | (holds.min(axis=1) > 0.3) | (gapes < 0) | (skin != skin[segment])] = np.inf
    if not _GAPE[0] < gapes[roof := int(gapes.argmin())] < _GAPE[1]:
        return None
    # A chin swung up meets a nose too, but the way there runs along the face, and not across an empty wedge.
    sides = np.sign(angles - angles[segment, end] - gapes[roof] / 2)
    between = (sides[:, 0] != sides[:, 1]) & (depths > 0).all(axis=1) & (skin == skin[segment])
    if radii[between].min(axis=1).max(initial=0) > _TIP * radii[segment, end]:
        return None
    upper, lower = section.at([roof], [along[roof]]), section.at([segment], [end])
    corners = Points(held[[x.argmax(), x.argmin()]].repeat(4).reshape(2, 4), np.full((2, 4), 0.25))
    marks = joined([upper, lower, upper, lower, upper, lower, corners, lower, corners])
    width, centre = float(np.ptp(x)), marks.take([0, 1]).of(body.positions).mean(axis=0)
    return FoundMouth(axes, centre, width, length / HUMAN_WIDTH, upper, lower, marks, upper.take(slice(0)), snout=True)

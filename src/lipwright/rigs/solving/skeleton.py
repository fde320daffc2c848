"""The bones that carry the head and the jaw, found by what they hold, and the poses that turn them."""

import math
from collections.abc import Iterable

import numpy as np

from lipwright.heads.body import Body
from lipwright.heads.lips import HUMAN_WIDTH, LANDMARKS
from lipwright.heads.sections import joined
from lipwright.model.arrays import Floats
from lipwright.model.rig import HEAD_TURNS, TURN_DEGREES
from lipwright.rigs import names
from lipwright.rigs.solving.survey import NodePose, Survey, named_skull, scaled

JAW_DEGREES = 8.0  # of a jaw bone at weight 1, until it is measured
NECK_SHARE = 0.35  # of each turn of the head
_UPPER, _LOWER, _CORNERS = (
    [index for index, name in enumerate(LANDMARKS) if name.startswith(part)] for part in ("upper", "lower", "corner")
)
_CHIN = LANDMARKS.index("chin")
_HINGE = np.array([0.0, 0.5, -2.0])  # where a person's jaw is hinged, in mouth widths from the lips
_MOST_DEGREES = 75  # by which a jaw is turned to shut the mouth


def find_skull(survey: Survey) -> int | None:
    """The lowest joint that carries the whole face. Turning any other would tear it."""
    body, mouth, named = survey.body, survey.mouth, named_skull(survey.body)
    if not mouth or "head" in body.head.humanoid:
        return named
    holds = body.holds(mouth.landmarks)[[*_UPPER, *_LOWER, *_CORNERS]].min(axis=0)
    if named is not None and holds[named] > 0.8:
        return named
    x, y, z = survey.places.T
    crown = np.flatnonzero((np.abs(x) < 1) & (y > 1) & (y < 3) & (z > -3))
    joints = [node for node in np.flatnonzero(holds > 0.8).tolist() if _can_turn(survey, node)]
    for node in sorted(joints, key=lambda node: -len(body.head.lineage(node))):
        if len(crown) and np.median(body.hold([node], crown)) > 0.8:
            pivot = mouth.in_widths(body.world[node, :3, 3])
            return node if np.linalg.norm(pivot) < 5 and np.median(y[body.hold([node]) > 0.5]) > -2 else None
    return None


def _can_turn(survey: Survey, node: int) -> bool:
    """A joint, or the pivot of a head that has no skin. That must say so by its name, and leave no teeth behind."""
    nodes = survey.body.head.nodes
    if nodes[node].is_joint or not {"head", "neck"} & set(names.words_of(nodes[node].name)):
        return nodes[node].is_joint
    face = np.flatnonzero(np.linalg.norm(survey.places - (0, 0.8, -0.5), axis=1) < 1.5)
    return bool(len(face) and survey.body.hold([node], face).min() > 0.9)


def head_poses(survey: Survey, skull: int) -> dict[str, NodePose]:
    """A pose for each of HEAD_TURNS. The neck takes a share, unless the arms hang from it, as a Biped's do."""
    body, shares = survey.body, {skull: 1.0}
    neck = body.head.nodes[skull].parent
    if neck is not None and body.head.nodes[neck].is_joint and body.mass[neck] > 0:
        carried = body.family([neck]) & ~body.family([skull])
        rise = (body.world[skull, :3, 3] - body.world[neck, :3, 3]) @ survey.axes[1]
        size = np.ptp(body.positions[body.hold([skull]) > 0.5], axis=0).max() if body.mass[skull] > 1 else 0
        if body.mass[carried].sum() < 1.5 * body.mass[neck] and 0 < rise < size:
            shares = {skull: 1 - NECK_SHARE, neck: NECK_SHARE}
    return {
        role: {node: body.local_move(node, share * axis, np.zeros(3)) for node, share in shares.items()}
        for role, axis in zip(HEAD_TURNS, survey.axes * math.radians(TURN_DEGREES), strict=True)
    }


def find_jaw(survey: Survey, named: int | None) -> int | None:
    """The bone that carries the lower lip and the chin, and leaves the upper lip."""
    body, mouth = survey.body, survey.mouth
    if not mouth:
        return named
    holds = body.holds(mouth.landmarks)
    upper, lower = holds[_UPPER].mean(axis=0), holds[_LOWER].mean(axis=0)
    parts = (lower - upper > 0.25) & np.array([not node.shapes for node in body.head.nodes])
    if named is not None and (parts[named] or holds[_CHIN, named] - upper[named] > 0.25 or not parts.any()):
        return named
    behind = -mouth.in_widths(body.world[:, :3, 3])[:, 2]
    scores = np.where(parts & (upper < 0.4), lower + holds[_CHIN] - 0.01 * np.abs(behind + _HINGE[2]), 0)
    return int(scores.argmax()) if scores.any() else None


def jaw_pose(survey: Survey, jaw: int) -> NodePose:
    """The jaw, turned down. Bones of the lower face that do not hang from it go along."""
    body, mouth = survey.body, survey.mouth
    turn = survey.axes[0] * math.radians(JAW_DEGREES)
    if not mouth:
        return {jaw: body.local_move(jaw, turn, np.zeros(3))}
    pivot = body.world[jaw, :3, 3]
    place = mouth.in_widths(pivot)
    if not (-8 < place[2] < -0.4 and abs(place[1]) < 1 + 1.5 * abs(place[2])):  # it would twist, not drop
        pivot = mouth.centre + _HINGE @ mouth.axes * mouth.scale * HUMAN_WIDTH
    holds = body.holds(joined([mouth.landmarks, mouth.inner]))
    below = holds[[*_LOWER, _CHIN, *range(len(LANDMARKS), len(holds))]].max(axis=0)
    x, y, z = mouth.in_widths(body.centres).T
    free = ~body.family([jaw]) & (body.mass > 0) & (np.abs(x) < 1.5) & (np.abs(y + 0.6) < 0.9) & (z > -2)
    free &= (holds[_UPPER[0]] < 0.15) & np.array([node.is_joint for node in body.head.nodes])
    free[body.head.lineage(jaw)] = False
    corners = holds[_CORNERS].max(axis=0)
    shares = dict.fromkeys(topmost(body, np.flatnonzero(free & (below > 0.1) & (below > corners)).tolist()), 1.0)
    if holds[_CORNERS, jaw].mean() < 0.2:
        at_corners = free & ~body.family(shares) & (corners > 0.2) & (corners > holds[_UPPER].max(axis=0))
        shares |= dict.fromkeys(topmost(body, np.flatnonzero(at_corners).tolist()), 0.4)
    return {node: body.swing(node, share * turn, pivot) for node, share in ({jaw: 1.0} | shares).items()}


def shutting_pose(survey: Survey, jaw: NodePose) -> NodePose | None:
    """The jaw's pose in reverse, until the lips meet. None if they never do."""
    body, mouth = survey.body, survey.mouth
    assert mouth
    rest = mouth.gaps(body.positions)

    def gap(gain: float) -> float:
        return float((rest + mouth.gap_moves(body.moved(scaled(jaw, -gain)))).min())

    gains: Floats = np.array([0, 1.0])
    gaps: Floats = np.array([rest.min(), gap(1.0)])
    for _ in range(4):
        if abs(gaps[1]) < 0.01 * mouth.scale or gaps[0] == gaps[1]:
            break
        gain = float(np.clip(gains[1] - gaps[1] * np.diff(gains)[0] / np.diff(gaps)[0], 0, _MOST_DEGREES / JAW_DEGREES))
        gains, gaps = np.array([gains[1], gain]), np.array([gaps[1], gap(gain)])
    return scaled(jaw, -float(gains[1])) if gaps[1] < 0.3 * rest.min() else None


def topmost(body: Body, nodes: Iterable[int]) -> list[int]:
    """Those of the nodes that hang from none of the others."""
    nodes = set(nodes)
    return sorted(node for node in nodes if nodes.isdisjoint(body.head.lineage(node)[:-1]))

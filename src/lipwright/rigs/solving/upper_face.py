"""Eyes, lids and brows: the shapes that blink, and poses for the bones that a skeleton has there."""

import math
import re
from collections.abc import Mapping

import numpy as np

from lipwright.heads.eyes import Lids, covers_eye, eye_region, find_lids
from lipwright.heads.lips import HUMAN_WIDTH
from lipwright.heads.sections import Slicer
from lipwright.model.arrays import Floats
from lipwright.model.rig import EYE_TURNS, TURN_DEGREES
from lipwright.rigs import names
from lipwright.rigs.solving.measures import Effect
from lipwright.rigs.solving.skeleton import topmost
from lipwright.rigs.solving.survey import NodePose, Survey, named_skull, scaled, summed

_SIDES = {"Left": 1, "Right": -1}
_NOT_EYEBALLS = ("lid", "brow", "lash", "blink", "under", "corner", "socket", "glass", "wear")
_BESIDE_EYE = {"l", "r", "left", "right", "def", "bone", "jnt"}
_SHUTS_EYES = re.compile("blink|wink|(eye|lid).*(clos|shut)|(clos|shut).*(eye|lid)|ウィンク|目.*閉|闭眼|眨眼", re.I)
_MOST_LID_DEGREES = 75
_PUSHES = (0, 0.1, 0.2, 0.3)  # of the eye's height
_MOST_OPEN = 0.4  # the part of an eye that a blink may leave showing
# How far the inner and the outer end of a brow rise, in mouth widths.
_BROWS = {"browInnerUp": (0.16, 0.03), "browOuterUp": (0.02, 0.14), "browDown": (-0.11, -0.05)}


def find_blinks(survey: Survey, effects: Mapping[str, Effect]) -> dict[str, str]:
    """The roles of the shapes that best shut the eyes and do nothing else."""
    assert survey.mouth
    scores: dict[str, dict[str, float]] = {}
    for name, effect in effects.items():
        morph = survey.morph(name)
        if effect.size >= 0.15 * effect.elsewhere:
            continue
        rises, across = morph.offsets @ survey.axes[1], survey.places[morph.vertices, 0]
        for side, way in _SIDES.items():
            covered = covers_eye(survey.body, survey.mouth, survey.slicer, morph, way)
            # An eye that is one skin with its lids never shows as hidden, so there a name may vouch for a blink.
            if not covered and _SHUTS_EYES.search(name):
                drop = -rises[eye_region(survey.places[morph.vertices], way)].min(initial=0)
                covered = 0.3 * drop / (survey.mouth.scale * HUMAN_WIDTH) if drop > -0.5 * rises.min() else 0.0
            if covered:
                # Of the shapes that shut an eye, a smile also lifts the lower lid, and an expression moves the brow.
                lifts = max(rises.max(), 0) / -rises.min()
                moved = np.count_nonzero((way * across > 0) & (np.abs(rises) > -0.05 * rises.min()))
                scores.setdefault(name, {})[side] = covered / (1 + 0.5 * lifts) / max(int(moved), 1) ** 0.25
    both = {(name, name): sum(sides.values()) for name, sides in scores.items() if len(sides) == 2}
    left, right = ({name: sides[side] for name, sides in scores.items() if sides.keys() == {side}} for side in _SIDES)
    pairs = {(one, other): 0.99 * (left[one] + right[other]) for one in left for other in right} | both
    if not pairs:
        return {}
    one, other = max(pairs, key=pairs.__getitem__)
    return {one: "eyeBlink"} if one == other else {one: "eyeBlinkLeft", other: "eyeBlinkRight"}


def find_eyeballs(survey: Survey, skull: int | None) -> dict[str, int]:
    """The bone of each eye, by side: a pair that is called so, or else that turns two balls about their middles."""
    body, head = survey.body, survey.body.head
    known = {side: head.humanoid.get(f"{side.lower()}Eye") for side in _SIDES}
    if len(given := {side: node for side, node in known.items() if node is not None}) == 2:
        return given
    if not (mouth := survey.mouth):
        return {}
    found = {}
    for side, way in _SIDES.items():
        near = np.flatnonzero(eye_region(mouth.in_widths(body.world[:, :3, 3]), way)).tolist()
        near = [node for node in near if node != skull and (head.nodes[node].is_joint or not head.nodes[node].shapes)]
        balls = [node for node in near if _is_eyeball(survey, node)]
        if balls := sorted(topmost(body, balls), key=lambda node: "eye" not in head.nodes[node].name.lower()):
            found[side] = balls[0]
    return found if len(found) == 2 else {}


def _is_eyeball(survey: Survey, node: int) -> bool:
    body, name = survey.body, survey.body.head.nodes[node].name.lower()
    if any(word in name for word in _NOT_EYEBALLS):
        return False
    if not body.mass[body.family([node])].any():  # the engine may attach an eye to it
        return body.head.nodes[node].is_joint and set(names.words_of(body.head.nodes[node].name)) - _BESIDE_EYE == {
            "eye"
        }
    hold = body.hold([node])
    if (hold > 0.9).sum() < max(0.8 * (hold > 0.5).sum(), 4):  # lids may follow an eye a little
        return False
    ball = (body.positions[hold > 0.9] - body.world[node, :3, 3]) @ survey.axes.T
    low, high = ball.min(axis=0), ball.max(axis=0)
    (wide, tall, deep), off = high - low, np.abs(low + high)[:2].max() / 2
    if "eye" in name or "目" in name:
        return bool(high[2] > 0 and off < 0.6 * max(wide, tall))
    lengths = np.linalg.norm(ball, axis=1)
    return bool(0.8 < wide / tall < 1.25 and deep < 1.3 * wide and off < 0.1 * wide and lengths.std() < 0.2 * wide / 2)


def eye_poses(survey: Survey, eyes: dict[str, int]) -> dict[str, NodePose]:
    """A pose for each of EYE_TURNS."""
    turns = [(eyes[side], axis * math.radians(TURN_DEGREES)) for side in _SIDES for axis in survey.axes[:2]]
    moves = ({node: survey.body.local_move(node, turn, np.zeros(3))} for node, turn in turns)
    return dict(zip(EYE_TURNS, moves, strict=True))


def lid_poses(survey: Survey, skull: int | None, eyes: dict[str, int]) -> dict[str, NodePose]:
    """The lids, turned about each eye until they meet."""
    poses: dict[str, NodePose] = {}
    for side, way in _SIDES.items():
        bones = _face_bones(survey, skull, way, eyes)
        named = [node for node in bones if any(word in _name(survey, node) for word in ("lid", "blink"))]
        guides = [eyes[side]] if eyes else named
        if not guides or not bones:
            return {}
        body = survey.body
        hold = body.hold(guides)
        centre = (hold @ body.positions) / hold.sum() if hold.any() else body.world[guides[0], :3, 3]
        if not (blink := _blink(survey, named or bones, centre, eyes.get(side))):
            return {}
        poses |= {f"eyeBlink{side}": blink, f"eyeWide{side}": scaled(blink, -0.2)}
    return poses


def _blink(survey: Survey, bones: list[int], centre: Floats, eye: int | None) -> NodePose:
    body, mouth = survey.body, survey.mouth
    assert mouth
    # Glasses and hair would hide the lids.
    surfaces = np.unique(body.surface_of(np.flatnonzero(body.hold([*bones, *([] if eye is None else [eye])]) > 0.05)))
    shown = np.isin(body.surface_of(body.triangles[:, 0]), surfaces) | (eye is None or not body.hold([eye]).any())
    slicer = Slicer(body.positions, body.triangles[shown], survey.axes[0])
    if not (lids := find_lids(body, mouth, slicer, centre)):
        return {}
    margins = lids.margins.of(body.positions)
    depth = 1.2 * lids.opening
    pivot = margins.mean(axis=0) - depth * survey.axes[2]
    if eye is not None and 0.5 * depth < (margins[0] - body.world[eye, :3, 3]) @ survey.axes[2] < 3 * depth:
        pivot = body.world[eye, :3, 3]
    x, y, _ = ((body.centres[bones] - margins.mean(axis=0)) @ survey.axes.T / lids.opening).T
    on_margin = body.holds(lids.margins)[:, bones]
    beside = (np.abs(x) < 1.8) & (y > 0.1) & (y < 0.7) & (on_margin[1] < 0.1)
    upper = topmost(body, np.array(bones)[beside | (on_margin[0] > np.maximum(on_margin[1], 0.15))].tolist())
    hold = float(body.holds(lids.margins.take([0]))[0, upper].sum())
    if hold < 0.25:
        return {}
    _, up, forward = ((margins - pivot) @ survey.axes.T).T
    angle = min(-float(np.diff(np.arctan2(up, forward))[0]) / hold, math.radians(_MOST_LID_DEGREES))
    # Bones towards the corners of the eye have less far to go.
    shares = {node: 1 - 0.5 * min(float(x[bones.index(node)]) ** 2 / 2, 1) * (len(upper) > 1) for node in upper}
    pose: NodePose = {node: body.swing(node, share * angle * survey.axes[0], pivot) for node, share in shares.items()}
    dropped = -float(lids.margins.moves(body.moved(pose))[0] @ survey.axes[1])
    pose = scaled(pose, float(np.clip(1.05 * lids.opening / max(dropped, 1e-9), 0.7, 1.4)))
    beside_it = (find_lids(body, mouth, slicer, centre + way * 0.35 * lids.opening * survey.axes[0]) for way in (1, -1))
    return _clear_of_the_eye(survey, pose, [lids, *filter(None, beside_it)])


def _clear_of_the_eye(survey: Survey, pose: NodePose, cuts: list[Lids]) -> NodePose:
    """A stretched lid cuts through a large eye, so it is brought forward. No blink is better than a broken one."""
    body, best, least = survey.body, pose, 1.0
    for push in _PUSHES:
        shift = push * cuts[0].opening * survey.axes[2]
        pushed = summed(pose, {node: body.local_move(node, np.zeros(3), shift) for node in pose})
        morph = body.moved(pushed)
        if (shows := float(np.mean([cut.left_open(body, survey.axes, morph) for cut in cuts]))) < least - 0.05:
            best, least = pushed, shows
        if least < 0.1:
            break
    return best if least < _MOST_OPEN else {}


def brow_poses(survey: Survey, skull: int | None, eyes: dict[str, int]) -> dict[str, NodePose]:
    """The bones that are called brows. With no names: soft leaves of the skeleton just above the eyes."""
    body, mouth = survey.body, survey.mouth
    assert mouth
    x, y, z = mouth.in_widths(body.centres).T
    bones = [node for way in _SIDES.values() for node in _face_bones(survey, skull, way, eyes)]
    brows = [node for node in bones if "brow" in _name(survey, node) and "under" not in _name(survey, node)]
    if not brows and eyes and named_skull(body) is None:
        level, front = y[eyes["Left"]], z[eyes["Left"]]
        brows = [node for node in bones if 0.3 < y[node] - level < 0.8 and z[node] > front - 0.3 and abs(x[node]) < 1.4]
    if not (brows := topmost(body, brows)):
        return {}
    span = np.abs(x[brows])
    outward = (span - span.min()) / np.ptp(span) if np.ptp(span) > 0.15 else np.full(len(brows), 0.5)
    rise = survey.axes[1] * mouth.scale * HUMAN_WIDTH
    return {
        role: {
            node: body.local_move(node, np.zeros(3), rise * np.interp(out, (0, 1), ends))
            for node, out in zip(brows, outward, strict=True)
        }
        for role, ends in _BROWS.items()
    }


def _face_bones(survey: Survey, skull: int | None, way: int, eyes: dict[str, int]) -> list[int]:
    """The joints that hold skin around one eye, and little else."""
    body, mouth = survey.body, survey.mouth
    assert mouth
    near = eye_region(mouth.in_widths(body.centres), way) & (body.mass > 0) & (body.mass < 0.25 * body.mass.max() + 300)
    near[[*eyes.values(), *([] if skull is None else body.head.lineage(skull))]] = False
    return [node for node in np.flatnonzero(near).tolist() if body.head.nodes[node].is_joint]


def _name(survey: Survey, node: int) -> str:
    return survey.body.head.nodes[node].name.lower()

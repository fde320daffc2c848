"""Searching a mesh for its mouth, whichever way the character stands and whatever its unit.

Each shape or bone that might open the mouth is looked at from each side. A mouth shows as a sharp parting of the skin,
on a plane about which the movement is symmetrical.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from lipwright.heads.body import STILL, Body
from lipwright.heads.lips import LANDMARKS, STEP, FoundMouth, FrontView, Seam, trace_mouth, trace_patch
from lipwright.heads.sections import Slicer, joined, pieces, weld
from lipwright.heads.snouts import trace_snout
from lipwright.model.arrays import Bools, Floats, Ints
from lipwright.model.head import Morph

_SURE, _CERTAIN = 0.45, 0.8  # the scores that end the search for other suspects, and for other sides to look from
_LEAST_NAMED, _LEAST_UNNAMED = 0.06, 0.25  # the scores below which a parting is not taken for a mouth
_MOST_TRACED, _MOST_NAMED = 6, 3
_BATCH, _MOST_SUSPECTS = 8, (200, 32, 48)  # that are looked at together, and in all at each stage of `_frames`
_CORE_POINTS = 3000
_Y, _Z = np.eye(3)[1:]


class Suspect(NamedTuple):
    """A shape's morph, or the bones whose vertices may be the lower jaw."""

    morph: Morph | None
    bones: tuple[int, ...] = ()
    named: bool = False  # its name says that it opens a mouth, so less proof is asked of it


class _Movement(NamedTuple):
    suspect: Suspect
    vertices: Ints
    strength: Floats  # of each vertex's move, from 0 to 1
    core: Floats  # the positions of the vertices that move most
    most: float  # the longest move


class _Glance(NamedTuple):
    """A movement, seen from one side."""

    view: FrontView
    middle: float
    top: float
    bottom: float
    symmetry: float


class _Sighting(NamedTuple):
    score: float
    movement: _Movement
    glance: _Glance
    seam: Seam


def find_mouth(body: Body, suspects: Sequence[Suspect], skull: int | None) -> FoundMouth | None:
    """The mouth that one of the suspects opens. `skull` is the head's bone, if its name has given it away."""
    mouth = _from_the_front(body, suspects, skull)
    if mouth and any(len(mouth.lower.moves(s.morph).nonzero()[0]) for s in suspects if s.morph):
        return mouth
    snout = _from_the_side(body, suspects, skull)
    # From the front, the floor of a gaping mouth can pass for a lower lip that is nearly shut.
    missed = snout and (not mouth or mouth.gaps(body.positions).min() < 0.5 * snout.gaps(body.positions).min())
    return snout if missed else mouth


def _from_the_side(body: Body, suspects: Sequence[Suspect], skull: int | None) -> FoundMouth | None:
    """The largest jaw that gapes: the named one, or else a bone under the head."""
    under = body.family([] if skull is None else [skull])
    jaws = [s.bones[0] for s in suspects if s.bones and s.named]
    jaws = jaws or sorted((s.bones[0] for s in suspects if s.bones and under[s.bones[0]]), key=lambda n: -body.mass[n])
    for jaw in jaws[:_BATCH]:
        offset = body.centres[jaw] - body.world[jaw if skull is None else skull, :3, 3]
        axis = 0 if abs(offset[0]) > abs(offset[2]) else 2
        forward = np.eye(3)[axis] * np.sign(offset[axis])
        if snout := trace_snout(body, jaw, np.array([np.cross(_Y, forward), _Y, forward])):
            return snout
    return None


def _from_the_front(body: Body, suspects: Sequence[Suspect], skull: int | None) -> FoundMouth | None:
    search = _Search(body, body.triangles, skull)
    named = _movements(body, [suspect for suspect in suspects if suspect.named])
    shapes = [movement for movement in named if movement.suspect.morph]
    agreed = [movement.suspect.morph or STILL for movement in shapes] if _agree(shapes) else []
    if mouth := search.lips([*shapes[:_MOST_NAMED], *named[len(shapes) :]], agreed):
        return mouth
    if shapes:
        # A mask or a lock of hair may hide the lips, so look again at only the surfaces that move.
        moving = np.isin(body.surface_of(body.triangles[:, 0]), body.surface_of(shapes[0].vertices))
        if not moving.all() and (mouth := _Search(body, body.triangles[moving], skull).lips(shapes[:1], agreed)):
            return mouth
    if agreed and (mouth := search.patch(shapes)):
        return mouth
    others = _movements(body, [suspect for suspect in suspects if suspect.morph and not suspect.named])
    mouth = search.lips([*shapes[_MOST_NAMED:], *others]) or search.patch([*shapes, *others])
    bones = [suspect for suspect in suspects if not suspect.morph and not suspect.named]
    if bones and (not mouth or (mouth.drawn and len(shapes) + len(others) < 3)):
        return search.lips(_movements(body, bones[: _MOST_SUSPECTS[0]])) or mouth
    return mouth


class _Search:
    def __init__(self, body: Body, triangles: Ints, skull: int | None) -> None:
        self._body, self._triangles, self._skull = body, triangles, skull
        self._slicers: dict[bytes, Slicer] = {}

    def lips(self, movements: Sequence[_Movement], vouching: Sequence[Morph] = ()) -> FoundMouth | None:
        """`vouching` are shapes that are known to open the mouth, so none of them may narrow it."""
        doubtful: list[_Sighting] = []
        for start in range(0, min(len(movements), _MOST_SUSPECTS[0]), _BATCH):
            sightings: list[_Sighting] = []
            for stage, most in enumerate(_MOST_SUSPECTS):
                if start >= most or any(sighting.score > _CERTAIN for sighting in sightings):
                    break
                count = 2 if any(sighting.score > _SURE for sighting in sightings) else _BATCH
                sightings += [
                    sighting
                    for movement in movements[start : start + count]
                    for axes, prior in _frames(self._body, movement, stage)
                    if (sighting := self._look(movement, axes, prior))
                ]
            if all(sighting.score < _SURE for sighting in sightings):
                doubtful += sightings
            elif mouth := self._trace(sightings, vouching):
                return self._clearer(mouth, movements, vouching) if start else mouth
        mouth = self._trace(doubtful, vouching)
        return mouth and self._clearer(mouth, movements, vouching)

    def _clearer(self, mouth: FoundMouth, movements: Sequence[_Movement], vouching: Sequence[Morph]) -> FoundMouth:
        """A slight shape has shown which way the face looks. From there, a large one may show the lips better."""
        looks = (self._look(movement, mouth.axes, 1.0) for movement in movements[:_BATCH] if movement.suspect.morph)
        better = self._trace([look for look in looks if look and look.score > _SURE], vouching)
        return better if better and np.linalg.norm(mouth.in_widths(better.centre)) < 0.5 else mouth

    def _trace(self, sightings: Sequence[_Sighting], vouching: Sequence[Morph]) -> FoundMouth | None:
        ranked = _ranked(sightings)[:_MOST_TRACED]
        for index, first in enumerate(ranked):
            if mouth := self._mouth(first, vouching):
                # A rounded vowel hides the corners, so a shape that opens about as far may show a wider mouth.
                rivals = (
                    other
                    for other in ranked[index + 1 :]
                    if other.glance.view.slicer is first.glance.view.slicer
                    and bool(other.movement.suspect.morph and first.movement.suspect.morph)
                    and other.seam.step > 0.7 * first.seam.step
                    and abs(other.seam.height - first.seam.height) < 0.1 * mouth.width
                )
                second = next((self._mouth(other, vouching) for other in rivals), None)
                return second if second and 1.1 < second.width / mouth.width < 1.6 else mouth
        return None

    def _mouth(self, sighting: _Sighting, vouching: Sequence[Morph]) -> FoundMouth | None:
        suspect, mouth = (
            sighting.movement.suspect,
            trace_mouth(sighting.glance.view, sighting.glance.middle, sighting.seam),
        )
        if not mouth or not _opens(self._body, mouth, suspect.morph):
            return None
        if any(mouth.gap_moves(morph).max() < -200 * mouth.width for morph in vouching):
            return None
        return mouth if suspect.named or _is_on_a_face(self._body, mouth, suspect, self._skull) else None

    def patch(self, movements: Sequence[_Movement]) -> FoundMouth | None:
        """A drawn mouth. With no name to vouch for it, it must be a flat band on the head that grows downwards."""
        for stage, most in enumerate(_MOST_SUSPECTS):
            found = []
            for movement in (each for each in movements[:most] if each.suspect.named or not stage):
                for axes, prior in _frames(self._body, movement, stage):
                    glance = self._glance(movement, axes)
                    mouth = glance and trace_patch(glance.view, glance.middle, glance.top, glance.bottom)
                    if not glance or not mouth:
                        continue
                    growth = float(mouth.gap_moves(movement.suspect.morph or STILL)[0])
                    if growth < 2000 * mouth.width and (
                        movement.suspect.named or self._is_band(mouth, movement, movements)
                    ):
                        found.append((prior * glance.symmetry**4 * growth, mouth))
            if found:
                return max(found, key=lambda each: each[0])[1]
        return None

    def _is_band(self, mouth: FoundMouth, movement: _Movement, movements: Sequence[_Movement]) -> bool:
        """It must lie on the head's bone, or else be moved by several shapes, as a mouth with visemes is."""
        if self._skull is None:
            if not _agree([movement, *(other for other in movements if other.suspect.morph and other is not movement)]):
                return False
        elif self._body.hold([self._skull], movement.vertices[movement.strength > 0.3]).mean() < 0.5:
            return False
        _, high, deep = np.ptp(
            mouth.in_widths(self._body.positions[movement.vertices[movement.strength > 0.05]]), axis=0
        )
        # A pair of eyes or brows has nothing in the middle, so it never comes this far.
        return bool(
            high < 0.6 and deep < 0.7 and mouth.gap_moves(movement.suspect.morph or STILL)[0] > 100 * mouth.width
        )

    def _glance(self, movement: _Movement, axes: Floats) -> _Glance | None:
        """None unless the movement, seen like this, is symmetrical and goes down."""
        core, morph = movement.core @ axes.T, movement.suspect.morph
        drops = -(morph.offsets @ axes[1]) if morph else movement.strength
        reach = float(np.ptp(core[:, 0])) / 2
        if reach <= 0 or drops.max() <= max(-0.3 * drops.min(), 0) or (symmetry := _symmetry(core)) < 0.3:
            return None
        if (key := axes[0].tobytes()) not in self._slicers:
            self._slicers[key] = Slicer(self._body.positions, self._triangles, axes[0])
        drop = np.zeros(len(self._body.positions))
        drop[movement.vertices] = drops
        view = FrontView(self._body.positions, self._slicers[key], axes, drop, reach)
        (left, bottom, _), top = core.min(axis=0).tolist(), float(core[:, 1].max())
        # A hair off the middle, since most heads have a line of vertices exactly on it.
        return _Glance(view, left + reach * (1 + 1e-4), top + 0.3 * reach, bottom - 0.1 * reach, symmetry)

    def _look(self, movement: _Movement, axes: Floats, prior: float) -> _Sighting | None:
        glance = self._glance(movement, axes)
        seam = glance and glance.view.seam(glance.middle, glance.top, glance.bottom)
        if not glance or not seam or seam.step <= STEP * glance.view.drop.max():
            return None
        level = np.exp(-((np.ptp(seam.sides.z) / glance.view.reach) ** 2))  # lips lie one above the other
        first, second, third = self._body.positions[seam.section.triangles[seam.sides.segments].T]
        if (np.cross(second - first, third - first) @ axes[2]).max() < 0:  # the inside of a mask, seen from behind
            level /= 2
        # From under the chin a mouth parts as well, but a shape moves it less, and a hinge lies above it, not behind.
        if bones := movement.suspect.bones:
            arm = np.array([glance.middle, seam.height, seam.sides.z.mean()]) - axes @ self._body.world[bones[0], :3, 3]
            clarity = seam.step * max(arm[2] / (np.linalg.norm(arm) + 0.1 * glance.view.reach), 0.1)
        else:
            clarity = seam.step / movement.most
        return _Sighting(float(prior * glance.symmetry * level * np.sqrt(min(clarity, 1))), movement, glance, seam)


def _ranked(sightings: Sequence[_Sighting]) -> list[_Sighting]:
    """The clearest first. Among shapes that are about as clear, the one that opens furthest shows the lips best."""
    kept = [s for s in sightings if s.score > (_LEAST_NAMED if s.movement.suspect.named else _LEAST_UNNAMED)]
    widest = max((s.seam.step for s in kept if s.movement.suspect.morph), default=1)
    return sorted(kept, key=lambda s: -s.score * (np.sqrt(s.seam.step / widest) if s.movement.suspect.morph else 0.5))


def _movements(body: Body, suspects: Sequence[Suspect]) -> list[_Movement]:
    """The shapes, from the one that moves the most skin furthest to the least, and then the bones."""
    sized = []
    for suspect in suspects:
        if morph := suspect.morph:
            vertices, strength = morph.vertices, np.sqrt(np.einsum("vi,vi->v", morph.offsets, morph.offsets))
        else:
            hold = body.hold(suspect.bones)
            strength = hold[vertices := np.flatnonzero(hold)]
        if strength.any():
            size = float(np.sqrt(strength.sum() * strength.max())) if morph else 0.0
            strength = strength / (most := float(strength.max()))
            core = vertices[strength > 0.3]
            core = np.random.default_rng(0).choice(core, _CORE_POINTS) if len(core) > _CORE_POINTS else core
            sized.append((size, _Movement(suspect, vertices, strength, body.positions[core], most)))
    return [movement for _, movement in sorted(sized, key=lambda pair: -pair[0])]


def _agree(movements: Sequence[_Movement]) -> bool:
    """Whether at least three of these move one place, as true visemes do and names given at random do not."""
    if len(movements) < 3:
        return False
    middles = np.array([movement.core.mean(axis=0) for movement in movements])
    near = np.linalg.norm(middles - middles[0], axis=1) < 0.5 * np.ptp(movements[0].core, axis=0).max()
    sizes = np.array([np.ptp(movement.core, axis=0).max() for movement in movements])
    return bool((near & (sizes < 2 * sizes[0])).sum() >= 3)


def _frames(body: Body, movement: _Movement, stage: int) -> Iterator[tuple[Floats, float]]:
    """Ways in which the face might lie, each with its likelihood. Later stages are rarer."""

    def frame(up: Floats, forward: Floats) -> Floats:
        return np.array([np.cross(up, forward), up, forward]) + 0.0

    usual = -_Z if body.head.vrm_version == 0 else _Z
    square = [
        (a * np.eye(3)[i], b * np.eye(3)[j])
        for i, j in permutations(range(3), 2)
        for a, b in product((1, -1), repeat=2)
    ]
    if stage == 0:
        yield from ((frame(up, ahead), 1.0 if ahead @ usual > 0 else 0.9) for up, ahead in square if up @ _Y > 0)
    elif stage == 1 and len(movement.core) > 3:
        # Turned or tilted, as in a pose. The plane of symmetry is square to one of the main directions of what moves.
        for left in np.linalg.eigh(np.cov(movement.core.T))[1].T:
            if abs(left[1]) < 0.5 and np.abs(left).max() < 0.9998:
                up = (_Y - left[1] * left) / np.sqrt(1 - left[1] ** 2)
                yield from ((frame(up, side * np.cross(left, up)), 0.9) for side in (1, -1))
    elif stage == 2:
        # Every joint of a body parts some skin when it is seen upside down, so a bone gets only Z up.
        free = movement.suspect.morph is not None
        prior = 0.8 if free or movement.suspect.named else 0.55
        yield from ((frame(up, ahead), prior) for up, ahead in square if up @ _Y <= 0 and (free or abs(up @ _Z)))


def _symmetry(points: Floats, middle: float | None = None) -> float:
    """The part of these points whose mirror image, across the first axis, lies among them too."""
    low, high = points.min(axis=0), points.max(axis=0)
    cells = points - ((low[0] + high[0]) / 2 if middle is None else middle, *low[1:])
    cells /= max(2 * np.abs(cells[:, 0]).max(), cells.max()) / 14
    x, y, z = np.round(cells).astype(int).T
    filled = np.zeros((15, 15, 15), bool)
    filled[x + 7, y, z] = True
    return float((filled & filled[::-1]).sum() / filled.sum())


def _opens(body: Body, mouth: FoundMouth, morph: Morph | None) -> bool:
    """Whether these lips have a mouth's proportions, and are parted by what showed them."""
    rest, width = mouth.gaps(body.positions), 1000 * mouth.width
    if not morph:
        return bool(rest.min() > -0.15 * width)
    opened = (rest + mouth.gap_moves(morph)).min()
    rises = dict(zip(LANDMARKS, 1000 * mouth.landmarks.moves(morph) @ mouth.axes[1], strict=True))
    lopsided = abs(rises["lower_left"] - rises["lower_right"]) > 0.4 * (opened - rest.min())
    return bool(rest.min() > -0.15 * width and max(rest.min(), 0) + 0.03 * width < opened < 3 * width and not lopsided)


def _is_on_a_face(body: Body, mouth: FoundMouth, suspect: Suspect, skull: int | None) -> bool:
    """Whether a parting that no name vouches for is a mouth, and not a hem, a fringe or a pouch."""
    edges = joined([mouth.upper.take(0), mouth.lower.take(0)])
    lips = edges.vertices[[0, 1], edges.shares.argmax(axis=1)]
    if not is_near_skull(body, skull, mouth.centre):
        return False
    places = mouth.in_widths(body.positions)
    if suspect.bones:
        if skull is not None and body.hold([skull], lips[:1])[0] < 0.5:
            return False
        hinge = mouth.in_widths(body.world[suspect.bones[0], :3, 3])
        x, y, z = places[body.hold(suspect.bones) > 0.5].T
        compact = (np.abs(x) < 2.5) & (y > -2.5) & (y < 1.5) & (z > -6)
        if not (abs(hinge[0]) < 0.25 and abs(hinge[1]) < 2 and -6 < hinge[2] < 0.2 and compact.all()):
            return False
    # The two lips are one skin, joined at the corners.
    near = np.abs(places).max(axis=1) < 2
    triangles = body.triangles[near[body.triangles].any(axis=1)]
    used = np.union1d(triangles, lips)
    spots = np.zeros(len(places), int)
    spots[used] = weld(places[used], 1e-3)
    labels = pieces(spots[triangles[:, [[0, 1], [1, 2]]].reshape(-1, 2)], len(used))
    upper, lower = labels[spots[lips]]
    skin = places[used[near[used] & (labels[spots[used]] == upper)]]
    return bool(upper == lower and _symmetry(skin, middle=0.0) > 0.5)


def is_near_skull(body: Body, skull: int | None, points: Floats) -> Bools:
    """Which points could be on the face that this bone carries. Without the bone, any could."""
    held = body.positions[body.hold([skull]) > 0.5] if skull is not None else body.positions[:0]
    if not len(held):
        return np.ones(points.shape[:-1], bool)
    low, high = held.min(axis=0), held.max(axis=0)
    margin = 0.4 * np.sort(high - low)[1]
    return np.asarray(((points > low - margin) & (points < high + margin)).all(axis=-1))

"""What a control does to the mouth, as a few numbers. Each is in millimetres, on a mouth of a person's size."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lipwright.heads.lips import LANDMARKS
from lipwright.model.arrays import Floats
from lipwright.model.head import Morph
from lipwright.rigs.solving.survey import Survey


class Effect(NamedTuple):
    gap: float = 0.0  # between the lips, in their middle
    side_gap: float = 0.0  # the same, halfway to the corners
    width: float = 0.0
    forward: float = 0.0  # of both lips
    tuck: float = 0.0  # of the lower lip behind the upper
    lift: float = 0.0  # of the upper lip
    chin: float = 0.0  # down
    jaw: float = 0.0  # down, below the reach of shapes that move only the lower lip
    corners: float = 0.0  # up, against the middle of the lips
    sideways: float = 0.0  # the next four are all 0 for a symmetrical shape
    tilt: float = 0.0
    upper_tilt: float = 0.0
    lower_tilt: float = 0.0
    cheeks: float = 0.0  # out
    elsewhere: float = 0.0  # the largest move away from the mouth: of eyes, brows, hair or body
    hidden: float = 0.0  # how much further than the lips anything near them moves: teeth, tongue
    tongue: float = 0.0  # how much further forward than the lips anything behind them comes
    size: float = 0.0  # the largest move of the lips or the chin


def effect_of(survey: Survey, morph: Morph) -> Effect:
    mouth = survey.mouth
    assert mouth
    if not len(morph.vertices):
        return Effect()
    millimetres = 1000 / mouth.scale
    moves = mouth.landmarks.moves(morph) @ mouth.axes.T * millimetres
    x, y, z = (dict(zip(LANDMARKS, axis.tolist(), strict=True)) for axis in moves.T)
    size = float(np.linalg.norm(moves[: LANDMARKS.index("cheek_left")], axis=1).max())
    sizes = np.sqrt(np.einsum("vi,vi->v", morph.offsets, morph.offsets)) * millimetres
    away = survey.away[morph.vertices]
    thrust = morph.offsets[survey.inside[morph.vertices]] @ mouth.axes[2] * millimetres
    rest = mouth.gaps(survey.body.positions)
    return Effect(
        gap=float((rest + mouth.gap_moves(morph)).min() - rest.min()) / mouth.scale,
        side_gap=(y["upper_left"] + y["upper_right"] - y["lower_left"] - y["lower_right"]) / 2,
        width=x["corner_left"] - x["corner_right"],
        forward=(z["upper"] + z["lower"]) / 2,
        tuck=z["upper"] - z["lower"],
        lift=y["upper"],
        chin=-y["chin"],
        jaw=float(-(morph.offsets[survey.jaw_line[morph.vertices]] @ mouth.axes[1]).min(initial=0)) * millimetres,
        corners=(y["corner_left"] + y["corner_right"] - y["upper"] - y["lower"]) / 2,
        sideways=(x["corner_left"] + x["corner_right"] + x["upper"] + x["lower"]) / 2,
        tilt=y["corner_left"] - y["corner_right"],
        upper_tilt=y["upper_left"] - y["upper_right"],
        lower_tilt=y["lower_left"] - y["lower_right"],
        cheeks=x["cheek_left"] - x["cheek_right"] - 0.5 * (x["corner_left"] - x["corner_right"]),
        elsewhere=float(sizes[away].max(initial=0)),
        hidden=max(float(sizes[~away].max(initial=0)) - 2 * size, 0),
        tongue=max(float(thrust.max(initial=0)) - max(z["upper"], z["lower"], 0) - 1, 0),
        size=size,
    )


def effects_of(survey: Survey, controls: Iterable[str]) -> dict[str, Effect]:
    return {control: effect_of(survey, survey.morph(control)) for control in controls}


def rest_gap(survey: Survey) -> float:
    assert survey.mouth
    return 0.0 if survey.mouth.drawn else float(survey.mouth.gaps(survey.body.positions).min()) / survey.mouth.scale


def inner_drops(survey: Survey, morph: Morph) -> Floats:
    """How far down each loose piece in the lower half of the mouth goes."""
    assert survey.mouth
    return survey.mouth.inner.moves(morph) @ survey.axes[1] * (-1000 / survey.mouth.scale)

"""Solving for each sound: the weights whose measured effect is nearest to what that sound does to real lips."""

from collections.abc import Collection, Mapping

import numpy as np

from lipwright.model.arrays import Floats
from lipwright.model.phones import PHONE_INDEX, VISEMES
from lipwright.model.rig import Pose
from lipwright.motion.channels import ARTICULATORS, LOOK_AMOUNT, PHONE_OF_VISEME, TARGETS
from lipwright.rigs.solving.measures import Effect

# What each articulator does at 1, as measured on the three ARKit heads of the benchmarks, and rounded.
_ARTICULATORS = {
    "jaw": Effect(gap=11.5, side_gap=10, width=-1, forward=-2, tuck=4, chin=9, jaw=9),
    "round": Effect(gap=1.5, width=-13, forward=5),
    "funnel": Effect(gap=2, side_gap=1.5, width=-3, forward=2.5, lift=1),
    "spread": Effect(width=6, forward=-1, corners=1),
    "part": Effect(gap=3, side_gap=3, lift=1),
}
_BITE = Effect(gap=2, side_gap=2, tuck=4, lift=1.5, chin=1)
# How much a millimetre of each measure matters to a viewer. Tuned.
_CARE = np.array(
    Effect(
        gap=1.5, side_gap=0.2, width=0.5, forward=0.3, tuck=0.15, lift=0.3, chin=0.2, jaw=0.4, corners=0.3,
        sideways=1.5, tilt=1.5, upper_tilt=1.5, lower_tilt=1.5, cheeks=0.15, elsewhere=0.6, hidden=0.3, tongue=0.8,
    )
)  # fmt: skip
_COST = 0.12  # of each millimetre that a control moves the lips, so that no two controls are set against each other
_WEAK_MM = 3.0  # a control that moves the lips this little costs double: it is mostly for something else
_LEAST_MM = 0.25  # a control that would move the lips less than this is left out
_STEPS = 150
_MIRROR = np.array(Effect(*[1] * len(Effect._fields))._replace(sideways=-1, tilt=-1, upper_tilt=-1, lower_tilt=-1))
_LARGEST = np.isin(Effect._fields, ("elsewhere", "hidden", "tongue", "size"))  # of two sides, where the others add up


def solve_visemes(effects: Mapping[str, Effect], rest: float, named: Mapping[str, Collection[str]]) -> dict[str, Pose]:
    """A pose for each viseme, on lips that rest `rest` apart. `named` has the controls that are called after each."""
    by_articulator = np.array([_ARTICULATORS.get(name, Effect()) for name in ARTICULATORS])
    phones = [PHONE_INDEX[PHONE_OF_VISEME[viseme]] for viseme in VISEMES[1:]]
    targets = TARGETS[phones] @ by_articulator / LOOK_AMOUNT[phones, None]
    targets[VISEMES.index("PP") - 1], targets[VISEMES.index("FF") - 1] = Effect(), _BITE
    targets[:, 0] -= rest
    targets[VISEMES.index("PP") - 1, 0] = min(-rest - 0.3, 0) * (rest > 0)
    targets[:, 1] -= max(rest, 0)
    choices = _paired(effects)
    favoured = [[choice[0] in named.get(viseme, ()) for choice in choices] for viseme in VISEMES[1:]]
    poses = _nearest(choices, _within_reach(targets, choices), np.where(favoured, 0.2, 1))
    return dict(zip(VISEMES[1:], poses, strict=True))


def solve_articulator(effects: Mapping[str, Effect], name: str) -> Pose:
    choices = _paired(effects)
    return _nearest(choices, _within_reach(np.array([_ARTICULATORS[name]]), choices), np.ones((1, len(choices))))[0]


def solve_closing(effects: Mapping[str, Effect], millimetres: float) -> Pose:
    """The pose that best narrows the gap by this much, and does little else."""
    target = Effect(gap=-millimetres, side_gap=-millimetres)
    choices = _paired(effects)
    return _nearest(choices, np.array([target]), np.ones((1, len(choices))))[0]


def _within_reach(targets: Floats, choices: Mapping[tuple[str, ...], Effect]) -> Floats:
    """More rounding or spreading than any one choice gives could only come from piling whole shapes on each other."""
    widths = [0.0, *(effect.width for effect in choices.values())]
    is_width = np.array(Effect(width=1)) > 0
    return np.where(is_width, targets.clip(0.8 * min(widths), 0.8 * max(widths)), targets)


def _paired(effects: Mapping[str, Effect]) -> dict[tuple[str, ...], Effect]:
    """Each control alone, but a one-sided one only together with its mirror image, so that no sound is lopsided."""
    rows = {name: np.array(effect) for name, effect in effects.items()}
    sided = {name: row for name, row in rows.items() if np.abs(row[_MIRROR < 0]).max() > 0.25 * effects[name].size}
    choices: dict[tuple[str, ...], Effect] = {(name,): effects[name] for name in rows if name not in sided}
    while sided:
        row = sided.pop(name := next(iter(sided)))
        misses = {other: float(np.linalg.norm(twin - row * _MIRROR)) for other, twin in sided.items()}
        if misses and misses[twin := min(misses, key=misses.__getitem__)] < 0.3 * np.linalg.norm(row):
            both = np.where(_LARGEST, np.maximum(row, rows[twin]), row + sided.pop(twin))
            choices[name, twin] = Effect(*both.tolist())
        else:  # a face may be lopsided by design
            choices[name,] = effects[name]
    return choices


def _nearest(effects: Mapping[tuple[str, ...], Effect], targets: Floats, prices: Floats) -> list[Pose]:
    """For each target, a few weights from 0 to 1. Each round makes the controls that were little used dearer."""
    if not effects:
        return [{} for _ in targets]
    sizes = np.array([max(effect.size, 1e-6) for effect in effects.values()])
    columns = np.array(list(effects.values())) * _CARE / sizes[:, None]  # so the unknowns are in millimetres
    prices = prices * (1 + _WEAK_MM / sizes)
    amounts, costs = np.zeros(prices.shape), _COST * prices
    for _ in range(3):
        amounts = _descend(columns, targets * _CARE, costs, sizes, amounts)
        costs = _COST * prices * 3 / (amounts + 0.5)
    kept = np.where(amounts > _LEAST_MM, sizes, 0)
    weights = _descend(columns, targets * _CARE, 0.2 * costs, kept, amounts) / sizes
    return [
        {name: weight for choice, weight in zip(effects, row, strict=True) if weight > 0.01 for name in choice}
        for row in weights.tolist()
    ]


def _descend(columns: Floats, targets: Floats, costs: Floats, most: Floats, start: Floats) -> Floats:
    """Least squares with a cost on each unknown, which stays from 0 to `most`, by accelerated projected gradients."""
    # Each unknown gets a step that suits its own column, or one wild shape would stall all the others.
    lengths = np.linalg.norm(columns, axis=1) + 1e-9
    steps = 1 / (np.linalg.norm(columns / lengths[:, None], 2) * lengths) ** 2
    found = ahead = start
    for step in range(_STEPS):
        slopes = (ahead @ columns - targets) @ columns.T + costs
        found, last = np.minimum(np.maximum(ahead - steps * slopes, 0), most), found
        ahead = found + step / (step + 3) * (found - last)
    return found

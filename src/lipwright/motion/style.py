"""How a line is performed."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Literal, get_args

import numpy as np

from lipwright.model.arrays import Bools, Floats
from lipwright.model.errors import LipwrightError, check_range
from lipwright.model.timeline import NEUTRAL

Driver = Literal["phones", "loudness", "ladder"]
Blend = Literal["dominance", "linear"]
Dials = Mapping[str, Floats]  # settings as numbers, by name, which a game can turn while a voice plays

SEEDS = 2**31 - 1  # seeds that differ by this much are the same
LIFE = ("blinks", "saccades", "brows", "nods")
CHOICES = {"driver": get_args(Driver), "blend": get_args(Blend)}
RANGES = {
    "jaw": (0, 2),
    "lips": (0, 2),
    "acting": (0, 2),
    "offset": (-2, 2),
    "intensity": (0, 1),
    "upper_face": (0, 2),
    "lower_face": (0, 2),
    "gain": (0.1, 10),
    "noise_floor": (-80, -6),
    "attack": (0.01, 0.3),
    "decay": (0.01, 0.5),
    "maximum": (0, 1),
}


@dataclass(frozen=True, kw_only=True)
class Style:
    jaw: float = 1.0  # a gain on how far the mouth opens
    lips: float = 1.0  # a gain on rounding and spreading; closures are made at any strength
    acting: float = 1.0  # a gain on all that the delivery adds: effort, stress, gestures and an emotion's manner
    listening: bool = False  # the voice is somebody else's, so the mouth stays shut and the head nods at its pauses
    offset: float = 0.0  # seconds by which the face is delayed, to match audio that plays late
    driver: Driver = "phones"
    blend: Blend = "dominance"

    expression: str = NEUTRAL  # shown wherever the timeline has none of its own
    intensity: float = 1.0
    upper_face: float = 1.0  # gains on the expression
    lower_face: float = 1.0

    blinks: bool = True
    saccades: bool = True
    brows: bool = True
    nods: bool = True
    seed: int = 0

    # How loudness opens the mouth: under the two drivers without phones, and for screams and laughs.
    gain: float = 1.0
    noise_floor: float = -32.0  # decibels against the loud speech nearby
    attack: float = 0.05  # seconds to open fully
    decay: float = 0.1  # seconds to close fully
    maximum: float = 1.0

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            check_range(name, getattr(self, name), low, high)
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise LipwrightError(f"{name} is {getattr(self, name)!r}. Choose from {', '.join(choices)}.")
        for name, kind in {"expression": str, "seed": int, "listening": bool, **dict.fromkeys(LIFE, bool)}.items():
            if not isinstance(getattr(self, name), kind):
                raise LipwrightError(f"{name} is {getattr(self, name)!r}. Give a value of type {kind.__name__}.")


def dials_of(style: Style, **others: float) -> Dials:
    """Each field of the style but the expression: a switch is 0 or 1, and a choice is its place in CHOICES."""
    fields = asdict(style) | {name: choices.index(getattr(style, name)) for name, choices in CHOICES.items()}
    fields["seed"] %= SEEDS
    return {name: np.array(value, float) for name, value in (fields | others).items() if name != "expression"}


def is_chosen(dials: Dials, name: str, choice: str) -> Bools:
    return dials[name] == CHOICES[name].index(choice)


def parse_expression(text: str) -> tuple[str, float]:
    """The name and intensity in "smile" or "smile:0.5"."""
    name, colon, number = text.partition(":")
    try:
        intensity = float(number.replace(",", ".")) if colon else 1.0
    except ValueError:
        intensity = -1.0
    if not name.strip() or not 0 <= intensity <= 1:
        raise LipwrightError(f"{text!r} is no expression. Write NAME or NAME:INTENSITY, from 0 to 1, as in smile:0.5.")
    return name.strip().lower(), intensity

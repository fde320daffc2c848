"""How a clip is written."""

from dataclasses import dataclass
from pathlib import Path

from lipwright.model.errors import LipwrightError, check_range

INTERPOLATIONS = ("linear", "nearest")
MAX_TOLERANCE = 0.5


@dataclass(frozen=True)
class Options:
    """A format ignores what does not concern it."""

    interpolation: str = "linear"  # between keys: one of INTERPOLATIONS
    tolerance: float = 0.02  # how far a weight may stray from the bake where keys are dropped; 0 drops no detail
    node: str | None = None  # the path, in the engine's scene, of the character (with a head) or of its mesh or sprite
    audio_track: str | None = None  # the path of the Godot node that plays the voice; None writes no audio track
    full_weight: float | None = None  # what Unity takes for a whole shape; None follows the kind of the head's file
    into: Path | None = None  # the user's file to add the clips to: a Spine skeleton, a Cyberpunk .anims.glb
    slot: str | None = None  # the Spine slot that shows the mouth

    def __post_init__(self) -> None:
        if self.interpolation not in INTERPOLATIONS:
            raise LipwrightError(f"There is no interpolation {self.interpolation!r}. Choose linear or nearest.")
        check_range("tolerance", self.tolerance, 0, MAX_TOLERANCE)
        if self.full_weight is not None:
            check_range("full_weight", self.full_weight, 1, 100)

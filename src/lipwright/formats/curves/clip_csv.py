"""A row per frame and a column per control."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from lipwright.formats.options import Options
from lipwright.formats.printing import printed
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    (clip,) = clips
    names, weights = clip.rig.controls, clip.weights
    for name in names:
        # Escaping such a name would change its spelling, and the column would no longer find its shape.
        # A sign alone is no formula, and "@" is one of Polly's visemes.
        if name.startswith(FORMULA_STARTS) and len(name) > 1:
            raise LipwrightError(
                f"A spreadsheet would run the name {name!r} in {path} as a formula. Rename the control, or write .json."
            )
    header = io.StringIO()
    csv.writer(header).writerow(["time", *names])
    text = header.getvalue().removesuffix("\r\n") + "\n"
    return {path: (text + printed("%.4f" + ",%.4f" * len(names) + "\n", clip.times, weights)).encode("utf-8")}

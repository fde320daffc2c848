"""Live2D Cubism's motion3.json."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.keys import reduce_keys
from lipwright.formats.options import Options
from lipwright.formats.printing import printed
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError

_LINEAR, _STEPPED = 0, 2
_SIGNED = "ParamMouthForm"  # from -1 to 1 in Cubism, and from 0 to 1 in a clip


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    """Cubism's native parser takes no exponents or \\u escapes, and a number only before a comma or a line end."""
    clip = clips[0]
    ids = clip.rig.controls
    if not any(name.lower().startswith("param") for name in ids):
        raise LipwrightError(
            f"The rig {clip.rig.name} has no Live2D parameters, so the motion would move nothing. Use --rig live2d, "
            "or a rig file with your model's parameter IDs, of which at least one starts with Param."
        )
    if unreadable := [name for name in ids if not name.isprintable()]:
        raise LipwrightError(f"Cubism cannot read the parameter ID {unreadable[0]!r}. Remove its control characters.")
    values = np.where(np.array(ids) == _SIGNED, 2 * clip.weights - 1, clip.weights)
    linear = options.interpolation == "linear"
    keep = reduce_keys(values, clip.contacts, options.tolerance, linear=linear)
    step = f", {_LINEAR if linear else _STEPPED},\n        "
    curves = []
    for name, column, kept in zip(ids, values.T, keep.T, strict=True):
        points = printed(f"%.4f, %.4f{step}", clip.times[kept], column[kept]).removesuffix(step)
        curves.append(f"""    {{
      "Target": "Parameter",
      "Id": {json.dumps(name, ensure_ascii=False)},
      "Segments": [
        {points}
      ]
    }}""")
    body = ",\n".join(curves)
    # Fades that are left out last a second each, which would mute a short line.
    text = f"""{{
  "Version": 3,
  "Meta": {{
    "Duration": {clip.duration:.4f},
    "Fps": {clip.fps:.4f},
    "Loop": {json.dumps(clip.loops)},
    "AreBeziersRestricted": true,
    "FadeInTime": 0.0,
    "FadeOutTime": 0.0,
    "CurveCount": {len(ids)},
    "TotalSegmentCount": {keep.sum() - len(ids)},
    "TotalPointCount": {keep.sum()},
    "UserDataCount": 0,
    "TotalUserDataSize": 0
  }},
  "Curves": [
{body}
  ]
}}
"""
    return {path: text.encode("utf-8")}

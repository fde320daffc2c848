import json
import re

import numpy as np
import pytest
from cartoons import MAMA, babble

import lipwright
from lipwright.formats.options import Options
from lipwright.model.errors import LipwrightError


def motion(clip, tmp_path, **options):
    return clip.save(tmp_path / "line.motion3.json", options=Options(**options))[0].read_text(encoding="utf-8")


@pytest.mark.parametrize(("interpolation", "kind"), [("linear", 0), ("nearest", 2)])
def test_the_curves_follow_the_clip_with_fewer_keys_and_true_counts(tmp_path, interpolation, kind):
    clip = lipwright.bake(babble(3), rig="live2d", fps=60)
    document, points = json.loads(motion(clip, tmp_path, interpolation=interpolation)), 0
    wanted = clip.curves | {"ParamMouthForm": 2 * clip.curves["ParamMouthForm"] - 1}
    for curve in document["Curves"]:
        times, values, kinds = (curve["Segments"][first::3] for first in range(3))
        assert (curve["Target"], set(kinds), times) == ("Parameter", {kind}, sorted(set(times)))
        if interpolation == "linear":
            played = np.interp(clip.times, times, values)
        else:
            played = np.array(values)[np.searchsorted(times, clip.times + 1e-4) - 1]
        assert np.abs(played - wanted[curve["Id"]]).max() < 0.022
        assert np.abs(played - wanted[curve["Id"]])[clip.contacts].max() < 0.002
        assert values[0] == values[-1] == 0
        points += len(times)
    meta = document["Meta"]
    assert points < (0.7 if interpolation == "linear" else 1) * clip.weights.size
    assert (meta["CurveCount"], meta["TotalPointCount"]) == (len(clip.curves), points)
    assert meta["TotalSegmentCount"] == points - len(clip.curves)
    assert (meta["FadeInTime"], meta["FadeOutTime"], meta["Duration"]) == (0, 0, times[-1])


def test_numbers_are_written_as_cubisms_native_parser_needs_them(tmp_path):
    text = re.sub(r'".*"', "", motion(lipwright.bake(MAMA, rig="live2d"), tmp_path))
    assert set(re.findall(r"\d([^\d.])", text)) == {",", "\n"}


def test_a_rig_that_would_move_nothing_is_refused(tmp_path):
    with pytest.raises(LipwrightError, match="--rig live2d"):
        motion(lipwright.bake(MAMA, rig="arkit"), tmp_path)


def test_an_idle_clip_loops_and_a_line_does_not(tmp_path):
    idle = lipwright.idle("live2d", style=lipwright.Style(expression="smile"))
    assert json.loads(motion(idle, tmp_path))["Meta"]["Loop"] is True
    assert json.loads(motion(lipwright.bake(MAMA, rig="live2d"), tmp_path))["Meta"]["Loop"] is False

"""A pinned drawing changes its own frames, and no others, in every format that holds drawings."""

import csv
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from cartoons import MAMA, babble, drawn, frames
from hypothesis import given, settings
from hypothesis import strategies as st

from lipwright import LipwrightError, Options
from lipwright.model.timeline import Direction
from lipwright.rigs.drawings import PRESTON_BLAIR, RHUBARB

FPS = 24


def pin(timeline, drawing, first, end, fps=FPS):
    direction = Direction("drawing", round(first / fps, 6), round(end / fps, 6), drawing=drawing)
    return replace(timeline, directions=(*timeline.directions, direction))


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.integers(0, 5), st.sampled_from([12, 24, 29.97, 60]), st.integers(0, 400), st.integers(1, 30))
def test_only_the_pinned_frames_change(seed, fps, first, length):
    plain = frames(drawn(babble(seed), fps=fps).cues, fps)
    pinned = frames(drawn(pin(babble(seed), "H", first, first + length, fps), fps=fps).cues, fps)
    assert pinned == ["H" if first <= frame < first + length else shape for frame, shape in enumerate(plain)]


def papagayo_keys(text):
    """Papagayo rests outside every word."""
    rests = [(int(last) + 1, "X") for last in re.findall(r"^\t{3}\S+ \d+ (\d+) \d+$", text, re.MULTILINE)]
    keys = {0: "X", **dict(rests)} | {int(at): name for at, name in re.findall(r"\t{4}(\d+) (\w+)", text)}
    return [(at / FPS, name) for at, name in sorted(keys.items())]


def godot_keys(text):
    times, values = (re.search(rf'"{field}": \w*[(\[](.*)[)\]]', text)[1].split(",") for field in ("times", "values"))
    return [(float(time), drawn().rig.controls[int(value)]) for time, value in zip(times, values, strict=True)]


def spine_keys(text):
    keys = json.loads(text)["animations"]["line"]["slots"]["mouth"]["attachment"]
    return [(key["time"], key["name"]) for key in keys]


KEYS = {
    "csv": lambda text: [(float(row.pop("time")), max(row, key=row.get)) for row in csv.DictReader(text.splitlines())],
    "json": lambda text: [(cue["start"], cue["drawing"]) for cue in json.loads(text)["cues"]],
    "godot": godot_keys,
    "spine": spine_keys,
    "moho": lambda text: [((int(at) - 1) / FPS, name) for at, name in map(str.split, text.splitlines()[1:])],
    "papagayo": papagayo_keys,
    "rhubarb-tsv": lambda text: [(float(time), name) for time, name in map(str.split, text.splitlines())],
    "rhubarb-json": lambda text: [(cue["start"], cue["value"]) for cue in json.loads(text)["mouthCues"]],
    "rhubarb-xml": lambda text: [(float(cue.get("start")), cue.text) for cue in ElementTree.XML(text).iter("mouthCue")],
}


@pytest.mark.parametrize("format", KEYS)
def test_each_export_shows_the_pins_and_nothing_else_new(tmp_path, format):
    skeleton = {"slots": [{"name": "mouth"}], "skins": {"default": {"mouth": dict.fromkeys(RHUBARB, 0)}}}
    (tmp_path / "hero.json").write_text(json.dumps(skeleton), "utf-8")
    line = babble(2)
    count = len(frames(drawn(line, fps=FPS).cues, FPS))

    def shown(timeline):
        (path,) = drawn(timeline, fps=FPS).save(tmp_path / "out", format, Options(into=tmp_path / "hero.json"))
        keys = KEYS[format](path.read_text("utf-8"))
        return [[name for time, name in keys if time <= (frame + 0.2) / FPS][-1] for frame in range(count)]

    expected, directed = shown(line), line
    for shape, first, end in (("D", 0, 1), ("H", 21, 22), ("X", 30, 45), ("G", 40, 42), ("E", count - 3, count)):
        directed = pin(directed, shape, first, end)
        expected[first:end] = [shape] * (end - first)
    assert shown(directed) == expected


def test_a_pin_names_a_shape_of_any_set_or_a_drawing_of_this_one():
    line = pin(pin(pin(MAMA, "A", 0, 1), "fv", 1, 2), "E", 2, 3)
    assert frames(drawn(line, PRESTON_BLAIR, FPS).cues, FPS)[:3] == ["MBP", "FV", "O"]
    with pytest.raises(LipwrightError, match=r"'fv' is pinned at 0\.04 s.*Pin one of A"):
        drawn(line)


def test_a_pin_between_two_frames_of_a_lower_rate_still_shows():
    assert frames(drawn(pin(MAMA, "H", 11, 12, 60), fps=12).cues, 12).count("H") == 1

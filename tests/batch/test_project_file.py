import re
from pathlib import Path

import pytest

from lipwright import LipwrightError, batch
from lipwright.cli import bake

# What belongs to one call: its files, one line's text, what it prints, and leave to destroy something.
OF_THE_CALL = {"inputs", "output", "project", "text", "timing", "dry_run", "quiet", "as_json", "overwrite", "prune"}
OF_THE_CALL |= {"speaker", "lines"}


def test_a_project_file_can_set_every_option_of_bake(studio):
    values = {"formats": '["csv"]', "expression": '"smile"', "seed": 7}
    for option in (option for option in bake.command.params if option.name not in OF_THE_CALL):
        if option.is_flag:
            value = "true"
        elif hasattr(option.type, "choices"):
            value = f'"{option.type.choices[-1]}"'
        else:
            value = getattr(option.type, "max", '"name"') or 2
        Path("game.toml").write_text(f"{option.name} = {values.get(option.name, value)}", "utf-8")
        assert batch.read_project("game.toml").path == Path("game.toml")


def test_full_weight_reaches_unity(studio):
    studio.record("line.wav")
    Path("game.toml").write_text("full_weight = 1", "utf-8")
    assert studio.call("bake", "line.wav", "-o", "o.anim", "--project", "game.toml")[0] == 0
    assert 0.2 < max(map(float, re.findall(r"value: ([\d.]+)", Path("o.anim").read_text("utf-8")))) <= 1


def test_the_switches_and_the_runs_own_settings(studio):
    studio.record("voice/a.wav")
    text = 'life = false\nblinks = true\nno-text = true\nformat = "json"\njobs = 1\nreport = "look.csv"'
    Path("game.toml").write_text(text, "utf-8")
    settings = batch.read_project("game.toml")
    assert (settings.style.blinks, settings.style.saccades, settings.text) == (True, False, "")
    assert studio.call("bake", "voice", "-o", "out", "--project", "game.toml")[0] == 0
    assert Path("look.csv").exists() and list(studio.files()) == ["a.json"]
    Path("game.toml").write_text('life = "no"', "utf-8")
    with pytest.raises(LipwrightError, match="true or false"):
        batch.read_project("game.toml")

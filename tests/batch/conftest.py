import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

from lipwright import batch
from lipwright.cli import main
from lipwright.media import audio

DATA = Path(__file__).parents[1] / "data"


class Studio:
    """A working folder, with ways to fill it and to bake it."""

    def __init__(self, capsys):
        self._capsys = capsys
        self.voice = audio.load(DATA / "young_man.flac").samples

    def record(self, *names, seconds=1.2, gain=1.0):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            with wave.open(name, "wb") as file:
                file.setparams((1, 2, 16000, 0, "NONE", ""))
                samples = np.clip(self.voice[: int(seconds * 16000)] * gain, -1, 1)
                file.writeframes((samples * 32767).astype("<i2").tobytes())

    def whole(self, name):
        """The whole recording of "He was not an ill disposed young man"."""
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(DATA / "young_man.flac", name)

    def bake(self, inputs="voice", output="out", overwrite=False, **settings):
        return batch.run(batch.plan_bake(inputs, output, batch.Settings().changed(**settings), overwrite=overwrite))

    def call(self, *arguments):
        """The command's exit status, stdout and stderr."""
        with pytest.raises(SystemExit) as end:
            main(arguments)
        return end.value.code, *self._capsys.readouterr()

    def files(self, folder="out", hidden=False):
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        return {name: content for name, content in found.items() if hidden or not name.startswith(".lipwright/")}


@pytest.fixture
def studio(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Studio(capsys)

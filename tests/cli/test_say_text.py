import pytest
from pages import data_of, run

from lipwright import LipwrightError
from lipwright.media import audio, piper
from lipwright.say import without_markdown
from lipwright.studio import DEMO_LINE


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("That is **very** *kind*, _thank_ you, __sir__.", "That is very kind, thank you, sir."),
        ("## Plan\n* Go `north`\n- ~~Run~~\n> Hide\n***\n", "Plan\nGo north\nRun\nHide\n\n"),
        ("[smile] See [the map](https://example.org/map).", "[smile] See the map."),
        ("[smile](aside) It is -5, and 2 * 3 is my_count.", "[smile](aside) It is -5, and 2 times 3 is my_count."),
    ],
)
def test_markdowns_marks_are_not_spoken(written, spoken):
    assert without_markdown(written) == spoken


@pytest.mark.parametrize("name", ["line.html", "line.mp4"])
def test_say_writes_a_page_or_a_video_in_one_step(tmp_path, monkeypatch, name):
    spoken = []

    def speak(words, *_, **__):
        spoken.append(words)
        return audio.load(DEMO_LINE), "en"

    monkeypatch.setattr(piper, "speak", speak)
    call = ("say", "He might *even* have been made amiable himself.", "-o", output := tmp_path / name, "--fps", 4)
    assert [run(*call).exit_code for _ in range(2)] == [0, 0]
    assert "*" not in spoken[0]
    if output.suffix == ".html":
        assert len(data_of(output)["cast"][0]["timeline"]["words"]) == 8
    else:
        assert audio.duration(output) == pytest.approx(audio.duration(tmp_path / "line.wav"), abs=0.3)
    output.write_bytes(b"their work")
    with pytest.raises(LipwrightError, match="--overwrite"):
        run(*call)
    assert len(spoken) == 2

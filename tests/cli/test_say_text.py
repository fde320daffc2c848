import pytest

from lipwright.say import without_markdown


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

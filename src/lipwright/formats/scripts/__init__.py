"""Transcripts that say who speaks: lines that start with a name, and screenplays."""

from lipwright.model.dialogue import Dialogue


def may_name_several(text: str) -> bool:
    """A quick test that most transcripts fail: two names need two lines or two colons."""
    return "\n" in text.strip() or "\r" in text.strip() or text.count(":") + text.count("：") > 1


def read_transcript(text: str) -> Dialogue:
    """The speeches of a transcript, in whichever layout finds more of them. Most transcripts have none."""
    if ":" not in text and "：" not in text and "\n" not in text.strip():
        return Dialogue()
    from lipwright.formats.scripts import labels, screenplay

    layouts = labels.read(text), screenplay.read(text)
    return max(layouts, key=lambda dialogue: sum(bool(passage.label) for passage in dialogue.passages))

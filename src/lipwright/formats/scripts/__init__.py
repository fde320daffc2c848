"""Transcripts that say who speaks: lines that start with a name, and screenplays."""

from lipwright.model.dialogue import Dialogue


def read_transcript(text: str) -> Dialogue:
    """The speeches of a transcript, in whichever layout finds more of them. Most transcripts have none."""
    if ":" not in text and "：" not in text and "\n" not in text.strip():
        return Dialogue()
    from lipwright.formats.scripts import labels, screenplay

    layouts = labels.read(text), screenplay.read(text)
    return max(layouts, key=lambda dialogue: sum(bool(passage.label) for passage in dialogue.passages))

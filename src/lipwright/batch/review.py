"""Which lines are worth a look, and the report that ranks them."""

import csv
import io
from collections.abc import Iterable
from typing import NamedTuple

from lipwright.batch.line import Failure, Line
from lipwright.model.phones import SILENCE
from lipwright.model.timeline import Timeline

# Tuned: how much each kind of finding says that the animation is wrong.
WEIGHTS = {
    "no_speech": 100,
    "stale_edits": 50,
    "mismatch": 20,
    "timing": 10,
    "low_confidence": 10,
    "overlap": 3,
    "noise": 3,
    "clipping": 2,
    "language": 1,
}
LOW_CONFIDENCE = 0.5  # tuned: clean speech scores about 0.8, and cartoon voices about 0.65
HEADER = ("rank", "line", "problems", "at", "confidence", "speaker", "language", "text", "audio", "details")


class Finding(NamedTuple):
    kind: str  # one of WEIGHTS
    start: float
    message: str


class Review(NamedTuple):
    seconds: float
    confidence: float  # the mean over the time that is not silence
    findings: tuple[Finding, ...]  # the gravest first

    @property
    def concern(self) -> float:
        """Higher for a line that is more likely to look wrong."""
        return sum(WEIGHTS.get(finding.kind, 1) for finding in self.findings) + 1 - self.confidence

    @property
    def silence(self) -> Finding | None:
        """The finding that no voice was heard, which makes the line a failure."""
        return next((finding for finding in self.findings if finding.kind == "no_speech"), None)


def review(timeline: Timeline, *, edited: bool = False) -> Review:
    """What a person should know about a line. One that a person has `edited` may be silent on purpose."""
    spoken = [phone for phone in timeline.phones if phone.phoneme != SILENCE]
    length = sum(phone.end - phone.start for phone in spoken)
    confidence = sum(phone.confidence * (phone.end - phone.start) for phone in spoken) / length if length else 0.0
    findings = [Finding(note.kind, float(note.start), note.message) for note in timeline.notes]
    if not spoken:
        if not edited and all(finding.kind != "no_speech" for finding in findings):
            findings.append(Finding("no_speech", 0.0, "It holds only silence, so the mouth stays shut. Check it."))
    elif confidence < LOW_CONFIDENCE:
        worst = max(spoken, key=lambda phone: (1 - phone.confidence) * (phone.end - phone.start))
        message = f"The sounds are hard to tell, most of all at {worst.start:.2f} s. Watch this line."
        findings.append(Finding("low_confidence", float(worst.start), message))
    findings.sort(key=lambda finding: -WEIGHTS.get(finding.kind, 1))
    return Review(float(timeline.duration), round(float(confidence), 3), tuple(findings))


def ranked(reviews: Iterable[tuple[Line, Review]]) -> list[tuple[Line, Review]]:
    """The lines with findings, the worst first."""
    return sorted((pair for pair in reviews if pair[1].findings), key=lambda pair: (-pair[1].concern, pair[0].name))


def report_csv(failures: Iterable[Failure], doubts: Iterable[tuple[Line, Review]]) -> bytes:
    rows = [[failure.name, "failed", *[""] * 6, failure.message] for failure in failures]
    for line, (_, confidence, findings) in doubts:
        problems = " ".join(dict.fromkeys(finding.kind for finding in findings))
        about = [line.speaker, line.language, line.text or "", str(line.source)]
        details = " ".join(finding.message for finding in findings)
        rows.append([line.name, problems, f"{findings[0].start:.2f}", f"{confidence:.2f}", *about, details])
    text = io.StringIO()
    # Every cell is quoted, so that a spreadsheet that splits at semicolons finds no formula inside one.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        [HEADER, *([rank, *map(_as_text, row)] for rank, row in enumerate(rows, 1))]
    )
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # without the BOM, Excel reads the local code page


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

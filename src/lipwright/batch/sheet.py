"""Line sheets: a table with a row for each line, typed by a producer or exported by a dialogue tool."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from lipwright.batch.line import Cut, Failure, Line
from lipwright.batch.listings import Listings, check_regular
from lipwright.batch.settings import Settings
from lipwright.batch.table import WORKBOOKS, NoHeader, Row, Table, check_calculated, read_tables
from lipwright.formats.rows import name_key
from lipwright.formats.timings import read_dialogue, read_timing
from lipwright.media import audio
from lipwright.media.companions import folded
from lipwright.model.emotions import words_in
from lipwright.model.errors import LipwrightError

SHEETS_OR_TIMINGS = (".csv", ".tsv", ".txt", ".tab")
STRENGTHS = ("jaw", "lips", "acting")
COLUMNS = {
    "id": ("line id", "string id", "key", "identifier", "entry tag"),
    "audio": ("audio file", "audio path", "audio file name", "audio clip", "voice file", "wav", "recording", "sound"),
    "file": ("file name", "path"),  # the recording for a producer, but the script for a dialogue tool
    "text": ("transcript", "dialogue", "dialog", "dialogue text", "line text", "subtitle", "line"),
    "speaker": ("character", "speaker name", "character name"),
    "language": ("lang", "locale", "language code"),
    "expression": (),
    "emotion": ("mood",),  # often a direction to the actor, so it counts only where the face knows its words
    "start": ("start time", "begin"),
    "end": ("end time", "stop"),
    **{name: (f"{name} strength",) for name in STRENGTHS},
}
_WORDS = COLUMNS.keys() - {"start", "end", *STRENGTHS}  # a row of totals may fill the others
_REQUIRED = (["audio"], ["file"], ["id", "text"])
_NOT_IN_A_NAME = re.compile(r'[<>:"|?*\x00-\x1f]|(^|/)(\.|/|$)')  # what Windows forbids, and hidden or empty parts
_NUMBER = r"\d{1,9}(?:[.,]\d*)?|[.,]\d+"
_TIME = re.compile(
    rf"(?:(?:(?P<hours>\d{{1,3}}):)?(?P<minutes>\d{{1,4}}):)?(?P<seconds>{_NUMBER}) ?(?P<unit>ms|s|sec)?"
)
_STRENGTH = re.compile(rf"x?(?P<number>{_NUMBER}) ?(?P<unit>%|x)?")
_YARN_ID = "line:"  # Yarn Spinner starts each id with it, and leaves it out of a recording's name
_SPEAKER_IN_TEXT = re.compile(r"([^:\n]*[^:\\\n]):\s*(.*)", re.DOTALL)
# The languages that games are commonly voiced in. Most other folders of two letters, such as "vo", are no language.
_LANGUAGE_FOLDER = re.compile(
    r"(ar|cs|da|de|en|es|fi|fr|hi|hu|it|ja|ko|nl|no|pl|pt|ru|sv|th|tr|uk|vi|zh)([-_]\w{2,4})?"
)


def read_sheet(path: Path) -> list[Table] | None:
    """The tables of a line sheet, or None for a file of another kind."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise LipwrightError(f"{path} is a kind of spreadsheet that is not read. Save it as XLSX or CSV.")
    if suffix not in WORKBOOKS + SHEETS_OR_TIMINGS:
        return None
    try:
        return read_tables(path, COLUMNS, _REQUIRED, names=("id", "speaker"))
    except NoHeader as no_sheet:
        if suffix in WORKBOOKS:
            raise
        try:
            if not read_dialogue(path).is_timed:
                read_timing(path)
        except LipwrightError as error:
            raise LipwrightError(f"As a line sheet: {no_sheet} As timings: {error}") from error
        return None


class SheetReader:
    """Turns rows into lines. A speaker or a language keeps one spelling over all the sheets that it is given."""

    def __init__(self, settings: Settings, listings: Listings) -> None:
        self._listings = listings
        # The project's spelling of a name, or else the first that was met: "EN" and "en" share a folder.
        self._speakers = {name_key(name): name for name in settings.speakers}
        self._languages = {name_key(name): name for name in settings.languages}

    def lines(self, path: Path, folder: Path, tables: Sequence[Table]) -> tuple[list[Line | Failure], list[str]]:
        """A line or a failure for every row but the headings, and the notes. `folder` is the sheet's own."""
        found: list[Line | Failure] = []
        headings: list[str] = []
        for table in tables:
            results = list(self._rows(folder, table.rows))
            headings += (result for result in results if isinstance(result, str))
            lines = [result for result in results if not isinstance(result, str)]
            if lines and not table.columns & {"audio", "file"} and all(isinstance(line, Failure) for line in lines):
                message = (
                    f"{table.place} has no header row that names audio, and its ids name no recording. "
                    "Head the recordings' column audio. A tab that holds no lines can be hidden."
                )
                if len(tables) == 1:
                    raise LipwrightError(f"{message} {lines[0][1]}")
                lines = [Failure(table.place, message)]
            found += lines
        if not found:
            raise LipwrightError(f"{path} has no lines under its header. Add a row for each recording.")
        notes = [f"{table.place} has no header row, so it is not read." for table in tables if not table.columns]
        if headings:
            more = f", as are {len(headings) - 1:,} more" if headings[1:] else ""
            notes.append(f"{headings[0]} has one cell and no audio, so it is taken for a heading{more}.")
        if not any(line.text or line.companions for line in found if isinstance(line, Line)):
            notes.append(f"{path} gives no transcripts. If it has them, head their column text.")
        return found, notes

    def _rows(self, folder: Path, rows: Sequence[Row]) -> Iterator[Line | Failure | str]:
        """Each row's line, or its failure, or the place of a row that only heads a scene or sums up."""
        for row in rows:
            place, cells = row
            try:
                yield self._line(folder, row)
            except LipwrightError as error:
                written = cells["audio"] or cells["file"]
                if not written and sum(bool(cells[name]) for name in _WORDS) == 1 and isinstance(error, _NoRecording):
                    yield place
                else:
                    yield Failure(cells["id"] or written or place, f"{place}: {error}")

    def _line(self, folder: Path, row: Row) -> Line:
        place, cells = row
        check_calculated(cells)
        language = unicodedata.normalize("NFKC", cells["language"]).rstrip(".")
        language = self._languages.setdefault(name_key(language), language)
        name = cells["id"].removeprefix(_YARN_ID).replace("\\", "/")
        source, written = self._recording(folder, cells, name, language)
        check_regular(source)
        cut = _cut_of(cells["start"], cells["end"])
        has_id = bool(name)
        if name:
            name = f"{language}/{name}" if language else name  # an id recurs in every language
        elif Path(written).is_absolute():
            name = source.stem
        else:
            name = "/".join((*(part for part in PurePosixPath(written).parent.parts if part != ".."), source.stem))
        if cut and not has_id:
            name += f"_{round(cut[0] * 1000)}"
        speaker, text = cells["speaker"], cells["text"]
        is_yarn = cells["id"].startswith(_YARN_ID) or cells["file"].lower().endswith(".yarn")
        if is_yarn and not speaker and (parts := _SPEAKER_IN_TEXT.fullmatch(text)):
            speaker, text = parts[1].strip(), parts[2]
        speaker, companions = self._speakers.setdefault(name_key(speaker), speaker), self._listings.companions(source)
        if cut:  # what lies beside the recording is of the whole take
            companions = tuple(filter(None, [self._listings.edits(source, name)]))
        # A column headed "acting" may hold directions to the actor, as one headed "emotion" does.
        manner = "" if re.search(r"\d", cells["acting"]) else cells["acting"]
        expression = cells["expression"] or _expression_of(cells["emotion"] or manner)
        strengths = _strengths_of({name: cells[name] for name in STRENGTHS if not (manner and name == "acting")})
        return Line(
            _safe_name(name), source, companions, text or None, speaker, language, expression, place, strengths, cut
        )

    def _recording(self, folder: Path, cells: dict[str, str], name: str, language: str) -> tuple[Path, str]:
        """The recording that the row names or, if it names none, the one that is named after its id."""
        written = (cells["audio"] or cells["file"]).replace("\\", "/")
        source = self._listings.file(folder, written) if written else None
        is_certain = bool(cells["audio"]) or PurePosixPath(written).suffix.lower() in audio.SUFFIXES
        if source and (is_certain or not name or source.suffix.lower() in audio.SUFFIXES or audio.is_audio(source)):
            return source, written
        if name and not is_certain and (source := self._by_id(folder, name, language)):
            return source, written
        if is_certain or (written and not name):
            raise LipwrightError(f"there is no file {written}. Give its path from the sheet's own folder.")
        if name:
            other = f", and {written} is none" if written else ""
            raise _NoRecording(
                f"no recording in or under the sheet's folder is named {name}{other}. "
                "Name it in a column headed audio, or remove the row."
            )
        raise _NoRecording("the audio cell is empty. Name the recording, or remove the row.")

    def _by_id(self, folder: Path, name: str, language: str) -> Path | None:
        """The one in the language's folder, or else the nearest that is not in another language's."""
        *above, stem = folded(name).split("/")
        code = folded(language).replace("_", "-")
        ranked: dict[tuple[int, int], list[Path]] = {}
        for path in self._listings.recordings(folder, stem):
            parts = [folded(part) for part in path.parent.parts]
            codes = [part.replace("_", "-") for part in parts if _LANGUAGE_FOLDER.fullmatch(part)]
            is_own, is_akin = code in (*parts, *codes), any(other[:2] == code[:2] for other in codes)
            is_foreign = bool(codes and code) and not is_own and not is_akin
            if not is_foreign and parts[len(parts) - len(above) :] == above:
                ranked.setdefault((0 if is_own else 1 if is_akin else 2, len(parts)), []).append(path)
        best = ranked[min(ranked)] if ranked else []
        if len(best) > 1:
            raise LipwrightError(f"{name} could be {best[0]} or {best[1]}. Name one in a column headed audio.")
        return folder / best[0] if best else None


class _NoRecording(LipwrightError):
    """A row names no recording, and its id finds none."""


def _safe_name(name: str) -> str:
    """A name from a sheet, if it can be a path that stays inside the output folder."""
    if _NOT_IN_A_NAME.search(name):
        raise LipwrightError(
            f'{name!r} cannot name a file. Leave out < > : " | ? *, a leading dot, and a / at either end.'
        )
    return name


def _cut_of(start: str, end: str) -> Cut | None:
    """An empty cell is that end of the recording."""
    if not (start or end):
        return None
    first, last = _seconds("start", start) if start else 0.0, _seconds("end", end) if end else None
    if last is not None and last <= first:
        raise LipwrightError(f"its end, {end}, is not after its start, {start or 0}. Give the time at which it ends.")
    return first, last


def _strengths_of(cells: Mapping[str, str]) -> tuple[tuple[str, float], ...]:
    """The style checks their range."""
    strengths = []
    for name, cell in cells.items():
        if found := _STRENGTH.fullmatch(_plain(cell)):
            strengths.append((name, _number(found["number"]) / (100 if found["unit"] == "%" else 1)))
        elif cell:
            raise LipwrightError(f"its {name} is {cell!r:.40}. Give a number from 0 to 2, or leave the cell empty.")
    return tuple(strengths)


def _expression_of(emotion: str) -> str:
    """The cell if it says nothing but a manner, as "a little nervous" does and "not angry, just tired" does not."""
    return emotion if ":" not in emotion and words_in(emotion, wholly=True) else ""


def _seconds(name: str, cell: str) -> float:
    if not (found := _TIME.fullmatch(_plain(cell))):
        raise LipwrightError(
            f"its {name} is {cell!r:.40}. Give seconds, as in 62.5 or 1:02.5. A timecode's frames are not read."
        )
    seconds = _number(found["seconds"]) / (1000 if found["unit"] == "ms" else 1)
    return round(3600 * int(found["hours"] or 0) + 60 * int(found["minutes"] or 0) + seconds, 6)


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).lower().strip()


def _number(text: str) -> float:
    return float(text.replace(",", "."))

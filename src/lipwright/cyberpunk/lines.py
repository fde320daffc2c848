"""A modder's table of Cyberpunk 2077 lines: what its cells mean, and the scene edits that it calls for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from lipwright.batch.table import read_table
from lipwright.cyberpunk.lipmap import Mod, VoiceLine, depot_path
from lipwright.formats.curves.cyberpunk import clip_name
from lipwright.model.errors import LipwrightError

COLUMNS = {
    "scene": ("scene path",),
    "voice tag": ("voicetagId", "tag"),
    "RUID": ("locstringId", "stringId", "line id", "id"),
    "language": ("locale", "lang"),
    "gender": ("V gender", "player gender"),
    "audio": ("audio file", "file", "wav"),
    "text": ("transcript", "subtitle"),
}
REQUIRED = ("scene", "voice tag", "RUID", "audio")

# The game's codes, which are the only ones that ArchiveXL takes, and the language that each one is.
LANGUAGES = {
    "en-us": "en", "ar-ar": "ar", "cz-cz": "cs", "de-de": "de", "es-es": "es", "es-mx": "es", "fr-fr": "fr",
    "hu-hu": "hu", "it-it": "it", "jp-jp": "ja", "kr-kr": "ko", "pl-pl": "pl", "pt-br": "pt", "ru-ru": "ru",
    "th-th": "th", "tr-tr": "tr", "ua-ua": "uk", "zh-cn": "zh", "zh-tw": "zh",
}  # fmt: skip
_GENDERS = {"": "f", "both": "f", "any": "f", "f": "f", "female": "f", "m": "m", "male": "m"}
_SPREADSHEET_DIGITS = 15


def read_lines(table: Path) -> tuple[list[VoiceLine], list[str]]:
    """The table's lines, and what its author should be warned of."""
    lines: dict[VoiceLine, None] = {}
    recordings: dict[tuple[str, str], tuple[Path, str]] = {}
    faults, notes = [], []
    for place, cells in read_table(table, COLUMNS, REQUIRED):
        try:
            line = line_of(cells, table.parent)
        except LipwrightError as error:
            faults.append(f"{place}: {error}")
            continue
        recording, first = recordings.setdefault((line.language, line.clip), (line.audio, place))
        if recording != line.audio:
            faults.append(f"{place}: {first} has this RUID, language and gender, with other audio. Change one of them.")
        for number in filter(looks_rounded, (line.ruid, line.voice_tag)):
            notes.append(f"{place}: {number} looks rounded by a spreadsheet. Check it in WolvenKit.")
        lines[line] = None
    if faults or not lines:
        raise LipwrightError("\n".join(faults) or f"{table} has no lines under its header. Add a row for each.")
    return for_each_gender(list(lines)), notes


def line_of(cells: Mapping[str, str], folder: Path) -> VoiceLine:
    """The line in one row. Its audio's path is taken from `folder`."""
    scene = re.sub(r"^(.*\\)?source\\archive\\|^archive\\", "", depot_path(cells["scene"]))
    if not re.fullmatch(r"([\w+ -][\w.+ -]*\\)+[\w+-][\w.+-]*\.scene", scene, re.ASCII):
        raise LipwrightError(
            f"the scene is {cells['scene']!r}. Give its path in the archive, like mod\\mymod\\scenes\\talk.scene."
        )
    if not (gender := _GENDERS.get(cells["gender"].lower())):
        raise LipwrightError(f"the gender is {cells['gender']!r}. Write f or m for V's, or leave it blank for both.")
    if not cells["audio"]:
        raise LipwrightError("it names no audio. Give the recording's path, from the table's folder.")
    audio = folder / cells["audio"].replace("\\", "/")
    tag, ruid = _identifier(cells, "voice tag"), _identifier(cells, "RUID")
    return VoiceLine(scene, tag, ruid, _language(cells["language"]), gender, audio, cells["text"] or None)


def looks_rounded(identifier: int) -> bool:
    """Whether a spreadsheet seems to have put zeros in place of the digits that it cannot keep."""
    lost = str(identifier)[_SPREADSHEET_DIGITS:]
    return len(lost) >= 3 and not int(lost)


def for_each_gender(lines: Sequence[VoiceLine]) -> list[VoiceLine]:
    """A scene names its clips once for all languages, so a line that has two in one language needs two in each."""
    genders = _genders(lines)
    given = {(line.ruid, line.language, line.gender) for line in lines}
    twins = [
        line._replace(gender=gender)
        for line in lines
        for gender in sorted(genders[line.ruid])
        if (line.ruid, line.language, gender) not in given
    ]
    return [*lines, *twins]


def scene_edits(lines: Sequence[VoiceLine], mod: Mod) -> str:
    """What to enter in WolvenKit's scene editor, scene by scene and speaker by speaker."""
    genders = _genders(lines)
    speakers: dict[tuple[str, int], list[VoiceLine]] = {}
    for line in lines:
        speakers.setdefault((line.scene, line.voice_tag), []).append(line)
    text = []
    for (scene, tag), spoken in speakers.items():
        text += [scene, f"  actor: voicetagId {tag}", f"  actor's set: {mod.animation_set(spoken[0])}"]
        for ruid in dict.fromkeys(line.ruid for line in spoken):
            female, male = (clip_name(ruid, pick(genders[ruid])) for pick in (min, max))
            text.append(f"  line {ruid}: femaleLipsyncAnimationName {female}, maleLipsyncAnimationName {male}")
        text.append("")
    return "\n".join(text)


def _genders(lines: Iterable[VoiceLine]) -> dict[int, set[str]]:
    genders: dict[int, set[str]] = {}
    for line in lines:
        genders.setdefault(line.ruid, set()).add(line.gender)
    return genders


def _identifier(cells: Mapping[str, str], column: str) -> int:
    cell = cells[column].lower().removeprefix("'")
    if re.fullmatch(r"\d[.,]?\d*e\+\d+", cell):
        raise LipwrightError(
            f"the {column} is {cell}, which a spreadsheet has rounded. Format the column as text and enter it again."
        )
    match = re.fullmatch("([0-9]{1,20})|(?:0x|[fm]_)([0-9a-f]{1,16})", cell)
    if not match or not 0 < (value := int(match[1]) if match[1] else int(match[2], 16)) < 2**64:
        raise LipwrightError(
            f"the {column} is {cells[column]!r}. Give the number that WolvenKit shows: not 0, and of at most 64 bits."
        )
    return value


def _language(cell: str) -> str:
    code = cell.lower().replace("_", "-") or "en"
    matches = (game for game, spoken in LANGUAGES.items() if code.partition("-")[0] in (spoken, game[:2]))
    if not (language := code if code in LANGUAGES else next(matches, None)):
        raise LipwrightError(f"the language is {cell!r}. Choose one of the game's: {', '.join(LANGUAGES)}.")
    return language

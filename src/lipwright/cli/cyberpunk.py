"""`lipwright cyberpunk`: from a table of voice lines to the lip-sync files of a WolvenKit project."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from lipwright.api import bake
from lipwright.batch.review import review
from lipwright.batch.table import read_table
from lipwright.cli.face_options import face_options
from lipwright.cli.options import EXISTING_FILE, FOLDER
from lipwright.cyberpunk import lines as cyberpunk_lines
from lipwright.cyberpunk import lipmap
from lipwright.cyberpunk.lipmap import Mod, VoiceLine
from lipwright.formats.curves import cyberpunk
from lipwright.formats.options import Options
from lipwright.formats.writers import save_clips
from lipwright.heads.gltf.container import MAX_BYTES, read_gltf
from lipwright.media import audio
from lipwright.media.files import read_bytes, write_files
from lipwright.media.wav import wav_bytes
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.motion import Style
from lipwright.rigs import load_rig

WWISE_RATE = 48_000


@click.command("cyberpunk")
@click.argument("table", type=EXISTING_FILE)
@click.option("-o", "--output", required=True, type=FOLDER, help="The WolvenKit project.")
@click.option("--into", type=EXISTING_FILE, help="A lip-sync set that WolvenKit exported from your game (.anims.glb).")
@click.option(
    "--anims", type=EXISTING_FILE, help="That set's .anims, to copy wherever WolvenKit needs one to import over."
)
@click.option("--mod", "name", metavar="NAME", help="The folder under mod\\ in the archive.  [default: TABLE's name]")
@click.option("--rig", default="cyberpunk", show_default=True, help="The preset, or a rig file that changes it.")
@click.option("--check", is_flag=True, help="Write nothing: look each line up, and list what is still to be made.")
@face_options
def command(
    table: Path,
    output: Path,
    into: Path | None,
    anims: Path | None,
    name: str | None,
    rig: str,
    check: bool,
    style: Style,
) -> None:
    """Make lip sync for new Cyberpunk 2077 voice lines.

    TABLE is a CSV, TSV or XLSX file with the columns scene, voice tag, RUID and audio, and optionally language,
    gender and text. The output has not been run in the game.
    """
    if not (folder := re.sub(r"[^a-z0-9]+", "_", (name or table.stem).lower()).strip("_")):
        raise click.UsageError("The mod's folder needs a name in Latin letters or digits. Pass --mod NAME.")
    mod = Mod(folder, output)
    lines = _read_lines(table)
    if not check:
        if not into:
            raise click.UsageError("Pass --into with a lip-sync set that WolvenKit exported from your game.")
        cyberpunk.face_skin(read_gltf(into))
        _write_mod(lines, mod, load_rig(rig), style, into=into, anims=anims, table=table)
    broken, unmade = _look_up(lines, mod)
    click.echo(f"{len(lines) - broken} of {len(lines)} lines resolve to a clip and a voice in {output}.", err=True)
    if check:
        for path in unmade:
            click.echo(f"Still to make: {path}", err=True)
    else:
        click.echo(f"Next, convert and import them in WolvenKit, and make the edits in {_edits_path(mod)}.", err=True)
    if broken or (check and unmade):
        raise SystemExit(1)


def _read_lines(table: Path) -> list[VoiceLine]:
    lines: dict[VoiceLine, None] = {}
    recordings: dict[tuple[str, str], tuple[Path, str]] = {}
    faults = []
    for place, cells in read_table(table, cyberpunk_lines.COLUMNS, cyberpunk_lines.REQUIRED):
        try:
            line = cyberpunk_lines.line_of(cells, table.parent)
        except LipwrightError as error:
            faults.append(f"{place}: {error}")
            continue
        recording, first = recordings.setdefault((line.language, line.clip), (line.audio, place))
        if recording != line.audio:
            faults.append(f"{place}: {first} has this RUID, language and gender, with other audio. Change one of them.")
        for number in filter(cyberpunk_lines.looks_rounded, (line.ruid, line.voice_tag)):
            click.echo(f"Warning: {place}: {number} looks rounded by a spreadsheet. Check it in WolvenKit.", err=True)
        lines[line] = None
    if faults or not lines:
        raise LipwrightError("\n".join(faults) or f"{table} has no lines under its header. Add a row for each.")
    return cyberpunk_lines.for_each_gender(list(lines))


def _write_mod(
    lines: Sequence[VoiceLine], mod: Mod, rig: Rig, style: Style, *, into: Path, anims: Path | None, table: Path
) -> None:
    inputs = [table, into, *rig.files]
    sets: dict[str, dict[str, VoiceLine]] = {}
    for line in lines:
        sets.setdefault(mod.animation_set(line), {})[line.clip] = line
    made = set()
    for depot, spoken in sets.items():
        # Copied first, so that it is older than the clips until they are imported. One that is there may hold work.
        if anims and not mod.cooked(depot).exists():
            write_files({mod.cooked(depot): read_bytes(anims, limit=MAX_BYTES)})
        if clips := [clip for line in spoken.values() if (clip := _bake(line, mod, rig, style))]:
            save_clips(clips, mod.raw(depot), "cyberpunk", Options(into=into))
            made |= {(depot, clip.name) for clip in clips}
    # A line that failed stays out of the maps, so that no older clip of it can pass for new.
    lines = [line for line in lines if (mod.animation_set(line), line.clip) in made]
    edits = cyberpunk_lines.scene_edits(lines, mod).encode("utf-8")
    write_files(lipmap.maps(lines, mod) | {_edits_path(mod): edits}, inputs=inputs)


def _bake(line: VoiceLine, mod: Mod, rig: Rig, style: Style) -> Clip | None:
    """The line's clip, with its voice written for Wwise; or None, with the reason shown."""
    try:
        language = cyberpunk_lines.LANGUAGES[line.language]
        clip = bake(line.audio, rig=rig, fps=cyberpunk.FPS, style=style, text=line.text, language=language)
        found = review(clip.timeline)
        if found.silence:
            raise LipwrightError(f"{line.audio}: {found.silence.message}")
        voice = mod.folder / "wwise" / line.language / f"{line.clip.lower()}.wav"
        if voice.resolve() != line.audio.resolve():
            write_files({voice: wav_bytes(audio.load(line.audio, rate=WWISE_RATE))})
    except LipwrightError as error:
        click.echo(f"Error: {error}", err=True)
        return None
    for finding in found.findings:
        click.echo(f"Warning: {line.audio} at {finding.start:.2f} s: {finding.message}", err=True)
    return replace(clip, name=line.clip)


def _look_up(lines: Sequence[VoiceLine], mod: Mod) -> tuple[int, list[Path]]:
    """How many lines the game would not find, and the files that WolvenKit and Wwise have yet to make."""
    resolve = lipmap.resolver(mod)
    broken, needed = 0, []
    for line in lines:
        try:
            needed += resolve(line)
        except LipwrightError as error:
            broken += 1
            click.echo(f"Error: line {line.ruid} ({line.language}) does not resolve: {error}", err=True)
    return broken, [mod.cooked(depot) for depot in dict.fromkeys(needed) if not mod.is_made(depot)]


def _edits_path(mod: Mod) -> Path:
    return mod.folder / f"{mod.name}_scene_edits.txt"

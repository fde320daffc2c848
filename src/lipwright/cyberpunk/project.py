"""From a table of voice lines to a WolvenKit project: a batch whose libraries are the game's animation sets."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from lipwright import batch
from lipwright.batch.plan import identity, schedule
from lipwright.batch.recipes import Recipes
from lipwright.batch.review import Review
from lipwright.batch.state import Receipt, State
from lipwright.batch.storing import store
from lipwright.batch.work import VoiceCopy
from lipwright.cyberpunk import lipmap
from lipwright.cyberpunk.lines import LANGUAGES, read_lines, scene_edits
from lipwright.cyberpunk.lipmap import Mod, VoiceLine
from lipwright.formats.curves.cyberpunk import FPS, face_skin
from lipwright.formats.options import Options
from lipwright.formats.writers import WRITERS
from lipwright.heads.gltf.container import MAX_BYTES, read_gltf
from lipwright.media.companions import companions_of, read_listing
from lipwright.media.files import PathLike, read_bytes, real, write_files
from lipwright.media.outputs import marked
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.motion import Style

WWISE_RATE = 48_000
# A project may be older than its batch state. Its maps are read before they are replaced, so they lose nothing.
_IS_MAP = marked(
    rb'\A\{\n  "Header": \{\n    "WolvenKitVersion": "8\.17\.4",\n    "WKitJsonVersion": "0\.0\.9",\n    "G'
)
_IS_LIST = marked(
    rb"\Alocalization:\n  lipmaps:\n(    [^\n]+\n)*  vomaps:\n(    [^\n]+\n)*\Z|\A[^\n]+\n  actor: voicetagId "
)


class LookUp(NamedTuple):
    """What the game would find."""

    lines: int
    broken: list[str]  # a message for each line that it would not find
    unmade: list[Path]  # the files that WolvenKit and Wwise have yet to make
    notes: list[str]


class Outcome(NamedTuple):
    summary: batch.Summary
    look_up: LookUp
    scene_edits: Path  # the list of what to enter in WolvenKit's scene editor


def bake_mod(
    table: PathLike,
    project: PathLike,
    *,
    into: PathLike,
    anims: PathLike | None = None,
    name: str | None = None,
    rig: PathLike | Rig = "cyberpunk",
    style: Style | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    prune: bool = False,
    on_wait: Callable[[], object] = lambda: None,
) -> Outcome:
    """Write the clips, the voices for Wwise and the maps. Only lines that have changed are heard again.

    `into` is a lip-sync set that WolvenKit exported, and `anims` is the game's own file of it. `name` is the mod's
    folder in the archive. Lines of earlier runs stay in the sets and maps, unless `prune` is set.
    """
    table, mod = Path(table), _mod(Path(table), project, name)
    lines, notes = read_lines(table)
    face_skin(read_gltf(Path(into)))  # the wrong file would fail every line
    settings = batch.Settings(rig=rig, fps=FPS, style=style or Style(), options=Options(into=Path(into)), path=table)
    plan = _plan(lines, mod, settings, overwrite=overwrite, prune=prune)
    with batch.taking_turn(plan, on_wait, always=True) as plan:
        summary = batch.run(plan, jobs=jobs)
        failed = {failure.name for failure in summary.failures}
        # A line that has never been baked stays out of the maps, since it has no clip for the game to find.
        made = [line for line in lines if _name_of(line) not in failed]
        if made:
            _store_maps(plan, summary, made, mod, prune=prune and not failed)
        if anims:
            _copy_anims(Path(anims), made, mod)
    return Outcome(summary, _look_up(lines, mod, [*plan.notes, *notes]), mod.scene_edits)


def check_mod(table: PathLike, project: PathLike, *, name: str | None = None) -> LookUp:
    """Look each line of the table up as the game would, and write nothing."""
    mod = _mod(Path(table), project, name)
    lines, notes = read_lines(Path(table))
    return _look_up(lines, mod, notes)


def _mod(table: Path, project: PathLike, name: str | None) -> Mod:
    if not (folder := re.sub(r"[^a-z0-9]+", "_", (name or table.stem).lower()).strip("_")):
        raise batch.WrongCall("The mod's folder needs a name in Latin letters or digits. Pass --mod NAME.")
    return Mod(folder, real(project))


def _name_of(line: VoiceLine) -> str:
    """The batch names a line after its output, which is the voice for Wwise."""
    return f"wwise/{line.language}/{line.clip.lower()}"


def _plan(
    lines: Sequence[VoiceLine], mod: Mod, settings: batch.Settings, *, overwrite: bool, prune: bool
) -> batch.Plan:
    sets: dict[str, dict[Path, str]] = {}  # one recording may be heard in several scenes
    for line in lines:
        sets.setdefault(_name_of(line), {})[mod.raw(mod.animation_set(line))] = line.clip
    sources = {line: real(line.audio.parent) / line.audio.name for line in lines}
    listings = {folder: read_listing(folder) for folder in {source.parent for source in sources.values()}}
    recordings = {
        _name_of(line): batch.Line(
            _name_of(line),
            source,
            companions_of(source, listings.__getitem__).paths,
            line.text,
            language=LANGUAGES[line.language],
        )
        for line, source in sources.items()
    }
    plan = batch.Plan(State(mod.folder), overwrite, prune, inputs={identity(real(line.audio)) for line in lines})
    plan.again = lambda: _plan(lines, mod, settings, overwrite=overwrite, prune=prune)
    recipes = Recipes(settings, (WRITERS["cyberpunk"], VoiceCopy(WWISE_RATE)))
    schedule(plan, list(recordings.values()), recipes, lambda line, _: list(sets[line.name].items()))
    return plan


def _store_maps(plan: batch.Plan, summary: batch.Summary, lines: Sequence[VoiceLine], mod: Mod, *, prune: bool) -> None:
    assert plan.state
    try:
        earlier = lipmap.read_maps(mod)
    except LipwrightError as error:
        if not plan.overwrite:
            raise LipwrightError(f"{error} Mend it, or pass --overwrite to make the maps anew.") from error
        earlier = {}
    ours = lipmap.maps_of(lines, mod)
    files = lipmap.files_of(ours if prune else lipmap.merged(earlier, ours), mod)
    files[mod.scene_edits] = scene_edits(lines, mod).encode("utf-8")
    for path, content in files.items():
        key, receipt = f"map:{path.relative_to(mod.folder).as_posix()}", Receipt("", "", "", {}, Review(0, 1, ()))
        try:
            summary.written += store(plan, key, receipt, {path: content}, lambda old: _IS_MAP(old) or _IS_LIST(old))
        except LipwrightError as error:
            summary.failures.append(batch.Failure(path.name, str(error)))
    plan.state.end()
    for language, old in earlier.items() if prune else ():
        kept = ours[language].voices if language in ours else {}
        if gone := [f"line {ruid}" for ruid in old.voices if ruid not in kept]:
            summary.removed[mod.raw(mod.voice_map(language))] = gone


def _copy_anims(anims: Path, lines: Sequence[VoiceLine], mod: Mod) -> None:
    """WolvenKit imports only over an existing file. One that is there may hold work, and is left alone."""
    for depot in dict.fromkeys(map(mod.animation_set, lines)):
        if mod.raw(depot).exists() and not mod.cooked(depot).exists():
            write_files({mod.cooked(depot): read_bytes(anims, limit=MAX_BYTES)})
            # It must not look newer than the clips until they have been imported.
            os.utime(mod.cooked(depot), (mod.raw(depot).stat().st_mtime - 2,) * 2)


def _look_up(lines: Sequence[VoiceLine], mod: Mod, notes: list[str]) -> LookUp:
    resolve = lipmap.resolver(mod)
    broken, needed = [], []
    for line in lines:
        try:
            needed += resolve(line)
        except LipwrightError as error:
            broken.append(f"line {line.ruid} ({line.language}) does not resolve: {error}")
    unmade = [mod.cooked(depot) for depot in dict.fromkeys(needed) if not mod.is_made(depot)]
    return LookUp(len(lines), broken, unmade, notes)

"""What a face has, lacks and will do, in words."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lipwright.media import files, outputs
from lipwright.model.errors import LipwrightError
from lipwright.model.phones import VISEMES
from lipwright.model.rig import Rig
from lipwright.model.timeline import NEUTRAL
from lipwright.motion.expressions import EXPRESSIONS
from lipwright.rigs import as_typed, load_rig, sheet
from lipwright.rigs.conventions import choose_speech
from lipwright.rigs.face import gap, viseme_weights
from lipwright.rigs.loading import read_face
from lipwright.rigs.presets import preset_name
from lipwright.rigs.rig_file.draft import draft
from lipwright.rigs.roles import Cast
from lipwright.rigs.solving import shapes_of

_LIFE = {"blinks": "blink", "saccades": "look_left", "brows": "brows", "nods": "nod"}


def inspect(source: str) -> tuple[Rig, tuple[str, ...]]:
    """A rig, even one that cannot speak, and all the shapes that its face has."""
    path = Path(source)
    if not preset_name(source) and path.is_file() and path.suffix.lower() != ".toml":
        return read_face(path)
    rig = load_rig(as_typed(source) or source)
    return rig, shapes_of(rig.head) if rig.head else ()


def save_view(rig: Rig, shapes: Sequence[str], output: Path, *, overwrite: bool = False) -> None:
    """Write a sheet of the head's sounds (.png) or the draft of a rig file."""
    if output.suffix.lower() == ".png":
        is_sheet = outputs.marked(sheet.SOFTWARE.encode())
        outputs.check_outputs([output], is_sheet, inputs=rig.files, overwrite=overwrite)
        outputs.save_outputs({output: sheet.sheet(rig)}, is_sheet, inputs=rig.files, overwrite=overwrite)
        return
    if rig.path and rig.path.suffix.lower() == ".toml":
        raise LipwrightError(f"{rig.path} is a rig file already. Draft one from a head, a list of shapes or a preset.")
    if output.exists() and output.stat().st_size and not overwrite:
        raise LipwrightError(f"{output} exists and may hold your edits. Choose another name, or pass --overwrite.")
    base = files.link(rig.path, output) if rig.path else rig.name
    text = draft(rig, base, shapes, [files.link(source, output) for source in rig.sources])
    outputs.save_outputs({output: text.encode()}, outputs.never, inputs=rig.files, overwrite=overwrite)


def report(rig: Rig, shapes: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Headings with their text. `shapes` are all that the face has, used or not."""
    yield "Rig", rig.name
    if rig.drawings:
        yield "Drawings", _listed(f"{shape}: {drawing}" for shape, drawing in rig.drawings.items())
    else:
        yield from _controls(rig, shapes)
    if rig.head:
        yield "Triangles", f"{rig.head.triangles:,}"
    if lips := rig.lips:
        gaps = dict(zip(VISEMES, gap(lips, viseme_weights(rig)).tolist(), strict=True))
        rest, closed, opened = (max(gaps[name], 0) for name in ("sil", "PP", "aa"))
        text = f"{rest:.1f} mm at rest, {closed:.1f} mm closed (p, b, m), {opened:.1f} mm open (ah)"
        yield "Lip gap", f"a drawn mouth, which grows by {opened:.1f} mm (ah)" if lips.drawn else text
        behind = f"do not follow the jaw: {_listed(lips.laggards)}"
        yield "Teeth, tongue", behind if lips.laggards else "none found that stay behind when the jaw opens"
    elif not rig.drawings:
        yield "Lip gap", "not measured"
    for task, controls in rig.likely.items():
        yield "Likely", f"to {task}: {_listed(controls)}"
    if rig.likely:
        yield (
            "Check",
            "The mesh decided, not the names. See the result with -o NAME.png, and edit -o NAME.toml.",
        )
    yield from (("Note", note) for note in rig.notes)


def _controls(rig: Rig, shapes: Sequence[str]) -> Iterator[tuple[str, str]]:
    cast = Cast(rig.roles)
    speech = choose_speech(cast)
    yield "Convention", rig.convention or "none found"
    yield "Present", _listed(name + _kind(rig, name) for name in rig.controls)
    if rig.sources:
        yield "Poses from", _listed(source.name for source in rig.sources)
    wanted = speech.wanted if speech and speech.convention == rig.convention else ()
    yield "Missing", _listed(role for role in wanted if not cast[role])
    yield "Not used", _listed(shape for shape in shapes if shape not in rig.controls)
    absent = [name for name in EXPRESSIONS if name != NEUTRAL and name not in rig.expressions]
    yield "Expressions", _has(rig.expressions, absent)
    alive = [name for name, channel in _LIFE.items() if rig.drives.get(channel)]
    yield "Life", _has(alive, [name for name in _LIFE if name not in alive])


def _kind(rig: Rig, control: str) -> str:
    count = len(rig.bone_poses.get(control, ()))
    return "" if not count else " (bone)" if count == 1 else f" ({count} bones)"


def _has(present: Iterable[str], absent: Sequence[str]) -> str:
    return _listed(present) + (f" (nothing to show {_listed(absent)})" if absent else "")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"

"""What a face has, lacks and will do, in words."""

from collections.abc import Iterable, Iterator, Sequence

from lipwright.model.rig import Rig
from lipwright.model.timeline import NEUTRAL
from lipwright.motion.expressions import EXPRESSIONS
from lipwright.rigs.conventions import choose_speech
from lipwright.rigs.face import gap, vector
from lipwright.rigs.mapper import Mapper
from lipwright.rigs.roles import Cast

_LIFE = {"blinks": "blink", "saccades": "look_left", "brows": "brows", "nods": "nod"}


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
        mapper = Mapper(rig)
        rest, closed, opened = (gap(lips, vector(rig, mapper.map({name: 1}))) for name in ("sil", "PP", "aa"))
        yield "Lip gap", f"{rest:.1f} mm at rest, {closed:.1f} mm closed (p, b, m), {opened:.1f} mm open (ah)"
        behind = f"do not follow the jaw: {_listed(lips.laggards)}"
        yield "Teeth, tongue", behind if lips.laggards else "none found that stay behind when the jaw opens"
    elif not rig.drawings:
        yield "Lip gap", "not measured"
    yield from (("Note", note) for note in rig.notes)


def _controls(rig: Rig, shapes: Sequence[str]) -> Iterator[tuple[str, str]]:
    cast = Cast(rig.roles)
    speech = choose_speech(cast)
    yield "Convention", rig.convention or "none found"
    yield "Present", _listed(f"{name} (bone)" if name in rig.bones else name for name in rig.controls)
    yield "Missing", _listed(role for role in (speech.wanted if speech else ()) if not cast[role])
    yield "Not used", _listed(shape for shape in shapes if shape not in rig.controls)
    absent = [name for name in EXPRESSIONS if name != NEUTRAL and name not in rig.expressions]
    yield "Expressions", _has(rig.expressions, absent)
    alive = [name for name, channel in _LIFE.items() if rig.drives.get(channel)]
    yield "Life", _has(alive, [name for name in _LIFE if name not in alive])


def _has(present: Iterable[str], absent: Sequence[str]) -> str:
    return _listed(present) + (f" (nothing to show {_listed(absent)})" if absent else "")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"

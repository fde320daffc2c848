"""Adding takes to a binary FBX file, and knowing them again.

A take is a stack, with one layer, with a curve node for each property that it drives, with a curve for each of that
property's components. Ours have keys in a range of their own. Other programs give every object a new key when they
save, so a take that a person has worked on is no longer ours.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from lipwright.heads.fbx.binary import NAME_BREAK, NewRecord, Splice, appending, replacing, spliced
from lipwright.heads.fbx.records import FbxRecord
from lipwright.heads.fbx.scene import NUMBERED_VERSION, Item, Scene
from lipwright.model.arrays import Floats
from lipwright.model.errors import LipwrightError

# Above the addresses that Autodesk's writer uses as keys, and below what JavaScript's numbers can hold exactly.
OUR_KEYS = range(0x4C57 << 36, 0x4C58 << 36)
KEY_VERSION = 4008
STEPPED, LINEAR = 0x0002, 0x6104  # a key's flags
PLAIN_TANGENTS = np.array([0, 0, 0x0D050D05, 0], "<i4").view("<f4")  # no slopes, and both weights at a third


class Curve(NamedTuple):
    seconds: Floats
    values: Floats


class Driven(NamedTuple):
    owner: Item
    property: str
    curves: Mapping[str, Curve]  # by component


class Take(NamedTuple):
    name: str
    seconds: float
    driven: Sequence[Driven]
    stepped: bool


def is_ours(item: Item) -> bool:
    return isinstance(item.key, int) and item.key in OUR_KEYS


def check_extensible(scene: Scene) -> None:
    if not scene.binary or scene.version < NUMBERED_VERSION:
        raise LipwrightError(
            f"{scene.path} is {'FBX 6' if scene.binary else 'ASCII FBX'}, and takes can be added only to binary FBX 7. "
            "Export it again as binary FBX 2014 or later, or write a clip for your engine (.anim, .tres or .json)."
        )


def with_takes(scene: Scene, takes: Sequence[Take]) -> bytes:
    """The file with the takes added. They replace takes of ours that have their names.

    They come before the file's own takes, since Blender shows the first.
    """
    check_extensible(scene)
    assert scene.binary
    names, clock = {take.name for take in takes}, scene.ticks_per_second
    stacks = scene.of_kind("AnimationStack")
    if theirs := [stack.name for stack in stacks if stack.name in names and not is_ours(stack)]:
        raise LipwrightError(f"{scene.path} has a take of its own called {theirs[0]!r}. Rename it, or the line.")
    dropped = {item for stack in stacks if stack.name in names for item in _family(stack)}
    gone = {item.key for item in dropped}
    keys = map(np.int64, count(max((int(i.key) + 1 for i in scene.items.values() if is_ours(i)), default=OUR_KEYS[0])))
    added = [record for take in takes for record in _records(take, keys, clock)]
    objects, connections = [one for one in added if one.name != "C"], [one for one in added if one.name == "C"]
    growth = Counter(record.name for record in objects)
    growth.subtract(item.kind for item in dropped)
    stale = [
        *(item.record for item in dropped),
        *(one for one in scene.root.inside("Connections") if gone and one.values()[1] in gone),
        *(one for one in scene.root.inside("Takes") if one.name == "Take" and one.values()[0] in names),
    ]
    splices = [
        _adding(scene.root, "Objects", objects, before="AnimationStack"),
        _adding(scene.root, "Connections", connections),
        _adding(scene.root, "Takes", [_summary(take, clock) for take in takes], before="Take"),
        *_recounting(scene.root.child("Definitions"), growth),
    ]
    return spliced(scene.binary, [*splices, *map(replacing, stale)])


def read_take(stack: Item, places: Mapping[int | str, Item], clock: int) -> Take:
    """One of our takes, for the character whose items are in `places` under the keys that they had."""
    nodes = [node for layer in stack.parts("AnimationLayer") for node in layer.parts("AnimationCurveNode")]
    driven = [
        Driven(places[owner.key], name, {part: _read_curve(curve.record, clock) for curve, part in node.sources})
        for node in nodes
        for owner, name in node.targets
        if name
    ]
    stepped = nodes[0].sources[0][0].record.integers("KeyAttrFlags")[0] == STEPPED
    return Take(stack.name, stack.number("LocalStop") / clock, driven, stepped)


def _read_curve(record: FbxRecord, clock: int) -> Curve:
    return Curve(record.floats("KeyTime") / clock, record.floats("KeyValueFloat"))


def _family(item: Item) -> list[Item]:
    return [item, *(member for source, _ in item.sources if is_ours(source) for member in _family(source))]


def _ticks(seconds: Floats | float, clock: int) -> np.typing.NDArray[np.int64]:
    return np.rint(np.multiply(seconds, clock)).astype(np.int64)


def _records(take: Take, keys: Iterator[np.int64], clock: int) -> Iterator[NewRecord]:
    """The take's objects and connections."""
    stack, layer, stop = next(keys), next(keys), _ticks(take.seconds, clock)
    # A file that had no takes has no defaults for these, and without a start Godot cuts the take to nothing.
    settings = [
        NewRecord("P", (span + end, "KTime", "Time", "", ticks))
        for span in ("Local", "Reference")
        for end, ticks in (("Start", np.int64(0)), ("Stop", stop))
    ]
    yield _object("AnimationStack", stack, take.name, "AnimStack", [NewRecord("Properties70", (), settings)])
    yield _object("AnimationLayer", layer, take.name, "AnimLayer", [])
    yield NewRecord("C", ("OO", layer, stack))
    for owner, name, curves in take.driven:
        node, label = next(keys), {"Lcl Translation": "T", "Lcl Rotation": "R"}.get(name, name)
        firsts = [NewRecord("P", (part, "Number", "", "A", float(curves[part].values[0]))) for part in curves]
        yield _object("AnimationCurveNode", node, label, "AnimCurveNode", [NewRecord("Properties70", (), firsts)])
        yield NewRecord("C", ("OO", node, layer))
        yield NewRecord("C", ("OP", node, np.int64(owner.key), name))
        for component, curve in curves.items():
            key = next(keys)
            yield _object("AnimationCurve", key, "", "AnimCurve", _keys(curve, take.stepped, clock))
            yield NewRecord("C", ("OP", key, node, component))


def _object(kind: str, key: np.int64, name: str, label: str, children: Sequence[NewRecord]) -> NewRecord:
    return NewRecord(kind, (key, name + NAME_BREAK + label, ""), children)


def _keys(curve: Curve, stepped: bool, clock: int) -> list[NewRecord]:
    fields = {
        "Default": float(np.float32(curve.values[0])),
        "KeyVer": KEY_VERSION,
        "KeyTime": _ticks(curve.seconds, clock),
        "KeyValueFloat": curve.values.astype("<f4"),
        "KeyAttrFlags": np.array([STEPPED if stepped else LINEAR], "<i4"),
        "KeyAttrDataFloat": PLAIN_TANGENTS,
        "KeyAttrRefCount": np.array([len(curve.values)], "<i4"),
    }
    return [NewRecord(name, (value,)) for name, value in fields.items()]


def _summary(take: Take, clock: int) -> NewRecord:
    """Autodesk's reader lists a file's takes from these."""
    spans = [NewRecord(name, (np.int64(0), _ticks(take.seconds, clock))) for name in ("LocalTime", "ReferenceTime")]
    return NewRecord("Take", (take.name,), [NewRecord("FileName", (f"{take.name.replace(' ', '_')}.tak",)), *spans])


def _adding(root: FbxRecord, section: str, records: Sequence[NewRecord], before: str = "") -> Splice:
    if not (parent := root.child(section)):
        return appending(root, [NewRecord(section, (), records)])
    if first := parent.child(before):
        place = replacing(first).start
        return Splice(place, place, records)
    return appending(parent, records)


def _recounting(definitions: FbxRecord | None, growth: Mapping[str, int]) -> Iterator[Splice]:
    """The file says how many objects of each kind it has."""
    if not definitions:
        return
    listed = {kind.values()[0]: kind for kind in definitions.named("ObjectType")}
    changes = [(listed[kind], more) for kind, more in growth.items() if kind in listed]
    for owner, more in [(definitions, sum(growth.values())), *changes]:
        if counter := owner.child("Count"):
            yield replacing(counter, NewRecord("Count", (int(counter.values()[0]) + more,)))
    new = [NewRecord("ObjectType", (k,), [NewRecord("Count", (n,))]) for k, n in growth.items() if k not in listed]
    yield appending(definitions, new)

"""Knowing an earlier FBX result, and carrying its takes into the file that replaces it."""

from contextlib import suppress
from pathlib import Path

from lipwright.heads.fbx.binary import MAGIC
from lipwright.heads.fbx.scene import Item, Scene, parse_scene, read_scene
from lipwright.heads.fbx.takes import is_ours, read_take, with_takes
from lipwright.model.errors import LipwrightError


def precedes(path: Path, new: bytes) -> bool:
    """An animated character may have become the user's main file of it, so our mark alone is not enough.

    It gives way to the same character, or to the same lines on a character that has changed.
    """
    with suppress(LipwrightError):
        old, fresh = read_scene(path), parse_scene(path, new)
        ours, names = _our_stacks(old).keys(), {stack.name for stack in fresh.of_kind("AnimationStack")}
        return bool(ours) and (_character(old) == _character(fresh) or names >= ours)
    return False


def our_takes(content: bytes) -> list[str]:
    with suppress(LipwrightError):
        return list(_our_stacks(parse_scene(Path(), content))) if content.startswith(MAGIC) else []
    return []


def carry(path: Path, old: bytes, new: bytes, names: list[str]) -> bytes:
    earlier, fresh = parse_scene(path, old), parse_scene(path, new)
    known = {_identity(item): item for item in fresh.items.values()}
    same = _character(earlier) == _character(fresh)
    places = {key: known[name] for key, item in earlier.items.items() if (name := _identity(item)) in known}
    stacks = _our_stacks(earlier)
    takes = [read_take(stacks[name], fresh.items if same else places, earlier.ticks_per_second) for name in names]
    return with_takes(fresh, takes)


def _our_stacks(scene: Scene) -> dict[str, Item]:
    return {stack.name: stack for stack in scene.of_kind("AnimationStack") if is_ours(stack)}


def _character(scene: Scene) -> list[tuple[object, ...]]:
    return [(key, item.kind, item.name) for key, item in scene.items.items() if not is_ours(item)]


def _identity(item: Item) -> tuple[str, ...]:
    """What stays the same when a character is exported again. A shape is known by its own name and its mesh's."""
    owner = item
    for _ in ("its deformer", "the geometry", "the node"):
        if owner.kind != "Model" and owner.targets:
            owner = owner.targets[0][0]
    return item.kind, item.variety, item.name, owner.name

"""The keys of an FBX 7 file's takes, which it calls animation stacks."""

from collections.abc import Iterator

import numpy as np

from lipwright.heads.animations import Animations, Keyed
from lipwright.heads.fbx.head import channels_of
from lipwright.heads.fbx.scene import Item, Scene, read_scene, understanding
from lipwright.heads.fbx.transforms import rest_values, space_of, to_head
from lipwright.model.arrays import Floats
from lipwright.model.head import Head, OnDemand

PROPERTIES = ("Lcl Translation", "Lcl Rotation", "Lcl Scaling")
AXES = ("d|X", "d|Y", "d|Z")
Curves = dict[str, tuple[Floats, Floats]]  # the times and values of each component of a property


def read_animations(head: Head) -> Animations:
    scene = read_scene(head.path)
    stacks = {stack.name: stack for stack in scene.of_kind("AnimationStack")}

    def curves(name: str) -> list[Keyed]:
        with understanding(head.path):
            found = list(_keyed(scene, stacks[name]))
            if not all(np.isfinite(keyed.values).all() for keyed in found):
                raise ValueError("a take's keys are not numbers")
            return found

    return OnDemand(stacks, curves)


def _keyed(scene: Scene, stack: Item) -> Iterator[Keyed]:
    """Of the layers that key a property, the lowest is read."""
    driven = {
        target: curves
        for layer in stack.parts("AnimationLayer")[::-1]
        for node in layer.parts("AnimationCurveNode")
        if (curves := _curves(node, scene.ticks_per_second))
        for target in node.targets
    }
    space = space_of(scene)
    for index, model in enumerate(scene.models):
        for channel in channels_of(model):
            for times, values in driven.get((channel.owner, channel.property), {}).values():
                yield Keyed(index, "weight", times, values[:, None] / 100, channel.name)
        keyed = [driven.get((model, name), {}) for name in PROPERTIES]
        if any(keyed):
            times = np.unique(np.concatenate([times for curves in keyed for times, _ in curves.values()]))
            local = (_sampled(curves, rest, times) for curves, rest in zip(keyed, rest_values(model), strict=True))
            translations, rotations, scales = to_head(space, model, *local)
            yield Keyed(index, "translation", times, translations)
            yield Keyed(index, "rotation", times, rotations)
            yield Keyed(index, "scale", times, scales)


def _curves(node: Item, clock: int) -> Curves:
    curves: Curves = {}
    for curve, component in node.sources:
        times, values = curve.record.floats("KeyTime") / clock, curve.record.floats("KeyValueFloat")
        if len(times) == len(values) > 0:
            curves[component] = times, values
    return curves


def _sampled(curves: Curves, rest: tuple[float, ...], times: Floats) -> Floats:
    keys = (curves.get(axis, ([0.0], [still])) for axis, still in zip(AXES, rest, strict=True))
    return np.column_stack([np.interp(times, *pair) for pair in keys])

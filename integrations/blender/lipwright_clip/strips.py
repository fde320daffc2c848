"""A line in the scene: an NLA strip for each thing that moves, word markers, and the sound.

The animator's own keys are in other actions, and are never changed.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from .clips import Channel, UnusableError

MARK = "lipwright"  # a custom property of the actions and sound strips that are ours
TRACK, HELD = "Lipwright", "Lipwright pose"
INTERPOLATIONS = {"linear": "LINEAR", "nearest": "CONSTANT"}


class Placement(NamedTuple):
    name: str
    start: float  # the scene's frame for the clip's first
    shown: tuple[float, float] = (-np.inf, np.inf)  # the frames that a trimmed sound strip leaves
    source: str = ""  # the sound strip that it was baked from


def add_line(
    scene: Any, channels: Sequence[Channel], words: Sequence[tuple[str, int]], where: Placement, interpolation: str
) -> list[str]:
    """Returns the names of the shapes and bones on which the animator's action hides the line."""
    by_block = defaultdict(list)
    for channel in channels:
        by_block[channel.owner.id_data].append(channel)
    if any(block.animation_data and block.animation_data.use_tweak_mode for block in by_block):
        raise UnusableError("An NLA strip of this character is being edited. Press Tab in the NLA editor first.")
    words = [(text, frame) for text, frame in words if where.shown[0] <= frame < where.shown[1]]
    hidden = []
    for block, its in by_block.items():
        data = block.animation_data or block.animation_data_create()
        _hold_pose(data, its)
        _retire_earlier(scene, data, where)
        _add_strip(data, its, words, where, INTERPOLATIONS[interpolation])
        hidden += _let_action_add(data, its)
    for text, frame in words:
        scene.timeline_markers.new(text, frame=frame)
    return hidden


def _add_strip(
    data: Any, channels: Sequence[Channel], words: Sequence[tuple[str, int]], where: Placement, interpolation: str
) -> None:
    action = bpy.data.actions.new(where.name)
    for channel in channels:
        _add_keys(action, channel._replace(frames=channel.frames + where.start), interpolation)
    for text, frame in words:
        action.pose_markers.new(text).frame = frame
    action[MARK] = {"start": where.start, "source": where.source, "digest": _digest(action)}
    first, last = np.clip(action.frame_range, *where.shown)
    ours = [track for track in data.nla_tracks if track.name.startswith(TRACK) and not track.name.startswith(HELD)]
    free = (t for t in ours if not any(s.frame_start <= last and s.frame_end >= first for s in t.strips))
    track = next(free, None) or _new_track(data, TRACK)
    # A strip is as long as its action when it is made, and must fit into its track then.
    action.use_frame_range, action.frame_start, action.frame_end = True, first, last
    strip = track.strips.new(where.name, int(first), action)
    strip.frame_start_ui, strip.extrapolation = first, "NOTHING"
    # A turn of the head adds to the body's animation, but a shape's weight is meant as it is.
    strip.blend_type = "COMBINE" if isinstance(data.id_data, bpy.types.Object) else "REPLACE"


def _hold_pose(data: Any, channels: Sequence[Channel]) -> None:
    """Outside its strips, the NLA resets what they move. A lower strip holds what the animator set without keys."""
    keyed = {curve.data_path for action in _actions(data) for curve in _curves(action)}
    held = next((s.action for track in data.nla_tracks if track.name == HELD for s in track.strips), None)
    action = held or bpy.data.actions.new(HELD)
    for owner, attribute, _, _ in channels:
        if owner.path_from_id(attribute) not in keyed:
            values = np.reshape(getattr(owner, attribute), (1, -1))
            _add_keys(action, Channel(owner, attribute, np.zeros(1), values), "CONSTANT")
    if not held:
        strip = _new_track(data, HELD).strips.new(HELD, 0, action)
        strip.extrapolation = "HOLD"


def _retire_earlier(scene: Any, data: Any, where: Placement) -> None:
    """An earlier bake of the line is removed, or only muted if the animator has changed its keys."""
    for track in data.nla_tracks:
        for strip in [strip for strip in track.strips if strip.action and MARK in strip.action and not strip.mute]:
            action, made = strip.action, strip.action[MARK]
            moved = strip.frame_start - strip.action_frame_start
            if abs(made["start"] + moved - where.start) < 0.5 or where.source == made["source"] != "":
                words = {(marker.name, marker.frame) for marker in action.pose_markers}
                for marker in [marker for marker in scene.timeline_markers if (marker.name, marker.frame) in words]:
                    scene.timeline_markers.remove(marker)
                strip.mute = True
                if made["digest"] == _digest(action):
                    track.strips.remove(strip)
                    if not action.users:
                        bpy.data.actions.remove(action)


def _let_action_add(data: Any, channels: Sequence[Channel]) -> list[str]:
    """The active action lies above all strips. Over ours alone, it looks the same if it adds, and hides nothing."""
    if data.action_blend_type != "REPLACE":
        return []
    if all(track.name.startswith(TRACK) for track in data.nla_tracks):
        data.action_blend_type = "COMBINE"
        return []
    keyed = {curve.data_path for curve in _curves(data.action)} if data.action else set()
    return [owner.name for owner, attribute, _, _ in channels if owner.path_from_id(attribute) in keyed]


def _new_track(data: Any, name: str) -> Any:
    track = data.nla_tracks.new(prev=data.nla_tracks[-1]) if data.nla_tracks else data.nla_tracks.new()
    track.name = name
    return track


def _actions(data: Any) -> Iterable[Any]:
    return filter(None, (data.action, *(strip.action for track in data.nla_tracks for strip in track.strips)))


def _curves(action: Any) -> list[Any]:
    """Since Blender 4.4, an action's F-curves lie in layers."""
    if not hasattr(action, "layers"):
        return list(action.fcurves)
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return [curve for bag in bags for curve in bag.fcurves]


def _add_keys(action: Any, channel: Channel, interpolation: str) -> None:
    owner, attribute, frames, values = channel
    if hasattr(action, "layers"):
        slot = action.slots[0] if action.slots else action.slots.new(owner.id_data.id_type, owner.id_data.name)
        strip = action.layers[0].strips[0] if action.layers else action.layers.new(TRACK).strips.new(type="KEYFRAME")
        curves = strip.channelbag(slot, ensure=True).fcurves
    else:
        curves = action.fcurves
    for index, column in enumerate(values.T):
        curve = curves.new(owner.path_from_id(attribute), index=index)
        curve.keyframe_points.add(len(frames))
        for field in ("co", "handle_left", "handle_right"):
            curve.keyframe_points.foreach_set(field, np.column_stack([frames, column]).ravel())
        for point in curve.keyframe_points:
            point.interpolation = interpolation
        curve.update()


def _digest(action: Any) -> str:
    keys = [
        (c.data_path, len(c.modifiers), [(*p.co, p.interpolation) for p in c.keyframe_points]) for c in _curves(action)
    ]
    return hashlib.sha256(repr(keys).encode()).hexdigest()


def sound_strips(scene: Any) -> list[Any]:
    editor = scene.sequence_editor
    strips = (editor.strips_all if hasattr(editor, "strips_all") else editor.sequences_all) if editor else []
    return [strip for strip in strips if strip.type == "SOUND"]


def add_sound(scene: Any, path: Path, start: int) -> None:
    mark = f"{start} {path}"  # so that importing a line again does not double its voice
    if not any(strip.get(MARK) == mark for strip in sound_strips(scene)):
        editor = scene.sequence_editor_create()
        strips = editor.strips if hasattr(editor, "strips") else editor.sequences
        channel = max((strip.channel for strip in strips), default=0) % 100 + 1
        strips.new_sound(path.stem, str(path), channel, start)[MARK] = mark
        scene.sync_mode = "AUDIO_SYNC"

"""The user's head with animations added. Its geometry is never decoded, so compressed files pass through."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.keys import reduce_frames
from lipwright.formats.options import Options
from lipwright.formats.tracks import Motion, ShapeTrack, distinct_names, key_frames, motion_of, one_head
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import Json, read_gltf, understanding
from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head

OURS = {"generator": "Lipwright"}  # marks the animations that a later bake of the same line may replace
INTERPOLATIONS = {"linear": "LINEAR", "nearest": "STEP"}
Channel = tuple[int, str, int, Floats]  # a node, its property, the accessor of the key times, and the values


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    head = one_head(clips, path)
    builder = Builder(read_gltf(head.path))
    with understanding(head.path):
        animations = builder.document.get("animations", ())
        taken = {animation.get("name"): index for index, animation in enumerate(animations)}
        for name, clip in zip(distinct_names(clips, path), clips, strict=True):
            animation = {"name": name, **_animation(builder, head, clip, options), "extras": OURS}
            if name not in taken:
                builder.add("animations", animation)
            elif animations[taken[name]].get("extras") == OURS:
                animations[taken[name]] = animation
            else:
                raise LipwrightError(
                    f"{head.path} has an animation of its own called {name!r}. Rename it, or the line."
                )
    return {path: builder.glb()}


def add_channels(builder: Builder, channels: Sequence[Channel], options: Options) -> Json:
    samplers = [
        {
            "input": times,
            "output": builder.add_accessor(values.astype(np.float32)),
            "interpolation": INTERPOLATIONS[options.interpolation],
        }
        for _, _, times, values in channels
    ]
    targets = [{"node": node, "path": name} for node, name, _, _ in channels]
    return {
        "channels": [{"sampler": index, "target": target} for index, target in enumerate(targets)],
        "samplers": samplers,
    }


def add_times(builder: Builder, times: Floats) -> int:
    return builder.add_accessor(times.astype(np.float32), bounds=True)


def _animation(builder: Builder, head: Head, clip: Clip, options: Options) -> Json:
    motion = motion_of(clip)
    channels = [*_shape_channels(builder, head, clip, motion, options), *_bone_channels(builder, clip, motion, options)]
    return add_channels(builder, channels, options)


def _shape_channels(builder: Builder, head: Head, clip: Clip, motion: Motion, options: Options) -> Iterator[Channel]:
    """A channel holds all the shapes of a mesh, so they share their key times; nearly every frame needs one of them."""
    if not motion.shapes:
        return
    keep = reduce_frames(motion.weights, motion.contacts, options.tolerance, linear=options.interpolation == "linear")
    times, weights = add_times(builder, clip.times[keep]), motion.weights[keep]
    meshes: dict[int, list[ShapeTrack]] = {}
    for track in motion.shapes:
        assert track.node is not None
        meshes.setdefault(track.node, []).append(track)
    for index, tracks in meshes.items():
        node = head.nodes[index]
        # The channel writes every shape, so the mesh's resting expression must be in it to survive.
        table = np.tile(np.array(node.weights, np.float32), (len(weights), 1))
        table[:, [node.shapes.index(track.name) for track in tracks]] = weights[:, [track.curve for track in tracks]]
        yield index, "weights", times, table.ravel()


def _bone_channels(builder: Builder, clip: Clip, motion: Motion, options: Options) -> Iterator[Channel]:
    nodes = builder.document["nodes"]
    for track, frames in zip(motion.bones, key_frames(motion.bone_weights, motion.bone_contacts, options), strict=True):
        index, times = track.joint.node, add_times(builder, clip.times[frames])
        assert index is not None
        if "matrix" in (node := nodes[index]):  # which glTF forbids on a node that is animated
            nodes[index] = {key: node[key] for key in node if key != "matrix"} | track.rest._asdict()
        for name, values in (("rotation", track.rotations), ("translation", track.translations)):
            if values is not None:
                yield index, name, times, values[frames]

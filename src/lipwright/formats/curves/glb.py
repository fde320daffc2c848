"""The user's head with animations added. Its geometry is never decoded, so compressed files pass through."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.keys import reduce_frames
from lipwright.formats.options import Options
from lipwright.formats.tracks import Track, distinct_names, motion_of
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.gltf.container import Json, read_gltf, understanding
from lipwright.heads.transforms import slerp
from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head

OURS = {"generator": "Lipwright"}  # marks the animations that a later bake of the same line may replace
INTERPOLATIONS = {"linear": "LINEAR", "nearest": "STEP"}


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    heads = {clip.rig.head.path: clip.rig.head for clip in clips if clip.rig.head}
    if len(heads) > 1:
        raise LipwrightError(f"The clips for {path} were baked on different heads. Write a file for each head.")
    (head,) = heads.values()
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


def add_channels(builder: Builder, channels: Sequence[tuple[int, str, int, Floats]], options: Options) -> Json:
    """An animation of (node, property, accessor of the key times, values)."""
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
    """A channel holds all the shapes of a mesh, so they share their key times; nearly every frame needs one of them."""
    motion = motion_of(clip)
    keep = reduce_frames(motion.weights, motion.contacts, options.tolerance, linear=options.interpolation == "linear")
    times, weights, nodes = add_times(builder, clip.times[keep]), motion.weights[keep], builder.document["nodes"]
    channels = []
    meshes: dict[int, list[Track]] = {}
    for track in motion.tracks:
        assert track.node is not None
        if not track.bone:
            meshes.setdefault(track.node, []).append(track)
            continue
        if "matrix" in (node := nodes[track.node]):  # which glTF forbids on a node that is animated
            nodes[track.node] = {key: node[key] for key in node if key != "matrix"} | head.nodes[
                track.node
            ].rest._asdict()
        channels.append(
            (track.node, "rotation", times, slerp(track.bone.closed, track.bone.open, weights[:, track.curve]))
        )
    for index, tracks in meshes.items():
        shapes = head.nodes[index].shapes
        # The channel writes every shape, so the mesh's resting expression must be in it to survive.
        resting = nodes[index].get("weights") or builder.document["meshes"][nodes[index]["mesh"]].get("weights") or ()
        table = np.zeros((len(weights), len(shapes)), np.float32)
        table[:, : len(resting)] = resting[: len(shapes)]
        driven = [shapes.index(track.name) for track in tracks]
        moved = weights[:, [track.curve for track in tracks]]
        table[:, driven] = np.minimum(table[:, driven] + moved, np.maximum(moved, 1))
        channels.append((index, "weights", times, table.ravel()))
    return add_channels(builder, channels, options)

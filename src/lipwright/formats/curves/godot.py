"""Godot 4's text resources: an Animation, or an AnimationLibrary of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from lipwright.formats.curves.godot_scene import ImportedScene, bone_name, shape_name
from lipwright.formats.curves.godot_vrm import is_avatar, refitted
from lipwright.formats.options import Options
from lipwright.formats.printing import printed
from lipwright.formats.tracks import distinct_names, keys_of, motion_of
from lipwright.media.files import link
from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig

PREFIX = "dialogue_"
INTERPOLATIONS = {"nearest": 0, "linear": 1}
AUDIO_SUFFIXES = (".wav", ".ogg", ".mp3")
_ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"'} | {code: f"\\u{code:04x}" for code in range(32)}
Fields = dict[str, object]
Address = Callable[
    [int | None, str, bool], str
]  # takes a node, the name of a shape or a bone, and whether it is a bone


def write_animation(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    (body,) = _animations(clips, path, options).values()
    return {path: _resource("Animation", [*_voices(clips, path, options), f"[resource]\n{body}"])}


def write_library(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    animations = _animations(clips, path, options)
    parts = [f'[sub_resource type="Animation" id="clip{n}"]\n{body}' for n, body in enumerate(animations.values())]
    entries = ",\n".join(f'&{_quoted(name)}: SubResource("clip{n}")' for n, name in enumerate(animations))
    sections = [*_voices(clips, path, options), *parts, f"[resource]\n_data = {{\n{entries}\n}}\n"]
    return {path: _resource("AnimationLibrary", sections)}


def _resource(kind: str, sections: list[str]) -> bytes:
    return "\n".join([f'[gd_resource type="{kind}" format=3]\n', *sections]).encode("utf-8", "replace")


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def _animations(clips: Sequence[Clip], path: Path, options: Options) -> dict[str, str]:
    for flag, value in (("--node", options.node), ("--audio-track", options.audio_track)):
        if value and ":" in value:
            raise LipwrightError(f"{flag} {value} holds a colon, which no Godot node can. Give only the node's path.")
    addresses = cache(lambda rig: _addresses(rig, options))
    # A library refuses these four characters in a name. The add-on replaces them in the same way.
    names = distinct_names(clips, path, lambda name: PREFIX + re.sub(r"[/:,\[]", "_", name))
    animations = {}
    for number, (name, clip) in enumerate(zip(names, clips, strict=True)):
        tracks, rests = (
            ([_sprite_track(clip, options)], {})
            if clip.rig.drawings
            else _curve_tracks(clip, addresses(clip.rig), options)
        )
        if options.audio_track and clip.audio:
            voice = f'{{"start_offset": 0.0, "end_offset": 0.0, "stream": ExtResource("voice{number}")}}'
            tracks.append(
                _track("audio", options.audio_track, 1, f'{{\n"clips": [{voice}],\n"times": PackedFloat32Array(0)\n}}')
            )
        lines = [
            f"resource_name = {_quoted(name)}",
            f"length = {clip.duration:.6f}",  # without which a clip stops after one second
            f"loop_mode = {int(clip.loops)}",
            f"step = {1 / clip.fps:.8f}",
            *_metadata(clip, path, rests),
            *(f"tracks/{index}/{key} = {value}" for index, track in enumerate(tracks) for key, value in track.items()),
        ]
        animations[name] = "\n".join(lines) + "\n"
    return animations


def _metadata(clip: Clip, path: Path, rests: dict[int, str]) -> Iterator[str]:
    """What the add-on's speaker needs: the voice, and the value of each bone's track with the face at rest."""
    if clip.audio:
        yield f"metadata/voice = {_quoted(_voice_link(clip.audio, path))}"
    if rests:
        yield "metadata/rests = {" + ", ".join(f"{index}: {value}" for index, value in rests.items()) + "}"


def project_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if (folder / "project.godot").is_file()), None)


def _voice_link(audio: Path, path: Path) -> str:
    """From the root of the voice's project, so that the clip may lie anywhere; without a project, from the clip."""
    place = audio.parent.resolve() / audio.name
    return f"res://{place.relative_to(project).as_posix()}" if (project := project_of(place)) else link(audio, path)


def _track(kind: str, path: str, interpolation: int, keys: str) -> Fields:
    return {"type": f'"{kind}"', "path": f"NodePath({_quoted(path)})", "interp": interpolation, "keys": keys}


def _addresses(rig: Rig, options: Options) -> Address:
    """A function from a track to its path from the AnimationPlayer's root node."""
    start = [options.node.rstrip("/")] if options.node else []
    scene = rig.head and ImportedScene(rig.head)

    @cache
    def path(node: int | None, is_bone: bool) -> str:
        if scene and node is not None:
            return "/".join(start + (scene.path(node) if is_bone else scene.mesh(node))) or "."
        # With shapes as well as bones, the node is a mesh, and Godot makes a skinned mesh the child of its skeleton.
        return "/".join(start + [".."] * (is_bone and len(rig.bone_poses) < len(rig.controls))) or "."

    def address(node: int | None, name: str, is_bone: bool) -> str:
        if not name:
            raise LipwrightError(f"Godot cannot animate the control of {rig.name} that has no name. Name it.")
        if not is_bone:
            return f"{path(node, False)}:{scene.shape(node, name) if scene and node is not None else shape_name(name)}"
        bone = scene.bone(node) if scene and node is not None else bone_name(name)
        return path(node, True) + (f":{bone}" if bone else "")

    return address


def _curve_tracks(clip: Clip, address: Address, options: Options) -> tuple[list[Fields], dict[int, str]]:
    """The tracks, and by their numbers the values at rest of those that move bones."""
    motion, times, interpolation = motion_of(clip), clip.times, INTERPOLATIONS[options.interpolation]
    keys = keys_of(motion, options)
    texts = [_keys(times[frames], motion.weights[frames, curve, None], 4) for curve, frames in enumerate(keys.curves)]
    tracks = [
        _track("blend_shape", address(t.node, t.name, False), interpolation, texts[t.curve]) for t in motion.shapes
    ]
    rests = {}
    head = clip.rig.head
    bones = refitted(head, motion.bones) if head and is_avatar(head) else motion.bones
    for bone, frames in zip(bones, keys.bones, strict=True):
        for kind, values, form, rest in (
            ("rotation_3d", bone.rotations, "Quaternion", bone.rest.rotation),
            ("position_3d", bone.translations, "Vector3", bone.rest.translation),
        ):
            if values is not None:
                rests[len(tracks)] = f"{form}({printed('%.8f, ', rest)[:-2]})"
                path = address(bone.joint.node, bone.name, True)
                tracks.append(_track(kind, path, interpolation, _keys(times[frames], values[frames], 8)))
    return tracks, rests


def _keys(times: Floats, values: Floats, decimals: int) -> str:
    """A key is its time, a transition and its value. Any transition but 1 bends the line to the next key."""
    key = "%.6f, 1, " + f"%.{decimals}f, " * values.shape[1]
    return f"PackedFloat32Array({printed(key, times, values)[:-2]})"


def _sprite_track(clip: Clip, options: Options) -> Fields:
    """Drawings that are named by numbers are those frames. Others are numbered in the rig's order."""
    names = clip.rig.controls
    numbered = all(name.isdecimal() for name in names)
    frames = {name: str(int(name) if numbered else index) for index, name in enumerate(names)}
    keys = (
        f'{{\n"times": PackedFloat32Array({", ".join(f"{cue.start:.6f}" for cue in clip.cues)}),\n'
        f'"transitions": PackedFloat32Array({", ".join("1" * len(clip.cues))}),\n'
        f'"update": 1,\n"values": [{", ".join(frames[cue.drawing] for cue in clip.cues)}]\n}}'
    )
    return _track("value", f"{options.node or '.'}:frame", INTERPOLATIONS["nearest"], keys)


def _voices(clips: Sequence[Clip], path: Path, options: Options) -> Iterator[str]:
    """One voice that Godot cannot find makes the whole resource fail to load, so that is refused here."""
    if not options.audio_track:
        return
    project = project_of(path.resolve())
    for number, clip in enumerate(clips):
        if not clip.audio:
            if clip.loops:
                continue
            raise LipwrightError(f"The line {clip.name} has no audio file to play. Leave out --audio-track.")
        if clip.audio.suffix.lower() not in AUDIO_SUFFIXES:
            raise LipwrightError(f"Godot cannot play {clip.audio}. Convert it to WAV, Ogg Vorbis or MP3.")
        if project and not clip.audio.parent.resolve().is_relative_to(project):
            raise LipwrightError(f"{clip.audio} is outside the Godot project {project}. Move it there, and bake again.")
        yield f'[ext_resource type="AudioStream" path={_quoted(_voice_link(clip.audio, path))} id="voice{number}"]\n'

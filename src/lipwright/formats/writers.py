"""The formats that a clip can be saved in."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lipwright.formats import curves, drawings, results
from lipwright.formats.options import Options
from lipwright.media.files import PathLike, write_files
from lipwright.media.outputs import IsResult, check_outputs, holds
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig

# "head" is a glTF or VRM character, "fbx" an FBX one, "names" any other rig of curves, "drawings" a 2D mouth.
Kind = Literal["head", "fbx", "names", "drawings"]
Write = Callable[[Sequence[Clip], Path, Options], dict[Path, bytes]]


@dataclass(frozen=True)
class Writer:
    name: str
    suffix: str
    load: Callable[[], Write]  # imports the module
    precedes: results.Precedes  # knows an earlier result, which a new one may replace
    summary: str
    takes: tuple[Kind, ...]
    default_rig: str = "arkit"
    gathers: bool = False  # one file holds many clips

    def __reduce__(self) -> tuple[Callable[..., "Writer"], tuple[str, str]]:
        """A worker is sent the name alone, since a lambda cannot be pickled."""
        return choose_writer, ("", self.name)

    def results_before(self, files: Mapping[Path, bytes]) -> IsResult:
        """The test for whether a file is an earlier result that its new content in `files` may replace."""
        return lambda path: holds(path, files[path]) or self.precedes(path, files[path])

    def check(self, rig: Rig) -> None:
        """Refuse a rig of a kind that this format cannot hold."""
        if kind_of(rig) not in self.takes:
            remedy = {
                HEAD: "the character to add the animation to: pass a .glb, .gltf or .vrm as the rig (--rig head.glb)",
                FBX: "the character to add the take to: pass your .fbx as the rig (--rig hero.fbx)",
            }.get(self.takes, f"another kind of rig: try --rig {self.default_rig}")
            raise LipwrightError(f"The {self.name} format cannot hold the rig {rig.name}. It needs {remedy}.")


HEAD: tuple[Kind, ...] = ("head",)
FBX: tuple[Kind, ...] = ("fbx",)
NAMES: tuple[Kind, ...] = ("names",)
DRAWINGS: tuple[Kind, ...] = ("drawings",)
CURVES = HEAD + FBX + NAMES
ANY = CURVES + DRAWINGS

# Of formats that share a suffix, the first is the one that the suffix alone means.
WRITERS = {
    writer.name: writer
    for writer in (
        Writer(
            "csv", ".csv", lambda: curves.clip_csv.write, results.clip_csv, "a row per frame, a column per control", ANY
        ),
        Writer(
            "json",
            ".json",
            lambda: curves.clip_json.write,
            results.clip_json,
            "Lipwright's clip, for programs and Blender",
            ANY,
        ),
        Writer("glb", ".glb", lambda: curves.glb.write, results.glb, "your head with the animation added", HEAD),
        Writer(
            "glb-library",
            ".glb",
            lambda: curves.glb.write,
            results.glb,
            "your head with many animations",
            HEAD,
            gathers=True,
        ),
        Writer("fbx", ".fbx", lambda: curves.fbx.write, results.fbx, "your FBX character with a take added", FBX),
        Writer(
            "fbx-library",
            ".fbx",
            lambda: curves.fbx.write,
            results.fbx,
            "your FBX character with many takes",
            FBX,
            gathers=True,
        ),
        Writer(
            "vrma",
            ".vrma",
            lambda: curves.vrma.write,
            results.vrma,
            "VRM animation (needs VRM's vowels)",
            CURVES,
            "vrm",
        ),
        Writer("godot", ".tres", lambda: curves.godot.write_animation, results.godot, "Godot 4 Animation", ANY),
        Writer(
            "godot-library",
            ".tres",
            lambda: curves.godot.write_library,
            results.godot_library,
            "Godot 4 AnimationLibrary",
            ANY,
            gathers=True,
        ),
        Writer("unity", ".anim", lambda: curves.unity.write, results.unity, "Unity AnimationClip", CURVES),
        Writer(
            "unreal",
            ".csv",
            lambda: curves.unreal.write,
            results.unreal,
            "Live Link Face take (needs ARKit's shapes)",
            CURVES,
        ),
        Writer(
            "live2d", ".motion3.json", lambda: curves.live2d.write, results.live2d, "Live2D motion", NAMES, "live2d"
        ),
        Writer(
            "spine",
            ".json",
            lambda: drawings.spine.write,
            results.spine,
            "your Spine skeleton, animated",
            DRAWINGS,
            "rhubarb",
            gathers=True,
        ),
        Writer(
            "moho",
            ".dat",
            lambda: drawings.moho.write,
            results.moho,
            "Moho and OpenToonz switch data",
            DRAWINGS,
            "preston-blair",
        ),
        Writer(
            "papagayo",
            ".pgo",
            lambda: drawings.papagayo.write,
            results.papagayo,
            "Papagayo project",
            DRAWINGS,
            "preston-blair",
        ),
        Writer(
            "rhubarb-tsv",
            ".tsv",
            lambda: drawings.rhubarb.write_tsv,
            results.rhubarb,
            "Rhubarb's cues",
            DRAWINGS,
            "rhubarb",
        ),
        Writer(
            "rhubarb-xml",
            ".xml",
            lambda: drawings.rhubarb.write_xml,
            results.rhubarb,
            "Rhubarb's cues",
            DRAWINGS,
            "rhubarb",
        ),
        Writer(
            "rhubarb-json",
            ".json",
            lambda: drawings.rhubarb.write_json,
            results.rhubarb,
            "Rhubarb's cues",
            DRAWINGS,
            "rhubarb",
        ),
        Writer(
            "facade",
            ".lips",
            lambda: curves.facade.write,
            results.facade,
            "Facade's parameters and sound",
            NAMES,
            "facade",
        ),
        Writer(
            "cyberpunk",
            ".anims.glb",
            lambda: curves.cyberpunk.write,
            results.cyberpunk,
            "WolvenKit animations",
            NAMES,
            "cyberpunk",
            gathers=True,
        ),
    )
}


def kind_of(rig: Rig) -> Kind:
    if rig.head and not rig.drawings:
        return "fbx" if rig.head.kind == "fbx" else "head"
    return "drawings" if rig.drawings else "names"


def choose_writer(path: PathLike, name: str | None = None, *, many: bool = False) -> Writer:
    """The writer called `name`, or else the one for the suffix of `path`; with `many`, one that gathers clips."""
    if name is not None:
        if name.lower() not in WRITERS:
            raise LipwrightError(f"There is no format {name!r}. Choose one of {', '.join(WRITERS)}.")
        return WRITERS[name.lower()]
    matches = [writer for writer in WRITERS.values() if Path(path).name.lower().endswith(writer.suffix)]
    if not matches:
        suffixes = " ".join(dict.fromkeys(writer.suffix for writer in WRITERS.values()))
        raise LipwrightError(
            f"The name {path} does not say which format to write. End it with one of {suffixes}, or pass --format."
        )
    writer = max(matches, key=lambda writer: len(writer.suffix))
    return WRITERS.get(f"{writer.name}-library", writer) if many else writer


def render_clips(clips: Sequence[Clip], path: Path, writer: Writer, options: Options) -> dict[Path, bytes]:
    """The files that hold the clips, without writing them."""
    if not clips:
        raise LipwrightError(f"There are no clips to write to {path}. Bake at least one line.")
    if len(clips) > 1 and not writer.gathers:
        raise LipwrightError(f"A {writer.name} file holds one clip, not {len(clips)}. Save each to a file of its own.")
    for clip in clips:
        writer.check(clip.rig)
    return writer.load()(clips, path, options)


def save_clips(
    clips: Sequence[Clip],
    path: PathLike,
    format: str | None = None,
    options: Options | None = None,
    *,
    overwrite: bool = False,
    prune: bool = False,
) -> list[Path]:
    """Write the clips whole or not at all, and give the files written.

    Only an earlier result in this format is replaced, unless `overwrite` is set. A file that they came from never is.
    A library keeps its other clips, unless `prune` is set.
    """
    options, writer = options or Options(), choose_writer(path, format, many=len(clips) > 1)
    files = render_clips(clips, Path(path), writer, options)
    inputs = {options.into, *(source for clip in clips for source in (clip.audio, *clip.rig.files))}
    save_rendered(files, writer, inputs=inputs, overwrite=overwrite, prune=prune)
    return list(files)


def save_rendered(
    files: Mapping[Path, bytes],
    writer: Writer,
    *,
    inputs: Iterable[Path | None] = (),
    overwrite: bool = False,
    prune: bool = False,
) -> list[str]:
    """Write what `render_clips` gave, and name the other clips that a library had: it keeps them unless `prune`."""
    path, *_ = files
    turn: AbstractContextManager[None] = nullcontext()
    if writer.gathers:
        from lipwright.media import turns

        turn = turns.turn(turns.lock_file_for(path))
    with turn:
        check_outputs(files, writer.results_before(files), inputs=inputs, overwrite=overwrite)
        files, others = keeping_clips(files, writer, prune=prune)
        write_files(files)
    return others


def keeping_clips(files: Mapping[Path, bytes], writer: Writer, *, prune: bool) -> tuple[dict[Path, bytes], list[str]]:
    """The files with the other clips of the library that is there, unless `prune` is set; and those clips' names."""
    path, *_ = files
    # Any of our GLB and FBX files may have gathered many clips.
    if not ((writer.gathers or writer.name in ("glb", "fbx")) and os.path.isfile(path)):  # noqa: PTH113
        return dict(files), []
    from lipwright.formats.libraries import with_earlier_clips

    content, others = with_earlier_clips(writer.name, path, files[path], prune=prune)
    return {**files, path: content}, others

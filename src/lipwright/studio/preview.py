"""Something to watch: a page or a video, by the suffix of the output."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from lipwright.batch import Settings, WrongCall
from lipwright.batch.opening import open_lines
from lipwright.media.outputs import check_outputs, marked, save_outputs
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig
from lipwright.model.timeline import Timeline
from lipwright.motion import Style
from lipwright.rigs import load_rig
from lipwright.rigs.animate import animate
from lipwright.studio import HEAD, page
from lipwright.studio.stage import Stage
from lipwright.video import saving
from lipwright.video.film import Player
from lipwright.video.options import CameraView, VideoOptions
from lipwright.video.saving import Saved, Voice

PAGES = (".html", ".htm")
SUFFIXES = PAGES + saving.SUFFIXES
_is_our_page = marked(rb'\A<!doctype html>.{0,1000}<title>Lipwright</title>.*import "\w+/preview";')


class Casting(NamedTuple):
    """One speaker's timeline, and how it is to be played."""

    timeline: Timeline
    rig: Rig | None  # None: the bundled head on a page, and the cartoon in a video
    style: Style


@dataclass(frozen=True, kw_only=True)
class Viewing:
    view: Literal["2d", "3d"] | None = None  # None: 3D, but in a video only for a rig that has a head
    video: VideoOptions = field(default_factory=VideoOptions)


def check_preview(output: Path, viewing: Viewing, *, inputs: Iterable[Path | None] = (), overwrite: bool) -> None:
    """Refuse before the work what would be refused after it."""
    if (suffix := output.suffix.lower()) not in SUFFIXES:
        raise LipwrightError(f"{output} is no page or video. End it with one of {' '.join(SUFFIXES)}.")
    if suffix not in PAGES:
        saving.check_video(output, viewing.video, inputs=inputs, overwrite=overwrite)
    elif replace(viewing.video, camera=CameraView()) != VideoOptions():
        raise LipwrightError(f"{output} is a page, and size, background and captions are for a video. Leave them out.")
    else:
        check_outputs([output], _is_our_page, inputs=inputs, overwrite=overwrite)


def preview_line(source: Path, settings: Settings, output: Path, viewing: Viewing, *, overwrite: bool) -> Saved:
    """The one line or scene that a bake would make of `source`."""
    check_preview(output, viewing, inputs=[source], overwrite=overwrite)
    lines, failures, notes = open_lines([source], settings)
    if failures:
        raise LipwrightError(failures[0].message)
    if len(names := dict.fromkeys(line.scene or line.name for line in lines)) > 1:
        raise WrongCall(
            f"{source} has {len(names):,} lines. Choose one, as in --line {lines[0].scene or lines[0].name}."
        )
    first, rigs = lines[0], {rig: load_rig(rig) for rig in {line.settings.rig for line in lines} if rig}
    cast = [
        Casting(line.timeline(), rigs[line.settings.rig] if line.settings.rig else None, line.settings.style)
        for line in lines
    ]
    inputs = [source, settings.path, *(path for line in lines for path in line.files)]
    voice, fps = first.sound if first.has_sound else None, first.settings.fps
    name = first.scene or first.name
    saved = save_preview(name, cast, voice, output, viewing, fps=fps, inputs=inputs, overwrite=overwrite)
    heard = (f"{source}, at {note.start:.2f} s: {note.message}" for member in cast for note in member.timeline.notes)
    return Saved(saved.files, tuple(dict.fromkeys((*notes, *saved.notes, *heard))))


def save_preview(
    name: str,
    cast: Sequence[Casting],
    voice: Voice | None,
    output: Path,
    viewing: Viewing,
    *,
    fps: float,
    inputs: Iterable[Path | None] = (),
    overwrite: bool = False,
) -> Saved:
    """Several speakers stand side by side."""
    inputs = [*inputs, *(path for member in cast if member.rig for path in member.rig.files)]
    check_preview(output, viewing, inputs=inputs, overwrite=overwrite)
    if output.suffix.lower() in PAGES:
        stage = cache(lambda rig: Stage(rig or load_rig(HEAD), fps))
        roles = [page.Role(timeline, stage(rig), style) for timeline, rig, style in cast]
        html = page.preview(name, roles, voice, viewing.video.camera, flat=viewing.view == "2d")
        save_outputs({output: html}, _is_our_page, inputs=inputs, overwrite=overwrite)
        files, notes = [output], [note for role in roles for note in role.stage.notes]
    else:
        clips = [animate(timeline, _filmed(rig, viewing), fps=fps, style=style) for timeline, rig, style in cast]
        parts = [Player(clip, member.style) for clip, member in zip(clips, cast, strict=True)]
        files, drawn = saving.save_film(parts, voice, output, viewing.video, inputs=inputs, overwrite=overwrite)
        notes = [*(note for clip in clips for note in clip.rig.notes), *drawn]
        notes += [note.message for clip in clips for note in clip.timeline.notes if note.kind == "expression"]
    return Saved(files, tuple(dict.fromkeys(notes)))


def _filmed(rig: Rig | None, viewing: Viewing) -> Rig:
    if rig and (rig.drawings or (rig.head and viewing.view != "2d")):
        return rig
    return load_rig(HEAD if viewing.view == "3d" else "rhubarb")

"""A film as a file, or as a file for each frame."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from lipwright.media.audio import Audio
from lipwright.media.files import replacing, write_files
from lipwright.media.outputs import check_outputs, is_read_only, marked
from lipwright.model.errors import LipwrightError
from lipwright.video.encode import MOVIES, SOUND_RATE, gif_frames, is_our_video, palette_of, write_gif, write_movie
from lipwright.video.film import Film, Player, backdrop_of
from lipwright.video.options import TRANSPARENT, VideoOptions
from lipwright.video.pictures import SIGNATURE, files_in, to_png

Voice = Callable[[int], Audio]  # gives the sound at a rate
SUFFIXES = (*MOVIES, ".gif", ".png")
_is_our_frame = marked(SIGNATURE)


class Saved(NamedTuple):
    files: list[Path]
    notes: tuple[str, ...]  # what the user should be told about the faces


def save_film(
    parts: Sequence[Player],
    voice: Voice | None,
    path: Path,
    options: VideoOptions,
    *,
    inputs: Iterable[Path | None] = (),
    overwrite: bool,
) -> Saved:
    sources = [*inputs, backdrop_of(options), options.font]
    for part in parts:
        sources += [part.clip.audio, *part.clip.rig.files, *(files_in(part.folder) if part.folder else ())]
    check_video(path, options, inputs=sources, overwrite=overwrite)
    movie, is_sequence = MOVIES.get(path.suffix.lower()), path.suffix.lower() == ".png"
    film = Film(parts, options, clear=movie.has_alpha if movie else is_sequence, for_compositing=is_sequence)
    if is_sequence:
        return Saved(_save_frames(film, path, sources, overwrite=overwrite), film.notes)
    with replacing(path) as draft:
        if movie:
            sound = voice(SOUND_RATE) if voice else None
            with closing(film.pictures(range(film.count))) as pictures:
                write_movie(draft, movie, pictures, film.size, film.fps, sound)
        else:
            frames, telling = gif_frames(film.count, film.fps), film.telling
            with closing(film.pictures([*telling, *frames.values()])) as pictures:
                palette = palette_of(islice(pictures, len(telling)))
                write_gif(draft, pictures, list(frames), palette, film.size, film.count / film.fps)
    return Saved([path], film.notes)


def check_video(path: Path, options: VideoOptions, *, inputs: Iterable[Path | None], overwrite: bool) -> None:
    """Refuse what can be refused before anything is drawn."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise LipwrightError(f"Cannot write {path} as video. End its name with one of {', '.join(SUFFIXES)}.")
    if suffix == ".mp4" and str(options.background or "").lower() == TRANSPARENT:
        raise LipwrightError(f"{path} cannot be transparent, as no MP4 can. Write .webm, .mov, .gif or .png.")
    if suffix == ".mp4" and any(side % 2 for side in options.size or ()):
        raise LipwrightError(f"{path} needs an even width and height, as every MP4 does. Change --size by a pixel.")
    if suffix != ".png":
        check_outputs([path], is_our_video, inputs=inputs, overwrite=overwrite)


def _save_frames(film: Film, path: Path, inputs: Sequence[Path | None], *, overwrite: bool) -> list[Path]:
    digits = max(len(str(film.count)), 4)
    names = (path.with_stem(f"{path.stem}_{number:0{digits}}") for number in count(1))
    files = list(islice(names, film.count))
    check_outputs(files, _is_our_frame, inputs=inputs, overwrite=overwrite)
    last: Image.Image | None = None
    with closing(film.pictures(range(film.count))) as pictures:
        for file, picture in zip(files, pictures, strict=True):
            if picture is not last:
                content = to_png(last := picture)
            write_files({file: content})
    # A compositor would play the tail of an earlier, longer render as part of this one.
    while (stale := next(names)).is_file() and _is_our_frame(stale) and not is_read_only(stale):
        stale.unlink()
    return files

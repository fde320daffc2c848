"""The README's comparison: python benchmarks/acting_picture.py OUT.png HEAD LINE LINE... [--scene SCENE HEAD HEAD]

A row for each line, of consecutive frames at 15 a second around its widest opening. Then a row for each speaker of a
scene, around the first change of speaker. A recording may be given as LABEL=PATH.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import lipwright
from lipwright import heads
from lipwright.heads.body import read_body
from lipwright.heads.lips import HUMAN_WIDTH
from lipwright.heads.raster import Camera, draw
from lipwright.model.clip import Clip
from lipwright.rigs.face import gap
from lipwright.rigs.sheet import posed

COLUMNS, PIXELS, SAMPLES = 8, 150, 2
SPAN = 4.4  # mouth widths
FPS, SCENE_STEP = 15, 4  # a scene shows every fourth frame


def pictures(clip: Clip, frames: range) -> Iterator[Image.Image]:
    rig = clip.rig
    body, appearances = read_body(rig.head), heads.read_appearances(rig.head)
    span = SPAN * rig.lips.scale * HUMAN_WIDTH
    camera = Camera(rig.frame.mouth + 0.18 * span * rig.frame.axes[1], rig.frame.axes, span, PIXELS * SAMPLES)
    for frame in frames:
        weights = clip.weights[min(max(frame, 0), len(clip.weights) - 1)]
        yield draw(body, appearances, posed(body, rig, weights), camera).reduce(SAMPLES)


def line_rows(head: str, lines: tuple[str, ...]) -> Iterator[tuple[str, Iterator[Image.Image]]]:
    for label, _, path in (line.rpartition("=") for line in lines):
        clip = lipwright.bake(path, rig=head, fps=FPS)
        first = int(gap(clip.rig.lips, clip.weights).argmax()) - COLUMNS // 2
        yield label or Path(path).stem, pictures(clip, range(first, first + COLUMNS))


def scene_rows(scene: str, *faces: str) -> Iterator[tuple[str, Iterator[Image.Image]]]:
    timelines = lipwright.align_scene(scene)
    said = sorted(turn[1:] + turn[:1] for timeline in timelines.values() for turn in timeline.turns)
    change = next(start for start, _, speaker in said if speaker != said[0][2])
    first = round(change * FPS) - SCENE_STEP * COLUMNS // 2
    for (speaker, timeline), face in zip(timelines.items(), faces, strict=False):
        clip = lipwright.bake(timeline, rig=face, fps=FPS)
        yield f"scene: {speaker}", pictures(clip, range(first, first + SCENE_STEP * COLUMNS, SCENE_STEP))


@click.command(help=__doc__)
@click.argument("output")
@click.argument("head")
@click.argument("lines", nargs=-1)
@click.option("--scene", nargs=3)
def main(output: str, head: str, lines: tuple[str, ...], scene: tuple[str, str, str] | None) -> None:
    rows = [*line_rows(head, lines), *(scene_rows(*scene) if scene else ())]
    page = Image.fromarray(np.zeros((len(rows) * PIXELS, COLUMNS * PIXELS, 3), np.uint8))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(15)
    for row, (label, cells) in enumerate(rows):
        for column, cell in enumerate(cells):
            page.paste(cell, (column * PIXELS, row * PIXELS))
        pen.text((5, row * PIXELS + 3), label, "white", font, stroke_width=2, stroke_fill="black")
    page.save(output, optimize=True)


if __name__ == "__main__":
    main()

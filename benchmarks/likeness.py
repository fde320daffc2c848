"""How like three.js's picture of each head the page's is. It needs what .ci/install-consumers.sh installs.

python benchmarks/likeness.py HEAD... -o sheet.png

The sheet shows each pair, ours on the left.
"""

import shutil
import sys
from pathlib import Path

import click
from PIL import Image
from playwright.sync_api import sync_playwright

from lipwright.rigs.loading import read_face

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import three_js

SIDE, PAIRS_ACROSS = 256, 3


@click.command(help=__doc__)
@click.argument("heads", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
@click.option("--chromium", default=shutil.which("chromium"))
def main(heads: tuple[Path, ...], output: Path, chromium: str) -> None:
    sheet = Image.new("RGBA", (2 * PAIRS_ACROSS * SIDE, -(-len(heads) // PAIRS_ACROSS) * SIDE), "#2b323d")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        for number, head in enumerate(heads):
            pair = three_js.pictures(browser, read_face(head)[0], SIDE)
            shared, difference = three_js.likeness(*pair)
            click.echo(f"{head.name}: {shared:.1%} of the outline in common, colours {difference:.1f} of 255 apart")
            row, column = divmod(number, PAIRS_ACROSS)
            for place, picture in enumerate(pair):
                sheet.alpha_composite(picture.convert("RGBA"), ((2 * column + place) * SIDE, row * SIDE))
    sheet.save(output)


if __name__ == "__main__":
    main()

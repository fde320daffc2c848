"""Build the bundled head, from the repository's root:

pip download --no-deps anny==0.6.2
python -m tools.head anny-0.6.2-py3-none-any.whl src/lipwright/data/head.glb
"""

from pathlib import Path

import click

from lipwright.media.files import write_files
from tools.head.features import collar, eyes, teeth, tongue
from tools.head.hair import hair
from tools.head.makehuman import read_human
from tools.head.pack import pack
from tools.head.skin import skin


@click.command(help=__doc__)
@click.argument("wheel", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(wheel: Path, output: Path) -> None:
    human = read_human(wheel)
    head = skin(human)
    write_files({output: pack([head, eyes(human), teeth(human), tongue(human), hair(head)], collar())}, inputs=[wheel])


main()

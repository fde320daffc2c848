"""Build the runtime into the package: `python -m tools.runtime`. It needs the extra `runtime`. See docs/runtime.md."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from lipwright.live.runtime import FOLDER, GAP, HEADER, SOURCE, WEIGHTS, stored_path
from lipwright.media.files import write_files
from tools.runtime import compilers, generate, listener


def package_files(platforms: Sequence[str], jobs: int) -> dict[Path, bytes]:
    source, weights = generate.source().encode(), listener.weights()
    if stored_path(SOURCE).is_file() and generate.is_equivalent(packaged := stored_path(SOURCE).read_bytes(), source):
        source = packaged
    header = (generate.HERE / HEADER).read_text("utf-8").encode()
    files = {FOLDER / WEIGHTS: weights, stored_path(SOURCE): source, stored_path(HEADER): header}
    folder = generate.HERE.parents[1] / "build" / "runtime"  # always the same, so that zig's cache is of use
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SOURCE).write_bytes(source)
    (folder / WEIGHTS).write_bytes(weights)
    with ThreadPoolExecutor(jobs) as pool:
        for name, whole in zip(platforms, pool.map(lambda name: compilers.build(name, folder), platforms), strict=True):
            if whole.count(weights) != 1 or GAP in whole:
                raise click.ClickException(f"The weights do not lie in one piece in the library for {name}.")
            files[stored_path(compilers.NAMES[name])] = whole.replace(weights, GAP)
    return files


@click.command(help=__doc__)
@click.argument("platforms", nargs=-1, type=click.Choice(list(compilers.NAMES)))
@click.option("--quick", is_flag=True, help="Build only WebAssembly and this machine's library.")
@click.option("--check", is_flag=True, help="Only trace the Python source, to see that it keeps the rules.")
@click.option("--verify", is_flag=True, help="Write nothing, and fail if the package is not what the source builds.")
@click.option("--jobs", default=os.cpu_count(), help="How many compilers run at a time.")
def main(platforms: Sequence[str], quick: bool, check: bool, verify: bool, jobs: int) -> None:
    platforms = () if check else ("wasm", compilers.this_platform()) if quick else platforms or list(compilers.NAMES)
    files = package_files(platforms, jobs)
    changed = {path: data for path, data in files.items() if not path.is_file() or path.read_bytes() != data}
    names = ", ".join(path.name for path in changed)
    if not changed:
        click.echo("The package holds what the source builds.")
    elif verify:
        raise click.ClickException(f"These are out of date: {names}. Run `python -m tools.runtime`, and commit them.")
    elif check:
        click.echo("The source can be traced. The package's runtime is out of date.")
    else:
        write_files(changed)
        click.echo(f"Wrote {names}.")


if __name__ == "__main__":
    main()

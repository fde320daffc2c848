"""Train the shipped listeners: python -m training CORPORA WORK

Each stage leaves its result in WORK and is skipped if that is there, so the command can be stopped and run again.
"""

import argparse
import os
from pathlib import Path

import torch

from lipwright.media.files import write_files
from lipwright.speech import confidence, listener
from training import sets, stages
from training.calibrate import calibrate
from training.fit import fit
from training.network import LAYOUTS, save_listeners
from training.recipe import Recipe


def run(recipe: Recipe, corpora: Path, work: Path) -> None:
    """Leaves the new listeners in WORK/result, and prints how they compare with those that it started from."""
    work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # the stages run threads of their own
    start, scene = stages.starting_listeners(), stages.scenery(recipe, corpora, work)
    sources = stages.labelled(recipe, corpora, work)
    models = fit([*start.values()], recipe.course, [*sources.values()], scene, work / "checkpoint.pt", recipe.threads)
    models = [stages.finished(recipe, model, sources, scene, work) for model in models]
    save_listeners(models, work / "result" / stages.WEIGHTS)
    hearers = {f"{name}, {when}": sets.hearer(name, work / when) for name in LAYOUTS for when in ("before", "after")}
    for row in sets.compare(sets.labelled_lines(corpora, work, "validation"), hearers):
        print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="as `python -m training.corpora` lays them out")
    parser.add_argument("work", type=Path, help="for tapes, labels and checkpoints (25 GB)")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="up to six are of use")
    options = parser.parse_args()
    recipe = Recipe(threads=options.threads)
    run(recipe, options.corpora, options.work)
    shipped = [Path(__file__).with_name(stages.WEIGHTS), *(listener.MODELS / f"{name}.onnx" for name in LAYOUTS)]
    write_files({path: (options.work / "result" / path.name).read_bytes() for path in shipped})
    write_files({confidence.CALIBRATION: calibrate(recipe, options.corpora, options.work)})


if __name__ == "__main__":
    main()

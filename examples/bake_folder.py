"""Bake a folder or a line sheet for Godot: python bake_folder.py VOICES CHARACTER OUTPUT_FOLDER"""

import sys

from lipwright import batch

if __name__ == "__main__":  # each worker imports this file, and must not start a batch of its own
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    voices, character, output = sys.argv[1:]

    plan = batch.plan_bake(voices, output, batch.Settings(rig=character, formats=("godot",)))
    summary = batch.run(plan, jobs=batch.cores())

    for failure in summary.failures:
        print(failure.message)
    print(f"Baked {summary.done} lines. {summary.current} were up to date.")
    sys.exit(1 if summary.failures else 0)

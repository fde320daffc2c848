"""Writing into an output folder, whose state tells our files from those that a person has made or changed."""

from collections.abc import Mapping
from pathlib import Path

from lipwright.batch.plan import Plan
from lipwright.batch.state import FOLDER, Receipt, State, digest
from lipwright.media.files import real, write_files
from lipwright.media.outputs import IsResult, check_outputs, kept, never


def store(
    plan: Plan, key: str, receipt: Receipt, files: Mapping[Path, bytes], is_result: IsResult = never
) -> list[Path]:
    """Write those of the files that differ, remember them all under `key`, and give the outputs written.

    `is_result` is asked about a file of which the state knows nothing.
    """
    state = plan.state
    assert state and plan.has_turn
    names = {path: path.relative_to(state.root).as_posix() for path in files}
    digests = {names[path]: digest(content) for path, content in files.items()}
    for path in files:
        plan.guard(path)
    due = {path: files[path] for path, name in names.items() if _is_due(plan, state, name, digests[name], is_result)}
    state.announce(digests)
    write_files(due)
    state.commit(key, receipt._replace(outputs=digests))
    return [path for path in due if FOLDER not in path.parts[-3:]]


def _is_due(plan: Plan, state: State, name: str, new: str, is_result: IsResult) -> bool:
    path, found = state.root / name, state.found(name)
    if new in found:
        return False  # an engine imports a file again if its time changes
    if name.startswith(FOLDER):
        return True
    if found and found.isdisjoint(state.files.get(name, ())) and not plan.overwrite:
        if state.files.get(name) == (new,):
            return False  # a person's changes to just this result
        if name in state.files:
            raise kept(path, "has been changed since Lipwright wrote it")
        if not is_result(path):
            raise kept(path, "was not written by Lipwright")
    if path.exists():
        plan.guard(real(path))  # a link may lead to an input
        check_outputs([path], lambda _: True, overwrite=plan.overwrite)
    return True

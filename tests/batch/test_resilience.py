import errno
import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import psutil
import pytest

from lipwright import LipwrightError, batch
from lipwright.batch import runner, work

LINES = [f"voice/{number:02}.wav" for number in range(6)]


@pytest.fixture
def clean(studio, monkeypatch):
    """Six lines, two to a chunk, and what one undisturbed run makes of them."""
    monkeypatch.setattr(runner, "CHUNK_LINES", 2)
    for number, name in enumerate(LINES):
        studio.record(name, seconds=0.8 + number / 10)
    studio.bake(output="clean")
    return studio.files("clean", hidden=True)


def test_threads_give_the_same_bytes(studio, clean):
    with ThreadPoolExecutor(2) as executor:
        batch.run(batch.plan_bake("voice", "out"), executor=executor)
    assert studio.files(hidden=True) == clean


def test_a_dask_cluster_gives_the_same_bytes(studio, clean):
    from distributed import Client, LocalCluster

    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        batch.run(batch.plan_bake("voice", "out"), executor=client.get_executor(pure=False))
        assert any(client.run(lambda: "lipwright.speech.listener" in sys.modules).values())
    assert studio.files(hidden=True) == clean


class Fatal:
    """Ends the process that unpickles it, as a crash in a decoder would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_line_that_kills_its_worker_fails_alone(studio, clean):
    plan = batch.plan_bake("voice", "out")
    task = plan.steps[1].task
    plan.steps[1] = plan.steps[1]._replace(task=task._replace(line=task.line._replace(text=Fatal())))
    summary = batch.run(plan, jobs=2)
    assert summary.done == 5 and [failure.name for failure in summary.failures] == ["01"]
    assert studio.bake().done == 1 and studio.files(hidden=True) == clean


def test_a_script_with_no_main_guard_is_told_so(studio):
    studio.record(*(f"voice/{number}.wav" for number in range(25)))
    Path("script.py").write_text(
        "if __name__ != '__main__': raise SystemExit  # sooner than multiprocessing would\n"
        "from lipwright import batch; batch.run(batch.plan_bake('voice', 'out'), jobs=2)",
        "utf-8",
    )
    assert b"Workers cannot start" in subprocess.run([sys.executable, "script.py"], capture_output=True).stderr


def test_a_fault_of_ours_in_one_line_stops_no_other(studio, clean, monkeypatch):
    read = work.LineTask.read
    monkeypatch.setattr(
        work.LineTask, "read", lambda task, takes: 1 / 0 if task.line.name == "02" else read(task, takes)
    )
    summary = studio.bake()
    assert summary.done == 5 and "02.wav met a fault" in summary.failures[0].message


def test_a_full_disk_ends_the_run_and_leaves_whole_files(studio, clean, monkeypatch):
    write, writes = Path.write_bytes, count()

    def filling(path, content):
        if next(writes) < 2:
            return write(path, content)
        write(path, content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(LipwrightError, match="No space left"):
        patch.setattr(Path, "write_bytes", filling)
        studio.bake()
    assert studio.files() == {name: clean[name] for name in ("00.csv", "01.csv")}
    assert studio.bake().done == 4 and studio.files(hidden=True) == clean


def test_an_end_at_any_write_is_mended_by_a_run_with_other_settings(studio, monkeypatch):
    """What the cut run wrote must be known as ours, and not be taken for current."""
    studio.record("voice/a.wav", "voice/b.wav")
    formats = ("csv", "godot-library")
    studio.bake(formats=formats)
    expected, replace = studio.files(hidden=True), Path.replace
    for moment in count():
        steps = count()

        def ending(draft, path, moment=moment, steps=steps):
            if next(steps) != moment:
                replace(draft, path)
                if next(steps) != moment:
                    return
            draft.with_name(".0.lipwright-part").write_bytes(b"half")  # a kill clears nothing up
            raise KeyboardInterrupt

        try:
            with monkeypatch.context() as patch:
                patch.setattr(Path, "replace", ending)
                studio.bake(formats=formats, fps=12)
            break
        except KeyboardInterrupt:
            assert not studio.bake(formats=formats).failures
            assert studio.files(hidden=True) == expected
    assert moment >= 8


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
def test_kills_and_ctrl_c_leave_no_worker_and_the_next_run_goes_on(studio):
    studio.record(*(f"voice/{number}.wav" for number in range(150)), seconds=0.6)
    studio.bake(output="clean")
    clean, chance = studio.files("clean", hidden=True), random.Random(0)
    command = [sys.executable, "-m", "lipwright", "bake", "voice", "-o", "out", "--jobs", "2", "--json"]
    for victim in ("parent", "all", "worker"):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with psutil.Popen(command, start_new_session=True, **pipes) as process:
            for _ in range(chance.randint(2, 20)):
                process.stdout.readline()
            children = process.children()
            if victim == "parent":
                process.kill()
            elif victim == "all":
                os.killpg(process.pid, signal.SIGINT)
            else:
                next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
            # The workers hold the pipes too, so these end only when every one of them has.
            _, errors = process.communicate(timeout=120)
        assert b"Traceback" not in errors
        assert process.returncode == {"parent": -signal.SIGKILL, "all": 1, "worker": 0}[victim]
        assert all(content == clean[name] for name, content in studio.files().items() if name.endswith(".csv"))
    assert studio.files(hidden=True) == clean


def test_a_report_that_cannot_be_written_hides_no_result(studio):
    studio.record("voice/a.wav")
    Path("out/.lipwright/report.csv").mkdir(parents=True)
    summary = studio.bake()
    assert summary.done == 1 and [failure.name for failure in summary.failures] == ["report.csv"]


def test_a_newer_state_is_refused(studio):
    studio.record("voice/a.wav")
    studio.bake()
    state = Path("out/.lipwright/state.jsonl")
    state.write_bytes(state.read_bytes().replace(b'"version":1', b'"version":2'))
    with pytest.raises(LipwrightError, match="Upgrade Lipwright"):
        studio.bake()

"""The real programs that tests load our output in. `.ci/install-consumers.sh` installs them."""

import json
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CONSUMERS = ROOT / ".consumers"
SECONDS = 120  # only to end a program that hangs


def missing(what, remedy="run .ci/install-consumers.sh"):
    """Skip the test on a user's machine, and fail it in CI, where a skip would hide that nothing was checked."""
    message = f"{what} is not installed: {remedy}"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)


def program(name):
    """The path of "godot", "blender", "chromium", "node", "mono", "mcs", "praat"..."""
    return shutil.which(name, path=CONSUMERS / name) or shutil.which(name) or missing(name)


def runtime_tool(name):
    """Where a Python package of the `runtime` extra is."""
    return Path((find_spec(name) or missing(f"The package {name}", 'pip install -e ".[runtime]"')).origin).parent


def npm_package(name):
    folder = CONSUMERS / "node_modules" / name
    return folder if folder.is_dir() else missing(f"The npm package {name}")


def run(*command, **settings):
    """Everything that a command printed, given that it succeeded."""
    done = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=SECONDS,
        check=False,
        **settings,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def report(output):
    """The JSON that a script printed on a line that starts with REPORT."""
    lines = [line.removeprefix("REPORT ") for line in output.split("\n") if line.startswith("REPORT ")]
    assert len(lines) == 1, output
    return json.loads(lines[0])


def node(script, *arguments, packages=()):
    """Run the text of an ES module that imports npm `packages`; `process.argv.slice(1)` holds the arguments."""
    for package in packages:
        npm_package(package)
    folder = CONSUMERS if packages else None
    return run(program("node"), "--input-type=module", "--eval", script, "--", *arguments, cwd=folder)


def godot(project, *arguments, screen=False):
    """Godot's output. It exits with 0 after most errors, so the output is what tells."""
    home = {
        name: str(Path(project) / ".godot" / "home") for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")
    }
    bare = [program("env"), "PATH=/nonexistent", program("godot")]  # a player has no Python
    start = [program("xvfb-run"), "-a", *bare] if screen else [*bare, "--headless"]
    output = run(*start, "--path", project, *arguments, env=os.environ | home)
    # A script that quits before the audio thread has let go of a sound draws this complaint, by chance.
    assert not [line for line in output.split("\n") if "ERROR" in line and "in use at exit" not in line], output
    return output


def blender(script, *arguments, home):
    """Run a Python file in Blender, with the user's files under `home`. The arguments follow "--" in `sys.argv`."""
    flags = ("-b", "--factory-startup", "--python-exit-code", "1")
    folders = {f"BLENDER_USER_{kind}": str(home) for kind in ("RESOURCES", "SCRIPTS", "CONFIG")}
    return run(program("blender"), *flags, "-P", script, "--", *arguments, env=os.environ | folders)


VALIDATE = """
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(process.argv[1])));
console.log("REPORT " + JSON.stringify(issues.messages.filter((message) => message.severity === 0)));
"""


def gltf_errors(path):
    """The errors that Khronos's validator finds in a GLB."""
    return report(node(VALIDATE, Path(path).resolve(), packages=["gltf-validator"]))

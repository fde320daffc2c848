"""Print pip constraints that hold each dependency of the package, and of its extras for users, to its lower bound."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
extras = {name: wanted for name, wanted in project["optional-dependencies"].items() if name not in ("test", "lint")}
for requirement in (*project["dependencies"], *(each for wanted in extras.values() for each in wanted)):
    name, bound = re.split("[>=]=", requirement)  # fails on a dependency that has no lower bound
    print(f"{name}=={bound}")

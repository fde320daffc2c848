"""What keeps the source easy to find one's way in. import-linter holds the layers."""

import ast
from collections import Counter
from pathlib import Path

import lipwright

MODULES = sorted(Path(lipwright.__file__).parent.rglob("*.py"))


def test_no_two_classes_share_a_name():
    statements = (statement for module in MODULES for statement in ast.parse(module.read_bytes()).body)
    names = Counter(statement.name for statement in statements if isinstance(statement, ast.ClassDef))
    assert names and not [name for name, count in names.items() if count > 1]


def test_no_folder_but_the_commands_has_over_twenty_modules():
    folders = Counter(module.parent for module in MODULES)
    assert not [folder.name for folder, count in folders.items() if count > 20 and folder.name != "cli"]

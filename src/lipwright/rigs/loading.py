from dataclasses import replace
from pathlib import Path

from lipwright.gltf import read_head
from lipwright.rigs.conventions import conventional_rig, find_roles
from lipwright.rigs.drawings import folder_rig
from lipwright.rigs.rig import Rig


def read_rig(path: Path) -> Rig:
    if path.is_dir():
        return folder_rig(path)
    head = read_head(path)
    roles = find_roles([list(head.expressions)] if head.expressions else [node.shapes for node in head.nodes])
    return replace(conventional_rig(path.name, roles), head=head, path=path)

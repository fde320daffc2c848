"""The formats that hold curves of weights."""

from typing import TYPE_CHECKING

from lipwright.formats.lazy import submodules

if TYPE_CHECKING:
    from lipwright.formats.curves import clip_csv as clip_csv
    from lipwright.formats.curves import clip_json as clip_json
    from lipwright.formats.curves import cyberpunk as cyberpunk
    from lipwright.formats.curves import facade as facade
    from lipwright.formats.curves import fbx as fbx
    from lipwright.formats.curves import glb as glb
    from lipwright.formats.curves import godot as godot
    from lipwright.formats.curves import live2d as live2d
    from lipwright.formats.curves import unity as unity
    from lipwright.formats.curves import unreal as unreal
    from lipwright.formats.curves import vrma as vrma
else:
    __getattr__ = submodules(__name__)

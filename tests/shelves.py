"""A rig and the options for each format, with the files that they need made in the working folder."""

import json
from pathlib import Path

from fbx_files import write_talker
from heads import write_head

from lipwright import Options, load_rig
from lipwright.formats.writers import WRITERS
from lipwright.heads.gltf.builder import Builder


def targets():
    heads = {("head",): write_head(Path("head.glb")), ("fbx",): write_talker(Path("head.fbx"))}
    mouths = {f"mouth_{letter}": {} for letter in "abcdefx"}
    skeleton = {"slots": [{"name": "mouth"}], "skins": [{"name": "default", "attachments": {"mouth": mouths}}]}
    Path("skeleton.json").write_text(json.dumps(skeleton), "utf-8")
    skin = {"joints": [0], "extras": {"trackNames": load_rig("cyberpunk").controls}}
    builder = Builder()
    builder.document |= {"nodes": [{"name": "Root"}], "scenes": [{"nodes": [0]}], "skins": [skin]}
    Path("set.anims.glb").write_bytes(builder.glb())
    into = {"spine": Path("skeleton.json"), "cyberpunk": Path("set.anims.glb")}
    return {
        name: (load_rig(heads.get(writer.takes, writer.default_rig)), Options(into=into.get(name)))
        for name, writer in WRITERS.items()
    }

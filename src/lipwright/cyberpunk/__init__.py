"""Lip sync for a Cyberpunk 2077 mod's voice lines, as the files of a WolvenKit project.

outcome = bake_mod("lines.csv", "MyProject", into="speaker.anims.glb", jobs=batch.cores())
"""

from lipwright.cyberpunk.project import LookUp, Outcome, bake_mod, check_mod

__all__ = ["LookUp", "Outcome", "bake_mod", "check_mod"]

"""Unity's AnimationClip, in the YAML that its editor saves.

No .meta file is written: Unity makes one, and replacing it would break every reference to the clip.
"""

import json
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from lipwright.formats.curves.unity_scene import Import, import_of, path_of, shape_name
from lipwright.formats.options import Options
from lipwright.formats.printing import printed
from lipwright.formats.tracks import Motion, keys_of, motion_of
from lipwright.model.arrays import Floats
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig

TRANSFORM, SKINNED_MESH_RENDERER = 4, 137  # class IDs
POSITION, ROTATION, BLEND_SHAPE = 1, 2, 20  # a transform's attributes, and a renderer's custom type
TANGENT_MODES = {"linear": "69", "nearest": "103"}  # both sides' modes, packed

CLIP = """\
%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!74 &7400000
AnimationClip:
  m_ObjectHideFlags: 0
  m_CorrespondingSourceObject: {{fileID: 0}}
  m_PrefabInstance: {{fileID: 0}}
  m_PrefabAsset: {{fileID: 0}}
  m_Name: {name}
  serializedVersion: 6
  m_Legacy: 0
  m_Compressed: 0
  m_UseHighQualityCurve: 1
  m_RotationCurves:{rotations}
  m_CompressedRotationCurves: []
  m_EulerCurves: []
  m_PositionCurves:{positions}
  m_ScaleCurves: []
  m_FloatCurves:{shapes}
  m_PPtrCurves: []
  m_SampleRate: {fps:g}
  m_WrapMode: 0
  m_Bounds:
    m_Center: {{x: 0, y: 0, z: 0}}
    m_Extent: {{x: 0, y: 0, z: 0}}
  m_ClipBindingConstant:
    genericBindings:{bindings}
    pptrCurveMapping: []
  m_AnimationClipSettings:
    serializedVersion: 2
    m_AdditiveReferencePoseClip: {{fileID: 0}}
    m_AdditiveReferencePoseTime: 0
    m_StartTime: 0
    m_StopTime: {duration:.8f}
    m_OrientationOffsetY: 0
    m_Level: 0
    m_CycleOffset: 0
    m_HasAdditiveReferencePose: 0
    m_LoopTime: {loops:d}
    m_LoopBlend: 0
    m_LoopBlendOrientation: 0
    m_LoopBlendPositionY: 0
    m_LoopBlendPositionXZ: 0
    m_KeepOriginalOrientation: 0
    m_KeepOriginalPositionY: 1
    m_KeepOriginalPositionXZ: 0
    m_HeightFromFeet: 0
    m_Mirror: 0
  m_EditorCurves: []
  m_EulerEditorCurves: []
  m_HasGenericRootTransform: 0
  m_HasMotionFloatCurves: 0
  m_Events: []
"""
CURVE_START = "\n  - curve:\n      serializedVersion: 2\n      m_Curve:"
CURVE_END = "\n      m_PreInfinity: 2\n      m_PostInfinity: 2\n      m_RotationOrder: 4"
SHAPE_END = "\n    attribute: {attribute}\n    path: {path}\n    classID: {kind}\n    script: {{fileID: 0}}"
BINDING = """
    - serializedVersion: 2
      path: {path}
      attribute: {attribute}
      script: {{fileID: 0}}
      typeID: {kind}
      customType: {custom}
      isPPtrCurve: 0"""


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    (clip,) = clips
    motion = motion_of(clip)
    rig, times, keys, imported = clip.rig, clip.times, keys_of(motion, options), import_of(clip.rig.head)
    _check_bones(rig, motion, imported)
    rotations, positions, shapes, bindings = list[str](), list[str](), [], []
    for track, frames in zip(motion.bones, keys.bones, strict=True):
        where = _path(rig, track.joint.node, track.name, imported, options)
        for curves, kind, values, mirror in (
            (rotations, ROTATION, track.rotations, (*np.negative(imported.mirror), 1)),
            (positions, POSITION, track.translations, np.multiply(imported.mirror, imported.scale)),
        ):
            if values is not None:
                curves += [_curve(times[frames], values[frames] * mirror, options), f"\n    path: {_quoted(where)}"]
                bindings.append(BINDING.format(path=_hash(where), attribute=kind, kind=TRANSFORM, custom=0))
    weights = motion.weights * float(options.full_weight or imported.full_weight)
    texts = [_curve(times[frames], weights[frames, curve, None], options) for curve, frames in enumerate(keys.curves)]
    paths = {node: _path(rig, node, None, imported, options) for node in {track.node for track in motion.shapes}}
    for node, shape, curve in motion.shapes:
        name = shape_name(rig.head, node, shape, imported) if rig.head and node is not None else shape
        attribute, kind = _quoted(f"blendShape.{name}"), SKINNED_MESH_RENDERER
        shapes += [texts[curve], SHAPE_END.format(attribute=attribute, path=_quoted(paths[node]), kind=kind)]
        bindings.append(BINDING.format(path=_hash(paths[node]), attribute=_hash(name), kind=kind, custom=BLEND_SHAPE))
    text = CLIP.format(
        name=_quoted(path.stem),  # Unity warns where a clip and its file differ in name
        rotations="".join(rotations) or " []",
        positions="".join(positions) or " []",
        shapes="".join(shapes) or " []",
        bindings="".join(bindings),
        fps=clip.fps,
        duration=clip.duration,
        loops=clip.loops,
    )
    return {path: text.encode("ascii")}


def _check_bones(rig: Rig, motion: Motion, imported: Import) -> None:
    if not rig.head:
        return
    take = "or write a take for Unity to import (-o line.fbx)"
    if imported.bakes_axes and motion.bones:
        raise LipwrightError(
            f"Unity imports {rig.head.path} with Bake Axis Conversion, which gives its bones other axes. "
            f"Turn that off in the Model tab, {take}."
        )
    if any(track.name == imported.human_jaw for track in motion.bones):
        raise LipwrightError(
            f"Unity's Humanoid avatar for {rig.head.path} would hold the bone {imported.human_jaw} still. "
            f"Set Jaw to None under Rig > Configure > Head, {take}."
        )


def _quoted(text: str) -> str:
    """YAML takes JSON's escapes, except that it spells a character past 16 bits whole, not as two surrogates."""
    if text.isascii():
        return json.dumps(text)
    return '"' + "".join(f"\\U{ord(c):08X}" if ord(c) > 0xFFFF else json.dumps(c)[1:-1] for c in text) + '"'


def _hash(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))


def _path(rig: Rig, node: int | None, bone: str | None, imported: Import, options: Options) -> str:
    """From the Animator's object down to the renderer or the bone."""
    start = [options.node.strip("/")] if options.node else []
    if rig.head and node is not None:
        return "/".join(start + path_of(rig.head, node, imported))
    if bone and (len(rig.joints) > 1 or len(rig.controls) > len(rig.bone_poses)):
        raise LipwrightError(
            f"Unity needs the path of the bone {bone}, and the rig {rig.name} has no head to find it in. "
            "Bake with your character as the rig (--rig hero.fbx)."
        )
    return "/".join(start or ([bone] if bone else []))


def _curve(times: Floats, values: Floats, options: Options) -> str:
    """Unity draws a cubic between two keys, which is straight where both slopes are the chord's."""
    width = values.shape[1]
    if options.interpolation != "linear":
        return CURVE_START + printed(_key(width, "nearest"), times, values) + CURVE_END
    chords = np.zeros((len(values) + 1, width))
    chords[1:-1] = (values[1:] - values[:-1]) / (times[1:] - times[:-1])[:, None]
    return CURVE_START + printed(_key(width, "linear"), times, values, chords[:-1], chords[1:]) + CURVE_END


@cache
def _key(width: int, interpolation: str) -> str:
    """The template of one key."""

    def each(part: str) -> str:
        return part if width == 1 else "{" + ", ".join(f"{axis}: {part}" for axis in "xyzw"[:width]) + "}"

    number, third = each("%.5f" if width == 1 else "%.8f"), each("0.33333334")
    slope = number if interpolation == "linear" else each("Infinity")
    fields = {"time": "%.8f", "value": number, "inSlope": slope, "outSlope": slope}
    fields |= {"tangentMode": TANGENT_MODES[interpolation], "weightedMode": "0", "inWeight": third, "outWeight": third}
    return "\n      - serializedVersion: 3" + "".join(f"\n        {name}: {value}" for name, value in fields.items())

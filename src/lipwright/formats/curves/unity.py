"""Unity's AnimationClip, in the YAML that its editor saves.

No .meta file is written: Unity makes one, and replacing it would break every reference to the clip.
"""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lipwright.formats.numbers import Cells, fixed, runs_of
from lipwright.formats.options import Options
from lipwright.formats.tracks import Track, keys_of, motion_of
from lipwright.model.arrays import Bools, Floats
from lipwright.model.clip import Clip
from lipwright.model.errors import LipwrightError
from lipwright.model.rig import Rig

TRANSFORM, SKINNED_MESH_RENDERER = 4, 137  # class IDs
ROTATION, BLEND_SHAPE = 2, 20  # a transform's attribute, and a renderer's custom type
TANGENT_MODES = {"linear": 69, "nearest": 103}  # both sides' modes, packed
# Unity is left-handed. Its importers mirror X, except that UniVRM mirrors Z for VRM 0.
MIRROR_X, MIRROR_Z = (1, -1, -1, 1), (-1, -1, 1, 1)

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
  m_PositionCurves: []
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
FIELD = "\n        "


def write(clips: Sequence[Clip], path: Path, options: Options) -> dict[Path, bytes]:
    (clip,) = clips
    motion = motion_of(clip)
    keys = keys_of(motion.weights, motion.contacts, options)
    times, starts = keys.frames / clip.fps, keys.frames == 0
    texts = _key_texts(times, keys.values[:, None] * float(options.full_weight), starts, options)
    mirror = MIRROR_Z if clip.rig.head and clip.rig.head.vrm_version == 0 else MIRROR_X
    rotations, shapes, bindings = [], [], []
    for track in sorted(motion.tracks, key=lambda track: not track.bone):
        where = _path(clip.rig, track, options)
        if track.bone:
            span = keys.span(track.curve)
            (text,) = _key_texts(times[span], keys.rotations(track.bone, track.curve) * mirror, starts[span], options)
            rotations += [CURVE_START, text, CURVE_END, f"\n    path: {_quoted(where)}"]
            bindings.append(BINDING.format(path=_hash(where), attribute=ROTATION, kind=TRANSFORM, custom=0))
        else:
            attribute, kind = _quoted(f"blendShape.{track.name}"), SKINNED_MESH_RENDERER
            end = SHAPE_END.format(attribute=attribute, path=_quoted(where), kind=kind)
            shapes += [CURVE_START, texts[track.curve], CURVE_END, end]
            bindings.append(
                BINDING.format(path=_hash(where), attribute=_hash(track.name), kind=kind, custom=BLEND_SHAPE)
            )
    text = CLIP.format(
        name=_quoted(path.stem),  # Unity warns where a clip and its file differ in name
        rotations="".join(rotations) or " []",
        shapes="".join(shapes) or " []",
        bindings="".join(bindings),
        fps=clip.fps,
        duration=clip.duration,
        loops=clip.loops,
    )
    return {path: text.encode("ascii")}


def _quoted(text: str) -> str:
    """YAML takes JSON's escapes, except that it spells a character past 16 bits whole, not as two surrogates."""
    if text.isascii():
        return json.dumps(text)
    return '"' + "".join(f"\\U{ord(c):08X}" if ord(c) > 0xFFFF else json.dumps(c)[1:-1] for c in text) + '"'


def _hash(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))


def _path(rig: Rig, track: Track, options: Options) -> str:
    """From the Animator's object down to the renderer or the bone."""
    start = [options.node.strip("/")] if options.node else []
    if rig.head and track.node is not None:
        names = [rig.head.nodes[node].name for node in rig.head.lineage(track.node)]
        if bad := [name for name in names if not name or "/" in name]:
            raise LipwrightError(
                f"A Unity path cannot pass through the node {bad[0]!r} of {rig.head.path}. "
                "Give that node a name with no slash in it."
            )
        return "/".join(start + names)
    if track.bone and len(rig.controls) > 1:
        raise LipwrightError(
            f"Unity needs the path of the bone {track.name}, and the rig {rig.name} has no head to find it in. "
            "Bake with your character as the rig (--rig head.glb)."
        )
    return "/".join(start or ([track.name] if track.bone else []))


def _key_texts(times: Floats, values: Floats, starts: Bools, options: Options) -> list[str]:
    """Each curve's keys. Unity draws a cubic between two keys, which is straight where both slopes are the chord's."""
    decimals = 4 if values.shape[1] == 1 and options.full_weight >= 10 else 8

    def written(columns: Sequence[Cells | str]) -> list[Cells | str]:
        if len(columns) == 1:
            return [*columns]
        labels = ("{x: ", ", y: ", ", z: ", ", w: ")
        return [*(part for pair in zip(labels, columns, strict=True) for part in pair), "}"]

    arriving: Sequence[Cells | str]
    leaving: Sequence[Cells | str]
    if options.interpolation == "linear":
        chords = np.zeros((len(values) + 1, values.shape[1]))
        np.divide(np.diff(values, axis=0), np.diff(times)[:, None], out=chords[1:-1], where=~starts[1:, None])
        slopes = [fixed(column) for column in chords.T]
        arriving, leaving = [cells[:-1] for cells in slopes], [cells[1:] for cells in slopes]
    else:
        arriving = leaving = ["Infinity"] * values.shape[1]
    thirds = written(["0.33333334"] * values.shape[1])
    return runs_of(
        starts,
        f"\n      - serializedVersion: 3{FIELD}time: ", fixed(times, decimals=8),
        f"{FIELD}value: ", *written([fixed(column, decimals=decimals) for column in values.T]),
        f"{FIELD}inSlope: ", *written(arriving),
        f"{FIELD}outSlope: ", *written(leaving),
        f"{FIELD}tangentMode: {TANGENT_MODES[options.interpolation]}{FIELD}weightedMode: 0{FIELD}inWeight: ", *thirds,
        f"{FIELD}outWeight: ", *thirds,
    )  # fmt: skip

"""The rig file: a base (a head, a list of shapes or a preset), and what a person changes in it."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

from lipwright import heads
from lipwright.media.files import read_toml
from lipwright.model.errors import LipwrightError
from lipwright.model.head import Head
from lipwright.model.phones import VISEME_OF, VISEMES
from lipwright.model.rig import Curve, Influence, Limit, Mixing, Pose, Rig
from lipwright.motion.channels import CHANNELS, LOOKS, MOUTH
from lipwright.motion.cues import STAND_INS
from lipwright.rigs import names
from lipwright.rigs.conventions import conventional_rig, fill_visemes, speaking, trimmed
from lipwright.rigs.drawings import drawing_rig
from lipwright.rigs.face import drive_matrix, vector, viseme_weights
from lipwright.rigs.lists import MAX_BYTES, read_shape_list
from lipwright.rigs.presets import preset, preset_name
from lipwright.rigs.rig_file.bones import FileBones, joint_named, read_bones
from lipwright.rigs.rig_file.entries import TomlValue
from lipwright.rigs.roles import HEAD_BONE, JAW_BONE, Cast, list_roles
from lipwright.rigs.solving import Hints, Solution, measured, moves_mouth, shapes_of, solve_head

VERSION = 2  # which added `animations` and [poses]
MAX_CONTROLS = 1000
MAX_SHARE = 3  # times a control's range; more is a percentage written by mistake
_KEYS = (
    "version", "base", "shapes", "fit", "smoothing", "ceiling", "names", "bones", "visemes", "drives", "multipliers",
    "rest", "bounds", "expressions", "limits", "influences", "upper_face", "inbetweens", "correctives", "drawings",
    "pictures", "animations", "poses",
)  # fmt: skip
_ROLES = {"jawbone": JAW_BONE, "headbone": HEAD_BONE}


class _File:
    """The file's tables, and the controls that they name."""

    def __init__(self, top: TomlValue) -> None:
        self.top = top
        # A newer file may have keys that we do not know, and its version is then the thing to report.
        for key, entry in top.items():
            if key.lower() == "version" and entry.number(1) > VERSION:
                entry.refuse(f"this Lipwright reads rig files up to version {VERSION}. Upgrade it.")
        self.fields = top.fields(_KEYS)
        self.closed = False  # whether the face's controls are all known, so that any other name is a mistake
        self.known: dict[str, str] = {}  # by each control's own and squashed spellings
        self.cast = Cast({})
        self.named: dict[str, None] = {}
        self.missing: dict[str, None] = {}

    def table(self, key: str) -> Iterator[tuple[str, TomlValue]]:
        return self.fields[key].items() if key in self.fields else iter(())

    def know(self, controls: Collection[str]) -> None:
        self.known |= {names.squash(name): name for name in controls} | {name: name for name in controls}

    def controls(self, name: str) -> list[str]:
        """The control of this name, or those that have it as their standard name."""
        role, _ = names.recognise(name) or ("", "")
        own = self.known.get(name) or self.known.get(names.squash(name))
        found = [own] if own else self.cast[role] or ([] if self.closed else [name])
        self.named |= dict.fromkeys(found)
        if not found:
            self.missing[name] = None
        if len(self.named) > MAX_CONTROLS:
            self.top.refuse(f"it names more than {MAX_CONTROLS:,} controls, which is the limit. Name only the face's.")
        return found

    def several(self, entry: TomlValue) -> tuple[str, ...]:
        return tuple(control for name in entry.names() for control in self.controls(name))

    def each(self, entries: Iterator[tuple[str, TomlValue]]) -> Iterator[tuple[str, TomlValue]]:
        """Each control that the keys name, with its entry. TOML reads the unquoted vrc.v_aa as a table in a table."""
        for name, entry in entries:
            if isinstance(entry.value, dict) and not entry.place.lower().startswith(("inbetweens", "influences")):
                yield from self.each((f"{name}.{inner}", value) for inner, value in entry.items())
            else:
                yield from ((control, entry) for control in self.controls(name))

    def pose(self, table: TomlValue, bounds: Mapping[str, tuple[float, float]]) -> Pose:
        if isinstance(table.value, str | list):
            return dict.fromkeys(self.several(table), 1.0)
        pose = {}
        for control, entry in self.each(table.items()):
            low, high = bounds.get(control, (0, 1))
            pose[control] = entry.number(-MAX_SHARE * (high - low), MAX_SHARE * (high - low))
        return pose


def read_rig_file(path: Path) -> Rig:
    file = _File(TomlValue(read_toml(path, limit=MAX_BYTES), path))
    if "drawings" in file.fields:
        return _drawn(file, path)
    rig, solution = _base(file, path)
    file.cast = Cast(rig.roles)
    rig = _edited(file, rig)
    mixing = _mixing(file)
    controls = tuple(dict.fromkeys([*rig.controls, *file.named]))
    rig = replace(rig, controls=controls, lips=None, roles={**list_roles(list(file.named)), **rig.roles})
    speaks = drive_matrix(rig)[: len(MOUTH)].any() and (not solution or moves_mouth(rig, solution.survey))
    rig = replace(rig, convention=(rig.convention or "the rig file's own") if speaks else "")
    if speaks and solution and _fits(file):
        rig = measured(rig, solution)
    if rig.head or not _is_preset(file):  # a preset's controls all stay
        rig = trimmed(rig, keep=file.named)
    notes = [*rig.notes]
    if file.missing:
        notes.append(f"{path.name} names {', '.join(file.missing)}, which the face lacks; those entries are skipped.")
    merged = Mixing(
        {**rig.mixing.limits, **mixing.limits},
        {**rig.mixing.influences, **mixing.influences},
        rig.mixing.upper_face | mixing.upper_face,
        mixing.inbetweens,
        mixing.correctives,
        rig.mixing.exclusive,
    )
    rig = replace(rig, name=path.name, path=path, mixing=merged, notes=tuple(dict.fromkeys(notes)))
    if not speaks and file.missing:
        file.top.refuse(f"nothing would speak, since the face lacks {', '.join(file.missing)}. Check those names.")
    return speaking(rig, rig.controls)


def _fits(file: _File) -> bool:
    return "fit" not in file.fields or file.fields["fit"].flag()


def _drawn(file: _File, path: Path) -> Rig:
    for key in file.fields.keys() - {"version", "drawings", "pictures"}:
        file.fields[key].refuse("a rig of drawings takes only [drawings] and pictures. Remove this.")
    drawings = {shape: entry.name() for shape, entry in file.fields["drawings"].fields(STAND_INS).items()}
    if len(set(drawings.values())) < 2:
        file.fields["drawings"].refuse('name at least a shut mouth and an open one, as in X = "rest" and D = "open".')
    pictures = _beside(path, file.fields["pictures"]) if "pictures" in file.fields else None
    return replace(drawing_rig(path.name, drawings), path=path, pictures=pictures)


def _beside(path: Path, entry: TomlValue) -> Path:
    found = path.parent / entry.name().replace("\\", "/")
    if not os.path.exists(found):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        entry.refuse(f"there is no {found}. Give a path from the rig file's folder, or check the spelling.")
    return found


def _is_preset(file: _File) -> bool:
    """Whether the file starts from a preset, and gives none of its controls another role."""
    base = file.fields.get("base")
    return bool(base and preset_name(base.name())) and not file.fields.keys() & {"names", "bones", "poses"}


def _base(file: _File, path: Path) -> tuple[Rig, Solution | None]:
    """The rig that the file starts from, and what was measured if it has a head."""
    base, head = file.fields.get("base"), None
    shapes = tuple(file.fields["shapes"].names()) if "shapes" in file.fields else ()
    if base and (name := preset_name(base.name())):
        if preset(name).drawings:
            base.refuse("name drawings in a [drawings] table, with no base.")
        shapes += preset(name).controls
    elif base:
        source = _beside(path, base)
        if source.suffix.lower() == ".toml":
            base.refuse("a base cannot be another rig file. Give a head, a list of shapes or a preset.")
        head = heads.read_head(source) if source.suffix.lower() in heads.SUFFIXES else None
        shapes += shapes_of(head) if head else read_shape_list(source)
        file.closed = True
    if "animations" in file.fields and not head:
        file.fields["animations"].refuse("animations need a head to pose. Give one as the base.")
    if base and name and _is_preset(file):
        file.know(preset(name).controls)
        return preset(name), None
    file.closed |= "shapes" in file.fields
    bones = read_bones(head, file.table("bones"), file.table("poses"))
    animations = _beside(path, file.fields["animations"]) if "animations" in file.fields else None
    file.know([*shapes, *bones.poses, *(heads.read_poses(head, animations) if head and animations else ())])
    chosen = _chosen_roles(file, head, bones)
    if head:
        solution = solve_head(head, _hints(file, head, chosen, bones, animations))
        file.know(solution.rig.bone_poses)
        # The file may mend what these tell of, and `measured` tells again what it leaves.
        return replace(solution.rig, notes=solution.notes, likely={}), solution
    found = list_roles([*shapes, *(name for name, _ in file.table("poses"))])
    roles = {control: role for control, role in found.items() if role not in chosen.values()} | chosen
    joints = {name: joint._replace(additive=roles.get(name) == HEAD_BONE) for name, joint in bones.joints.items()}
    return replace(conventional_rig(path.name, roles), joints=joints, bone_poses=bones.poses), None


def _chosen_roles(file: _File, head: Head | None, bones: FileBones) -> dict[str, str]:
    """Those of [names]. If no bone is called a jaw, the first of [bones] is one."""
    chosen: dict[str, str] = {}
    for key, entry in file.table("names"):
        role = _ROLES.get(names.squash(key)) or (names.recognise(key) or ("", ""))[0]
        if not role:
            entry.refuse("this is no standard name. Use ARKit's (jawOpen), a viseme (aa), mouthOpen or jawBone.")
        if role not in _ROLES.values():
            chosen |= dict.fromkeys(file.several(entry), role)
            continue
        if entry.name() not in bones.poses and joint_named(head, entry.name(), entry).node is None:
            entry.refuse(f"with no head to measure, give the bone's rotations in [bones.{entry.name()}].")
        chosen[entry.name()] = role
    has_jaw = JAW_BONE in chosen.values() or (head and any(names.is_jaw_bone(node.name) for node in head.nodes))
    free = [name for name, _ in file.table("bones") if name not in chosen and not (head and names.is_head_bone(name))]
    return chosen | ({free[0]: JAW_BONE} if free and not has_jaw else {})


def _hints(file: _File, head: Head, chosen: Mapping[str, str], bones: FileBones, animations: Path | None) -> Hints:
    poses = bones.by_node()
    nodes = {
        role: next(iter(poses[name])) if name in poses else joint_named(head, name, file.top).node
        for name, role in chosen.items()
        if role in _ROLES.values()
    }
    roles = {name: role for name, role in chosen.items() if name in poses or role not in _ROLES.values()}
    by_name = list_roles([name for name, _ in file.table("poses") if name not in roles])
    roles |= {name: role for name, role in by_name.items() if role not in roles.values()}
    return Hints(roles, nodes.get(JAW_BONE), nodes.get(HEAD_BONE), poses, bones.places(head), animations, _fits(file))


def _viseme(name: str, entry: TomlValue) -> str:
    try:
        return names.viseme_named(name)
    except LipwrightError as error:
        entry.refuse(str(error))


def _edited(file: _File, rig: Rig) -> Rig:
    """The rig with the file's drives, expressions and ranges."""
    bounds = dict(rig.bounds)
    for control, entry in file.each(file.table("bounds")):
        low, high = entry.numbers(2)
        bounds[control] = (low, high) if low < high else entry.refuse("give the lower bound first.")
    rest = {**rig.rest, **{c: entry.number(*bounds.get(c, (0, 1))) for c, entry in file.each(file.table("rest"))}}
    tables = file.fields["drives"].fields(CHANNELS) if "drives" in file.fields else {}
    given = {channel: file.pose(table, bounds) for channel, table in tables.items()}
    drives = {**rig.drives, **given}
    # An empty entry leaves a viseme as it is.
    visemes = {_viseme(name, entry): file.pose(entry, bounds) for name, entry in file.table("visemes") if entry.value}
    visemes.pop("sil", None)
    if visemes:
        controls = tuple(dict.fromkeys([*rig.controls, *file.named]))
        drives = _by_viseme(
            replace(rig, controls=controls, drives=drives, bounds=bounds, rest=rest, lips=None), visemes
        )
        drives |= {channel: pose for channel, pose in given.items() if channel in LOOKS}
    if "ceiling" in file.fields:
        ceiling = file.fields["ceiling"].number(0.01, 1)
        spoken = {name for channel, pose in drives.items() if channel in MOUTH or "viseme" in channel for name in pose}
        for control in spoken:
            (low, high), still = bounds.get(control, (0.0, 1.0)), rest.get(control, 0.0)
            bounds[control] = (low, still + ceiling * (high - still))
    own = {name.lower(): file.pose(entry, bounds) for name, entry in file.table("expressions")}
    return replace(
        rig,
        drives=drives,
        bounds=bounds,
        rest=rest,
        multipliers={_viseme(name, entry): entry.number(0, 3) for name, entry in file.table("multipliers")},
        smoothing=file.fields["smoothing"].number(0, 0.5) if "smoothing" in file.fields else 0.0,
        expressions={**rig.expressions, **own},
    )


def _by_viseme(rig: Rig, given: Mapping[str, Pose]) -> dict[str, Pose]:
    """The drives with these visemes replaced. A face that speaks by articulators first gets a pose for each viseme."""
    drives = dict(rig.drives)
    if not any(channel.startswith(("viseme_", "phone_")) for channel in drives):
        drives = {channel: pose for channel, pose in drives.items() if channel not in MOUTH}
        weights = viseme_weights(rig)
        moves = weights[1:] - weights[0] - vector(rig, rig.drives.get("envelope", {}))
        poses = {
            viseme: {name: moved for name, moved in zip(rig.controls, row, strict=True) if abs(moved) > 1e-7}
            for viseme, row in zip(VISEMES[1:], moves.tolist(), strict=True)
        }
        drives |= fill_visemes({viseme: pose for viseme, pose in poses.items() if pose} | dict(given))
    replaced = {f"phone_{phone}" for phone, viseme in VISEME_OF.items() if viseme in given}
    kept = {channel: pose for channel, pose in drives.items() if channel not in replaced}
    return kept | {f"viseme_{viseme}": pose for viseme, pose in given.items()}


def _mixing(file: _File) -> Mixing:
    limits = {}
    for control, entry in file.each(file.table("limits")):
        least, usual, most = entry.numbers(3, 0, 1)
        limits[control] = Limit("jaw" if "jaw" in control.lower() else "lips", (least, usual, most))
    influences = {}
    for control, table in file.each(file.table("influences")):
        curves = table.fields(get_args(Curve))
        if len(curves) != 1:
            table.refuse('give one curve and its opponents, as in { linear = ["mouthPucker"] }.')
        for curve, entry in curves.items():
            influences[control] = Influence(cast(Curve, curve), file.several(entry))
    inbetweens = {
        control: {shape: entry.number(0.01, 0.99) for shape, entry in file.each(table.items())}
        for control, table in file.each(file.table("inbetweens"))
    }
    correctives = {}
    for control, entry in file.each(file.table("correctives")):
        if entry.names() and all(map(file.controls, entry.names())):
            correctives[control] = file.several(entry)
    upper = file.several(file.fields["upper_face"]) if "upper_face" in file.fields else ()
    return Mixing(limits, influences, frozenset(upper), inbetweens, correctives)

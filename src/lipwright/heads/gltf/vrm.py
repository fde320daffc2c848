"""What VRM 0 and VRM 1 add to a glTF file: expressions, the humanoid's bones, and gaze."""

from dataclasses import replace

from lipwright.heads.gltf.container import Json, text
from lipwright.model.head import Binds, ColourBind, ExpressionRules, Gaze, GazeRange, Head, Override, TextureBind

OVERRIDES: dict[str, Override] = {"block": "block", "blend": "blend"}
# VRM 0 names a colour as Unity's shader does.
VRM0_COLOURS = {
    "_Color": "color",
    "_EmissionColor": "emissionColor",
    "_ShadeColor": "shadeColor",
    "_RimColor": "rimColor",
    "_OutlineColor": "outlineColor",
}


def with_vrm(head: Head, document: Json) -> Head:
    extensions = document.get("extensions", {})
    if "VRMC_vrm" in extensions:
        return _vrm1(head, extensions["VRMC_vrm"])
    return _vrm0(head, extensions["VRM"], document) if "VRM" in extensions else head


def _vrm1(head: Head, vrm: Json) -> Head:
    groups = vrm.get("expressions", {})
    listed = {text(name): one for name, one in (groups.get("custom", {}) | groups.get("preset", {})).items()}
    bones = vrm.get("humanoid", {}).get("humanBones", {})
    return replace(
        head,
        vrm_version=1,
        expressions={
            name: _binds(head, [(b["node"], b["index"], b["weight"]) for b in one.get("morphTargetBinds", ())])
            for name, one in listed.items()
        },
        rules={name: _vrm1_rules(one) for name, one in listed.items()},
        humanoid=_humanoid(head, {role: bone.get("node", -1) for role, bone in bones.items()}),
        gaze=_vrm1_gaze(vrm["lookAt"]) if "lookAt" in vrm else None,
    )


def _vrm1_rules(expression: Json) -> ExpressionRules:
    mouth, blink, gaze = (
        OVERRIDES.get(expression.get(f"override{part}", ""), "none") for part in ("Mouth", "Blink", "LookAt")
    )
    textures = tuple(
        _texture_bind(bind["material"], *bind.get("scale", (1, 1)), *bind.get("offset", (0, 0)))
        for bind in expression.get("textureTransformBinds", ())
    )
    colours = tuple(
        _colour_bind(bind["material"], bind["type"], *bind["targetValue"])
        for bind in expression.get("materialColorBinds", ())
    )
    return ExpressionRules(bool(expression.get("isBinary")), mouth, blink, gaze, textures, colours)


def _vrm1_gaze(look: Json) -> Gaze:
    bones = look.get("type", "bone") == "bone"
    maps = (
        look.get(f"rangeMap{way}", {}) for way in ("HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp")
    )
    ranges = (
        GazeRange(float(one.get("inputMaxValue", 90)), float(one.get("outputScale", 10 if bones else 1)))
        for one in maps
    )
    return Gaze("bone" if bones else "expression", *ranges)


def _vrm0(head: Head, vrm: Json, document: Json) -> Head:
    """VRM 0 binds a mesh, not a node, and its weights run to 100."""
    users: dict[int, list[int]] = {}
    for index, node in enumerate(document.get("nodes", ())):
        if "mesh" in node:
            users.setdefault(node["mesh"], []).append(index)
    materials = {material.get("name"): index for index, material in enumerate(document.get("materials", ()))}
    expressions, rules = {}, {}
    for group in vrm.get("blendShapeMaster", {}).get("blendShapeGroups", ()):
        preset = group.get("presetName", "unknown")
        name = text(group.get("name", "") if preset == "unknown" else preset)
        binds = [
            (node, b["index"], b["weight"] / 100) for b in group.get("binds", ()) for node in users.get(b["mesh"], ())
        ]
        expressions[name], rules[name] = _binds(head, binds), _vrm0_rules(group, materials)
    bones = vrm.get("humanoid", {}).get("humanBones", ())
    return replace(
        head,
        vrm_version=0,
        expressions=expressions,
        rules=rules,
        humanoid=_humanoid(head, {bone.get("bone", ""): bone.get("node", -1) for bone in bones}),
        gaze=_vrm0_gaze(vrm["firstPerson"]) if "firstPerson" in vrm else None,
    )


def _vrm0_rules(group: Json, materials: dict[str, int]) -> ExpressionRules:
    textures, colours = [], []
    for bind in group.get("materialValues", ()):
        material, name = materials.get(bind.get("materialName")), bind.get("propertyName", "")
        if material is not None and name.startswith("_MainTex_ST"):
            wide, tall, across, up = bind["targetValue"]
            # A last letter S or T limits the bind to one axis. Unity's v runs up the picture.
            wide, across = (1, 0) if name.endswith("_T") else (wide, across)
            tall, up = (1, 0) if name.endswith("_S") else (tall, up)
            textures.append(_texture_bind(material, wide, tall, across, 1 - up - tall))
        elif material is not None and name in VRM0_COLOURS:
            colours.append(_colour_bind(material, VRM0_COLOURS[name], *bind["targetValue"]))
    return ExpressionRules(bool(group.get("isBinary")), textures=tuple(textures), colours=tuple(colours))


def _vrm0_gaze(person: Json) -> Gaze:
    bones = person.get("lookAtTypeName") != "BlendShape"
    maps = (
        person.get(f"lookAt{way}", {}) for way in ("HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp")
    )
    ranges = (GazeRange(float(one.get("xRange", 90)), float(one.get("yRange", 10 if bones else 1))) for one in maps)
    return Gaze("bone" if bones else "expression", *ranges)


def _binds(head: Head, binds: list[tuple[int, int, float]]) -> Binds:
    """Avatars that were slimmed after rigging keep binds to shapes that are gone, and players skip those."""
    return tuple(
        (node, head.nodes[node].shapes[shape], float(weight))
        for node, shape, weight in binds
        if node >= 0 and 0 <= shape < len(head.nodes[node].shapes)
    )


def _texture_bind(material: int, wide: float, tall: float, across: float, down: float) -> TextureBind:
    return TextureBind(int(material), (float(wide), float(tall)), (float(across), float(down)))


def _colour_bind(material: int, kind: str, red: float, green: float, blue: float, alpha: float = 1) -> ColourBind:
    return ColourBind(int(material), text(kind), (float(red), float(green), float(blue), float(alpha)))


def _humanoid(head: Head, bones: dict[str, int]) -> dict[str, int]:
    return {text(role): int(node) for role, node in bones.items() if 0 <= node < len(head.nodes)}

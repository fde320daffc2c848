"""A small FBX character as Maya would write it, in any of the format's encodings."""

import struct
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from heads import ARKIT, write_head

from lipwright.heads import read_head, read_surfaces
from lipwright.heads.fbx.binary import MAGIC, NAME_BREAK, BinaryFile, NewRecord, replacing, spliced

# In centimetres: a quad for the upper face, and under it a triangle that the jaw carries.
POINTS = np.array([[-5, 160, 9], [5, 160, 9], [5, 170, 9], [-5, 170, 9], [0, 155, 10]], float)
CORNERS = np.array([0, 1, 2, ~3, 0, 4, ~1], "<i4")
OPEN, HALF_OPEN, SMILE = np.array([[0.0, -2, 0]]), np.array([[0, -1, 0.5]]), np.array([[-1.0, 0, 0], [1, 0, 0]])
NODES = {  # each with its parent, its kind, and its properties
    "Rig": (None, "Null", {}),
    "Neck": ("Rig", "LimbNode", {"Lcl Translation": (0, 150, 0), "PreRotation": (0, 0, 90), "RotationActive": 1}),
    "Jaw": (
        "Neck",
        "LimbNode",
        {
            "Lcl Translation": (11, 0, 2),
            "Lcl Rotation": (20, 75, -10),
            "PreRotation": (10, -20, 30),
            "RotationOrder": 4,
            "RotationActive": 1,
        },
    ),
    "Face": ("Rig", "Mesh", {}),
    "Tooth": (
        "Rig",
        "Mesh",
        {
            "Lcl Translation": (1, 2, 3),
            "Lcl Rotation": (30, 40, 50),
            "Lcl Scaling": (0.5, 0.5, 0.5),
            "PreRotation": (5, 0, 15),
            "PostRotation": (0, 25, 10),
            "RotationOffset": (0.5, 0, 1),
            "RotationPivot": (0, 158, 8),
            "ScalingPivot": (0, 158, 8),
            "GeometricTranslation": (0, 1, 0),
            "GeometricRotation": (0, 10, 0),
            "RotationOrder": 2,
            "RotationActive": 1,
        },
    ),
}
FOOTER = bytes(range(16)) + bytes(20) + struct.pack("<I", 7400) + bytes(120) + bytes(range(16))


def _turn(degrees, order="xyz"):
    matrix = np.eye(4)
    for axis in map("xyz".index, order):
        i, j, one = (axis + 1) % 3, (axis + 2) % 3, np.eye(4)
        one[i, i] = one[j, j] = np.cos(angle := np.radians(degrees[axis]))
        one[j, i], one[i, j] = np.sin(angle), -np.sin(angle)
        matrix = one @ matrix
    return matrix


def _bind_matrix(name):
    """Of a joint; these have no pivots."""
    parent, _, values = NODES[name]
    order = "zxy" if values.get("RotationOrder") == 4 else "xyz"
    matrix = _turn(values.get("PreRotation", (0, 0, 0))) @ _turn(values.get("Lcl Rotation", (0, 0, 0)), order)
    matrix[:3, 3] = values.get("Lcl Translation", 0)
    return _bind_matrix(parent) @ matrix if parent else matrix


def record(name, *values, **children):
    return NewRecord(name, values, [NewRecord(key, (value,)) for key, value in children.items()] or None)


def character(
    version=7400,
    *,
    settings=None,
    texture="skin.png",
    embedded=None,
    first_key=1000,
    newer_clock=False,
    half=False,
    riding=False,
):
    """The file's records. `half` adds an in-between. Version 6100 has no prefix on its shapes, and no texture."""
    old, objects, links, keys = version < 7000, [], [], {None: "Model::Scene" if version < 7000 else np.int64(0)}

    def properties(values):
        rows = []
        for name, value in values.items():
            if isinstance(value, tuple):
                kind = (name, "") if "Lcl" in name else ("Color", "") if "Color" in name else ("Vector3D", "Vector")
            elif isinstance(value, float):
                kind = ("double", "Number")
            else:
                kind = ("bool", "") if "Active" in name else ("int", "Integer") if "Axis" in name else ("enum", "")
            numbers = tuple(map(float, value)) if isinstance(value, tuple) else (value,)
            flags = "A" if "Lcl" in name else ""
            rows.append(
                record("Property", name, kind[0], flags, *numbers) if old else record("P", name, *kind, flags, *numbers)
            )
        return NewRecord("Properties60" if old else "Properties70", (), rows)

    def add(kind, name, variety, *children, label=None, into=(), taker=None):
        spelled = name + NAME_BREAK + (label or kind)
        key = spelled if old else np.int64(first_key + len(objects))
        objects.append(NewRecord(kind, (spelled, variety) if old else (key, spelled, variety), children))
        for target in into:
            links.append(
                record("Connect" if old else "C", "OP" if taker else "OO", key, target, *filter(None, [taker]))
            )
        return key

    def layer(kind, mapping, reference, **arrays):
        return record(
            f"LayerElement{kind}",
            0,
            Version=101,
            Name="",
            MappingInformationType=mapping,
            ReferenceInformationType=reference,
            **arrays,
        )

    def shape(points, offsets):
        return record("Indexes", np.array(points, "<i4")), record("Vertices", offsets.ravel())

    uvs = np.array([0, 0.5, 1, 0.5, 1, 1, 0, 1, 0.5, 0, 0.9, 0.4])
    mesh = (
        record("Vertices", POINTS.ravel()),
        record("PolygonVertexIndex", CORNERS),
        layer("UV", "ByPolygonVertex", "IndexToDirect", UV=uvs, UVIndex=np.array([0, 1, 2, 3, 0, 4, 5], "<i4")),
        layer("Normal", "ByVertice", "Direct", Normals=np.tile([0.0, 0, 1], len(POINTS))),
    )
    for name, (parent, variety, values) in (NODES | {"Face": ("Neck", "Mesh", {})} if riding else NODES).items():
        inner = mesh if old and variety == "Mesh" else ()
        if old and name == "Face":
            inner += (
                NewRecord("Shape", ("open",), shape([4], OPEN)),
                NewRecord("Shape", ("smile",), shape([0, 1], SMILE)),
            )
        keys[name] = add(
            "Model",
            "Jaw" if riding and name == "Face" else name,
            variety,
            record("Version", 232),
            properties(values),
            *inner,
            into=[keys[parent]],
        )
        if variety == "LimbNode":
            add("NodeAttribute", name, variety, record("TypeFlags", "Skeleton"), into=[keys[name]])
    face = keys["Face"] if old else add("Geometry", "Face", "Mesh", *mesh, into=[keys["Face"]])
    skin = add("Deformer", "Skin", "Skin", into=[] if riding else [face])
    for name, points, weights in (("Neck", [0, 1, 2, 3], [0.75, 0.75, 1, 1]), ("Jaw", [0, 1, 4], [0.25, 0.25, 1])):
        bind = _bind_matrix(name)
        arrays = {"Indexes": np.array(points, "<i4"), "Weights": np.array(weights, float)}
        arrays |= {"Transform": np.linalg.inv(bind).T.ravel(), "TransformLink": bind.T.ravel()}
        cluster = add("Deformer", name, "Cluster", *record("", **arrays).children, label="SubDeformer", into=[skin])
        links.append(record(links[0].name, "OO", keys[name], cluster))
    material = add("Material", "Skin tone", "", properties({"DiffuseColor": (0.8, 0.5, 0.4)}), into=[keys["Face"]])
    if not old:
        add("Geometry", "Tooth", "Mesh", *mesh, into=[keys["Tooth"]])
        shapes = add("Deformer", "blendShape1", "BlendShape", into=[face])
        opening = ({40: ([4], HALF_OPEN)} if half else {}) | {100: ([4], OPEN)}
        for name, targets in (("open", opening), ("smile", {100: ([0, 1], SMILE)})):
            fields = record("", DeformPercent=0.0, FullWeights=np.array([*targets], float)).children
            channel = add(
                "Deformer", f"blendShape1.{name}", "BlendShapeChannel", *fields, label="SubDeformer", into=[shapes]
            )
            for weight, target in targets.items():
                add("Geometry", name if weight == 100 else "half", "Shape", *shape(*target), into=[channel])
        if texture:
            picture = add(
                "Texture", "skin", "", record("RelativeFilename", texture), into=[material], taker="DiffuseColor"
            )
        if embedded:
            add(
                "Video",
                "skin",
                "Clip",
                record("RelativeFilename", texture),
                record("Content", embedded),
                into=[picture],
            )
    axes = {"UpAxis": 1, "UpAxisSign": 1, "FrontAxis": 2, "FrontAxisSign": 1, "CoordAxis": 0, "CoordAxisSign": 1}
    units = {"UnitScaleFactor": 1.0, "OriginalUnitScaleFactor": 1.0}
    space = NewRecord("GlobalSettings", (), [properties(axes | units | (settings or {}))])
    kinds = [
        record("ObjectType", kind, Count=sum(o.name == kind for o in objects))
        for kind in dict.fromkeys(o.name for o in objects)
    ]
    header = record("FBXHeaderExtension", FBXHeaderVersion=1003 + newer_clock, FBXVersion=version)
    return [
        header._replace(children=header.children + [record("OtherFlags", TCDefinition=0)] * newer_clock),
        *[space] * (not old),
        NewRecord("Definitions", (), [record("Count", len(objects)), *kinds]),
        NewRecord("Objects", (), objects + [space] * old),
        NewRecord("Connections", (), links),
    ]


def write_fbx(path, version=7400, *, text=False, **options):
    records = character(version, **options)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_text(records, version).encode() if text else as_binary(records, version))
    return path


def write_talker(path, shapes=ARKIT, *, prefix="blendShape1."):
    """The face of `heads.write_head`, which has a mouth that can be fitted, as FBX."""
    with TemporaryDirectory() as folder:
        face = read_surfaces(read_head(write_head(Path(folder, "head.glb"), shapes, skinned=False)))[0]
        morphs = dict(face.morphs)
    objects, links = [], []

    def add(kind, name, variety, into, label=None, **fields):
        key = np.int64(1000 + len(objects))
        objects.append(record(kind, key, name + NAME_BREAK + (label or kind), variety, **fields))
        links.append(record("C", "OO", key, into))
        return key

    corners = (face.triangles ^ [0, 0, -1]).astype("<i4").ravel()
    model = add("Model", "Face", "Mesh", add("Model", "Rig", "Null", np.int64(0)))
    mesh = add("Geometry", "Face", "Mesh", model, Vertices=100 * face.positions.ravel(), PolygonVertexIndex=corners)
    deformer = add("Deformer", "blendShape1", "BlendShape", mesh)
    for name, (points, offsets) in morphs.items():
        channel = add("Deformer", prefix + name, "BlendShapeChannel", deformer, "SubDeformer")
        add("Geometry", name, "Shape", channel, Indexes=points.astype("<i4"), Vertices=100 * offsets.ravel())
    path.write_bytes(as_binary([NewRecord("Objects", (), objects), NewRecord("Connections", (), links)], 7400))
    return path


def as_binary(records, version):
    def unpacked(one):  # FBX 6 has no arrays
        values = [
            item for value in one.values for item in (value.tolist() if isinstance(value, np.ndarray) else [value])
        ]
        return NewRecord(one.name, values, one.children and list(map(unpacked, one.children)))

    header = struct.Struct("<QQQB" if version >= 7500 else "<IIIB")
    start = MAGIC + b"\x1a\0" + struct.pack("<I", version)
    blank = BinaryFile(start + header.pack(len(start) + header.size, 0, 0, 0) + bytes(header.size) + FOOTER)
    return spliced(blank, [replacing(blank.root.children[0], *(map(unpacked, records) if version < 7000 else records))])


def as_text(records, version, indent=""):
    def spelled(value):
        if isinstance(value, np.ndarray):
            numbers = "\n,".join(",".join(map(str, value[at : at + 6].tolist())) for at in range(0, len(value), 6))
            return numbers if version < 7000 else f"*{len(value)} {{\n{indent}\ta: {numbers}\n{indent}}}"
        return '"' + "::".join(value.split(NAME_BREAK)[::-1]) + '"' if isinstance(value, str) else str(value)

    lines = [] if indent else ["; FBX project file\n; a comment: with { and }\n"]
    for name, values, children in records:
        inner = "" if children is None else f" {{\n{as_text(children, version, indent + chr(9))}{indent}}}"
        lines.append(f"{indent}{name}: {', '.join(map(spelled, values))}{inner}\n")
    return "".join(lines)

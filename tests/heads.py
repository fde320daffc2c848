"""Small characters for tests: a flat face with a slit for a mouth, in the arrangements that real exports have."""

import numpy as np

from lipwright.heads.gltf.builder import Builder

_SIDED = (
    "browDown browOuterUp cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint eyeWide jaw mouth "
    "mouthDimple mouthFrown mouthLowerDown mouthPress mouthSmile mouthStretch mouthUpperUp noseSneer"
)
_CENTRAL = (
    "browInnerUp cheekPuff jawForward jawOpen mouthClose mouthFunnel mouthPucker mouthRollLower mouthRollUpper "
    "mouthShrugLower mouthShrugUpper tongueOut"
)
ARKIT = tuple(sorted([*_CENTRAL.split(), *(stem + side for stem in _SIDED.split() for side in ("Left", "Right"))]))
_VISEMES = "sil PP FF TH DD kk CH SS nn RR aa E I O U"
VISEMES = tuple(f"viseme_{name}" for name in _VISEMES.split())
VRM_VOWELS = {"aa": "Fcl_MTH_A", "ih": "Fcl_MTH_I", "ou": "Fcl_MTH_U", "ee": "Fcl_MTH_E", "oh": "Fcl_MTH_O"}
_LIMBS = ("UpperLeg", "LowerLeg", "Foot", "UpperArm", "LowerArm", "Hand")
VRM_BONES = ("hips", "spine", "head", *(side + limb for side in ("left", "right") for limb in _LIMBS))

MOUTH_HEIGHT = 1.6  # metres above the floor
JAW_DROP = 0.035  # of the lower lip under a full jawOpen, as on real ARKit heads
# How far each shape parts the lips, as a share of JAW_DROP.
OPENINGS = {
    **{
        "jawOpen": 1.0,
        "mouthClose": -1.0,
        "mouthFunnel": 0.15,
        "mouthLowerDownLeft": 0.06,
        "mouthLowerDownRight": 0.06,
    },
    **{f"viseme_{name}": gap for name, gap in {"aa": 0.4, "E": 0.25, "I": 0.15, "O": 0.3, "U": 0.12}.items()},
    **{f"viseme_{name}": 0.1 for name in ("TH", "DD", "kk", "CH", "SS", "nn", "RR")},
    **dict(zip(VRM_VOWELS.values(), (0.4, 0.15, 0.12, 0.25, 0.3), strict=True)),
}


def write_head(path, shapes=ARKIT, *, skinned=True, jaw=None, vrm=None, mesh="Head", resting=None, binds=None):
    """Write a character with a head, teeth that have some of its shapes in another order, and hair that has none.

    `jaw` names a jaw bone. `vrm` is 0 or 1, with `binds` from expression to shape (the five vowels by default).
    `resting` gives shapes a default weight. Unless `skinned`, the meshes hang from a plain node.
    """
    builder = Builder()
    root = builder.add("nodes", {"name": "Armature", "children": []})
    nodes = builder.document["nodes"]

    def child(parent, **node):
        nodes[parent].setdefault("children", []).append(builder.add("nodes", node))
        return len(nodes) - 1

    if skinned:
        hips = child(root, name="Hips", translation=[0, 1, 0])
        neck = child(hips, name="Neck", translation=[0, MOUTH_HEIGHT - 1, 0])
        joints = [hips, neck]
        if jaw:  # bones seldom rest at the identity
            joints.append(child(neck, name=jaw, rotation=[np.sin(0.2), 0, 0, np.cos(0.2)]))
        inverses = np.array([np.eye(4)] * len(joints))
        inverses[:, 1, 3] = [-1, -MOUTH_HEIGHT, -MOUTH_HEIGHT][: len(joints)]
        if jaw:
            inverses[2] = [
                [1, 0, 0, 0],
                [0, np.cos(0.4), np.sin(0.4), 0],
                [0, -np.sin(0.4), np.cos(0.4), 0],
                [0, 0, 0, 1],
            ] @ inverses[2]
        matrices = builder.add_accessor(inverses.transpose(0, 2, 1).astype(np.float32))
        builder.add("skins", {"joints": joints, "inverseBindMatrices": matrices})
    teeth = [shape for shape in reversed(shapes) if shape in OPENINGS and not shape.startswith("mouth")]
    meshes = {}
    for name, names, depth in ((mesh, shapes, 0.1), ("Teeth", teeth, 0.08), ("Hair", (), -0.1)):
        index = _add_mesh(builder, f"{name}Mesh", names, depth, skinned, jaw, resting or {})
        meshes[child(root, name=name, mesh=index, **({"skin": 0} if skinned else {}))] = list(names)
    if vrm is not None:
        bones = {name: child(root, name=f"J_{name}") for name in VRM_BONES}
        _add_vrm(builder.document, vrm, bones, meshes, binds or VRM_VOWELS)
    builder.document |= {"scene": 0, "scenes": [{"nodes": [root]}]}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(builder.glb())
    return path


def _add_mesh(builder, name, shapes, depth, skinned, jaw, resting):
    columns, heights = np.linspace(-0.06, 0.06, 13), [-0.06, -0.03, -0.008, 0, 0, 0.008, 0.03, 0.1]
    x, y = (grid.ravel() for grid in np.meshgrid(columns, heights))
    row = np.repeat(np.arange(len(heights)), len(columns))
    lips = np.exp(-((x / 0.03) ** 2) - (y / 0.012) ** 2)
    lower = (row < 4) * np.where(row == 3, np.clip(1 - (x / 0.03) ** 2, 0, 1), 1)
    corners = [
        (a, a + 1, a + 14, a, a + 14, a + 13) for a in range(len(x) - 13) if a % 13 < 12 and row[a] != 3
    ]  # fmt: skip

    def vectors(*parts, bounds=False):
        return builder.add_accessor(np.stack(np.broadcast_arrays(*parts, x)[:-1], 1).astype(np.float32), bounds=bounds)

    def move(shape):
        drop = -JAW_DROP * OPENINGS.get(shape, 0) * lower * (lips if shape == "mouthClose" else 1)
        forward = 0.008 * lips * (shape in ("mouthPucker", "mouthFunnel", "viseme_U", "viseme_O"))
        return {
            "POSITION": vectors(0.1 * x * lips * ("Smile" in shape), drop, forward + 0.001 * (row == 7), bounds=True)
        }

    attributes = {
        "POSITION": vectors(x, y + MOUTH_HEIGHT, depth + 0.01 * lips - 4 * x**2, bounds=True),
        "NORMAL": vectors(0, 0, 1),
        "TEXCOORD_0": vectors(x * 5 + 0.5, 0.5 - row / 20),
    }
    if skinned:
        hold = lower * bool(jaw and depth > 0)
        slots = np.stack([(hold < 1) * 1, (hold > 0) * 2, 0 * row, 0 * row], axis=1)
        attributes |= {
            "JOINTS_0": builder.add_accessor(slots.astype(np.uint8)),
            "WEIGHTS_0": vectors(1 - hold, hold, 0, 0),
        }
    primitive = {"attributes": attributes, "indices": builder.add_accessor(np.array(corners, np.uint16).ravel())}
    mesh = {"name": name, "primitives": [primitive]}
    if shapes:
        primitive["targets"] = [move(shape) for shape in shapes]
        mesh |= {"extras": {"targetNames": list(shapes)}, "weights": [resting.get(shape, 0) for shape in shapes]}
    return builder.add("meshes", mesh)


def _add_vrm(document, version, bones, meshes, binds):
    def bound(shape):
        return [(node, shapes.index(shape)) for node, shapes in meshes.items() if shape in shapes]

    presets = {"aa": "a", "ih": "i", "ou": "u", "ee": "e", "oh": "o", "happy": "joy", "blink": "blink"}
    if version == 1:
        expressions = {"preset": {}, "custom": {}}
        for name, shape in binds.items():
            targets = [{"node": node, "index": index, "weight": 1} for node, index in bound(shape)]
            expressions["preset" if name in presets else "custom"][name] = {"morphTargetBinds": targets}
        extension, content = "VRMC_vrm", {
            "specVersion": "1.0",
            "meta": {"name": "Test", "authors": ["Lipwright"], "licenseUrl": "https://vrm.dev/licenses/1.0/"},
            "humanoid": {"humanBones": {name: {"node": node} for name, node in bones.items()}},
            "expressions": expressions,
        }  # fmt: skip
    else:
        groups = [
            {
                "name": presets[name].title() if name in presets else name,
                "presetName": presets.get(name, "unknown"),
                "binds": [
                    {"mesh": document["nodes"][node]["mesh"], "index": i, "weight": 100} for node, i in bound(shape)
                ],
            }
            for name, shape in binds.items()
        ]
        extension, content = "VRM", {
            "specVersion": "0.0",
            "meta": {"title": "Test"},
            "humanoid": {"humanBones": [{"bone": name, "node": node} for name, node in bones.items()]},
            "blendShapeMaster": {"blendShapeGroups": groups},
        }  # fmt: skip
    document |= {"extensionsUsed": [extension], "extensions": {extension: content}}

"""The bundled head made over as other people's characters are, and a measure of its lips that is not the product's."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from lines import during, line

import lipwright
from lipwright.heads import read_head, read_surfaces
from lipwright.heads.body import read_body
from lipwright.heads.gltf.builder import Builder
from lipwright.heads.transforms import decompose
from lipwright.model.rotations import from_vectors, inverse, multiply, to_matrices
from lipwright.motion import Style
from lipwright.rigs.animate import animate
from lipwright.rigs.sheet import posed

BUNDLED = Path(lipwright.__file__).parent / "data" / "head.glb"
MOUTH_ONLY = {"blinks": False, "saccades": False, "brows": False, "nods": False, "acting": 0}
VISEMES = {
    "viseme_PP": {"mouthPressLeft": 0.4, "mouthPressRight": 0.4},
    "viseme_aa": {"jawOpen": 0.4},
    "viseme_E": {"jawOpen": 0.22, "mouthStretchLeft": 0.3, "mouthStretchRight": 0.3},
    "viseme_I": {"jawOpen": 0.12, "mouthSmileLeft": 0.4, "mouthSmileRight": 0.4},
    "viseme_O": {"jawOpen": 0.25, "mouthFunnel": 0.6},
    "viseme_U": {"jawOpen": 0.15, "mouthPucker": 0.9},
}


class Mesh(NamedTuple):
    positions: np.ndarray
    triangles: np.ndarray
    shapes: dict


@cache
def meshes():
    """The face first, so that its vertices keep their numbers in every variant."""
    head = read_head(BUNDLED)
    parts = {head.nodes[surface.node].name: surface for surface in read_surfaces(head)}
    return {
        name: Mesh(parts[name].positions, parts[name].triangles, dict(parts[name].moves))
        for name in ("head", "eyes", "teeth", "tongue")
    }


def mixed(mesh, pose):
    return sum((weight * mesh.shapes[name] for name, weight in pose.items() if name in mesh.shapes), 0 * mesh.positions)


@cache
def marks():
    """Vertices of the face: the middle of each lip, the corners, and the edges of the left eye's lids."""
    positions, _, shapes = meshes()["head"]
    pucker = np.linalg.norm(shapes["mouthPucker"], axis=1) * (np.abs(positions[:, 0]) < 0.0005)
    lips = pucker > 0.25 * pucker.max()
    lips &= positions[:, 2] > positions[lips, 2].max() - 0.015
    lower = shapes["jawOpen"][:, 1] < shapes["jawOpen"][lips, 1].min() / 2
    corners = {side: np.linalg.norm(shapes[f"mouthSmile{side}"], axis=1).argmax() for side in ("Left", "Right")}
    lid, brow = shapes["eyeBlinkLeft"][:, 1].argmin(), shapes["browInnerUp"][:, 1].argmax()
    return {"upper": lips & ~lower, "lower": lips & lower, **corners, "lid": lid, "brow": brow}


def write(path, parts, *, turn=(0, 0, 0), size=1.0, skeleton=None, change=None):
    """`skeleton` has, for each bone in order, its parent, its place, and a function from a mesh's name to its hold."""
    builder = Builder()
    nodes = [{"name": "Scene", "children": [], "rotation": from_vectors(turn).tolist(), "scale": [size] * 3}]
    builder.document |= {"nodes": nodes, "scene": 0, "scenes": [{"nodes": [0]}]}
    world = {None: np.eye(4)}
    for number, (name, (parent, place, _)) in enumerate((skeleton or {}).items(), 1):
        world[name] = np.eye(4)  # no two bones share their axes, as in real skeletons
        world[name][:3] = np.c_[to_matrices(from_vectors(np.sin([number, 2 * number, 3 * number]))), place]
        translation, rotation, _ = decompose(np.linalg.inv(world[parent]) @ world[name])
        nodes[[None, *skeleton].index(parent)].setdefault("children", []).append(number)
        nodes.append({"name": name, "translation": translation.tolist(), "rotation": rotation.tolist()})
    if skeleton:
        inverses = np.array([np.linalg.inv(world[name]).T for name in skeleton], np.float32)
        joints = list(range(1, len(skeleton) + 1))
        builder.add("skins", {"joints": joints, "inverseBindMatrices": builder.add_accessor(inverses)})

    def vectors(values):
        return builder.add_accessor(values.astype(np.float32), bounds=True)

    for name, (positions, triangles, shapes) in parts.items():
        attributes = {"POSITION": vectors(positions)}
        if skeleton:
            holds = np.stack([hold(name) + 0 * positions[:, 0] for _, _, hold in skeleton.values()], axis=1)
            holds = np.c_[holds, np.zeros((len(holds), 4))]
            slots = np.argsort(-holds, axis=1)[:, :4]
            weights = np.take_along_axis(holds, slots, axis=1)
            attributes["JOINTS_0"] = builder.add_accessor((slots * (weights > 0)).astype(np.uint8))
            attributes["WEIGHTS_0"] = vectors(weights / weights.sum(axis=1, keepdims=True))
        primitive = {"attributes": attributes, "indices": builder.add_accessor(triangles.astype(np.uint32).ravel())}
        mesh = {"name": name, "primitives": [primitive]}
        if shapes:
            primitive["targets"] = [{"POSITION": vectors(moves)} for moves in shapes.values()]
            mesh["extras"] = {"targetNames": list(shapes)}
        nodes[0]["children"].append(len(nodes))
        nodes.append({"name": name, "mesh": builder.add("meshes", mesh), **({"skin": 0} if skeleton else {})})
    if change:
        change(builder)
    path.write_bytes(builder.glb())
    return path


def of_shapes(poses=None, *, rename=lambda _mesh, shape: shape, rest=None):
    """The meshes, with shapes that are mixed from the head's own and then renamed."""
    poses = poses or {name: {name: 1} for name in meshes()["head"].shapes}
    return {
        name: Mesh(
            mesh.positions + mixed(mesh, rest or {}),
            mesh.triangles,
            {
                rename(name, shape): moves
                for shape, pose in poses.items()
                if (moves := mixed(mesh, pose)).any() or not pose
            },
        )
        for name, mesh in meshes().items()
    }


def bare(rest=None):
    return {name: mesh._replace(shapes={}) for name, mesh in of_shapes(rest=rest).items()}


def skeleton(*, face=True, flat=False, rename=str):
    """A neck, a head and a jaw; with `face`, also six bones for the lips, and lids, brows and eyes."""
    positions, _, shapes = meshes()["head"]
    lips = positions[marks()["lower"]]
    mouth = lips[lips[:, 1].argmax()]
    jaw = {name: -mixed(mesh, {"jawOpen": 1})[:, 1] for name, mesh in meshes().items()}
    jaw = {
        name: (drop / jaw["head"][marks()["lower"]].max() * (1.1 if name == "head" else 9)).clip(0, 1)
        for name, drop in jaw.items()
    }
    small = {}

    def near(place, reach):
        return np.exp(-np.square(positions - place).sum(axis=1) / reach**2)

    for side, way in (("Left", 1), ("Right", -1)) if face else ():
        lip, corner = np.add(mouth, (0.008 * way, 0, 0)), positions[marks()[side]]
        small[f"UpperLip{side}"] = ("Head", np.add(lip, (0, 0.004, 0)), 0.6 * near(lip, 0.013) * (1 - jaw["head"]))
        small[f"LowerLip{side}"] = (
            "Head" if flat else "Jaw",
            lip - (0, 0.004, 0),
            0.6 * near(lip, 0.013) * jaw["head"],
        )
        small[f"Corner{side}"] = ("Head", corner, 0.8 * near(corner, 0.011))
        ball = meshes()["eyes"].positions[way * meshes()["eyes"].positions[:, 0] > 0]
        drop, rise = -shapes[f"eyeBlink{side}"][:, 1], shapes["browInnerUp"][:, 1] * (way * positions[:, 0] > 0)
        centre = np.r_[ball.mean(axis=0)[:2], ball[:, 2].max() - np.ptp(ball[:, 0]) / 2]
        small[f"Lid{side}"] = ("Head", centre, (drop / drop.max()).clip(0))
        small[f"Brow{side}"] = (
            "Head",
            positions[rise.argmax()],
            0.7 * (rise / rise.max()).clip(0) ** 2 * (drop < 0.001),
        )
    left = (1 - sum((hold for _, _, hold in small.values()), 0)).clip(0) if small else 1
    bones = {
        "Neck": (None, np.add(mouth, (0, -0.09, -0.09)), lambda _: 0),
        "Head": (
            "Neck",
            np.add(mouth, (0, 0, -0.08)),
            lambda name: (1 - jaw[name]) * (left if name == "head" else 1e-6 + (name != "eyes" or not face)),
        ),
        "Jaw": ("Head", np.add(mouth, (0, 0.02, -0.085)), lambda name: jaw[name] * (left if name == "head" else 1)),
        **{
            bone: (parent, place, lambda name, hold=hold: hold if name == "head" else 0)
            for bone, (parent, place, hold) in small.items()
        },
    }
    for side, way in (("Left", 1), ("Right", -1)) if face else ():
        on_side = way * meshes()["eyes"].positions[:, 0] > 0
        bones[f"Eye{side}"] = (
            "Head",
            small[f"Lid{side}"][1],
            lambda name, hold=on_side: hold * 1.0 if name == "eyes" else 0,
        )
    return {rename(name): (parent and rename(parent), place, hold) for name, (parent, place, hold) in bones.items()}


def with_animations(poses, *, keys=2):
    """A change that adds an animation for each pose, which gives some bones a turn and a shift in the scene's space."""

    def change(builder):
        nodes = builder.document["nodes"]
        parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}

        def heading(index):
            return multiply(heading(parents[index]), nodes[index]["rotation"]) if index else np.array([0, 0, 0, 1.0])

        for name, pose in poses.items():
            channels, samplers = [], []
            for index, node in enumerate(nodes):
                if index and "rotation" in node:
                    turn, shift = pose.get(node["name"], np.zeros((2, 3)))
                    above = to_matrices(inverse(heading(parents[index])))
                    rotations = [node["rotation"], multiply(from_vectors(above @ turn), node["rotation"])]
                    places = [node["translation"], node["translation"] + above @ shift]
                    for kind, values in (("rotation", rotations), ("translation", places)):
                        channels.append({"sampler": len(samplers), "target": {"node": index, "path": kind}})
                        times = builder.add_accessor(np.arange(keys, dtype=np.float32), bounds=True)
                        samplers.append({"input": times, "output": builder.add_accessor(np.float32(values[-keys:]))})
            builder.add("animations", {"name": name, "channels": channels, "samplers": samplers})

    return change


def shown(rig, weights, *, turn=(0, 0, 0), size=1.0):
    """The face's vertices on each frame, in millimetres, back in the bundled head's own space."""
    body, count = read_body(rig.head), len(meshes()["head"].positions)
    return (
        np.array([posed(body, rig, row)[:count] for row in weights]) @ to_matrices(from_vectors(turn)) * (1000 / size)
    )


def gaps(frames):
    return frames[:, marks()["upper"], 1].min(axis=1) - frames[:, marks()["lower"], 1].max(axis=1)


def widths(frames):
    return frames[:, marks()["Left"], 0] - frames[:, marks()["Right"], 0]


def assert_speaks(rig, *, rounds=True, **placing):
    """As a viewer would judge it: p, b and m shut, "ah" opens, "oo" is narrower than "ee", and it ends at rest."""
    clip = animate(line(), rig, style=Style(**MOUTH_ONLY))
    gap = gaps(shown(rig, clip.weights, **placing))
    assert max(span.min() for span in during(clip, gap, "PP")) < 0.25
    assert gap.min() > -1.5 and not clip.weights[[0, -1]].any()
    held = animate(line("SIL:1 AA:1 IY:1 UW:1 SIL:1"), rig, style=Style(**MOUTH_ONLY))
    frames = shown(rig, held.weights[[45, 75, 105]], **placing)
    (ah, ee, oo), (_, wide, narrow) = gaps(frames), widths(frames)
    assert 9 < ah < 16 and 1 < ee < ah and 0.5 < oo < ah
    assert not rounds or wide - narrow > 5
    return clip

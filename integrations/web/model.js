// Adds frames to a three.js model or a three-vrm avatar. It imports neither, and works with the objects it is given.

import { BONE_SIZE } from "./runtime.js";

const CEILING = 0.9999; // a whole weight that the page sets must not look like one that was written here
const NO_TURN = [0, 0, 0, 1], NO_MOVE = [0, 0, 0];

/** Something that the page may animate too. It shows what the page last did with it, plus our part. */
class Target {
  #read;
  #write;
  #beneath;
  #written;

  /** `read()` gives its numbers, and `write(beneath, part)` sets it to their sum. */
  constructor(read, write) {
    this.#read = read;
    this.#write = write;
  }

  add(part) {
    const found = this.#read();
    if (!this.#written?.every((value, index) => value === found[index])) this.#beneath = found;
    this.#write(this.#beneath, part);
    this.#written = this.#read();
  }
}

export function bindModel(model, rig) {
  const vrm = [model, model.userData?.vrm].find((it) => it?.expressionManager);
  const root = (vrm ?? model).scene ?? model;
  if (!root.traverse) throw new TypeError("Lipwright: `model` must be a three.js object, a loaded glTF or a VRM.");
  const nodes = [];
  root.traverse((node) => nodes.push(node));

  // three-vrm rewrites the shapes of its expressions on every frame, so those go through its own calls.
  const manager = vrm?.expressionManager;
  const expressions = rig.vrmNames.flatMap((name, index) => {
    if (!name || !manager?.getExpression(name)) return [];
    return [weightTarget(index, () => manager.getValue(name), (weight) => manager.setValue(name, weight))];
  });
  const shapes = rig.shapes.flatMap((name, index) => {
    if (manager && rig.shapeKinds[index] !== "shape") return [];
    const own = nodes.filter((mesh) => [mesh, mesh.parent].some((node) => isCalled(node, rig.meshes[index])));
    // three.js calls a shape by its number if the file has no name for it, or has one where three.js does not look.
    const tries = [[own, name], [own, rig.numbers[index]], [nodes, name]];
    const [meshes, key] = tries.find(([meshes, key]) => meshes.some((mesh) => hasShape(mesh, key))) ?? [[]];
    return meshes.filter((mesh) => hasShape(mesh, key)).map((mesh) => {
      const at = mesh.morphTargetDictionary[key];
      return weightTarget(index, () => mesh.morphTargetInfluences[at], (it) => (mesh.morphTargetInfluences[at] = it));
    });
  });
  const bones = bindBones(nodes, rig);
  // A face of shapes whose head turns, but whose shapes are not found, does not speak.
  if (!expressions.length && !(rig.shapes.length ? shapes : bones).length) {
    throw new Error("Lipwright: this face would not move the model's mouth. Embed it with the model's file as --rig.");
  }

  function show(pose) {
    for (const add of expressions) add(pose?.weights);
    if (expressions.length) manager.update();
    for (const add of shapes) add(pose?.shapes);
    for (const add of bones) add(pose?.bones);
  }
  return { show: (frame) => show(frame.pose), release: () => show(null) };
}

/** Loaders clean names for their animation system, and keep the file's own in `userData`. */
function isCalled(node, name) {
  return Boolean(name) && [node?.userData.name, node?.userData.originalName, node?.name].includes(name);
}

function hasShape(node, name) {
  return Object.hasOwn(node.morphTargetDictionary ?? {}, name);
}

function weightTarget(index, read, write) {
  const target = new Target(
    () => [read()],
    ([beneath], weight) => write(weight ? Math.min(beneath + weight, CEILING) : beneath),
  );
  let last = 0;
  return (weights) => {
    const weight = weights?.[index] ?? 0;
    if (weight || last) target.add(weight);
    last = weight;
  };
}

function bindBones(nodes, rig) {
  const found = [];
  let ownLength = 0, restLength = 0; // which differ if the loader has another unit than the file
  rig.bones.forEach((name, index) => {
    const named = nodes.filter((node) => isCalled(node, name)), first = BONE_SIZE * index;
    const bone = named.find((node) => node.isBone) ?? named[0];
    if (!bone) return;
    found.push([first, bone]);
    ownLength += bone.position.length();
    restLength += Math.hypot(...rig.rests.subarray(first + 4, first + BONE_SIZE));
  });
  return found.map(([first, bone]) => boneTarget(first, bone, restLength ? ownLength / restLength : 1));
}

function boneTarget(first, { quaternion, position }, scale) {
  const part = quaternion.clone();
  const turn = new Target(
    () => quaternion.toArray(),
    (beneath, values) => quaternion.fromArray(beneath).multiply(part.fromArray(values)),
  );
  const move = new Target(
    () => position.toArray(),
    (beneath, values) => position.fromArray(beneath.map((value, axis) => value + scale * values[axis])),
  );
  return (bones) => {
    turn.add(bones?.subarray(first, first + 4) ?? NO_TURN);
    move.add(bones?.subarray(first + 4, first + BONE_SIZE) ?? NO_MOVE);
  };
}

// Plays each .vrma of the JSON file on its avatar in three-vrm, and reports what a viewer would see at each time.
import { readFileSync } from "node:fs";
import { AnimationMixer, LoopOnce, Quaternion, Texture } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { VRMAnimationLoaderPlugin, createVRMAnimationClip } from "@pixiv/three-vrm-animation";
import validator from "gltf-validator";

// Node cannot decode pictures, so every texture is an empty one.
const loader = new GLTFLoader()
  .register(() => ({ name: "no pictures", loadTexture: async () => new Texture() }))
  .register((parser) => new VRMLoaderPlugin(parser))
  .register((parser) => new VRMAnimationLoaderPlugin(parser));
const bytes = (path) => new Uint8Array(readFileSync(path));
const load = (path) => loader.parseAsync(bytes(path).buffer, "");

async function play({ file, avatar, times }) {
  const { vrm } = (await load(avatar)).userData;
  const mixer = new AnimationMixer(vrm.scene);
  const action = mixer.clipAction(createVRMAnimationClip((await load(file)).userData.vrmAnimations[0], vrm));
  action.setLoop(LoopOnce).clampWhenFinished = true;
  const bones = ["neck", "head", "leftEye", "rightEye"].filter((name) => vrm.humanoid.getRawBoneNode(name));
  const turnOf = (name) => vrm.humanoid.getRawBoneNode(name).getWorldQuaternion(new Quaternion());
  const rests = Object.fromEntries(bones.map((name) => [name, turnOf(name).invert()]));
  const seen = {};
  for (const time of times) {
    action.reset().play();
    mixer.setTime(time);
    vrm.update(0);
    const now = Object.fromEntries(bones.map((name) => [name, turnOf(name).multiply(rests[name]).toArray()]));
    vrm.scene.traverse(({ morphTargetDictionary, morphTargetInfluences, material }) => {
      for (const [shape, index] of Object.entries(morphTargetDictionary ?? {})) now[shape] = morphTargetInfluences[index];
      for (const { name, map } of [material ?? []].flat()) if (map) now[`offset of ${name}`] = map.offset.toArray();
    });
    for (const [name, value] of Object.entries(now)) (seen[name] ??= []).push(value);
  }
  const { issues } = await validator.validateBytes(bytes(file));
  return { ...seen, errors: issues.messages.filter(({ severity }) => severity === 0) };
}

const report = {};
for (const [title, what] of Object.entries(JSON.parse(readFileSync(process.argv[1], "utf8")))) {
  report[title] = await play(what);
}
console.log("REPORT " + JSON.stringify(report));

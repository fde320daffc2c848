// Plays each case of the JSON file in three.js, and reports every shape and bone on every frame.
import { readFileSync } from "node:fs";
import { AnimationClip, AnimationMixer, AnimationUtils, LoopOnce, QuaternionKeyframeTrack } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { VRMAnimationLoaderPlugin, createVRMAnimationClip } from "@pixiv/three-vrm-animation";
import validator from "gltf-validator";

const loader = new GLTFLoader()
  .register((parser) => new VRMLoaderPlugin(parser))
  .register((parser) => new VRMAnimationLoaderPlugin(parser));
const bytes = (path) => new Uint8Array(readFileSync(path));
const load = (path) => loader.parseAsync(bytes(path).buffer, "");

async function play({ file, avatar, clip, times, body }) {
  const { issues } = await validator.validateBytes(bytes(file));
  const gltf = await load(file);
  const vrm = avatar && (await load(avatar)).userData.vrm;
  const scene = (vrm || gltf).scene;
  const mixer = new AnimationMixer(scene);
  if (body) {
    AnimationUtils.makeClipAdditive(AnimationClip.findByName(gltf.animations, clip));
    mixer.clipAction(new AnimationClip("body", 9, [new QuaternionKeyframeTrack("Neck.quaternion", [0], body)])).play();
  }
  const action = mixer.clipAction(
    vrm ? createVRMAnimationClip(gltf.userData.vrmAnimations[0], vrm) : gltf.animations.find(({ name }) => name === clip),
  );
  action.setLoop(LoopOnce).clampWhenFinished = true;
  const poses = {};
  for (const time of times) {
    action.reset().play();
    mixer.setTime(time);
    vrm?.expressionManager.update();
    scene.traverse((node) => {
      const note = (part, value) => ((poses[node.userData.name] ??= {})[part] ??= []).push(value);
      if (node.isBone) note("rotation", node.quaternion.toArray());
      if (node.isBone) note("translation", node.position.toArray());
      for (const [shape, index] of Object.entries(node.morphTargetDictionary ?? {})) {
        note(shape, node.morphTargetInfluences[index]);
      }
    });
  }
  const errors = issues.messages.filter(({ severity }) => severity === 0);
  return { poses, errors, names: gltf.animations.map(({ name }) => name) };
}

const report = {};
for (const [title, what] of Object.entries(JSON.parse(readFileSync(process.argv[1], "utf8")))) {
  report[title] = await play(what);
}
console.log("REPORT " + JSON.stringify(report));

// Uses the module in Node as a program would. The arguments are the folder, and a file of float samples at 24 kHz.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";

const folder = pathToFileURL(process.argv[1] + "/");
const { Live, bindModel } = await import(new URL("lipwright.js", folder));
const bytes = (name) => new Uint8Array(readFileSync(new URL(name, folder)));
const samples = new Float32Array(bytes("speech.f32").buffer);
const load = (face, options) => Live.load(new URL(`${face}.lipface`, folder), { sampleRate: 24000, ...options });
const whole = (live) => [...live.push(samples), ...live.flush()];
const refusal = (act) => Promise.resolve().then(act).then(() => "", (error) => error.message);
const report = {};

const live = await Live.load(bytes("hero.lipface"), { sampleRate: 24000, fps: 60 });
report.frames = whole(live);
const pcm = Buffer.from(Int16Array.from(samples, (sample) => sample * 32768).buffer);
const [cut, uncut] = [await load("hero"), await Live.load(`${process.argv[1]}/hero.lipface`, { sampleRate: 24000 })];
report.cut = [];
for (let at = 0; at < pcm.length; at += 777) report.cut.push(...cut.push(pcm.subarray(at, at + 777)));
report.uncut = uncut.push(Int16Array.from(samples, (sample) => sample * 32768));
live.reset();
live.express("smile", 0.7);
report.smiling = live.push(new Float32Array(24000));
report.gentle = whole(await load("hero", { style: { jaw: 0.5 } }));
report.refusals = [
  await refusal(() => live.push(Float32Array.of(0, NaN))),
  await refusal(() => live.push("hello")),
  await refusal(() => live.express("sideways")),
  await refusal(() => load("hero", { style: { jaws: 1 } })),
  await refusal(() => load("hero", { sampleRate: 16 })),
  await refusal(() => Live.load(bytes("hero.lipface").subarray(0, 200))),
  await refusal(() => Live.load(bytes("hero.glb"))),
];

const loader = new GLTFLoader().register((parser) => new VRMLoaderPlugin(parser));
const weight = (mesh, shape) => mesh.morphTargetInfluences[mesh.morphTargetDictionary[shape]];
const gltf = await loader.parseAsync(bytes("hero.glb").buffer, "");
const [head, teeth, jaw] = ["Head", "Teeth", "Jaw"].map((name) => gltf.scene.getObjectByName(name));
head.morphTargetInfluences[head.morphTargetDictionary.mouthSmileLeft] = 0.6;
const look = () => [weight(head, "jawOpen"), weight(teeth, "jawOpen"), weight(head, "mouthSmileLeft"), jaw.rotation.x, jaw.position.y];
const binding = bindModel(gltf, live.rig);
report.model = report.frames.map((frame, index) => {
  if (index >= 100) jaw.rotation.x = 0.5; // from here on, the page's own animation writes the bone too
  binding.show(frame);
  return look();
});
binding.show(report.frames.findLast((frame) => frame.weights.jawOpen > 0.2));
binding.release();
report.released = look();

const hidden = await loader.parseAsync(bytes("hidden.glb").buffer, ""), secret = await load("hidden");
const byNumbers = bindModel(hidden, secret.rig);
report.hidden = Math.max(...whole(secret).map((frame) => (byNumbers.show(frame), weight(hidden.scene.getObjectByName("Head"), "1"))));

report.avatars = {};
for (const name of ["vrm0", "vrm1"]) {
  const { vrm } = (await loader.parseAsync(bytes(`${name}.vrm`).buffer, "")).userData;
  const voice = await load(name), avatar = bindModel(vrm, voice.rig);
  report.avatars[name] = whole(voice).map((frame) => {
    avatar.show(frame);
    vrm.update(1 / 60);
    return [frame.weights.aa ?? frame.weights.a, weight(vrm.scene.getObjectByName("Head"), "Fcl_MTH_A")];
  });
}
const { vrm } = (await loader.parseAsync(bytes("strict.vrm").buffer, "")).userData, smiler = await load("strict");
const strict = bindModel(vrm, smiler.rig), face = vrm.scene.getObjectByName("Head");
const sum = (prefix) => Object.keys(face.morphTargetDictionary).reduce((sum, it) => sum + it.startsWith(prefix) * weight(face, it), 0);
smiler.express("smile");
report.strict = [...whole(smiler), ...smiler.push(new Float32Array(240000))].map((frame) => {
  vrm.lookAt.yaw = 0; // as a page does that aims the eyes on every frame
  vrm.update(1 / 60);
  strict.show(frame);
  return [sum("Fcl_MTH"), sum("Eye_"), sum("Joy"), sum("Blink")];
});
report.refusals.push(await refusal(async () => bindModel(gltf, (await load("vrm1")).rig)));
console.log("REPORT " + JSON.stringify(report));

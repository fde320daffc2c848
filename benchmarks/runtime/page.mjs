// What one voice costs a page: node page.mjs WEB FACE NODE_MODULES SPEECH, where SPEECH is float32 at 48 kHz.
// The peers run as their own worklets and nodes, on stand-ins for the browser's classes.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const RATE = 48000, QUANTUM = 128, FPS = 60;
const [web, face, modules, speechPath] = process.argv.slice(2);
const load = (path) => import(pathToFileURL(path));
const speech = new Float32Array(new Uint8Array(readFileSync(speechPath)).buffer);

const processors = {};
let newestPort;
Object.assign(globalThis, {
  sampleRate: RATE,
  currentTime: 0,
  registerProcessor: (name, kind) => (processors[name] = kind),
  AudioWorkletProcessor: class {
    port = newestPort;
  },
  AudioWorkletNode: class {
    constructor(context, name, options) {
      const far = (newestPort = { postMessage: (data) => this.port.onmessage?.({ data }) });
      this.port = { postMessage: (data) => far.onmessage?.({ data }) };
      this.processor = new processors[name](options);
      this.values = Object.fromEntries(processors[name].parameterDescriptors.map((p) => [p.name, [p.defaultValue]]));
    }
    hear(samples) {
      globalThis.currentTime += samples.length / RATE;
      this.processor.process([[samples]], [], this.values);
    }
  },
});

// Each gives a function for a quantum of sound, and one for a picture.
const players = {
  async Lipwright() {
    const { Live } = await load(`${web}/lipwright.js`);
    const live = await Live.load(readFileSync(face), { sampleRate: RATE, fps: FPS });
    return [(samples) => live.push(samples), () => {}];
  },
  async HeadAudio() {
    const folder = `${modules}/@met4citizen/headaudio`;
    await load(`${folder}/modules/headworklet.mjs`);
    const node = new (await load(`${folder}/modules/headaudio.mjs`)).HeadAudio(), weights = {};
    await node.loadModel(`data:;base64,${readFileSync(`${folder}/dist/model-en-mixed.bin`, "base64")}`);
    node.onvalue = (name, value) => (weights[name] = value);
    return [(samples) => node.hear(samples), () => node.update(1000 / FPS)];
  },
  async wLipSync() {
    await load(`${modules}/wlipsync/dist/audio-processor.js`);
    const { WLipSyncAudioNode } = await load(`${modules}/wlipsync/dist/wlipsync.js`);
    // The package has no profile. This one has the sizes of uLipSync's default, and its values do not affect the cost.
    const row = (shift) => Array.from({ length: 12 }, (_, place) => 2 + Math.sin(place + shift));
    const mfccs = [..."AIUEOS"].map((name, place) => ({ name, values: row(place) }));
    const sizes = { targetSampleRate: 16000, sampleCount: 1024, melFilterBankChannels: 30, mfccDataCount: 16 };
    const profile = { ...sizes, compareMethod: 2, mfccs, means: row(7), stdDevs: row(8) };
    const node = new WLipSyncAudioNode(null, profile, new WebAssembly.Module(readFileSync(`${modules}/wlipsync/dist/wlipsync.wasm`)));
    while (!node.processor.exports) await new Promise(setImmediate);
    return [(samples) => node.hear(samples), () => {}];
  },
};

function percentOfCore([hear, draw], sound) {
  const before = process.cpuUsage();
  for (let at = 0; at + QUANTUM <= sound.length; at += QUANTUM) {
    hear(sound.subarray(at, at + QUANTUM));
    if (at % (RATE / FPS) < QUANTUM) draw();
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e4 / (sound.length / RATE);
}

const results = {};
for (const [name, create] of Object.entries(players)) {
  const player = await create();
  // The first pass of each sound lets the JavaScript engine compile.
  const cost = (sound) => Number([0, 1, 2, 3].map(() => percentOfCore(player, sound)).slice(1).sort((a, b) => a - b)[1].toFixed(3));
  results[name] = { speech: cost(speech), silence: cost(new Float32Array(speech.length)) };
}
console.log(JSON.stringify(results));

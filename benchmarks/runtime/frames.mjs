// Writes every frame's weights as float32: node frames.mjs WEB FACE SPEECH, where SPEECH is float32 at 48 kHz.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [web, face, speech] = process.argv.slice(2);
const { Live } = await import(pathToFileURL(`${web}/lipwright.js`));
const live = await Live.load(readFileSync(face), { sampleRate: 48000, fps: 60 });
const frames = [...live.push(new Float32Array(new Uint8Array(readFileSync(speech)).buffer)), ...live.flush()];
process.stdout.write(new Uint8Array(new Float32Array(frames.flatMap((frame) => Object.values(frame.weights))).buffer));

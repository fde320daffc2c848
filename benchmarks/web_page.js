// For benchmarks/web.py. Each export plays speech.wav in one way, and gives a row for each picture: the second of the
// recording that is heard, the jaw's opening, and the milliseconds that `update` took.
import { attach, createPlayer } from "./lipwright.js";

const FACE = "arkit.lipface", DELAY = 0.1;
const speech = async (context) => context.decodeAudioData(await (await fetch("speech.wav")).arrayBuffer());

function heard(context) {
  const { contextTime, performanceTime } = context.getOutputTimestamp();
  return contextTime + (performance.now() - performanceTime) / 1000;
}

async function watch(face, seconds, clock) {
  const rows = [];
  while (!(clock() > seconds - 0.2)) {
    await new Promise(requestAnimationFrame);
    const before = performance.now();
    rows.push([clock(), face.update().weights.jawOpen, performance.now() - before]);
  }
  face.dispose();
  return rows.filter(([time]) => time > 0);
}

export async function element() {
  const audio = new Audio(URL.createObjectURL(await (await fetch("speech.wav")).blob()));
  const face = await attach(audio, FACE), { context } = face;
  await audio.play();
  // An element's own time is that of the sound that Web Audio has taken from it.
  return watch(face, audio.duration - 0.2, () => audio.currentTime - (context.currentTime - heard(context)) - DELAY);
}

async function played(sourceFor, delay) {
  const context = new AudioContext(), source = new AudioBufferSourceNode(context, { buffer: await speech(context) });
  source.connect(context.destination);
  const face = await attach(sourceFor(source), FACE), start = context.currentTime + 0.3;
  source.start(start);
  return watch(face, source.buffer.duration, () => heard(context) - start - delay);
}

export const node = () => played((source) => source, DELAY);
export const stream = () => played((source) => source.connect(source.context.createMediaStreamDestination()).stream, 0);

export async function player() {
  const face = await createPlayer(FACE, { sampleRate: 24000 }), sound = await speech(face.context);
  for (let at = 0; at < sound.length; at += 2400) face.push(sound.getChannelData(0).subarray(at, at + 2400));
  return watch(face, sound.duration, () => face.position);
}

// Each export uses the module as a page would. It waits for what should come, so a busy machine only takes longer.
// benchmarks/web.py measures how closely the face keeps in step.
import { attach, createPlayer } from "./lipwright.js";

const FACE = "hero.lipface";
const speech = async (context) => context.decodeAudioData(await (await fetch("speech.wav")).arrayBuffer());
const isOpen = ({ weights }) => weights.jawOpen > 0.2;
const isShut = ({ weights, viseme }) => weights.jawOpen < 0.03 && viseme === "sil";

async function until(face, holds) {
  for (const end = performance.now() + 60000; !holds(face.update()); await new Promise(requestAnimationFrame)) {
    if (performance.now() > end) throw new Error(`This never held: ${holds}`);
  }
}

async function follows(face, stop) {
  await until(face, isOpen);
  stop();
  await until(face, isShut);
  face.dispose();
}

export async function node() {
  const context = new AudioContext();
  const source = new AudioBufferSourceNode(context, { buffer: await speech(context), loop: true });
  const connect = source.connect.bind(source), joined = [];
  connect(context.destination);
  source.connect = (next) => (joined.push(next), connect(next));
  const face = await attach(source, FACE);
  source.start();
  await follows(face, () => source.stop());
  source.disconnect(context.destination); // which throws unless the connection is back
  return joined.find((it) => it instanceof DelayNode).delayTime.value;
}

export async function stream() {
  const context = new AudioContext();
  const source = new AudioBufferSourceNode(context, { buffer: await speech(context), loop: true });
  const sent = source.connect(new MediaStreamAudioDestinationNode(context)).stream;
  const [here, there] = [new RTCPeerConnection(), new RTCPeerConnection()];
  here.onicecandidate = ({ candidate }) => there.addIceCandidate(candidate);
  there.onicecandidate = ({ candidate }) => here.addIceCandidate(candidate);
  const arrived = new Promise((resolve) => (there.ontrack = ({ track }) => resolve(track)));
  here.addTrack(sent.getTracks()[0], sent);
  await here.setLocalDescription();
  await there.setRemoteDescription(here.localDescription);
  await there.setLocalDescription();
  await here.setRemoteDescription(there.localDescription);
  source.start();
  await follows(await attach(await arrived, FACE), () => source.stop());
}

export async function microphone() {
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const heard = await navigator.mediaDevices.getUserMedia({ audio });
  await follows(await attach(heard, FACE), () => heard.getTracks()[0].stop());
}

export async function player() {
  const face = await createPlayer(FACE, { sampleRate: 16000 }), report = {};
  const bytes = new Uint8Array(await (await fetch("speech.wav")).arrayBuffer()).subarray(-2 * (await speech(face.context)).length);
  const push = (from, to) => {
    for (let at = from; at < to; at += 3001) face.push(bytes.subarray(at, Math.min(at + 3001, to)));
  };
  const loudness = new AnalyserNode(face.context, { fftSize: 2048 }), wave = new Float32Array(2048);
  const level = () => (loudness.getFloatTimeDomainData(wave), Math.max(...wave));
  face.output.connect(loudness);

  // The chunks stop in the middle of a word, and of a sample.
  push(0, 32001);
  await until(face, (frame) => face.position >= 1 && isShut(frame));
  report.stalledAt = face.position;
  push(32001, bytes.length);
  await face.flush();
  await until(face, (frame) => face.position > bytes.length / 32000 - 1e-6 && isShut(frame));
  report.ended = [face.position, face.playing];

  for (let count = 0; count < 20; count++) push(0, bytes.length);
  await until(face, (frame) => isOpen(frame) && level() > 0.02);
  report.reached = face.interrupt();
  await until(face, (frame) => isShut(frame) && level() === 0);
  report.interrupted = [face.position, face.playing];

  await face.express("smile", 1, 1.5);
  for (let count = 0; count < 20; count++) push(0, bytes.length);
  await until(face, ({ weights }) => weights.cheekSquintLeft > 0.15 && weights.mouthSmileLeft > 0.3);
  report.smiledAt = face.position;
  await until(face, isOpen);
  report.refusal = await face.express("sideways").catch((error) => error.message);
  face.dispose();
  return report;
}

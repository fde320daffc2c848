// A face that follows sound that the page already has: a media element, a Web Audio node or a MediaStream.

import { Face, heardTime, keepRunning } from "./face.js";
import { LOOKAHEAD } from "./runtime.js";

const MICROPHONE_GATE = -50; // decibels of full scale
const ON_THE_WAY = 0.05; // seconds, beside the look-ahead, from the tap to the picture

// An element can be given to Web Audio only once, and from then on it is heard only through its node.
const elementNodes = new WeakMap();
// Each node that plays through a delay, which all the faces that follow it share.
const delays = new WeakMap();
let sharedContext;

export async function attach(source, file, { context, play, ...settings } = {}) {
  if (source instanceof HTMLMediaElement && source.srcObject instanceof MediaStream) source = source.srcObject;
  if (source instanceof MediaStreamTrack) source = new MediaStream([source]);
  if (![HTMLMediaElement, MediaStream, AudioNode].some((kind) => source instanceof kind)) {
    throw new TypeError("Lipwright: attach takes an <audio> or <video> element, an AudioNode or a MediaStream.");
  }
  const borrowed = source.context ?? context;
  context = source.context ?? elementNodes.get(source)?.context ?? context ?? (sharedContext ??= new AudioContext());
  if (!context.audioWorklet) throw new Error("Lipwright: attach needs a page served over HTTPS or from localhost.");
  await context.audioWorklet.addModule(new URL("./tap.js", import.meta.url));

  const microphone = source instanceof MediaStream && source.getAudioTracks().some((it) => it.getSettings().groupId);
  const { port1, port2 } = new MessageChannel();
  let delay = 0;
  const face = new Face(context, (ahead) => (microphone && !delay ? null : heardTime(context) + ahead - delay));
  await face.start(file, { ...(microphone && { gate: MICROPHONE_GATE }), ...settings }, port1);

  try {
    const node = nodeOf(source, context, face.signal);
    const tap = new AudioWorkletNode(context, "lipwright-tap", {
      numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit",
    });
    tap.port.postMessage(port2, [port2]);
    node.connect(tap);
    face.signal.addEventListener("abort", () => {
      disconnects(node, tap);
      tap.port.postMessage(null);
    });
    if (play !== false) delay = holdBack(node, (settings.lookahead ?? LOOKAHEAD) + ON_THE_WAY, play, face.signal);
  } catch (error) {
    face.dispose();
    throw error;
  }
  if (!borrowed) keepRunning(context, face.signal);
  return face;
}

function nodeOf(source, context, signal) {
  if (source instanceof AudioNode) return source;
  if (source instanceof MediaStream) {
    // Chromium gives Web Audio none of a WebRTC stream's sound unless an element plays it too.
    const element = Object.assign(new Audio(), { muted: true, srcObject: source });
    element.play().catch(() => {});
    signal.addEventListener("abort", () => (element.srcObject = null));
    return context.createMediaStreamSource(source);
  }
  const address = new URL(source.currentSrc || source.src, location.href);
  if (/^https?:/.test(address) && address.origin !== location.origin && source.crossOrigin === null) {
    // The browser would silence the element, with no error.
    throw new Error(`Lipwright: ${address} is on another origin. Give its element crossorigin="anonymous".`);
  }
  if (!elementNodes.has(source)) {
    elementNodes.set(source, context.createMediaElementSource(source));
    elementNodes.get(source).connect(context.destination);
    source.addEventListener("play", () => context.resume());
  }
  return elementNodes.get(source);
}

/** Delays a node's way to the speakers, so that the face has time to follow, and gives the seconds of that delay. */
function holdBack(node, seconds, play, signal) {
  const { context } = node;
  if (!delays.has(node)) {
    const wasPlaying = disconnects(node, context.destination);
    if (!wasPlaying && !play) return 0;
    const line = new DelayNode(context, { delayTime: seconds });
    node.connect(line).connect(context.destination);
    delays.set(node, { line, seconds, wasPlaying, faces: 0 });
  }
  const delay = delays.get(node);
  delay.faces++;
  signal.addEventListener("abort", () => {
    if (--delay.faces) return;
    delays.delete(node);
    delay.line.disconnect();
    if (disconnects(node, delay.line) && delay.wasPlaying) node.connect(context.destination);
  });
  return delay.seconds;
}

/** Whether there was such a connection. Web Audio has no other way to ask. */
function disconnects(node, destination) {
  try {
    node.disconnect(destination);
    return true;
  } catch {
    return false;
  }
}

// Runs one voice, off the main thread and off the audio thread.

import { NOW, Voice } from "./runtime.js";

const CAPACITY = 4; // seconds that the runtime holds; more waits in `backlog`
const HIDDEN = 1000; // milliseconds without a picture, after which the page is taken to be hidden

let voice;
let backlog = []; // of sound, where null marks the end of a reply
let origin = 0; // for sound from a tap: the time of its first sample, on the audio context's clock
let lastPicture = -Infinity;

const commands = {
  async start({ module, bytes, settings, tap }) {
    voice = await Voice.create(module, bytes, { ...settings, capacity: CAPACITY });
    if (tap) tap.onmessage = ({ data }) => hear(data);
    return voice.rig;
  },

  push({ sound, position }) {
    backlog.push(sound);
    drain(performance.now() - lastPicture > HIDDEN ? position : 0);
  },

  reset() {
    backlog = [];
    voice.reset();
  },

  express({ name, intensity, at }) {
    voice.express(name, intensity, at);
  },

  update({ elapsed, position }) {
    lastPicture = performance.now();
    position = position === null ? NOW : Math.max(position - origin, 0);
    drain(position);
    voice.update(elapsed, position);
    return voice.pose();
  },
};

/** Moves the backlog into the voice. Sound that was heard while no picture was drawn is passed over to make room. */
function drain(position) {
  for (let roomMadeAt; backlog.length; ) {
    const [sound] = backlog;
    if (sound) sound.samples = voice.push(sound.samples, sound);
    if (sound ? !sound.samples.length : voice.flush()) backlog.shift();
    else if (position < voice.pushed - CAPACITY / 2 || roomMadeAt === voice.pushed) return;
    else voice.update(0, Math.min(position, (roomMadeAt = voice.pushed)));
  }
}

function hear(sound) {
  if (voice.push(sound.samples, sound).length) voice.reset(); // full, so nobody is looking
  origin = sound.end - voice.pushed;
}

onmessage = async ({ data }) => {
  try {
    const result = await commands[data.command](data);
    if (data.id) postMessage({ id: data.id, result });
  } catch (error) {
    postMessage({ id: data.id, error });
  }
};

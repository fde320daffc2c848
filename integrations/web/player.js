// Plays chunks of PCM from a speech service. The face gets each chunk before it is heard, so nothing is held back.

import { Face, heardTime, keepRunning } from "./face.js";
import { checkRange, Pcm } from "./runtime.js";

const BUFFER = 0.1; // seconds for which the first chunk waits, so that the next ones can be a little late
const SOONEST = 0.01; // seconds ahead of the audio thread at which a chunk can still be joined to the last one
const FADE = 0.005; // seconds; a voice that is cut off at once clicks

export async function createPlayer(file, { sampleRate, channels = 1, buffer = BUFFER, ...settings } = {}) {
  const pcm = new Pcm(sampleRate, channels);
  checkRange("buffer", buffer, 0.02, 10);
  // A context at the stream's own rate joins chunks exactly. At another rate, each would be resampled by itself.
  return new Player(new AudioContext({ sampleRate }), pcm, buffer).start(file, settings);
}

class Player extends Face {
  #pcm;
  #buffer;
  #gain;
  #sources = new Set();
  #runs = []; // of sound with no gap. Each counts samples: its start on the context, its start in the sound, its length
  #pushed = 0;
  #listeners = [];

  constructor(context, pcm, buffer) {
    super(context, (ahead) => this.#positionAt(heardTime(context) + ahead));
    this.#pcm = pcm;
    this.#buffer = buffer;
    this.output = new GainNode(context);
    this.output.connect(context.destination);
    this.#begin();
    keepRunning(context, this.signal);
    this.signal.addEventListener("abort", () => {
      this.#settle();
      context.close();
    });
  }

  get position() {
    return this.#positionAt(heardTime(this.context));
  }

  get playing() {
    return this.#sources.size > 0;
  }

  push(chunk) {
    const samples = this.#pcm.read(chunk), { rate, channels } = this.#pcm, length = samples.length / channels;
    const at = this.#pushed / rate;
    if (!length) return at;
    const sound = new AudioBuffer({ length, numberOfChannels: channels, sampleRate: rate });
    for (let channel = 0; channel < channels; channel++) {
      const data = sound.getChannelData(channel);
      for (let index = 0; index < length; index++) data[index] = samples[index * channels + channel];
    }
    const source = new AudioBufferSourceNode(this.context, { buffer: sound });
    source.connect(this.#gain);
    source.onended = () => this.#sources.delete(source) && !this.playing && this.#settle();
    source.start(this.#place(length) / rate);
    this.#sources.add(source);
    // A view would take its whole buffer to the worker.
    this.send({ command: "push", sound: { samples: samples.slice(), rate, channels }, position: this.position });
    return at;
  }

  flush() {
    this.#pcm.clear();
    this.send({ command: "push", sound: null, position: this.position });
    return new Promise((resolve) => (this.playing ? this.#listeners.push(resolve) : resolve()));
  }

  interrupt() {
    const { position } = this, gain = this.#gain, now = this.context.currentTime;
    gain.gain.setTargetAtTime(0, now, FADE);
    for (const source of this.#sources) source.stop(now + 6 * FADE);
    setTimeout(() => gain.disconnect(), 1000);
    this.#begin();
    this.#settle();
    this.send({ command: "reset" });
    return position;
  }

  #begin() {
    this.#pcm.clear();
    this.#sources.clear();
    this.#runs = [];
    this.#pushed = 0;
    this.#gain = new GainNode(this.context);
    this.#gain.connect(this.output);
  }

  /** The sample of the context at which the next chunk starts. One that is late begins a new run. */
  #place(length) {
    const { rate } = this.#pcm, now = this.context.currentTime;
    let run = this.#runs.at(-1);
    if (!run || run.start + run.length < (now + SOONEST) * rate) {
      this.#runs = this.#runs.slice(-8);
      this.#runs.push((run = { start: Math.ceil((now + this.#buffer) * rate), first: this.#pushed, length: 0 }));
    }
    run.length += length;
    this.#pushed += length;
    return run.start + run.length - length;
  }

  /** Between runs, the position stands still. */
  #positionAt(time) {
    const { rate } = this.#pcm, run = this.#runs.findLast(({ start }) => start <= time * rate);
    return run ? (run.first + Math.min(time * rate - run.start, run.length)) / rate : 0;
  }

  #settle() {
    for (const resolve of this.#listeners.splice(0)) resolve();
  }
}

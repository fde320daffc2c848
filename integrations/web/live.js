// Python's Live: sound goes in, and the frames that it completes come out, on the calling thread.

import { bytesOf, compile, frameOf, Pcm, Voice } from "./runtime.js";

const CAPACITY = 2; // seconds; a longer push is taken in parts

export class Live {
  #voice;
  #pcm;

  static async load(face, { sampleRate = 16000, channels = 1, ...settings } = {}) {
    const pcm = new Pcm(sampleRate, channels);
    const [module, bytes] = await Promise.all([compile(), bytesOf(face)]);
    return new Live(await Voice.create(module, bytes, { ...settings, capacity: CAPACITY }), pcm);
  }

  constructor(voice, pcm) {
    if (!(voice instanceof Voice)) throw new TypeError("Lipwright: use `await Live.load(face)`.");
    this.#voice = voice;
    this.#pcm = pcm;
    this.rig = voice.rig;
  }

  push(chunk) {
    const frames = [];
    for (let left = this.#pcm.read(chunk); left.length; this.#take(frames)) left = this.#voice.push(left, this.#pcm);
    return frames;
  }

  flush() {
    this.#pcm.clear();
    this.#voice.flush();
    return this.#take([]);
  }

  reset() {
    this.#pcm.clear();
    this.#voice.reset();
  }

  express(name, intensity, at) {
    this.#voice.express(name, intensity, at ?? undefined);
  }

  #take(frames) {
    while (this.#voice.next()) frames.push(frameOf(this.rig, this.#voice.pose()));
    return frames;
  }
}

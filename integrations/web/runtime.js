// The calls of lipwright.h, in WebAssembly. Each Voice has an instance of its own, so the garbage collector frees it.

export const NOW = -1;
export const LOOKAHEAD = 0.05;
export const BONE_SIZE = 7; // a quaternion and a vector

const LISTS = {
  controls: 0, shapes: 3, meshes: 4, shapeKinds: 5, bones: 6, expressions: 8, visemes: 9, vrmNames: 11, numbers: 13,
};
const SCRATCH_BYTES = 1 << 16; // for samples and names on their way in
const MAX_CHANNELS = 64;
const UNKNOWN_NAME = -7;

let compiled;

/** The compiled runtime, which all voices share. */
export function compile() {
  compiled ??= bytesOf(new URL("./lipwright.wasm", import.meta.url)).then((bytes) => WebAssembly.compile(bytes));
  compiled.catch(() => (compiled = undefined)); // so that a download that failed is tried again
  return compiled;
}

/** A file's bytes, from its URL, from its path in Node, or as they are. */
export async function bytesOf(source) {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (typeof source !== "string" && !(source instanceof URL)) {
    throw new TypeError("Lipwright: give the URL of a .lipface file, or its bytes.");
  }
  if (globalThis.process?.versions?.node && !globalThis.document && !/^(https?|data|blob):/.test(source)) {
    const files = "node:fs/promises"; // in a variable, so that bundlers leave it alone
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ files);
    return readFile(/^file:/.test(source) ? new URL(source) : source);
  }
  const reply = await fetch(source);
  if (!reply.ok) throw new Error(`Lipwright: cannot load ${source}: status ${reply.status}. Check the URL.`);
  return new Uint8Array(await reply.arrayBuffer());
}

export function checkRange(name, value, low, high, { whole = false } = {}) {
  if (typeof value !== "number" || !(value >= low && value <= high) || (whole && value % 1)) {
    throw new RangeError(`Lipwright: ${name} is ${value}. Give a ${whole ? "whole " : ""}number from ${low} to ${high}.`);
  }
}

/** Turns chunks into whole frames of samples. Bytes are 16-bit and little-endian, and may be cut anywhere. */
export class Pcm {
  #left = new Uint8Array();

  constructor(sampleRate, channels) {
    checkRange("sampleRate", sampleRate, 4000, 768000, { whole: true });
    checkRange("channels", channels, 1, MAX_CHANNELS, { whole: true });
    this.rate = sampleRate;
    this.channels = channels;
  }

  read(chunk) {
    if (chunk instanceof ArrayBuffer || chunk instanceof Uint8Array) chunk = this.#join(new Uint8Array(chunk));
    let samples = chunk;
    if (chunk instanceof Int16Array) {
      samples = new Float32Array(chunk);
      for (let at = 0; at < samples.length; at++) samples[at] /= 32768;
    } else {
      if (Array.isArray(chunk) || chunk instanceof Float64Array) samples = new Float32Array(chunk);
      if (!(samples instanceof Float32Array)) {
        throw new TypeError("Lipwright: give samples as a Float32Array, an Int16Array, or bytes of 16-bit PCM.");
      }
      let sum = 0;
      for (let at = 0; at < samples.length; at++) sum += samples[at];
      if (!Number.isFinite(sum)) throw new RangeError("Lipwright: the samples are NaN or infinite in places.");
    }
    if (samples.length % this.channels) {
      throw new RangeError(`Lipwright: ${samples.length} samples do not divide among ${this.channels} channels.`);
    }
    return samples;
  }

  clear() {
    this.#left = new Uint8Array();
  }

  #join(bytes) {
    const all = new Uint8Array(this.#left.length + bytes.length);
    all.set(this.#left);
    all.set(bytes, this.#left.length);
    const whole = all.length - (all.length % (2 * this.channels));
    this.#left = all.slice(whole);
    return new Int16Array(all.buffer, 0, whole / 2);
  }
}

export class Voice {
  #calls;
  #voice;
  #scratch;

  static async create(module, bytes, settings) {
    return new Voice((await WebAssembly.instantiate(module)).exports, bytes, settings);
  }

  constructor(calls, bytes, { fps = 60, lookahead = LOOKAHEAD, capacity, style = {}, gate }) {
    checkRange("fps", fps, 1, 240);
    checkRange("lookahead", lookahead, 0.01, 0.5);
    this.#calls = calls;
    this.#scratch = calls.malloc(SCRATCH_BYTES);
    const copy = calls.malloc(bytes.length + 1);
    if (!copy) throw new Error("Lipwright: the file is too large to be a .lipface.");
    new Uint8Array(calls.memory.buffer).set(bytes, copy);
    const face = this.#created(calls.lipwright_face_create(copy, bytes.length, this.#scratch));
    calls.free(copy);
    this.#voice = this.#created(calls.lipwright_voice_create(face, fps, lookahead, capacity, this.#scratch));
    const names = (list) =>
      Array.from({ length: calls.lipwright_face_count(face, list) }, (_, index) =>
        this.#text(calls.lipwright_face_name(face, list, index)),
      );
    this.rig = Object.fromEntries(Object.entries(LISTS).map(([key, list]) => [key, names(list)]));
    this.rig.rests = this.#floats(calls.lipwright_face_bones(face), BONE_SIZE * this.rig.bones.length);
    for (const [name, value] of Object.entries({ ...style, ...(gate != null && { gate }) })) this.#set(name, value);
  }

  /** Seconds of sound since the start or the last reset. */
  get pushed() {
    return this.#calls.lipwright_voice_pushed(this.#voice);
  }

  /** Gives the samples for which there was no room. */
  push(samples, { rate, channels }) {
    while (samples.length) {
      const frames = Math.floor(Math.min(samples.length, SCRATCH_BYTES / 4) / channels);
      new Float32Array(this.#calls.memory.buffer, this.#scratch).set(samples.subarray(0, frames * channels));
      const taken = this.#check(this.#calls.lipwright_voice_push(this.#voice, this.#scratch, frames, channels, rate));
      samples = samples.subarray(taken * channels);
      if (taken < frames) break;
    }
    return samples;
  }

  /** Gives false if there was no room for the mark. */
  flush() {
    return this.#calls.lipwright_voice_flush(this.#voice) >= 0;
  }

  reset() {
    this.#calls.lipwright_voice_reset(this.#voice);
  }

  express(name, intensity = 1, at = NOW) {
    checkRange("intensity", intensity, 0, 1);
    const result = this.#calls.lipwright_voice_express(this.#voice, this.#name(name), intensity, at);
    if (result === UNKNOWN_NAME) {
      throw new Error(`Lipwright: there is no expression "${name}". Choose from ${this.rig.expressions.join(", ")}.`);
    }
    this.#check(result, `the expression "${name}"`);
  }

  next() {
    return this.#calls.lipwright_voice_next(this.#voice) > 0;
  }

  update(elapsed, position) {
    this.#calls.lipwright_voice_update(this.#voice, elapsed, position);
  }

  /** A copy of the latest frame, as plain arrays. */
  pose() {
    const calls = this.#calls, voice = this.#voice, rig = this.rig;
    return {
      time: calls.lipwright_voice_time(voice),
      viseme: calls.lipwright_voice_viseme(voice),
      weights: this.#floats(calls.lipwright_voice_weights(voice), rig.controls.length),
      shapes: this.#floats(calls.lipwright_voice_shapes(voice), rig.shapes.length),
      bones: this.#floats(calls.lipwright_voice_bones(voice), BONE_SIZE * rig.bones.length),
    };
  }

  #set(name, value) {
    const field = name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
    const result =
      typeof value === "string"
        ? this.#calls.lipwright_voice_choose(this.#voice, this.#name(field), this.#name(value, 1))
        : this.#calls.lipwright_voice_set(this.#voice, this.#name(field), Number(value));
    this.#check(result, `${name} = ${value}`);
  }

  #created(pointer) {
    if (!pointer) this.#check(new Int32Array(this.#calls.memory.buffer, this.#scratch, 1)[0]);
    return pointer;
  }

  #check(result, subject) {
    if (result >= 0) return result;
    const cause = this.#text(this.#calls.lipwright_error_text(result));
    throw new Error(`Lipwright: ${subject ? `${subject}: ` : ""}${cause}`);
  }

  #floats(pointer, count) {
    return new Float32Array(this.#calls.memory.buffer, pointer, count).slice();
  }

  #text(pointer) {
    const bytes = new Uint8Array(this.#calls.memory.buffer, pointer);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  /** Copies a name into one half of the scratch memory. */
  #name(text, half = 0) {
    const room = new Uint8Array(this.#calls.memory.buffer, this.#scratch + (half * SCRATCH_BYTES) / 2, SCRATCH_BYTES / 2);
    room[new TextEncoder().encodeInto(String(text), room.subarray(0, -1)).written] = 0;
    return room.byteOffset;
  }
}

/** A pose as users get it, with names. Its arrays stay out of JSON and out of the console's first look. */
export function frameOf(rig, pose) {
  const weights = { ...(rig.blank ??= Object.fromEntries(rig.controls.map((name) => [name, 0.5]))) };
  for (let index = 0; index < pose.weights.length; index++) weights[rig.controls[index]] = pose.weights[index];
  return Object.defineProperty({ time: pose.time, viseme: rig.visemes[pose.viseme], weights }, "pose", { value: pose });
}

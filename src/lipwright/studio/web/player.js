// The recording and the playhead.

import { clamp } from "lipwright/data";

const WAV_HEADER = 44;
const PEAK_SAMPLES = 64;
const SNIPPET_SECONDS = 0.09;

export class Player {
  time = 0;
  duration = 0;
  looping = false;
  range = null; // the marked span, which playing stays within
  playing = false;
  #audio = new Audio();
  #context;
  #snippet;
  #request;

  constructor(changed, failed) {
    Object.assign(this, { changed, failed });
    // Frames stop in a hidden tab while the sound goes on, so these keep the loop going there.
    this.#audio.ontimeupdate = this.#audio.onended = () => this.#follow();
  }

  /** `wav` is 16-bit mono, as Python writes it. */
  load(wav, duration) {
    this.pause();
    URL.revokeObjectURL(this.#audio.src);
    this.#audio.src = URL.createObjectURL(new Blob([wav], { type: "audio/wav" }));
    this.rate = new DataView(wav).getUint32(24, true);
    this.samples = new Int16Array(wav, WAV_HEADER);
    this.peaks = new Uint16Array(Math.ceil(this.samples.length / PEAK_SAMPLES));
    const { samples, peaks } = this;
    for (let index = 0; index < samples.length; index++) {
      const block = (index / PEAK_SAMPLES) | 0;
      peaks[block] = Math.max(peaks[block], Math.abs(samples[index]));
    }
    this.loudest = this.peaks.reduce((a, b) => Math.max(a, b), 1);
    Object.assign(this, { duration, time: 0, range: null });
  }

  /** The loudest sample between two times, from 0 to 1. */
  peak(start, end) {
    const first = Math.floor((start * this.rate) / PEAK_SAMPLES);
    const last = Math.min(Math.floor((end * this.rate) / PEAK_SAMPLES), this.peaks.length - 1);
    let peak = 0;
    for (let block = first; block <= last; block++) if (this.peaks[block] > peak) peak = this.peaks[block];
    return peak / this.loudest;
  }

  get speed() {
    return this.#audio.playbackRate;
  }

  set speed(speed) {
    this.#audio.defaultPlaybackRate = this.#audio.playbackRate = speed;
    this.changed();
  }

  get #bounds() {
    return this.range ?? { start: 0, end: this.duration };
  }

  play() {
    const { start, end } = this.#bounds;
    this.playing = true;
    this.seek(this.time < start || this.time >= end - 0.005 ? start : this.time);
    this.#audio.play().catch((error) => {
      if (error.name === "AbortError") return; // paused before it began
      this.pause();
      this.failed(`The browser would not play the sound: ${error.message}`);
    });
    this.#follow();
  }

  pause() {
    this.playing = false;
    this.#audio.pause();
    this.changed();
  }

  seek(time) {
    this.time = clamp(time, 0, this.duration);
    if (this.playing) this.#audio.currentTime = this.time;
    this.changed();
  }

  /** Stop at `time`, and let a moment of it be heard. */
  scrub(time) {
    this.pause();
    this.seek(time);
    const first = Math.round(this.time * this.rate);
    const part = this.samples.subarray(first, first + Math.round(SNIPPET_SECONDS * this.rate));
    if (!part.length) return;
    this.#context ??= new AudioContext();
    const buffer = this.#context.createBuffer(1, part.length, this.rate);
    const fade = (index) => Math.min(1, (10 * index) / part.length, (10 * (part.length - index)) / part.length);
    buffer.copyToChannel(
      Float32Array.from(part, (sample, index) => (sample / 32768) * fade(index)),
      0,
    );
    this.#snippet?.stop();
    this.#snippet = new AudioBufferSourceNode(this.#context, { buffer });
    this.#snippet.connect(this.#context.destination);
    this.#snippet.start();
  }

  #follow() {
    cancelAnimationFrame(this.#request);
    if (!this.playing) return;
    const { end } = this.#bounds;
    this.time = this.#audio.ended ? end : Math.min(this.#audio.currentTime, end);
    if (this.time < end) this.#request = requestAnimationFrame(() => this.#follow());
    else if (this.looping && end - this.#bounds.start > 0.01) this.play();
    else this.pause();
    this.changed();
  }
}

// The main thread's side of a voice that runs in the worker.

import { bindModel } from "./model.js";
import { bytesOf, compile, frameOf } from "./runtime.js";

const GESTURES = ["pointerup", "keydown", "touchend"];
const LONGEST_PICTURE = 0.05; // seconds

export class Face {
  #worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  #waiting = new Map();
  #asked = 0;
  #position;
  #binding;
  #frame;
  #posing = false;
  #interruptions = 0;
  #lastPosed = performance.now();
  #lastShown = performance.now();
  #disposal = new AbortController();

  /** `position(ahead)` gives the second of the sound that will be heard so many seconds from now, or null for the newest. */
  constructor(context, position) {
    this.context = context;
    this.#position = position;
    this.#worker.onmessage = ({ data: { id, result, error } }) => {
      const { resolve, reject = reportError } = this.#waiting.get(id) ?? {};
      this.#waiting.delete(id);
      if (error) reject(error);
      else resolve(result);
    };
    this.#worker.onerror = ({ message = "Serve its whole folder from the page's own origin." }) => {
      for (const { reject } of this.#waiting.values()) reject(new Error(`Lipwright: worker.js does not run. ${message}`));
    };
  }

  /** Aborted by `dispose`. */
  get signal() {
    return this.#disposal.signal;
  }

  async start(face, { model, style, ...settings }, tap) {
    try {
      const [module, bytes] = await Promise.all([compile(), bytesOf(face)]);
      // Each face gets its own seed, so that a crowd does not blink together.
      settings.style = { seed: Math.floor(Math.random() * 2 ** 24), ...style };
      this.rig = await this.#ask({ command: "start", module, bytes, settings, tap }, tap ? [tap] : []);
      this.#binding = model && bindModel(model, this.rig);
      this.#frame = frameOf(this.rig, await this.#ask({ command: "update", elapsed: 0, position: 0 }));
    } catch (error) {
      this.dispose();
      throw error;
    }
    return this;
  }

  /** Shows the pose that was asked for at the last call, and asks for the next picture's. */
  update() {
    const now = performance.now(), interruptions = this.#interruptions;
    if (this.signal.aborted) return this.#frame;
    if (!this.#posing) {
      const position = this.#position(Math.min((now - this.#lastShown) / 1000, LONGEST_PICTURE));
      this.#posing = true;
      this.#ask({ command: "update", elapsed: (now - this.#lastPosed) / 1000, position }).then((pose) => {
        this.#posing = false;
        if (interruptions === this.#interruptions) this.#frame = frameOf(this.rig, pose);
      });
      this.#lastPosed = now;
    }
    this.#lastShown = now;
    this.#binding?.show(this.#frame);
    return this.#frame;
  }

  express(name, intensity, at) {
    return this.#ask({ command: "express", name, intensity, at: at ?? undefined });
  }

  dispose() {
    this.#disposal.abort();
    this.#worker.terminate();
    this.#binding?.release();
  }

  send(message) {
    this.#interruptions += message.command === "reset";
    this.#worker.postMessage(message);
  }

  #ask(message, transfer = []) {
    this.#worker.postMessage({ ...message, id: ++this.#asked }, transfer);
    return new Promise((resolve, reject) => this.#waiting.set(this.#asked, { resolve, reject }));
  }
}

/** The moment, on a context's clock, of the sound that leaves the speakers now. */
export function heardTime(context) {
  const { contextTime, performanceTime } = context.getOutputTimestamp();
  if (context.state !== "running" || !performanceTime) return context.currentTime;
  return Math.min(contextTime + (performance.now() - performanceTime) / 1000, context.currentTime);
}

/** Browsers keep a context silent until the user has touched the page. */
export function keepRunning(context, signal) {
  const resume = () => context.state !== "closed" && context.resume();
  for (const gesture of GESTURES) addEventListener(gesture, resume, { capture: true, signal });
  resume();
}

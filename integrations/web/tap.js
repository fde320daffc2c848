// On the audio thread: copies the sound that it is given to the worker, and does no other work.

const BLOCK = 512; // samples in a message: about 10 ms

registerProcessor(
  "lipwright-tap",
  class extends AudioWorkletProcessor {
    #worker;
    #open = true;
    #block = new Float32Array(BLOCK);
    #filled = 0;

    constructor() {
      super();
      this.port.onmessage = ({ data }) => (this.#open = Boolean((this.#worker = data)));
    }

    process([[samples]]) {
      // A source that has ended gives no samples. Silence keeps the voice's time equal to the context's.
      const count = samples?.length ?? 128;
      for (let at = 0; at < count; at++) {
        this.#block[this.#filled++] = samples ? samples[at] : 0;
        if (this.#filled < BLOCK) continue;
        const end = currentTime + (at + 1) / sampleRate;
        this.#worker?.postMessage({ samples: this.#block, rate: sampleRate, channels: 1, end });
        this.#filled = 0;
      }
      return this.#open;
    }
  },
);

// Runs on the audio thread, and hands the microphone's sound to the page in pieces.

const PIECE_SECONDS = 0.02;

class Capture extends AudioWorkletProcessor {
  #samples = [];

  process([[channel = []]]) {
    this.#samples.push(...channel);
    if (this.#samples.length >= PIECE_SECONDS * sampleRate)
      this.port.postMessage(Float32Array.from(this.#samples.splice(0)));
    return true;
  }
}

registerProcessor("capture", Capture);

// What Python sends, in the shapes that the page works with. A span is any object with a `start` and an `end`.

export const boot = JSON.parse(document.getElementById("data").textContent);
export const SILENCE = "SIL";
const SPAN_LISTS = ["phones", "words", "expressions", "notes"];

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const rounded = (seconds) => Math.round(seconds * 1e6) / 1e6;
export const isDoubtful = (phone) => phone.confidence < boot.doubtful && phone.phoneme !== SILENCE;

export function decode(base64, Type = Uint8Array) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Type(bytes.buffer);
}

function mapSpans(timeline, convert) {
  return { ...timeline, ...Object.fromEntries(SPAN_LISTS.map((name) => [name, timeline[name].map(convert)])) };
}

/** From the JSON of a timeline file, and back to its text. */
export const readTimeline = (file) =>
  mapSpans(file, ({ start_time: start, duration, ...rest }) => ({ ...rest, start, end: rounded(start + duration) }));
const stored = ({ start, end, ...rest }) => ({ ...rest, start_time: start, duration: rounded(end - start) });
export const writeTimeline = (timeline) => JSON.stringify(mapSpans(timeline, stored));

/** The index of the first of the ordered spans that ends after `time`. */
export function firstAfter(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The index of the span that holds `time`, or -1. */
export function indexAt(spans, time) {
  const index = firstAfter(spans, time);
  return spans[index]?.start <= time ? index : -1;
}

/** Baked curves, a byte for each weight, played as an engine plays them: in a straight line from frame to frame. */
export class Curves {
  constructor({ names, weights }, fps) {
    Object.assign(this, { names, fps, bytes: decode(weights) });
    this.frames = this.bytes.length / names.length;
    this.highest = names.map((_, column) => {
      let highest = 0;
      for (let frame = 0; frame < this.frames; frame++) highest = Math.max(highest, this.weight(frame, column));
      return highest;
    });
  }

  weight(frame, column) {
    return this.bytes[Math.min(frame, this.frames - 1) * this.names.length + column] / 255;
  }

  at(time) {
    const frame = Math.floor(time * this.fps + 1e-6);
    const share = Math.max(time * this.fps - frame, 0);
    const between = (column) => this.weight(frame, column) * (1 - share) + this.weight(frame + 1, column) * share;
    return Float32Array.from(this.names, (_, column) => between(column));
  }
}

// What Python sends, in the shapes that the page works with. A span is any object with a `start` and an `end`.

export const boot = JSON.parse(document.getElementById("data").textContent);
export const SILENCE = "SIL";
/** The lanes of spans that a person places: expressions, and one for each kind of direction. */
export const PLACED = ["expressions", ...boot.directions];

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const rounded = (seconds) => Math.round(seconds * 1e6) / 1e6;
export const isDoubtful = (phone) => phone.confidence < boot.doubtful && phone.phoneme !== SILENCE;

/** The frame that shows at a time, counted from 0. It forgives a time that a file has rounded. */
export const frameAt = (time, fps) => Math.floor(time * fps + 1e-3);
/** Rounded down, so that a span from here holds the frame, and a span up to here does not. */
export const timeOfFrame = (frame, fps) => Math.floor((frame / fps) * 1e6 + 1e-4) / 1e6;

function mapSpans(timeline, convert) {
  const mapped = Object.entries(timeline).map(([key, value]) => [
    key,
    Array.isArray(value) ? value.map(convert) : value,
  ]);
  return Object.fromEntries(mapped);
}

/** From the JSON of a timeline file. Each kind of direction gets a list of its own. */
export function readTimeline(file) {
  const timed = ({ start_time: start, duration, ...rest }) => ({ ...rest, start, end: rounded(start + duration) });
  const { directions, ...timeline } = mapSpans(file, timed);
  const lane = (kind) => directions.filter((direction) => direction.kind === kind).reduce(placed, []);
  return { turns: [], ...timeline, ...Object.fromEntries(boot.directions.map((kind) => [kind, lane(kind)])) };
}

/** The text of a timeline's file. */
export function writeTimeline(timeline) {
  const file = { ...timeline, directions: boot.directions.flatMap((kind) => timeline[kind]) };
  for (const kind of boot.directions) delete file[kind];
  const stored = ({ start, end, ...rest }) => ({ ...rest, start_time: start, duration: rounded(end - start) });
  return JSON.stringify(mapSpans(file, stored));
}

/** The ordered spans with others in place of all that lay from `start` to `end`. */
export function replaced(spans, { start, end }, ...others) {
  const before = spans.map((span) => (span.end > start ? { ...span, end: start } : span));
  const after = spans.map((span) => (span.start < end ? { ...span, start: end } : span));
  return [...before, ...others, ...after].filter((span) => span.end > span.start);
}

/** The spans of a lane never overlap: a new one trims those that it covers. */
export const placed = (spans, span) =>
  spans.at(-1)?.end > span.start ? replaced(spans, span, span) : [...spans, span];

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

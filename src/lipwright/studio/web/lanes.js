// Paints the timeline's lanes. Only what is in view is visited, so a long recording costs no more than a short one.

import { SILENCE, boot, firstAfter, frameAt, isDoubtful } from "lipwright/data";

const CURVE_HEIGHT = 14;
const CURVE_COLOURS = ["#5fd0c0", "#f08a9b", "#8fb4ff", "#d6c26b", "#c59bf5"];
const GAP = 2;
const FRAME_TICKS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000];
const TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600];
const LEAST_FULL_WEIGHT = 0.3; // each curve fills its row, but one that hardly moves must look so
const INK = "#0b2622";

const styles = getComputedStyle(document.documentElement);
const names = ["back", "panel", "raised", "line", "text", "quiet", "accent", "doubt", "wave", "vowel", "mood"];
const colour = Object.fromEntries(names.map((name) => [name, styles.getPropertyValue(`--${name}`).trim()]));
const vowels = new Set(boot.vowels);

export function clockText(seconds, decimals) {
  const whole = Number(seconds.toFixed(decimals));
  return `${Math.floor(whole / 60)}:${(whole % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0")}`;
}

/** The lanes from the top, each with its `name`, `title`, `top` and `height`. One of directions shows once it has any. */
export function lanesOf({ timeline, flat, actor }) {
  const capital = (name) => name[0].toUpperCase() + name.slice(1);
  const directed = boot.directions.filter((kind) => kind !== "drawing" && timeline[kind].length);
  const curve = (title, column) => ({ name: "curve", title, column, height: CURVE_HEIGHT, ink: CURVE_COLOURS[column] });
  const lanes = [
    { name: "ruler", title: flat ? "Frames" : "", height: 18 },
    { name: "sound", title: "Sound", height: 42 },
    ...(timeline.turns.length ? [{ name: "turns", title: "Others speak", height: 16 }] : []),
    { name: "words", title: "Words", height: 23 },
    { name: "phones", title: "Phones", height: 26 },
    { name: "expressions", title: "Expressions", height: 19 },
    ...directed.map((name) => ({ name, title: capital(name), height: 17 })),
    ...(flat ? [{ name: "drawing", title: "Drawings", height: 28 }] : actor.face.curves.map(curve)),
  ];
  let next = 0;
  return lanes.map((lane) => ({ ...lane, top: (next += lane.height + GAP) - lane.height - GAP }));
}

const percent = (share) => `${Math.round(100 * share)}%`;
const way = (degrees, more, less) => (degrees ? `${Math.abs(degrees)}° ${degrees > 0 ? more : less}` : "");

/** The label, fill and ink of a span. */
function lookOf(lane, span, now, { scale }, face) {
  const lit = now ? colour.accent : colour.text;
  switch (lane) {
    case "turns":
      return [span.speaker, colour.panel, colour.quiet];
    case "words":
      return now ? [span.text, colour.accent, INK] : [span.text, colour.raised, colour.text];
    case "phones":
      if (span.phoneme === SILENCE) return ["", "#1a1e25", colour.quiet];
      if (isDoubtful(span))
        return [span.phoneme + ((span.end - span.start) * scale > 28 ? "?" : ""), colour.doubt, INK];
      return [span.phoneme, vowels.has(span.phoneme) ? colour.vowel : colour.raised, lit];
    case "expressions":
      return [`${span.name} ${percent(span.intensity)}`, colour.mood, colour.text];
    case "cues":
      return [span.drawing, colour.raised, lit];
    case "drawing":
      return [face.mouths[span.drawing]?.drawing ?? span.drawing, colour.mood, lit];
    case "glance":
      return [`${way(span.left, "left", "right")} ${way(span.up, "up", "down")}`.trim() || "ahead", colour.mood, lit];
    default:
      return [percent(span.strength), colour.mood, lit];
  }
}

/** `view` has the `lanes`, the width and height, `x(time)`, `time(x)` and the `scale` in pixels a second. */
export function paint(pen, view, { player, timeline, actor, flat, selection, selected }) {
  const { animation, face } = actor;
  pen.fillStyle = colour.back;
  pen.fillRect(0, 0, view.width, view.height);
  pen.textBaseline = "middle";
  ruler(pen, view, player.duration, flat ? frameTicks(view, face.fps) : clockTicks(view));

  pen.font = `500 12px ${styles.fontFamily}`;
  pen.textAlign = "center";
  const now = (span) => span.start <= player.time + 1e-6 && player.time + 1e-6 < span.end;
  const look = (name) => (span) => lookOf(name, span, now(span), view, face);
  for (const lane of view.lanes) {
    const { name } = lane;
    if (name === "drawing") boxes(pen, view, lane, animation.cues(view.time(0), view.time(view.width)), look("cues"));
    if (name === "sound") waveform(pen, view, lane, player);
    else if (name === "curve") curveLine(pen, view, lane, animation);
    else if (name !== "ruler") boxes(pen, view, lane, timeline[name], look(name));
    if (name === selection?.lane) outline(pen, view, lane, selected);
  }

  const band = ({ start, end }) => pen.fillRect(view.x(start), 0, (end - start) * view.scale, view.height);
  pen.fillStyle = `${colour.accent}26`;
  if (player.range) band(player.range);
  pen.fillStyle = "#ffffff1c";
  const frame = frameAt(player.time, face.fps);
  if (flat) band({ start: frame / face.fps, end: (frame + 1) / face.fps });
  pen.fillStyle = "white";
  const x = Math.round(view.x(player.time));
  pen.fillRect(x, 0, 1, view.height);
  pen.fill(new Path2D(`M${x - 4.5} 0h10l-5 7z`));
}

function clockTicks({ scale }) {
  const step = TICKS.find((tick) => tick * scale >= 80) ?? TICKS.at(-1);
  return { step, origin: 0, text: (time) => clockText(time, step < 0.1 ? 2 : step < 1 ? 1 : 0) };
}

/** Frames count from 1, so the round numbers lie a frame early. */
function frameTicks({ scale }, fps) {
  const frames = FRAME_TICKS.find((tick) => (tick / fps) * scale >= 40) ?? FRAME_TICKS.at(-1);
  return { step: frames / fps, origin: -1 / fps, text: (time) => frameAt(time, fps) + 1 };
}

function ruler(pen, view, duration, { step, origin, text }) {
  const last = Math.min(view.time(view.width), duration);
  pen.font = `10px ${styles.fontFamily}`;
  pen.textAlign = "left";
  for (let tick = Math.max(Math.floor(view.time(0) / step), 0); origin + tick * step <= last; tick++) {
    const time = Math.max(origin + tick * step, 0);
    const x = Math.round(view.x(time));
    pen.fillStyle = `${colour.line}80`;
    pen.fillRect(x, 0, 1, view.height);
    pen.fillStyle = colour.quiet;
    pen.fillText(text(time), x + 6, 10);
  }
}

function waveform(pen, view, { top, height }, player) {
  pen.fillStyle = colour.wave;
  for (let x = Math.max(Math.ceil(view.x(0)), 0); x < Math.min(view.width, view.x(player.duration)); x++) {
    const size = Math.max(player.peak(Math.max(view.time(x), 0), view.time(x + 1)) * (height - 4), 1);
    pen.fillRect(x, top + (height - size) / 2, 1, size);
  }
}

function boxes(pen, view, { top, height }, spans, look) {
  let painted = -Infinity;
  for (let index = firstAfter(spans, view.time(0)); index < spans.length; index++) {
    const span = spans[index];
    const [left, right] = [Math.max(view.x(span.start), -8), Math.min(view.x(span.end), view.width + 8)];
    if (left > view.width) break;
    const [label, fill, ink] = look(span);
    if (right < painted + 1 && fill !== colour.doubt) continue; // many spans to a pixel
    painted = right;
    pen.fillStyle = fill;
    if (right - left < 8) {
      pen.fillRect(left, top, Math.max(right - left - 1, 1), height);
      continue;
    }
    pen.beginPath();
    pen.roundRect(left + 1, top, right - left - 2, height, 4);
    pen.fill();
    pen.fillStyle = ink;
    const room = right - left - 4;
    if (pen.measureText(label).width < 1.5 * room) pen.fillText(label, (left + right) / 2, top + height / 2 + 1, room);
  }
}

function outline(pen, view, { top, height }, { start, end }) {
  const [left, width] = [view.x(start), (end - start) * view.scale];
  pen.fillStyle = "#ffffff14";
  const sound = view.lanes.find(({ name }) => name === "sound");
  pen.fillRect(left, sound.top, width, sound.height);
  pen.strokeStyle = "white";
  pen.lineWidth = 1.5;
  pen.beginPath();
  pen.roundRect(left + 1, top, Math.max(width - 2, 1), height, 4);
  pen.stroke();
}

function curveLine(pen, view, { top, height, column, ink }, { curves, highest, fps }) {
  const stride = Math.ceil((2 * fps) / view.scale); // frames to a point, so that points are 2 pixels apart
  const first = Math.max(Math.floor((view.time(0) * fps) / stride), 0) * stride;
  const last = Math.min(view.time(view.width) * fps + stride, curves.frames - 1);
  const [floor, rise] = [top + height, height / Math.max(highest[column], LEAST_FULL_WEIGHT)];
  pen.fillStyle = `${ink}b0`;
  pen.beginPath();
  pen.moveTo(view.x(first / fps), floor);
  for (let frame = first; frame <= last; frame += stride) {
    let weight = 0;
    for (let within = 0; within < stride; within++) weight = Math.max(weight, curves.weight(frame + within, column));
    pen.lineTo(view.x(frame / fps), floor - 0.5 - rise * weight);
  }
  pen.lineTo(view.x(last / fps), floor);
  pen.fill();
}

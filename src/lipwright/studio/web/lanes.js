// Paints the timeline's lanes. Only what is in view is visited, so a long recording costs no more than a short one.

import { SILENCE, boot, firstAfter, isDoubtful } from "studio/data";

export const LANES = {
  ruler: { top: 0, height: 20, title: "" },
  sound: { top: 20, height: 54, title: "Sound" },
  words: { top: 76, height: 24, title: "Words" },
  phones: { top: 103, height: 28, title: "Phones" },
  expressions: { top: 134, height: 20, title: "Expressions" },
  curves: { top: 158, height: 16, title: "" }, // of each curve
};
export const HEIGHT = 244;
export const CURVE_COLOURS = ["#5fd0c0", "#f08a9b", "#8fb4ff", "#d6c26b", "#c59bf5"];
const DRAWINGS = { top: 158, height: 24 }; // a 2D mouth has these in place of curves
const TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600];
const LEAST_FULL_WEIGHT = 0.3; // each curve fills its row, but one that hardly moves must look so
const INK = "#0b2622";

const styles = getComputedStyle(document.documentElement);
const names = ["back", "raised", "line", "text", "quiet", "accent", "doubt", "wave", "vowel", "mood"];
const colour = Object.fromEntries(names.map((name) => [name, styles.getPropertyValue(`--${name}`).trim()]));
const vowels = new Set(boot.vowels);

export function clockText(seconds, decimals) {
  const whole = Number(seconds.toFixed(decimals));
  return `${Math.floor(whole / 60)}:${(whole % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0")}`;
}

/** `view` has the width, `x(time)`, `time(x)` and the `scale` in pixels a second. */
export function paint(pen, view, { player, timeline, curves, cues, selection }) {
  pen.fillStyle = colour.back;
  pen.fillRect(0, 0, view.width, HEIGHT);
  pen.textBaseline = "middle";
  if (player.range) {
    pen.fillStyle = `${colour.accent}26`;
    pen.fillRect(view.x(player.range.start), 0, (player.range.end - player.range.start) * view.scale, HEIGHT);
  }
  ruler(pen, view, player.duration);
  waveform(pen, view, player);
  if (curves) curveLines(pen, view, curves);

  const now = (span) => span.start <= player.time && player.time < span.end;
  const looks = {
    words: (word) => (now(word) ? [word.text, colour.accent, INK] : [word.text, colour.raised, colour.text]),
    phones: (phone) => {
      if (phone.phoneme === SILENCE) return ["", "#1a1e25", colour.quiet];
      if (isDoubtful(phone))
        return [phone.phoneme + ((phone.end - phone.start) * view.scale > 28 ? "?" : ""), colour.doubt, INK];
      return [
        phone.phoneme,
        vowels.has(phone.phoneme) ? colour.vowel : colour.raised,
        now(phone) ? colour.accent : colour.text,
      ];
    },
    expressions: ({ name, intensity }) => [`${name} ${Math.round(100 * intensity)}%`, colour.mood, colour.text],
  };
  pen.font = `500 12px ${styles.fontFamily}`;
  pen.textAlign = "center";
  for (const [lane, look] of Object.entries(looks)) boxes(pen, view, LANES[lane], timeline[lane], look);
  if (!curves)
    boxes(pen, view, DRAWINGS, cues, (cue) => [cue.drawing, colour.raised, now(cue) ? colour.accent : colour.text]);
  if (selection) outline(pen, view, LANES[selection.lane], timeline[selection.lane][selection.index]);

  pen.fillStyle = "white";
  const x = Math.round(view.x(player.time));
  pen.fillRect(x, 0, 1, HEIGHT);
  pen.fill(new Path2D(`M${x - 4.5} 0h10l-5 7z`));
}

function ruler(pen, view, duration) {
  const step = TICKS.find((tick) => tick * view.scale >= 80) ?? TICKS.at(-1);
  const last = Math.min(view.time(view.width), duration);
  pen.font = `10px ${styles.fontFamily}`;
  pen.textAlign = "left";
  for (let tick = Math.max(Math.floor(view.time(0) / step), 0); tick * step <= last; tick++) {
    const x = Math.round(view.x(tick * step));
    pen.fillStyle = `${colour.line}80`;
    pen.fillRect(x, 0, 1, HEIGHT);
    pen.fillStyle = colour.quiet;
    pen.fillText(clockText(tick * step, step < 0.1 ? 2 : step < 1 ? 1 : 0), x + 7, 11);
  }
}

function waveform(pen, view, player) {
  const { top, height } = LANES.sound;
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
  pen.fillRect(left, LANES.sound.top, width, LANES.sound.height);
  pen.strokeStyle = "white";
  pen.lineWidth = 1.5;
  pen.beginPath();
  pen.roundRect(left + 1, top, Math.max(width - 2, 1), height, 4);
  pen.stroke();
}

function curveLines(pen, view, curves) {
  const { top, height } = LANES.curves;
  const stride = Math.ceil((2 * curves.fps) / view.scale); // frames to a point, so that points are 2 pixels apart
  const first = Math.max(Math.floor((view.time(0) * curves.fps) / stride), 0) * stride;
  const last = Math.min(view.time(view.width) * curves.fps + stride, curves.frames - 1);
  for (let column = 0; column < curves.names.length; column++) {
    const floor = top + (column + 1) * height;
    const rise = (height - 1) / Math.max(curves.highest[column], LEAST_FULL_WEIGHT);
    pen.fillStyle = `${CURVE_COLOURS[column]}b0`;
    pen.beginPath();
    pen.moveTo(view.x(first / curves.fps), floor);
    for (let frame = first; frame <= last; frame += stride) {
      let weight = 0;
      for (let within = 0; within < stride; within++) weight = Math.max(weight, curves.weight(frame + within, column));
      pen.lineTo(view.x(frame / curves.fps), floor - 0.5 - rise * weight);
    }
    pen.lineTo(view.x(last / curves.fps), floor);
    pen.fill();
  }
}

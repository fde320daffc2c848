// A line's frames for one face, as Python baked them. The editor fills them in piece by piece.

import { frameAt } from "lipwright/data";
import { decodeWeights } from "lipwright/wire";

/** A weight for each frame and control. */
class Curves {
  constructor(frames, columns) {
    Object.assign(this, { frames, columns, values: new Float32Array(frames * columns) });
  }

  take(first, base64) {
    const weights = decodeWeights(base64);
    this.values.set(weights.subarray(0, Math.max(this.frames - first, 0) * this.columns), first * this.columns);
  }

  weight(frame, column) {
    return this.values[Math.min(frame, this.frames - 1) * this.columns + column];
  }
}

export class Animation {
  /** For each frame, the 2D `drawing` and the `layers` that show it. */
  shots = [];
  hasPoses = false;

  constructor({ fps, controls, curves }, seconds) {
    this.fps = fps;
    this.frames = Math.ceil(seconds * fps - 1e-6) + 1;
    this.poses = new Curves(this.frames, controls);
    this.curves = new Curves(this.frames, curves.length);
    this.highest = curves.map(() => 0);
  }

  take({ first, poses, curves, highest, shots, shown }) {
    if (poses !== undefined) {
      this.poses.take(first, poses);
      this.curves.take(first, curves);
      this.highest = this.highest.map((before, column) => Math.max(before, highest[column]));
      this.hasPoses = true;
    }
    shown?.forEach((shot, frame) => (this.shots[first + frame] = shots[shot]));
  }

  /** As an engine plays it: in a straight line from frame to frame. */
  poseAt(time) {
    if (!this.hasPoses) return null;
    const { poses } = this;
    const frame = frameAt(time, this.fps);
    const share = Math.max(time * this.fps - frame, 0);
    const between = (column) => poses.weight(frame, column) * (1 - share) + poses.weight(frame + 1, column) * share;
    return Float32Array.from({ length: poses.columns }, (_, column) => between(column));
  }

  shotAt(time) {
    return this.shots[Math.min(frameAt(time, this.fps), this.frames - 1)];
  }

  /** The runs of one drawing that lie between two times, each whole. */
  cues(from, to) {
    const { shots, fps } = this;
    const cues = [];
    let first = Math.max(frameAt(from, fps), 0);
    while (shots[first] && shots[first - 1]?.drawing === shots[first].drawing) first--;
    for (let next = first; first < this.frames && first / fps <= to; first = next) {
      const drawing = shots[first]?.drawing;
      while (next < this.frames && shots[next]?.drawing === drawing) next++;
      if (drawing) cues.push({ drawing, start: first / fps, end: next / fps });
    }
    return cues;
  }
}

// The timeline's view: scrolling, zoom and the pointer.

import { clamp, frameAt, indexAt } from "lipwright/data";
import { $, drag, element, fill } from "lipwright/dom";
import { lanesOf, paint } from "lipwright/lanes";
import { touches } from "lipwright/touch";

const MARGIN = 12;
const READABLE_SCALE = 260; // pixels a second at which most phones' names fit
const MAX_SCALE = 3000;

export class TimelineView {
  scale = READABLE_SCALE;
  lanes = [];
  /** The editor's say over the pointer: a `cursor`, the `lane` and `spans` that it holds, and `start(event)`; or null. */
  handleAt = () => null;
  #scroller = $("scroller");
  #canvas = $("lanes");
  #touch;

  constructor(viewer) {
    this.viewer = viewer;
    new ResizeObserver(() => this.zoom(1)).observe(this.#scroller);
    this.#scroller.onscroll = viewer.changed;
    this.#scroller.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.#touch = touches(this.#canvas, {
      tap: (event) => this.pick(this.place(event)),
      swipe: (across) => (this.#scroller.scrollLeft -= across),
      pinch: (factor, clientX) => this.zoom(factor, clientX - this.#canvas.getBoundingClientRect().left),
    });
    this.#canvas.onpointerdown = (event) => this.#press(event);
    this.#canvas.onpointermove = (event) => {
      if (!event.buttons) this.#canvas.style.cursor = this.handleAt(this.place(event))?.cursor ?? "";
    };
    this.#canvas.ondblclick = (event) => {
      const { lane, index, time } = this.place(event);
      const span = lane === "drawing" ? viewer.actor.animation.cues(time, time)[0] : viewer.timeline[lane]?.[index];
      if (span) viewer.audition(span);
    };
  }

  get width() {
    return this.#scroller.clientWidth;
  }

  /** The span of time that is in sight. */
  get shown() {
    const { time, width } = this.#view;
    return { start: time(0), end: time(width) };
  }

  /** The mapping between time and the canvas as it stands. Asking the scroller for each point would be slow. */
  get #view() {
    const { scale, width, lanes } = this;
    const origin = MARGIN - this.#scroller.scrollLeft;
    const height = lanes.length && lanes.at(-1).top + lanes.at(-1).height + 2;
    return { scale, width, height, lanes, x: (time) => origin + time * scale, time: (x) => (x - origin) / scale };
  }

  /** The time under the pointer, the lane, and the index of the span there or -1. */
  place({ clientX, clientY }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    const time = this.#view.time(clientX - left);
    const lane = this.lanes.findLast((lane) => lane.top <= clientY - top)?.name;
    return { time, lane, index: indexAt(this.viewer.timeline?.[lane] ?? [], time) };
  }

  /** What a click does: it moves the playhead, and selects what is there. */
  pick({ time, lane, index }) {
    const { viewer } = this;
    const { range } = viewer.player;
    if (range && (time < range.start || time > range.end)) viewer.mark(0, 0);
    viewer.goTo(lane === "drawing" ? frameAt(time, viewer.fps) / viewer.fps : time);
    if (index >= 0 && lane !== "turns") viewer.select(lane, index);
    viewer.dispatchEvent(new CustomEvent("pick", { detail: lane }));
  }

  reset() {
    this.scale = READABLE_SCALE;
    this.zoom(1);
    this.#scroller.scrollLeft = 0;
  }

  /** Scale about a point of the canvas, by default the playhead. The line always fills the width. */
  zoom(factor, x = clamp(this.#view.x(this.viewer.player.time), 0, this.width)) {
    const { duration } = this.viewer.player;
    if (!duration) return;
    const time = this.#view.time(x);
    this.scale = Math.max(Math.min(this.scale * factor, MAX_SCALE), (this.width - 2 * MARGIN) / duration);
    $("track").style.width = `${Math.floor(duration * this.scale + 2 * MARGIN)}px`;
    this.#scroller.scrollLeft = MARGIN + time * this.scale - x;
    this.viewer.changed();
  }

  reveal(time) {
    const x = this.#view.x(time);
    if (x < 0 || x > this.width) this.#scroller.scrollLeft += x - 0.15 * this.width;
  }

  draw() {
    this.#arrange(lanesOf(this.viewer));
    const view = this.#view;
    const [width, height] = [view.width, view.height].map((side) => Math.round(side * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) {
      Object.assign(this.#canvas, { width, height });
      Object.assign(this.#canvas.style, { width: `${view.width}px`, height: `${view.height}px` });
    }
    const pen = this.#canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    paint(pen, view, this.viewer);
  }

  #arrange(lanes) {
    if (JSON.stringify(lanes) === JSON.stringify(this.lanes)) return;
    this.lanes = lanes;
    const label = ({ title, top, height, ink = "" }) => {
      const made = element("div", { title }, title);
      Object.assign(made.style, { top: `${top}px`, lineHeight: `${height}px`, color: ink });
      return made;
    };
    fill($("legend"), lanes.map(label));
  }

  #wheel(event) {
    event.preventDefault();
    const x = event.clientX - this.#canvas.getBoundingClientRect().left;
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 150), x);
    else this.#scroller.scrollLeft += event.deltaX + event.deltaY;
  }

  #press(event) {
    if (event.button) return;
    const { viewer } = this;
    const place = this.place(event);
    const timeOf = (moved) => clamp(this.place(moved).time, 0, viewer.player.duration);
    const handle = this.handleAt(place);
    // A finger swipes, except on the ruler and on what it has selected before.
    const holdsSelection =
      handle && handle.lane === viewer.selection?.lane && handle.spans.includes(viewer.selection.index);
    if (event.pointerType === "touch" && !(event.isPrimary && (place.lane === "ruler" || holdsSelection))) {
      this.#touch(event);
    } else if (event.shiftKey) {
      const anchor = timeOf(event);
      viewer.mark(anchor, anchor);
      drag(event, (moved) => viewer.mark(Math.min(anchor, timeOf(moved)), Math.max(anchor, timeOf(moved))));
    } else if (handle) {
      handle.start(event);
    } else {
      this.pick(place);
      drag(event, (moved) => viewer.player.scrub(timeOf(moved)));
    }
  }
}

// The timeline's view: scrolling, zoom and the pointer.

import { clamp, indexAt } from "studio/data";
import { $, drag, element, fill } from "studio/dom";
import { CURVE_COLOURS, HEIGHT, LANES, paint } from "studio/lanes";

const MARGIN = 12;
const READABLE_SCALE = 260; // pixels a second at which most phones' names fit
const MAX_SCALE = 3000;

export class TimelineView {
  scale = READABLE_SCALE;
  /** The editor's say over the pointer: for a place, a `cursor` and a `start(event)`, or null. */
  handleAt = () => null;
  #scroller = $("scroller");
  #canvas = $("lanes");

  constructor(viewer) {
    this.viewer = viewer;
    new ResizeObserver(() => this.zoom(1)).observe(this.#scroller);
    this.#scroller.onscroll = viewer.changed;
    this.#scroller.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.#canvas.onpointerdown = (event) => this.#press(event);
    this.#canvas.onpointermove = (event) => {
      if (!event.buttons) this.#canvas.style.cursor = this.handleAt(this.place(event))?.cursor ?? "";
    };
    this.#canvas.ondblclick = (event) => {
      const { lane, index } = this.place(event);
      if (index >= 0) viewer.audition(viewer.timeline[lane][index]);
    };
    this.#canvas.style.height = `${HEIGHT}px`;
  }

  get width() {
    return this.#scroller.clientWidth;
  }

  /** The mapping between time and the canvas as it stands. Asking the scroller for each point would be slow. */
  get #view() {
    const { scale, width } = this;
    const origin = MARGIN - this.#scroller.scrollLeft;
    return { scale, width, x: (time) => origin + time * scale, time: (x) => (x - origin) / scale };
  }

  /** The time under the pointer, the lane, and the index of the span there or -1. */
  place({ clientX, clientY }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    const time = this.#view.time(clientX - left);
    const lane = Object.keys(LANES).findLast((name) => LANES[name].top <= clientY - top);
    return { time, lane, index: indexAt(this.viewer.timeline?.[lane] ?? [], time) };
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
    if (x < 0 || x > this.width - MARGIN) this.#scroller.scrollLeft += x - 0.15 * this.width;
  }

  label(curveNames) {
    const label = (text, top, color = "") => {
      const made = element("div", { title: text }, text);
      Object.assign(made.style, { top: `${top}px`, color });
      return made;
    };
    fill($("legend"), [
      ...Object.values(LANES)
        .filter(({ title }) => title)
        .map(({ title, top, height }) => label(title, top + height / 2 - 7)),
      ...curveNames.map((name, index) =>
        label(name, LANES.curves.top + 4 + LANES.curves.height * index, CURVE_COLOURS[index]),
      ),
    ]);
  }

  draw() {
    const view = this.#view;
    const [width, height] = [view.width, HEIGHT].map((side) => Math.round(side * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) {
      Object.assign(this.#canvas, { width, height }).style.width = `${view.width}px`;
    }
    const pen = this.#canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    paint(pen, view, this.viewer);
  }

  #wheel(event) {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 150), event.offsetX);
    else this.#scroller.scrollLeft += event.deltaX + event.deltaY;
  }

  #press(event) {
    if (event.button) return;
    const { viewer } = this;
    const place = this.place(event);
    const timeOf = (moved) => clamp(this.place(moved).time, 0, viewer.player.duration);
    const handle = this.handleAt(place);
    if (event.shiftKey) {
      const anchor = timeOf(event);
      viewer.mark(anchor, anchor);
      drag(event, (moved) => viewer.mark(Math.min(anchor, timeOf(moved)), Math.max(anchor, timeOf(moved))));
    } else if (handle) {
      handle.start(event);
    } else {
      const { range } = viewer.player;
      if (range && (place.time < range.start || place.time > range.end)) viewer.mark(0, 0);
      if (place.lane === "phones" && place.index >= 0) viewer.select("phones", place.index);
      viewer.player.scrub(place.time);
      drag(event, (moved) => viewer.player.scrub(timeOf(moved)));
    }
  }
}

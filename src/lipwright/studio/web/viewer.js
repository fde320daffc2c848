// What is on show, and the one place that redraws it. The preview is a viewer alone; the editor drives one.

import { Curves, SILENCE, boot, firstAfter, indexAt, isDoubtful, readTimeline } from "studio/data";
import { $, complain, onNextFrame } from "studio/dom";
import { Player } from "studio/player";
import { Stage } from "studio/stage";
import { TimelineView } from "studio/timeline";
import { connectTransport, drawTransport } from "studio/transport";
import { Words } from "studio/words";

const SHORTEST_RANGE = 0.02;

export class Viewer extends EventTarget {
  fps = boot.fps;
  timeline = null;
  selection = null; // a lane, and an index in it
  live = null; // a pose from the microphone, shown in place of the line's
  changed = onNextFrame(() => this.#draw());
  player = new Player(this.changed, complain);
  stage = new Stage(this.changed);
  view = new TimelineView(this);
  words = new Words(this);

  static async create() {
    const viewer = new Viewer();
    connectTransport(viewer);
    await viewer.stage.load();
    return viewer;
  }

  open({ name, timeline, animation }, wav) {
    document.title = `${name} · Lipwright`;
    $("name").textContent = name;
    this.selection = null;
    this.show(readTimeline(timeline));
    this.animate(animation);
    this.player.load(wav, timeline.duration);
    this.view.reset();
  }

  show(timeline) {
    this.timeline = timeline;
    this.doubts = timeline.phones.filter(isDoubtful).length;
    if (this.selection && !timeline[this.selection.lane][this.selection.index]) this.selection = null;
    this.changed();
  }

  animate({ face, curves, cues }) {
    this.face = face && new Curves(face, this.fps);
    this.curves = curves && new Curves(curves, this.fps);
    this.cues = cues.map(([drawing, start, end]) => ({ drawing, start, end }));
    this.view.label(this.curves?.names ?? ["Drawings"]);
    this.changed();
  }

  select(lane, index) {
    this.selection = index >= 0 ? { lane, index } : null;
    this.dispatchEvent(new Event("select"));
    this.changed();
  }

  goTo(time) {
    this.player.scrub(time);
    this.view.reveal(this.player.time);
  }

  /** Mark a range to play, loop or edit. An empty one clears the mark. */
  mark(start, end) {
    this.player.range = end - start >= SHORTEST_RANGE ? { start, end } : null;
    this.changed();
  }

  audition({ start, end }) {
    this.mark(start, end);
    this.player.seek(start);
    this.player.play();
  }

  #pose() {
    const { time } = this.player;
    const { phones } = this.timeline;
    const { drawing } = this.cues[firstAfter(this.cues, time + 1e-6)] ?? this.cues.at(-1);
    const phoneme = phones[indexAt(phones, time)]?.phoneme ?? SILENCE;
    const label = this.stage.flat ? drawing : phoneme === SILENCE ? "" : phoneme;
    return { weights: this.face?.at(time), drawing, label };
  }

  #draw() {
    if (this.live || this.timeline) this.stage.draw(this.live ?? this.#pose());
    if (!this.timeline) return;
    const { time, playing } = this.player;
    if (playing) this.view.reveal(time);
    this.view.draw();
    this.words.draw(this.timeline, time);
    drawTransport(this);
  }
}

// What is on show, and the one place that redraws it. The preview is a viewer alone; the editor drives one.

import { Animation } from "lipwright/animation";
import { PLACED, SILENCE, indexAt, isDoubtful } from "lipwright/data";
import { $, complain, onNextFrame } from "lipwright/dom";
import { Player } from "lipwright/player";
import { Stage } from "lipwright/stage";
import { TimelineView } from "lipwright/timeline";
import { connectTransport, drawTransport } from "lipwright/transport";
import { Words } from "lipwright/words";

const SHORTEST_RANGE = 0.004; // a frame at the highest rate

/** Sends "select" when the selection changes, "pick" for a click in a lane, and "draw" after each picture. */
export class Viewer extends EventTarget {
  actor = null; // the one whose timeline is shown
  timeline = null;
  selection = null; // a lane, and an index in it
  live = null; // a pose from the microphone, shown in place of the actor's
  changed = onNextFrame(() => this.#draw());
  player = new Player(this.changed, complain);
  stage = new Stage(this.changed);
  view = new TimelineView(this);
  words = new Words(this);

  constructor() {
    super();
    connectTransport(this);
  }

  get fps() {
    return this.actor.face.fps;
  }

  get flat() {
    return this.stage.isFlat(this.actor);
  }

  /** Set the stage for a recording, with a `face` and a `speaker` for each of the cast. `pick` takes one's place. */
  async open(cast, wav, duration, pick) {
    await this.stage.cast(cast.map(({ face }) => face));
    this.timeline = null;
    for (const [place, actor] of this.stage.actors.entries()) {
      actor.speaker = cast.length > 1 ? cast[place].speaker : "";
      actor.animation = new Animation(actor.face, duration);
      actor.label.onclick = () => pick(place);
    }
    this.player.load(wav, duration);
    this.view.reset();
  }

  /** Turn to one of the cast. */
  follow(place, name, timeline) {
    document.title = `${name} · Lipwright`;
    $("name").textContent = name;
    this.actor = this.stage.actors[place];
    for (const actor of this.stage.actors) actor.name(actor.speaker, actor === this.actor);
    this.selection = null;
    this.show(timeline);
  }

  show(timeline) {
    const lane = this.selection?.lane;
    // An index means another span once the lane has more or fewer.
    if (lane && timeline[lane].length !== this.timeline[lane].length) this.selection = null;
    this.timeline = timeline;
    this.doubts = timeline.phones.filter(isDoubtful).length;
    this.changed();
  }

  get selected() {
    return this.selection && this.timeline[this.selection.lane][this.selection.index];
  }

  select(lane, index) {
    this.selection = index >= 0 ? { lane, index } : null;
    this.dispatchEvent(new Event("select"));
    this.changed();
  }

  goTo(time) {
    this.#lookElsewhere();
    this.player.scrub(time);
    this.view.reveal(this.player.time);
  }

  /** Mark a range to play, loop or edit. An empty one clears the mark. */
  mark(start, end) {
    this.#lookElsewhere();
    this.player.range = end - start >= SHORTEST_RANGE ? { start, end } : null;
    this.changed();
  }

  /** Mark a span and play it. */
  audition({ start, end }) {
    this.player.range = { start, end, auditioned: true };
    this.player.seek(start);
    this.player.play();
  }

  /** The tools that change a selected word, expression or direction also make the next one, and must not change both. */
  #lookElsewhere() {
    if (["words", ...PLACED].includes(this.selection?.lane)) this.select(null, -1);
  }

  #caption(time) {
    if (this.live) return this.live.label;
    if (this.flat) return this.actor.animation.shotAt(time)?.drawing ?? "";
    const { phoneme } = this.timeline.phones[indexAt(this.timeline.phones, time)] ?? {};
    return phoneme === SILENCE ? "" : (phoneme ?? "");
  }

  #draw() {
    if (!this.timeline) return;
    const { time, playing } = this.player;
    const baked = ({ animation }) => ({ weights: animation.poseAt(time), layers: animation.shotAt(time)?.layers });
    if (playing) this.view.reveal(time);
    this.view.draw();
    this.words.draw(this.timeline, time);
    drawTransport(this);
    $("sound").textContent = this.#caption(time);
    this.stage.draw((actor) => (actor === this.actor && this.live) || baked(actor));
    this.dispatchEvent(new Event("draw"));
  }
}

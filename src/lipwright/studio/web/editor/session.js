// The line being edited: its history and its file.

import { PLACED, readTimeline, writeTimeline } from "lipwright/data";
import { $, ask, complain, download } from "lipwright/dom";
import { History } from "lipwright/history";
import { call, request } from "lipwright/server";

/** Sends "change", "save", and "check", which a field cancels while it holds what cannot be saved. */
export class Session extends EventTarget {
  line = null; // as Python opened it
  busy = ""; // what the user is waiting for
  locked = true; // no line can be edited just now
  hasFile = false;
  history = new History({ timeline: null, strengths: {} });
  #strengths = new Map(); // by speaker, since they belong to a character and not to a line
  #saved = null; // the timeline as it was last opened or saved
  #revision; // of the file, as this page last saw it
  #queue = Promise.resolve();

  constructor(viewer) {
    super();
    this.viewer = viewer;
  }

  get name() {
    return this.line?.name;
  }

  get timeline() {
    return this.history.state.timeline;
  }

  get unsaved() {
    return this.timeline !== this.#saved;
  }

  /** Of one of the line's cast. */
  strengthsOf({ speaker, strengths }) {
    return this.#strengths.get(speaker) ?? strengths;
  }

  edit(timeline, gesture) {
    if (timeline !== this.timeline) this.change({ timeline }, gesture);
  }

  change(parts, gesture) {
    this.history.push({ ...this.history.state, ...parts }, gesture);
    this.#refresh();
  }

  undo() {
    this.history.undo();
    this.#refresh();
  }

  redo() {
    this.history.redo();
    this.#refresh();
  }

  open(name) {
    if (!this.#check()) return;
    return this.#inTurn("Listening…", async () => {
      if (!(await this.#mayLeave())) return;
      this.locked = true;
      this.#announce();
      await this.#load(name).finally(() => (this.locked = !this.line));
    });
  }

  save() {
    this.history.endGesture();
    if (this.#check()) return this.#inTurn("Saving…", () => this.#save());
  }

  realign() {
    this.history.endGesture();
    return this.#inTurn("Aligning…", async () => {
      const heard = readTimeline(await call("realign", this.name, { text: this.timeline.text }));
      // What was typed meanwhile stays. So does what was placed, unless the transcript's own tags say otherwise.
      const kept = ["text", ...PLACED.filter((lane) => !heard[lane].length)];
      this.edit({ ...heard, ...Object.fromEntries(kept.map((key) => [key, this.timeline[key]])) });
    });
  }

  /** Make the words of `text` over a span, in place of those that are there. */
  putWords({ start, end }, text) {
    return this.#inTurn("Pronouncing…", async () => {
      const timeline = writeTimeline(this.timeline);
      const made = readTimeline(await call("words", this.name, { timeline, start, end, text }));
      this.edit({ ...this.timeline, phones: made.phones, words: made.words, text: made.text, drawn: made.drawn });
    });
  }

  /** Resolves once all that was asked for so far is done. */
  settled() {
    return this.#queue;
  }

  fail(error) {
    complain(error.message);
    $("rescue").hidden = !this.unsaved;
    $("rescue").onclick = () => download(new Blob([writeTimeline(this.timeline)]), this.line.edits);
  }

  async #load(name) {
    const { viewer } = this;
    const line = await call("open", name, {});
    if (!line.scene || line.scene !== this.line?.scene) {
      const shown = new Map(viewer.stage.actors.map(({ face }) => [face.id, face]));
      const withFace = async (member) => ({
        ...member,
        face: shown.get(member.face) ?? (await call("face", member.name)),
      });
      const sound = request("sound", name).then((response) => response.arrayBuffer());
      const [wav, ...cast] = await Promise.all([sound, ...line.cast.map(withFace)]);
      await viewer.open(cast, wav, line.timeline.duration, (place) => this.open(cast[place].name));
    }
    const place = line.cast.findIndex((member) => member.name === name);
    this.line = { ...line, timeline: readTimeline(line.timeline), member: line.cast[place] };
    viewer.follow(place, name, this.line.timeline);
    this.history = new History({ timeline: this.line.timeline, strengths: this.strengthsOf(this.line.member) });
    [this.#saved, this.#revision, this.hasFile] = [this.timeline, line.revision, line.edited];
    history.replaceState(null, "", `#${encodeURIComponent(name)}`);
  }

  async #save() {
    const { timeline } = this;
    const send = (revision) => call("save", this.name, { timeline: writeTimeline(timeline), revision });
    let reply = await send(this.#revision);
    while (!reply.saved) {
      const question = `The saved edits of ${this.name} were changed by something else since this page read them.`;
      if (!(await ask(question, "Replace them"))) return;
      reply = await send(reply.revision);
    }
    [this.#saved, this.#revision, this.hasFile] = [timeline, reply.revision, true];
    this.dispatchEvent(new Event("save"));
  }

  async #mayLeave() {
    while (this.unsaved) {
      const answer = await ask(`${this.name} has edits that are not saved.`, "Save", "Discard");
      if (answer !== "Save") return answer === "Discard";
      await this.#save();
    }
    return true;
  }

  #check() {
    return this.dispatchEvent(new Event("check", { cancelable: true }));
  }

  /** Slow things happen one after another, in the order in which they were asked for. Editing goes on meanwhile. */
  #inTurn(label, work) {
    return (this.#queue = this.#queue.then(async () => {
      this.busy = label;
      complain("");
      this.#announce();
      await work().catch((error) => this.fail(error));
      this.busy = "";
      this.#announce();
    }));
  }

  #refresh() {
    this.#strengths.set(this.line.member.speaker, this.history.state.strengths);
    this.viewer.show(this.timeline);
    this.#announce();
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }
}

// The line being edited: its history, its animation from Python, and its file.

import { boot, readTimeline, writeTimeline } from "studio/data";
import { $, ask, complain, download } from "studio/dom";
import { History } from "studio/history";
import { call, request } from "studio/server";

export class Session extends EventTarget {
  name = null;
  busy = ""; // what the user is waiting for
  hasFile = false;
  history = new History({ timeline: null, strengths: boot.strengths });
  #saved = null; // the timeline as it was last opened or saved
  #revision; // of the file, as this page last saw it
  #animated; // the state that the face shows
  #animating = false;

  constructor(viewer) {
    super();
    this.viewer = viewer;
  }

  get timeline() {
    return this.history.state.timeline;
  }

  get unsaved() {
    return this.timeline !== this.#saved;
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

  async open(name) {
    if (this.busy || !(await this.#mayLeave())) return;
    await this.#wait("Listening…", async () => {
      const { strengths } = this.history.state;
      const sound = request("sound", name).then((response) => response.arrayBuffer());
      const [line, wav] = await Promise.all([call("open", name, strengths), sound]);
      this.viewer.open(line, wav);
      this.name = name;
      this.history = new History({ timeline: this.viewer.timeline, strengths });
      this.#animated = this.history.state;
      this.#keep(this.timeline, line.revision);
      history.replaceState(null, "", `#${encodeURIComponent(name)}`);
    });
  }

  async save() {
    const { timeline } = this;
    const send = (revision) => call("save", this.name, { timeline: writeTimeline(timeline), revision });
    this.history.endGesture();
    await this.#wait("Saving…", async () => {
      let reply = await send(this.#revision);
      while (!reply.saved) {
        const question = `The saved edits of ${this.name} were changed by something else since this page read them.`;
        if (!(await ask(question, "Replace them"))) return;
        reply = await send(reply.revision);
      }
      this.#keep(timeline, reply.revision);
      this.dispatchEvent(new Event("save"));
    });
  }

  realign() {
    return this.#wait("Aligning…", async () => {
      const heard = readTimeline(await call("realign", this.name, { text: this.timeline.text }));
      // Placed expressions stay, unless the transcript's own tags say otherwise.
      this.edit(heard.expressions.length ? heard : { ...heard, expressions: this.timeline.expressions });
    });
  }

  export(format) {
    return this.#wait("Exporting…", async () => {
      const response = await request("export", this.name, { ...this.#body(), format });
      download(await response.blob(), decodeURIComponent(response.headers.get("File-Name")));
    });
  }

  #body() {
    return { timeline: writeTimeline(this.timeline), ...this.history.state.strengths };
  }

  #keep(timeline, revision) {
    this.#saved = timeline;
    this.#revision = revision;
    this.hasFile = Boolean(revision);
  }

  async #mayLeave() {
    if (!this.unsaved) return true;
    const answer = await ask(`${this.name} has edits that are not saved.`, "Save", "Discard");
    if (answer === "Save") await this.save();
    return answer === "Discard" || !this.unsaved;
  }

  /** Do one slow thing, during which the line cannot be edited. */
  async #wait(label, work) {
    if (this.busy) return;
    this.busy = label;
    complain("");
    this.dispatchEvent(new Event("change"));
    await work().catch((error) => this.#fail(error));
    this.busy = "";
    this.dispatchEvent(new Event("change"));
  }

  #fail(error) {
    complain(error.message);
    $("rescue").hidden = !this.unsaved;
    $("rescue").onclick = () => {
      const stem = this.name
        .split("/")
        .at(-1)
        .replace(/\.[^.]*$/, "");
      download(new Blob([writeTimeline(this.timeline)]), `${stem}.timeline.json`);
    };
  }

  #refresh() {
    this.viewer.show(this.timeline);
    this.dispatchEvent(new Event("change"));
    if (!this.#animating) this.#animate().catch((error) => this.#fail(error));
  }

  /** One request at a time, always for the newest state, so a drag never builds up a queue. */
  async #animate() {
    this.#animating = true;
    try {
      while (this.#animated !== this.history.state) {
        const {
          history: asked,
          history: { state },
        } = this;
        const animation = await call("animate", this.name, this.#body());
        if (asked !== this.history) continue; // another line was opened meanwhile
        this.viewer.animate(animation);
        this.#animated = state;
      }
    } finally {
      this.#animating = false;
    }
  }
}

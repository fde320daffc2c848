// The transcript, lit word by word as it is spoken, and the notes about the line.

import { firstAfter } from "lipwright/data";
import { $, element, fill } from "lipwright/dom";

export class Words {
  /** Set by the editor, which lets a note be dismissed. */
  dismiss = null;
  #elements = []; // by the word's place in the timeline
  #notes = {};
  #lit;
  #followed;

  constructor(viewer) {
    this.viewer = viewer;
    const onWord = (act) => (event) => {
      const word = viewer.timeline.words[this.#elements.indexOf(event.target)];
      if (word) act(word);
    };
    // The list stays where it is under the pointer, or the second click of two would fall on another word.
    $("words").onclick = onWord((word) => {
      viewer.goTo(word.start);
      this.#followed = this.#elements[viewer.timeline.words.indexOf(word)];
    });
    $("words").ondblclick = onWord((word) => viewer.audition(word));
  }

  /** Each piece is some text, and the place of the word that it spells or null. */
  write(pieces) {
    this.#elements = [];
    const node = ([text, word]) => (word === null ? text : (this.#elements[word] = element("span", {}, text)));
    fill($("words"), pieces.map(node));
    this.viewer.changed();
  }

  draw({ words, notes }, time) {
    const { face } = this.viewer.actor;
    if (notes !== this.#notes.ofLine || face !== this.#notes.face) this.#listNotes(notes, face);
    // In a pause, the list shows the word that comes next.
    const index = Math.min(firstAfter(words, time + 1e-6), words.length - 1);
    const near = this.#elements[index];
    const lit = words[index]?.start <= time + 1e-6 && time < words[index].end ? near : undefined;
    if (lit !== this.#lit) {
      this.#lit?.classList.remove("now");
      (this.#lit = lit)?.classList.add("now");
    }
    if (near && near !== this.#followed) $("words").scrollTop = near.offsetTop - $("words").clientHeight / 2;
    this.#followed = near;
  }

  #listNotes(notes, face) {
    this.#notes = { ofLine: notes, face };
    const row = (...buttons) => element("div", { className: "note" }, ...buttons);
    const ofLine = notes.map((note) => {
      const made = row(element("button", { onclick: () => this.viewer.goTo(note.start) }, note.message));
      if (this.dismiss)
        made.append(element("button", { ariaLabel: "Dismiss", onclick: () => this.dismiss(note) }, "×"));
      return made;
    });
    fill($("notes"), [...ofLine, ...face.notes.map((message) => row(element("button", {}, message)))]);
  }
}

// The words, lit as they are spoken, and the notes about the line.

import { boot, indexAt } from "studio/data";
import { $, element, fill } from "studio/dom";

export class Words {
  /** Set by the editor, which lets a note be dismissed. */
  dismiss = null;
  #shown = {};
  #lit;

  constructor(viewer) {
    this.viewer = viewer;
    $("words").onclick = ({ target }) => {
      const word = viewer.timeline.words[[...$("words").children].indexOf(target)];
      if (word) viewer.goTo(word.start);
    };
  }

  draw({ words, notes }, time) {
    if (words !== this.#shown.words) this.#listWords(words);
    if (notes !== this.#shown.notes) this.#listNotes(notes);
    this.#shown = { words, notes };
    const lit = $("words").children[indexAt(words, time)];
    if (lit === this.#lit) return;
    this.#lit?.classList.remove("now");
    this.#lit = lit;
    lit?.classList.add("now");
    if (lit) $("words").scrollTop = lit.offsetTop - $("words").clientHeight / 2;
  }

  #listWords(words) {
    const before = this.#shown.words;
    if (before?.length === words.length && words.every(({ text }, index) => text === before[index].text)) return;
    fill(
      $("words"),
      words.flatMap(({ text }) => [element("span", {}, text), " "]),
    );
  }

  #listNotes(notes) {
    const row = (...buttons) => element("div", { className: "note" }, ...buttons);
    const ofLine = notes.map((note) => {
      const made = row(element("button", { onclick: () => this.viewer.goTo(note.start) }, note.message));
      if (this.dismiss)
        made.append(element("button", { ariaLabel: "Dismiss", onclick: () => this.dismiss(note) }, "×"));
      return made;
    });
    fill($("notes"), [...ofLine, ...boot.notes.map((message) => row(element("button", {}, message)))]);
  }
}

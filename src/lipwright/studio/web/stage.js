// The face: the 3D head or the 2D mouth.

import { boot, decode } from "studio/data";
import { $, complain, press } from "studio/dom";
import { Head } from "studio/head";

export class Stage {
  #head = null;
  #mouths = new Map();

  constructor(changed) {
    this.changed = changed;
    for (const [drawing, png] of Object.entries(boot.mouths)) {
      this.#mouths.set(drawing, URL.createObjectURL(new Blob([decode(png)], { type: "image/png" })));
    }
    $("view-head").onclick = () => (this.flat = false);
    $("view-mouth").onclick = () => (this.flat = true);
  }

  async load() {
    this.#head = boot.scene && (await Head.create($("head"), boot.scene, this.changed));
    if (boot.scene && !this.#head) complain("This browser has no WebGL 2, so the 2D mouth stands in for the head.");
    $("views").hidden = !this.#head;
    this.flat = !this.#head;
  }

  get flat() {
    return !$("mouth").hidden;
  }

  set flat(wanted) {
    const flat = wanted || !this.#head;
    $("head").hidden = flat;
    $("mouth").hidden = !flat;
    press($("view-head"), !flat);
    press($("view-mouth"), flat);
    this.changed();
  }

  draw({ weights, drawing, label }) {
    $("sound").textContent = label;
    if (!this.flat) this.#head.draw(weights);
    else if (drawing && $("mouth").src !== this.#mouths.get(drawing)) $("mouth").src = this.#mouths.get(drawing);
  }
}

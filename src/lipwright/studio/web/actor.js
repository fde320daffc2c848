// One character on the stage: its 3D head, and its 2D pictures.

import { element, press } from "lipwright/dom";
import { Renderer } from "lipwright/renderer";
import { decode } from "lipwright/wire";

export class Actor {
  /** The pictures that 2D frames are stacked from, by their names. */
  layers = new Map();
  animation = null;
  head = element("canvas", { className: "head", role: "img", ariaLabel: "The 3D head" });
  drawing = element("canvas", { className: "drawing", role: "img", ariaLabel: "The 2D character" });
  label = element("button", { className: "speaker" });
  element = element("div", { className: "actor" }, this.head, this.drawing, this.label);
  renderer = null;
  #stacked;

  static async create(face, changed) {
    const actor = Object.assign(new Actor(), { face });
    [actor.drawing.width, actor.drawing.height] = face.size;
    actor.drawing.classList.toggle("pixels", face.pixelArt);
    actor.renderer = face.model && (await Renderer.create(actor.head, face.model, changed));
    await actor.#learn(face.layers);
    return actor;
  }

  /** Take in some frames from Python. */
  async take(frames, animation = this.animation) {
    await this.#learn(frames.layers ?? {});
    animation.take(frames);
  }

  name(speaker, chosen) {
    Object.assign(press(this.label, chosen), { textContent: speaker, hidden: !speaker });
  }

  /** `weights` pose the head, and `layers` name the 2D pictures from the back to the front. */
  draw({ weights, layers }, flat, camera) {
    this.drawing.hidden = !(this.head.hidden = flat);
    const size = [this.head.clientWidth, this.head.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (!flat && weights) this.renderer.draw(weights, camera, size);
    if (!flat || !layers || layers.join() === this.#stacked) return;
    this.#stacked = layers.join();
    const pen = this.drawing.getContext("2d");
    pen.clearRect(0, 0, ...this.face.size);
    for (const { picture, at } of layers.map((name) => this.layers.get(name))) pen.drawImage(picture, ...at);
  }

  async #learn(layers) {
    const learn = async ([name, { png, at }]) =>
      this.layers.set(name, { at, picture: await createImageBitmap(new Blob([decode(png)])) });
    await Promise.all(Object.entries(layers).map(learn));
  }
}

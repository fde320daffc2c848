// The characters, side by side, and the camera on their heads.

import { Actor } from "lipwright/actor";
import { boot, clamp } from "lipwright/data";
import { $, complain, drag, fill, press } from "lipwright/dom";
import { touches } from "lipwright/touch";

const DEGREES_A_PIXEL = 0.36;

export class Stage {
  actors = [];
  camera = boot.camera;
  #wantsFlat = Boolean(boot.flat);

  constructor(changed) {
    this.changed = changed;
    $("view-head").onclick = () => (this.flat = false);
    $("view-mouth").onclick = () => (this.flat = true);
    this.#connectCamera($("actors"));
    new ResizeObserver(changed).observe($("actors"));
  }

  /** One actor for each face. Those that are on the stage already are kept, since a head takes long to load. */
  async cast(faces) {
    const spare = new Set(this.actors);
    const hire = (face) => {
      const kept = [...spare].find((actor) => actor.face.id === face.id);
      return spare.delete(kept) ? kept : Actor.create(face, this.changed);
    };
    this.actors = await Promise.all(faces.map(hire));
    for (const { renderer } of spare) renderer?.release();
    fill(
      $("actors"),
      this.actors.map(({ element }) => element),
    );
    if (this.actors.some(({ face, renderer }) => face.model && !renderer))
      complain("This browser has no WebGL 2, so a 2D character stands in for the head.");
    $("views").hidden = !this.actors.some(({ renderer }) => renderer);
  }

  get flat() {
    return this.#wantsFlat;
  }

  set flat(wanted) {
    this.#wantsFlat = wanted;
    this.changed();
  }

  isFlat(actor) {
    return this.#wantsFlat || !actor.renderer;
  }

  /** `poseOf` gives an actor's weights and layers. */
  draw(poseOf) {
    press($("view-head"), !this.flat);
    press($("view-mouth"), this.flat);
    for (const actor of this.actors) actor.draw(poseOf(actor), this.isFlat(actor), this.camera);
  }

  #connectCamera(area) {
    const look = (changes) => {
      this.camera = { ...this.camera, ...changes };
      this.changed();
    };
    const swipe = (across, down) => {
      const turn = this.camera.turn + across * DEGREES_A_PIXEL;
      look({
        turn: turn - 360 * Math.round(turn / 360),
        tilt: clamp(this.camera.tilt + down * DEGREES_A_PIXEL, -85, 85),
      });
    };
    const pinch = (factor) => look({ zoom: clamp(this.camera.zoom * factor, 0.1, 5) });
    const touch = touches(area, { swipe, pinch });
    const onHead = (act) => (event) => void (event.target.matches(".head") && act(event));
    area.onpointerdown = onHead((event) =>
      event.pointerType === "touch" ? touch(event) : drag(event, (moved) => swipe(moved.movementX, moved.movementY)),
    );
    area.ondblclick = onHead(() => look(boot.camera));
    area.onwheel = onHead((event) => {
      event.preventDefault();
      pinch(Math.exp(-event.deltaY / 600));
    });
  }
}

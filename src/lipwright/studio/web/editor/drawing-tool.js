// Pinning a drawing to a frame, or to the frames of the marked range.

import { clamp, frameAt, timeOfFrame } from "lipwright/data";
import { $, element, fill, press } from "lipwright/dom";
import { place, unplace } from "lipwright/edits";

const THUMBNAIL = [72, 56];

export function connectDrawings(viewer, session) {
  const { player } = viewer;
  const fields = [$("first-frame"), $("last-frame")];
  let listed;

  /** The first frame and the one after the last, counted from 0. */
  function frames() {
    const { fps } = viewer;
    const count = Math.max(Math.ceil(player.duration * fps - 1e-3), 1);
    const first = Math.min(frameAt(player.range?.start ?? player.time, fps), count - 1);
    return [first, clamp(Math.ceil((player.range?.end ?? 0) * fps - 1e-3), first + 1, count)];
  }

  function span() {
    const [start, end] = frames().map((frame) => timeOfFrame(frame, viewer.fps));
    return { start, end };
  }

  function button([shape, { drawing, layers }]) {
    const { picture } = viewer.actor.layers.get(layers.at(-1));
    const thumbnail = element("canvas", { width: THUMBNAIL[0], height: THUMBNAIL[1] });
    const scale = Math.min(THUMBNAIL[0] / picture.width, THUMBNAIL[1] / picture.height);
    const [width, height] = [picture.width * scale, picture.height * scale];
    const pen = Object.assign(thumbnail.getContext("2d"), {
      imageSmoothingEnabled: scale < 1,
      imageSmoothingQuality: "high",
    });
    pen.drawImage(picture, (THUMBNAIL[0] - width) / 2, (THUMBNAIL[1] - height) / 2, width, height);
    const onclick = () =>
      session.edit(place(session.timeline, "drawing", { kind: "drawing", drawing: shape, ...span() }));
    return element(
      "button",
      { value: drawing, title: `Pin ${drawing}`, onclick },
      thumbnail,
      element("span", {}, drawing),
    );
  }

  function draw() {
    if ($("drawing-tool").hidden) return;
    const { face, animation } = viewer.actor;
    if (listed !== face) fill($("drawings"), Object.entries((listed = face).mouths).map(button));
    const [first, end] = frames();
    for (const [index, number] of [first + 1, end].entries())
      if (fields[index] !== document.activeElement) fields[index].value = number;
    for (const made of $("drawings").children) press(made, made.value === animation.shots[first]?.drawing);
    const chosen = span();
    $("unpin").disabled = !viewer.timeline.drawing.some((pin) => pin.start < chosen.end && pin.end > chosen.start);
  }

  for (const field of fields) {
    field.onchange = () => {
      const [first, last] = fields.map((each) => Math.max(Math.round(each.valueAsNumber) || 1, 1));
      const [from, to] = first <= last ? [first, last] : Array(2).fill(field === fields[0] ? first : last);
      viewer.goTo((from - 1) / viewer.fps);
      viewer.mark(player.time, Math.min(to / viewer.fps, player.duration));
    };
  }
  $("unpin").onclick = () => session.edit(unplace(session.timeline, "drawing", span()));
  viewer.addEventListener("draw", draw);
}

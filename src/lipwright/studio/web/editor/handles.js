// What can be dragged in the editor's timeline: the boundaries of phones, and words and placed spans whole or by an edge.

import { PLACED, firstAfter } from "lipwright/data";
import { drag } from "lipwright/dom";
import { shift } from "lipwright/edits";

const REACH = 6; // pixels
const SLACK = 2; // pixels that a click may slip without becoming a drag

export function connectHandles(viewer, session) {
  const { view, player } = viewer;

  /** The edge within reach of a time. Of a short span, the middle third is left for selecting it. */
  function edgeNear(spans, time) {
    const after = firstAfter(spans, time);
    const inside = spans[after]?.start <= time ? (spans[after].end - spans[after].start) / 3 : Infinity;
    const edges = [
      [after, "start"],
      [after, "end"],
      [after - 1, "end"],
    ];
    return edges.find(([index, edge]) => Math.abs(spans[index]?.[edge] - time) < Math.min(REACH / view.scale, inside));
  }

  /** Each move edits the timeline as it was when the drag began. */
  function start(event, place, index, edges) {
    const { lane, time: grabbed } = place;
    const { timeline } = session;
    const gesture = Symbol();
    let dragged = false;
    const move = (moved) => {
      dragged ||= Math.abs(moved.clientX - event.clientX) > SLACK;
      if (!dragged) return;
      session.edit(shift(timeline, lane, index, edges, view.place(moved).time - grabbed, viewer.fps), gesture);
      if (edges !== "both" && !player.playing) player.scrub(session.timeline[lane][index][edges]);
    };
    viewer.select(lane, index);
    drag(event, move, () => dragged || view.pick({ ...place, index }));
  }

  view.handleAt = (place) => {
    const { lane, time } = place;
    if (!["phones", "words", ...PLACED].includes(lane)) return null;
    const [index, edges] = edgeNear(session.timeline[lane], time) ?? [place.index, "both"];
    if (index < 0 || (lane === "phones" && edges === "both")) return null;
    const beside = { start: index - 1, end: index + 1 }[edges];
    return {
      lane,
      spans: [index, beside],
      cursor: edges === "both" ? "grab" : "col-resize",
      start: (event) => start(event, place, index, edges),
    };
  };
}

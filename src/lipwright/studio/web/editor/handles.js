// What can be dragged in the editor's timeline: the boundaries of phones and words, and expressions.

import { firstAfter } from "studio/data";
import { drag } from "studio/dom";
import { moveBoundary, shiftExpression } from "studio/edits";

const REACH = 6; // pixels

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
  function handle(cursor, lane, index, grabbed, edit) {
    const start = (event) => {
      const { timeline } = session;
      const gesture = Symbol();
      viewer.select(lane, index);
      drag(event, (moved) => {
        const { time } = view.place(moved);
        if (time === grabbed && timeline === session.timeline) return;
        session.edit(edit(timeline, time - grabbed), gesture);
        if (lane === "phones" && !player.playing) player.scrub(session.timeline.phones[index].start);
      });
    };
    return { cursor, start };
  }

  view.handleAt = ({ lane, time, index }) => {
    const { timeline } = session;
    if (lane === "expressions") {
      const [held, edges] = edgeNear(timeline.expressions, time) ?? [index, "both"];
      const shift = (from, seconds) => shiftExpression(from, held, edges, seconds);
      return held < 0 ? null : handle(edges === "both" ? "grab" : "col-resize", lane, held, time, shift);
    }
    const near = (lane === "phones" || lane === "words") && edgeNear(timeline[lane], time);
    if (!near) return null;
    const edge = timeline[lane][near[0]][near[1]];
    const phone = firstAfter(timeline.phones, edge + 1e-4);
    if (!phone || !(Math.abs(timeline.phones[phone]?.start - edge) < 1e-4)) return null;
    return handle("col-resize", "phones", phone, time, (from, seconds) => moveBoundary(from, phone, edge + seconds));
  };
}

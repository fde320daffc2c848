// The panel of tools: its tabs, the strengths, and the keys that act on whatever is selected.

import { connectActing } from "lipwright/acting-tool";
import { PLACED, boot } from "lipwright/data";
import { $, fill, press, slider } from "lipwright/dom";
import { connectDrawings } from "lipwright/drawing-tool";
import * as edits from "lipwright/edits";
import { bind } from "lipwright/keys";
import { connectPhones } from "lipwright/phone-tool";
import { connectWords } from "lipwright/word-tool";

const NUDGE = 0.01;

export function connectTools(viewer, session) {
  function open(tool) {
    for (const tab of $("tabs").children) $(`${press(tab, tab.value === tool).value}-tool`).hidden = tab.value !== tool;
    if (tool === "drawing") viewer.stage.flat = true;
  }

  function openFor(lane) {
    const tool = { phones: "phone", words: "word", drawing: "drawing" }[lane] ?? (PLACED.includes(lane) && "acting");
    if (tool) open(tool);
  }

  function remove() {
    if (!viewer.selection) return;
    const [{ lane, index }, { start }] = [viewer.selection, viewer.selected];
    session.edit(
      lane === "phones" ? edits.deletePhone(session.timeline, index) : edits.remove(session.timeline, lane, index),
    );
    if (lane === "phones") phones.selectAt(start);
  }

  const nudge = (edge, way) => () => {
    if (!viewer.selection) return;
    const { lane, index } = viewer.selection;
    const seconds = way * (lane === "drawing" ? 1 / viewer.fps : NUDGE);
    session.edit(edits.shift(session.timeline, lane, index, edge, seconds, viewer.fps));
  };

  const phones = connectPhones(viewer, session, () => open("phone"));
  const words = connectWords(viewer, session, () => open("word"));
  connectActing(viewer, session, () => open("acting"));
  connectDrawings(viewer, session);
  connectStrengths(session);
  for (const tab of $("tabs").children) tab.onclick = () => open(tab.value);
  for (const button of document.querySelectorAll("button.delete")) button.onclick = remove;
  viewer.addEventListener("select", () => openFor(viewer.selection?.lane));
  viewer.addEventListener("pick", ({ detail }) => openFor(detail));
  addEventListener("change", () => session.history.endGesture());
  open("phone");

  const type = () => ({ phones, words })[viewer.selection?.lane]?.type();
  bind("Enter", "Type over the selected phone or word", { enter: type });
  bind("Delete", "Delete what is selected", { delete: remove, backspace: remove });
  bind(", .", "Move its start by 10 ms", { ",": nudge("start", -1), ".": nudge("start", 1) });
  bind("< >", "Move its end by 10 ms", { "<": nudge("end", -1), ">": nudge("end", 1) });
}

function connectStrengths(session) {
  const sliders = Object.entries(boot.strengths).map(([name, [min, max]]) => {
    const oninput = ({ target }) =>
      session.change({ strengths: { ...session.history.state.strengths, [name]: target.valueAsNumber } }, target);
    const made = slider(name, { id: name, min, max, step: 0.05, oninput });
    session.addEventListener("change", () => made.show(session.history.state.strengths[name] ?? 1));
    return made;
  });
  fill($("strengths"), sliders);
}

// Placing and changing expressions, and the directions for strength, blinks, glances and nods.

import { boot, rounded } from "lipwright/data";
import { $, element, fill, slider } from "lipwright/dom";
import * as edits from "lipwright/edits";
import { bind } from "lipwright/keys";

// For each lane: how long a new span is where no range is marked, and what its sliders start at.
const KINDS = {
  expressions: { seconds: 1, settings: { intensity: 1 } },
  jaw: { title: "Jaw strength", seconds: 1, settings: { strength: 1.5 } },
  lips: { title: "Lip strength", seconds: 1, settings: { strength: 1.5 } },
  acting: { title: "Acting strength", seconds: 1, settings: { strength: 1.5 } },
  blink: { title: "Blink", seconds: 0.25, settings: { strength: 1 } },
  glance: { title: "Glance", seconds: 1, settings: { left: 20, up: 0 } },
  nod: { title: "Nod", seconds: 0.5, settings: { strength: 1 } },
};
const STEPS = { intensity: 0.05, strength: 0.05, left: 1, up: 1 };

export function connectActing(viewer, session, open) {
  const { player } = viewer;
  const menu = $("direction"); // its values are "expressions smile", or "nod"
  const next = Object.fromEntries(Object.entries(KINDS).map(([lane, { settings }]) => [lane, { ...settings }]));
  const chosen = () => menu.value.split(/ (.*)/s);
  const held = () => (KINDS[viewer.selection?.lane] ? viewer.selected : undefined);
  const change = (changes, gesture) => session.edit(edits.change(session.timeline, viewer.selection, changes), gesture);
  let listed;

  const sliders = Object.entries(STEPS).map(([name, step]) => {
    const [min, max] = boot.ranges[name];
    const oninput = ({ target }) => {
      if (held()) change({ [name]: target.valueAsNumber }, target);
      else next[chosen()[0]][name] = target.valueAsNumber;
      draw();
    };
    return [name, slider(name, { id: name, min, max, step, oninput })];
  });

  /** The new span is not selected, so that choosing the next one leaves it as it is. */
  function place() {
    const [lane, name] = chosen();
    const { seconds } = KINDS[lane];
    const from = Math.max(Math.min(player.time, player.duration - seconds / 4), 0);
    const { start, end } = player.range ?? { start: from, end: Math.min(from + seconds, player.duration) };
    const what = name ? { name } : { kind: lane };
    viewer.select(null, -1);
    session.edit(
      edits.place(session.timeline, lane, { ...what, ...next[lane], start: rounded(start), end: rounded(end) }),
    );
    open();
  }

  function list(expressions) {
    const before = menu.value;
    const option = (value, label) => element("option", { value }, label);
    const moods = Object.entries(expressions).map(([name, label]) => option(`expressions ${name}`, label));
    const directions = Object.entries(KINDS).flatMap(([kind, { title }]) => (title ? option(kind, title) : []));
    fill(menu, [
      element("optgroup", { label: "Expressions" }, ...moods),
      element("optgroup", { label: "Directions" }, ...directions),
    ]);
    choose(before);
  }

  function choose(value) {
    if ([...menu.options].some((option) => option.value === value)) menu.value = value;
  }

  function draw() {
    if (!session.line) return;
    if (listed !== viewer.actor.face) list((listed = viewer.actor.face).expressions);
    if (held()) choose(held().kind ?? `expressions ${held().name}`);
    const settings = held() ?? next[chosen()[0]];
    for (const [name, made] of sliders) made.show(settings[name]);
    $("remove").disabled = !held();
  }

  fill(
    $("settings"),
    sliders.map(([, made]) => made),
  );
  menu.oninput = () => {
    const [, name] = chosen();
    if (name && viewer.selection?.lane === "expressions") change({ name });
    else if (held()) viewer.select(null, -1);
    draw();
  };
  $("place").onclick = place;
  session.addEventListener("change", draw);
  viewer.addEventListener("select", draw);
  bind("E", "Place the chosen expression or direction", { e: place });
}

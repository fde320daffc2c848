// The folder's lines, worst first.

import { $, complain, element, fill, press } from "lipwright/dom";
import { bind } from "lipwright/keys";
import { call } from "lipwright/server";

const POLL_MILLISECONDS = 1500;
const MOST_SHOWN = 500; // the search field reaches the rest

/** Resolves with the lines' names once there is a first list. */
export async function connectFolder(session) {
  let lines = [];
  let polling;
  let heading = null; // the line that the keys have asked for, while it opens
  const matching = () => lines.filter(({ name }) => name.toLowerCase().includes($("filter").value.toLowerCase()));

  function draw() {
    const row = ({ name, summary, troubled }) => {
      const detail = element("small", { className: troubled ? "trouble" : "" }, summary);
      const properties = { title: `${name}\n${summary}`, onclick: () => session.open(name) };
      return press(element("button", properties, element("span", {}, name), detail), name === session.name);
    };
    const found = matching();
    const more = found.length > MOST_SHOWN ? [element("small", {}, `and ${found.length - MOST_SHOWN} more`)] : [];
    fill($("lines"), [...found.slice(0, MOST_SHOWN).map(row), ...more]);
  }

  async function refresh() {
    clearTimeout(polling);
    const reply = await call("lines");
    lines = reply.lines;
    $("folder").hidden = lines.length < 2;
    $("ranking").textContent = reply.waiting ? `Checking, ${reply.waiting} to go` : "Worst first";
    draw();
    if (reply.waiting) polling = setTimeout(update, POLL_MILLISECONDS);
  }
  const update = () => refresh().catch((error) => complain(error.message));

  async function step(way) {
    const found = matching();
    const next = found[found.findIndex(({ name }) => name === (heading ?? session.name)) + way]?.name;
    if (!next) return;
    heading = next;
    await session.open(next);
    if (heading === next) heading = null;
  }

  let shown;
  session.addEventListener("change", () => {
    if (shown === session.name) return;
    shown = session.name;
    draw();
    $("lines").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  session.addEventListener("save", update);
  $("filter").oninput = draw;
  bind(
    "Page Up, Down",
    "Previous or next line",
    { pageup: () => step(-1), pagedown: () => step(1) },
    { withoutLine: true, whileTyping: "input" },
  );
  await refresh();
  return lines.map(({ name }) => name);
}

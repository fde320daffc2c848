// The keyboard. Each binding also writes its own line of the help.

import { $, element } from "studio/dom";

const bindings = new Map();

/** `actions` are by key, as `KeyboardEvent.key` names it in lower case, after "ctrl+" (or Command) if that is held. */
export function bind(label, meaning, actions, { whileTyping = false, withoutLine = false } = {}) {
  for (const [key, action] of Object.entries(actions)) bindings.set(key, { action, whileTyping, withoutLine });
  $("key-list").append(element("dt", {}, label), element("dd", {}, meaning));
}

/** Whether the focused control has its own use for the key. */
function isTaken({ target, key }) {
  if (target.matches("textarea, input:not([type=range])")) return true;
  if (target.matches("select, input")) return /^(Arrow|Page|Home|End|Enter)/.test(key);
  return target.matches("button") && (key === "Enter" || key === " ");
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const binding = bindings.get((event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase());
  if (!binding || (!binding.whileTyping && isTaken(event))) return;
  event.preventDefault();
  if (binding.withoutLine || !document.querySelector("footer").inert) binding.action(event);
});

// A button that was clicked gives the keys back, or Space would press it again instead of playing.
addEventListener("click", ({ target, detail }) => detail && target.closest("button, [type=range]")?.blur());

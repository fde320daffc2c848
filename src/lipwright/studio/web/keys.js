// The keyboard. Each binding also writes its own line of the help.

import { $, element } from "lipwright/dom";

const bindings = new Map();

/**
 * `actions` are by key, as `KeyboardEvent.key` names it in lower case, after "ctrl+" (or Command) if that is held.
 * `whileTyping` is a selector of the fields in which the keys work too.
 */
export function bind(label, meaning, actions, { whileTyping = "", withoutLine = false } = {}) {
  for (const [key, action] of Object.entries(actions)) bindings.set(key, { action, whileTyping, withoutLine });
  $("key-list").append(element("dt", {}, label), element("dd", {}, meaning));
}

/** Many keyboards type [ and ] with Option, or with AltGr, which Windows reports as Ctrl and Alt. */
function nameOf({ key, altKey, ctrlKey, metaKey }) {
  if (altKey) return /^[^\p{L}\p{N}\s]$/u.test(key) ? key : null;
  return (ctrlKey || metaKey ? "ctrl+" : "") + key.toLowerCase();
}

/** Whether the focused control has its own use for the key. */
function isTaken({ target, key }) {
  if (target.matches("textarea, input:not([type=range])")) return true;
  if (target.matches("select, input")) return /^(Arrow|Page|Home|End|Enter)/.test(key);
  return target.matches("button") && (key === "Enter" || key === " ");
}

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]")) return;
  const binding = bindings.get(nameOf(event));
  if (!binding || (isTaken(event) && !(binding.whileTyping && event.target.matches(binding.whileTyping)))) return;
  event.preventDefault();
  if (binding.withoutLine || !document.querySelector("footer").inert) binding.action(event);
});

// A button that was clicked gives the keys back, or Space would press it again instead of playing. It does so before
// it opens a dialog, which would return the focus to it.
const giveBack = ({ target, detail }) => detail && target.closest("button, [type=range]")?.blur();
addEventListener("click", giveBack, { capture: true });
$("keys").onclose = () => document.activeElement.blur();

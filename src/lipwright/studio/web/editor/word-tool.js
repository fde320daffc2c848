// Making a word over the marked range, and spelling the selected one anew.

import { $, complain } from "lipwright/dom";
import { bind } from "lipwright/keys";

export function connectWords(viewer, session, open) {
  const field = $("word");
  let target = null; // the span that the letters typed so far are for
  const word = () => (viewer.selection?.lane === "words" ? viewer.selected : undefined);

  function type() {
    open();
    field.focus();
    field.select();
  }

  /** False, with the reason shown, while the typed word has no place. */
  function put() {
    const [span, text] = [target ?? viewer.player.range, field.value.trim()];
    if (!text || (!target && word())) return true;
    if (!span)
      return complain("The typed word has no place. Mark its time with Shift and a drag, or clear its field.") ?? false;
    [target, field.value] = [null, ""];
    session.putWords(span, text);
    if (!word()) viewer.mark(0, 0);
    return true;
  }

  function draw() {
    if (!target && (word() || field.dataset.selected)) field.value = word()?.text ?? "";
    field.dataset.selected = word() ? "yes" : "";
    $("word-put").textContent = word() ? "Change" : "Add";
    $("word-delete").disabled = !word();
  }

  field.oninput = () => (target = word() ?? viewer.player.range);
  field.onkeydown = (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    if (event.key === "Escape") [target, field.value] = [null, word()?.text ?? ""];
    if (put()) field.blur();
  };
  field.onblur = () => target && put();
  $("word-put").onclick = put;
  session.addEventListener("check", (event) => put() || event.preventDefault());
  session.addEventListener("change", draw);
  viewer.addEventListener("select", draw);
  bind("W", "Type a word for the marked range", { w: type });
  return { type };
}

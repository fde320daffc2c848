// Changing and inserting phones.

import { SILENCE, boot, firstAfter, indexAt, rounded } from "lipwright/data";
import { $, complain, element, fill, press } from "lipwright/dom";
import { overwrite, roomAt } from "lipwright/edits";
import { bind } from "lipwright/keys";

export function connectPhones(viewer, session, open) {
  const { player } = viewer;
  const field = $("phoneme");
  let typing = null; // the timeline and the phone as they were before the first letter, and the timeline made since
  const phone = () => (viewer.selection?.lane === "phones" ? viewer.selected : undefined);
  const selectAt = (time) => viewer.select("phones", indexAt(session.timeline.phones, rounded(time) + 1e-5));
  // Dictionaries write stress as a digit after the vowel.
  const typed = () => field.value.toUpperCase().match(/[^\s,\d]+/g) ?? [];
  const unknown = () => typed().find((phoneme) => !Object.hasOwn(boot.phones, phoneme));

  function set(span, phonemes) {
    session.edit(overwrite(session.timeline, span, phonemes));
    selectAt(span.start);
  }

  function type() {
    open();
    field.focus();
    field.select();
  }

  /** Each letter is an edit at once, so no way of leaving the field can lose it. */
  function apply(phonemes) {
    const mine = (typing ??= { before: session.timeline, span: phone(), made: session.timeline });
    if (!phonemes.length || unknown()) return;
    mine.made = overwrite(mine.before, mine.span, phonemes);
    session.edit(mine.made, mine);
    selectAt(mine.span.start);
  }

  /** False, with the reason shown, while the field holds what is not a phone. */
  function check() {
    if (!typing) return true;
    complain(unknown() ? `There is no phone "${unknown()}". The buttons under the field list them all.` : "");
    return !unknown();
  }

  function insert() {
    const { phones } = session.timeline;
    const marked = !player.range?.auditioned && player.range;
    const span = marked || roomAt(phones[firstAfter(phones, player.time)] ?? phones.at(-1), player.time);
    if (!span) return complain("The phone at the playhead is too short to split. Drag its boundaries apart first.");
    player.pause();
    viewer.mark(0, 0);
    set(span, ["AH"]);
    type();
  }

  function draw() {
    if (typing?.made !== session.timeline) typing = null; // as after Undo
    const chosen = phone();
    if (!typing) {
      if (field.value !== (chosen?.phoneme ?? "")) field.value = chosen?.phoneme ?? "";
      field.placeholder = chosen ? "" : "Select a phone";
      field.disabled = $("delete").disabled = !chosen;
    }
    const milliseconds = chosen && Math.round(1000 * (chosen.end - chosen.start));
    $("phone-span").textContent = chosen ? `${chosen.start.toFixed(2)} s, ${milliseconds} ms` : "";
    for (const button of $("palette").children) press(button, button.value === chosen?.phoneme).disabled = !chosen;
  }

  const key = ([value, title]) => {
    const onclick = () => set(phone(), [value]);
    return element("button", { value, title, onclick, className: boot.vowels.includes(value) ? "vowel" : "" }, value);
  };
  fill($("palette"), Object.entries(boot.phones).map(key));

  field.oninput = () => apply(typed());
  field.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    if (event.key === "Escape" && typing) {
      const { before, span, made } = typing;
      typing = null;
      if (made !== before) session.undo();
      selectAt(span.start);
    } else if (event.key === "Enter" && !typed().length) apply([SILENCE]);
    if (check()) field.blur();
  };
  field.onblur = () => {
    check();
    typing = null;
    draw();
  };
  $("insert").onclick = insert;
  session.addEventListener("check", (event) => check() || event.preventDefault());
  session.addEventListener("change", draw);
  viewer.addEventListener("select", draw);
  bind("I", "Insert a phone at the playhead, or over the range", { i: insert });
  return { type, selectAt };
}

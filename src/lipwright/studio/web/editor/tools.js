// The editor's panel: the transcript, the selected phone or expression, and the strengths.

import { SILENCE, boot, firstAfter, indexAt, rounded } from "studio/data";
import { $, complain, element, fill, press } from "studio/dom";
import * as edits from "studio/edits";
import { bind } from "studio/keys";

const NUDGE = 0.01;
const EXPRESSION_SECONDS = 1;
const STRENGTHS = Object.keys(boot.strengths);

export function connectTools(viewer, session) {
  const { player } = viewer;
  const selected = (lane) => (viewer.selection?.lane === lane ? viewer.selection.index : -1);
  const phone = () => session.timeline.phones[selected("phones")];
  const selectPhoneAt = (time) => viewer.select("phones", indexAt(session.timeline.phones, time));

  function setPhones(span, phonemes) {
    session.edit(edits.overwrite(session.timeline, span, phonemes));
    selectPhoneAt(rounded(span.start) + 1e-5);
  }

  function typePhones() {
    if (!phone()) return;
    $("phoneme").focus();
    $("phoneme").select();
  }

  function insert() {
    const { phones } = session.timeline;
    const span = player.range ?? edits.roomAt(phones[firstAfter(phones, player.time)] ?? phones.at(-1), player.time);
    if (!span) return complain("The phone at the playhead is too short to split. Drag its boundaries apart first.");
    setPhones(span, ["AH"]);
    viewer.mark(0, 0);
    typePhones();
  }

  function remove() {
    if (phone()) {
      const { start } = phone();
      session.edit(edits.deletePhone(session.timeline, selected("phones")));
      selectPhoneAt(start);
    } else if (viewer.selection) {
      session.edit(edits.removeExpression(session.timeline, selected("expressions")));
      viewer.select("expressions", -1);
    }
  }

  function nudge(edge, seconds) {
    if (phone()) {
      const boundary = selected("phones") + (edge === "end");
      session.edit(edits.moveBoundary(session.timeline, boundary, phone()[edge] + seconds));
    } else if (viewer.selection) {
      session.edit(edits.shiftExpression(session.timeline, selected("expressions"), edge, seconds));
    }
  }

  const mood = () => ({ name: $("expression").value, intensity: Number($("intensity").value) });

  function place() {
    const from = Math.max(Math.min(player.time, player.duration - EXPRESSION_SECONDS / 4), 0);
    const span = player.range ?? { start: from, end: Math.min(from + EXPRESSION_SECONDS, player.duration) };
    const placed = { ...mood(), start: rounded(span.start), end: rounded(span.end) };
    session.edit(edits.placeExpression(session.timeline, placed));
    viewer.select("expressions", session.timeline.expressions.indexOf(placed));
  }

  function changeMood({ target }) {
    const index = selected("expressions");
    const field = target === $("intensity") ? "intensity" : "name";
    if (index >= 0) session.edit(edits.changeExpression(session.timeline, index, { [field]: mood()[field] }), target);
    draw();
  }

  function draw() {
    if (!session.timeline) return;
    const { text, expressions } = session.timeline;
    const { strengths } = session.history.state;
    const [chosen, held] = [phone(), expressions[selected("expressions")]];
    if ($("text").value !== text) $("text").value = text;
    $("phoneme").value = chosen?.phoneme ?? "";
    $("phoneme").placeholder = chosen ? "" : "Select one";
    $("phoneme").disabled = $("delete").disabled = !chosen;
    $("phone-span").textContent = chosen
      ? `${chosen.start.toFixed(2)} s, for ${Math.round(1000 * (chosen.end - chosen.start))} ms`
      : "";
    for (const button of $("palette").children) press(button, button.value === chosen?.phoneme).disabled = !chosen;
    $("remove").disabled = !held;
    if (held) $("intensity").value = held.intensity;
    if (Object.hasOwn(boot.expressions, held?.name)) $("expression").value = held.name;
    for (const name of STRENGTHS) $(name).value = strengths[name];
    for (const id of ["intensity", ...STRENGTHS]) $(id).nextElementSibling.value = Number($(id).value).toFixed(2);
    const moved = STRENGTHS.filter((name) => strengths[name] !== 1);
    $("flags").textContent = moved.length
      ? `bake with ${moved.map((name) => `--${name} ${strengths[name]}`).join(" ")}`
      : "";
  }

  const key = ([value, title]) => {
    const onclick = () => setPhones(phone(), [value]);
    return element("button", { value, title, onclick, className: boot.vowels.includes(value) ? "vowel" : "" }, value);
  };
  fill($("palette"), Object.entries(boot.phones).map(key));
  fill(
    $("expression"),
    Object.entries(boot.expressions).map(([value, label]) => element("option", { value }, label)),
  );

  $("phoneme").onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    if (event.key === "Enter") {
      // Dictionaries write stress as a digit after the vowel.
      const typed = $("phoneme")
        .value.toUpperCase()
        .match(/[^\s,\d]+/g) ?? [SILENCE];
      const unknown = typed.find((phoneme) => !Object.hasOwn(boot.phones, phoneme));
      complain(unknown ? `There is no phone "${unknown}". The buttons under the field list them all.` : "");
      if (unknown) return;
      setPhones(phone(), typed);
    }
    $("phoneme").blur();
  };
  $("phoneme").onblur = draw;
  $("text").oninput = ({ target }) => session.edit({ ...session.timeline, text: target.value }, target);
  $("expression").oninput = $("intensity").oninput = changeMood;
  for (const name of STRENGTHS) {
    $(name).oninput = ({ target }) =>
      session.change({ strengths: { ...session.history.state.strengths, [name]: Number(target.value) } }, target);
  }
  addEventListener("change", () => session.history.endGesture());
  $("realign").onclick = () => session.realign();
  $("clear").onclick = () => {
    session.edit(edits.clear(session.timeline));
    viewer.select("phones", 0);
  };
  $("insert").onclick = insert;
  $("delete").onclick = $("remove").onclick = remove;
  $("place").onclick = place;
  viewer.words.dismiss = (note) =>
    session.edit({ ...session.timeline, notes: session.timeline.notes.filter((other) => other !== note) });

  bind("Enter", "Type over the selected phone", { enter: typePhones });
  bind("I", "Insert a phone at the playhead, or over the range", { i: insert });
  bind("E", "Place an expression", { e: place });
  bind("Delete", "Delete what is selected", { delete: remove, backspace: remove });
  bind(", .", "Move its start by 10 ms", { ",": () => nudge("start", -NUDGE), ".": () => nudge("start", NUDGE) });
  bind("< >", "Move its end by 10 ms", { "<": () => nudge("end", -NUDGE), ">": () => nudge("end", NUDGE) });
  bind("Ctrl+Enter", "Realign", { "ctrl+enter": () => session.realign() }, { whileTyping: true });
  viewer.addEventListener("select", draw);
  session.addEventListener("change", draw);
}

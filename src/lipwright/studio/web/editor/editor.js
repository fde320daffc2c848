// The editor: a viewer, with the tools that change its line.

import { boot } from "studio/data";
import { $, element } from "studio/dom";
import { connectFolder } from "studio/folder";
import { connectHandles } from "studio/handles";
import { bind } from "studio/keys";
import { connectMicrophone } from "studio/microphone";
import { Session } from "studio/session";
import { connectTools } from "studio/tools";
import { Viewer } from "studio/viewer";

const viewer = await Viewer.create();
const session = new Session(viewer);
const [undo, redo, save] = [() => session.undo(), () => session.redo(), () => session.save()];
let typingIn = null;

function draw() {
  const { busy, unsaved, hasFile, name } = session;
  $("status").textContent = busy || (unsaved ? "Not saved" : hasFile ? "Saved" : name ? "Not edited" : "");
  $("status").classList.toggle("unsaved", unsaved && !busy);
  $("undo").disabled = !session.history.canUndo;
  $("redo").disabled = !session.history.canRedo;
  if (busy) typingIn ??= document.querySelector("textarea:focus");
  for (const part of document.querySelectorAll(".needs-line")) part.inert = Boolean(busy) || !name;
  if (busy) return;
  typingIn?.focus(); // or the rest of a sentence, typed after Ctrl+S, would be taken for commands
  typingIn = null;
}

connectHandles(viewer, session);
connectTools(viewer, session);
connectMicrophone(viewer, session);
session.addEventListener("change", draw);
draw();

$("undo").onclick = undo;
$("redo").onclick = redo;
$("save").onclick = save;
for (const [label, formats] of Object.entries(boot.formats)) {
  const options = Object.entries(formats).map(([value, title]) => element("option", { value }, title));
  $("export").append(element("optgroup", { label }, ...options));
}
$("export").onchange = ({ target }) => {
  session.export(target.value);
  target.value = "";
};
bind("Ctrl+Z", "Undo; with Shift, redo", { "ctrl+z": ({ shiftKey }) => (shiftKey ? redo() : undo()), "ctrl+y": redo });
bind("Ctrl+S", "Save", { "ctrl+s": save }, { whileTyping: true });
addEventListener("beforeunload", (event) => {
  if (session.unsaved) event.preventDefault();
});

const names = await connectFolder(session);
await session.open(names.find((name) => `#${encodeURIComponent(name)}` === location.hash) ?? names[0]);

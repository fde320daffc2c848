// The editor: a viewer, with the tools that change its line.

import { connectAnimator } from "lipwright/animator";
import { $, complain } from "lipwright/dom";
import { connectExport } from "lipwright/exporting";
import { connectFolder } from "lipwright/folder";
import { connectHandles } from "lipwright/handles";
import { bind } from "lipwright/keys";
import { connectMicrophone } from "lipwright/microphone";
import { connection } from "lipwright/server";
import { Session } from "lipwright/session";
import { connectTools } from "lipwright/tools";
import { connectTranscript } from "lipwright/transcript";
import { Viewer } from "lipwright/viewer";

const viewer = new Viewer();
const session = new Session(viewer);
const [undo, redo, save] = [() => session.undo(), () => session.redo(), () => session.save()];

function draw() {
  const { busy, locked, unsaved, hasFile, name } = session;
  $("status").textContent = busy || (unsaved ? "Not saved" : hasFile ? "Saved" : name ? "Not edited" : "");
  $("status").classList.toggle("unsaved", unsaved && !busy);
  $("undo").disabled = !session.history.canUndo;
  $("redo").disabled = !session.history.canRedo;
  for (const part of document.querySelectorAll(".needs-line")) part.inert = locked;
}

const parts = [connectAnimator, connectHandles, connectTranscript, connectTools, connectExport, connectMicrophone];
for (const connect of parts) connect(viewer, session);
session.addEventListener("change", draw);
draw();

$("undo").onclick = undo;
$("redo").onclick = redo;
$("save").onclick = save;
// Typing is part of the line's history, so the browser's own undo would only fight it.
const history = { "ctrl+z": ({ shiftKey }) => (shiftKey ? redo() : undo()), "ctrl+y": redo };
bind("Ctrl+Z", "Undo; with Shift, redo", history, { whileTyping: "#text, #phoneme" });
bind("Ctrl+S", "Save", { "ctrl+s": save }, { whileTyping: "*" });
connection.addEventListener("lost", ({ detail }) => session.fail(new Error(detail)));
connection.addEventListener("found", () => complain(""));
addEventListener("beforeunload", (event) => {
  if (session.unsaved) event.preventDefault();
});

const names = await connectFolder(session);
await session.open(names.find((name) => `#${encodeURIComponent(name)}` === location.hash) ?? names[0]);

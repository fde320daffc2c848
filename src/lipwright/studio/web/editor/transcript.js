// The transcript's field, and the Words panel that follows it.

import { $ } from "lipwright/dom";
import { clear } from "lipwright/edits";
import { bind } from "lipwright/keys";
import { call, connection } from "lipwright/server";

export function connectTranscript(viewer, session) {
  let written = null; // what the Words panel was made from
  let writing = false;

  /** Python finds each word's place in the text. */
  async function write() {
    const { text, words } = session.timeline;
    const asked = { text, words: words.map((word) => word.text) };
    if (writing || JSON.stringify(asked) === written) return;
    [writing, written] = [true, JSON.stringify(asked)];
    await call("wording", session.name, asked).then(
      (pieces) => viewer.words.write(pieces),
      (error) => session.fail(error),
    );
    writing = false;
    write();
  }

  session.addEventListener("change", () => {
    if (!session.timeline) return;
    if ($("text").value !== session.timeline.text.replace(/\r\n?/g, "\n")) $("text").value = session.timeline.text;
    write();
  });
  connection.addEventListener("found", () => (written = null));
  $("text").oninput = ({ target }) => session.edit({ ...session.timeline, text: target.value }, target);
  $("realign").onclick = () => session.realign();
  $("clear").onclick = () => {
    session.edit(clear(session.timeline));
    viewer.select("phones", 0);
  };
  viewer.words.dismiss = (note) =>
    session.edit({ ...session.timeline, notes: session.timeline.notes.filter((other) => other !== note) });
  bind("Ctrl+Enter", "Realign", { "ctrl+enter": () => session.realign() }, { whileTyping: "*" });
}

// The Export dialog: a format, a video's options, and the command that gives the same file.

import { boot, writeTimeline } from "lipwright/data";
import { $, download, element } from "lipwright/dom";
import { call, request } from "lipwright/server";

export function connectExport(viewer, session) {
  const dialog = $("exporting");
  let latest;

  function choices() {
    const { turn, tilt, zoom } = viewer.stage.camera;
    return {
      ...session.history.state.strengths,
      format: $("format").value,
      flat: viewer.flat,
      camera: [Math.round(turn), Math.round(tilt), Number(zoom.toFixed(2))],
      size: $("size").value.trim(),
      background: $("background").value.trim(),
      captions: $("captions").checked,
      cast: session.line.cast.map((member) => ({ name: member.name, ...session.strengthsOf(member) })),
    };
  }

  function tell(message) {
    Object.assign($("export-note"), { textContent: message, hidden: !message });
  }

  async function describe() {
    $("video-options").hidden = !boot.videos.includes($("format").value);
    const asked = (latest = call("command", session.name, choices()));
    const { command, note } = await asked.catch((error) => ({ command: "", note: error.message }));
    if (asked !== latest) return;
    $("command").textContent = command;
    tell(
      [note, command && session.unsaved && "The command gives this file once you have saved."]
        .filter(Boolean)
        .join(" "),
    );
  }

  async function run() {
    Object.assign($("download"), { disabled: true, textContent: "Exporting…" });
    try {
      const response = await request("export", session.name, {
        ...choices(),
        timeline: writeTimeline(session.timeline),
      });
      download(await response.blob(), decodeURIComponent(response.headers.get("File-Name")));
      dialog.close();
    } catch (error) {
      if (dialog.open) tell(error.message);
      else session.fail(error);
    }
    Object.assign($("download"), { disabled: false, textContent: "Download" });
  }

  for (const [label, formats] of Object.entries(boot.formats)) {
    const options = Object.entries(formats).map(([value, title]) => element("option", { value }, title));
    $("format").append(element("optgroup", { label }, ...options));
  }
  $("export").onclick = async () => {
    await session.settled();
    $("command").textContent = "";
    dialog.showModal();
    describe();
  };
  dialog.oninput = describe;
  $("download").onclick = run;
  $("copy").onclick = () =>
    navigator.clipboard.writeText($("command").textContent).catch((error) => tell(error.message));
}

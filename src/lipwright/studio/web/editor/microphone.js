// The microphone's sound goes to the live path in Python, and the frames that come back pose the face.

import { $, complain, press } from "lipwright/dom";
import { bind } from "lipwright/keys";

export function connectMicrophone(viewer, session) {
  let listening = null; // aborting it releases all that was taken

  function show(pose) {
    viewer.live = pose;
    viewer.changed();
  }

  function stop(problem = "") {
    listening?.abort();
    listening = null;
    press($("microphone"), false);
    show(null);
    complain(problem);
  }

  async function listen(signal) {
    const release = (undo) => (signal.aborted ? undo() : signal.addEventListener("abort", undo));
    // Noise suppression eats the quiet sounds that tell one consonant from another.
    const stream = await navigator.mediaDevices.getUserMedia({
      audio: { noiseSuppression: false, echoCancellation: false },
    });
    release(() => stream.getTracks().forEach((track) => track.stop()));
    stream.getTracks()[0].onended = () => stop("The microphone was disconnected.");
    const context = new AudioContext();
    release(() => context.close());
    await context.audioWorklet.addModule(import.meta.resolve("lipwright/capture"));
    if (signal.aborted) return;
    const capture = new AudioWorkletNode(context, "capture", {
      numberOfOutputs: 0,
      channelCount: 1,
      channelCountMode: "explicit",
    });
    context.createMediaStreamSource(stream).connect(capture);

    const { flat, actor } = viewer;
    const query = new URLSearchParams({ line: session.name, flat: flat ? "yes" : "" });
    const socket = new WebSocket(`ws://${location.host}${location.pathname}microphone?${query}`);
    release(() => socket.close());
    const start = {
      type: "start",
      sample_rate: context.sampleRate,
      encoding: "f32le",
      style: session.history.state.strengths,
    };
    let controls;
    const receive = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "error") return stop(message.message);
      if (viewer.flat !== flat || viewer.actor !== actor) return stop();
      if (message.type === "ready") {
        controls = message.controls;
        capture.port.onmessage = ({ data: samples }) => signal.aborted || socket.send(samples);
      } else {
        const { weights, viseme } = message.frames.at(-1);
        const mouth = Object.values(actor.face.mouths).find(({ drawing }) => drawing === controls[weights.indexOf(1)]);
        show({ weights, layers: mouth?.layers, label: viseme === "sil" ? "Listening" : viseme });
      }
    };
    socket.addEventListener("open", () => socket.send(JSON.stringify(start)), { signal });
    socket.addEventListener("message", receive, { signal });
    socket.addEventListener("close", () => stop("The connection to Lipwright has ended."), { signal });
  }

  function toggle() {
    if (listening) return stop();
    viewer.player.pause();
    listening = new AbortController();
    const { signal } = listening;
    press($("microphone"), true);
    listen(signal).catch((error) => signal.aborted || stop(`Cannot use the microphone: ${error.message}`));
  }

  $("microphone").onclick = toggle;
  bind("M", "Microphone on or off", { m: toggle });
}

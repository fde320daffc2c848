// The buttons and keys that move through a line.

import { firstAfter, frameAt, isDoubtful } from "lipwright/data";
import { $, complain, press } from "lipwright/dom";
import { bind } from "lipwright/keys";
import { clockText } from "lipwright/lanes";

export function connectTransport(viewer) {
  const { player, view, stage } = viewer;
  const toggle = () => (player.playing ? player.pause() : player.play());
  const step = (frames) => viewer.goTo((frameAt(player.time, viewer.fps) + frames) / viewer.fps);
  const loop = () => {
    player.looping = !player.looping;
    viewer.changed();
  };
  const speed = (value) => () => (player.speed = value);
  const visit = (index) => {
    const phone = viewer.timeline.phones[index];
    if (!phone) return;
    viewer.select("phones", index);
    viewer.goTo((phone.start + phone.end) / 2);
  };
  const neighbour = (way) => visit(firstAfter(viewer.timeline.phones, player.time) + way);
  const nextDoubt = () => {
    const { phones } = viewer.timeline;
    const later = phones.findIndex((phone) => phone.start > player.time && isDoubtful(phone));
    visit(later < 0 ? phones.findIndex(isDoubtful) : later);
  };
  const markStart = () =>
    viewer.mark(player.time, player.range?.end > player.time ? player.range.end : player.duration);
  const markEnd = () => viewer.mark(player.range?.start < player.time ? player.range.start : 0, player.time);
  const [zoomIn, zoomOut, fit] = [1.5, 1 / 1.5, 0].map((factor) => () => view.zoom(factor));
  const help = () => $("keys").showModal();

  const buttons = {
    play: toggle,
    back: () => step(-1),
    forward: () => step(1),
    loop,
    "mark-start": markStart,
    "mark-end": markEnd,
    doubt: nextDoubt,
    "zoom-in": zoomIn,
    "zoom-out": zoomOut,
    "zoom-fit": fit,
    help,
    "problem-close": () => complain(""),
  };
  for (const [id, action] of Object.entries(buttons)) $(id).onclick = action;
  for (const button of $("speeds").children) button.onclick = speed(Number(button.value));

  bind("Space", "Play or pause", { " ": toggle });
  bind("← →", "Step a frame; with Shift, ten", {
    arrowleft: ({ shiftKey }) => step(shiftKey ? -10 : -1),
    arrowright: ({ shiftKey }) => step(shiftKey ? 10 : 1),
  });
  bind("↑ ↓", "Previous or next phone", { arrowup: () => neighbour(-1), arrowdown: () => neighbour(1) });
  bind("N", "Next doubtful phone", { n: nextDoubt });
  bind("Home, End", "Start or end of the line", {
    home: () => viewer.goTo(0),
    end: () => viewer.goTo(player.duration),
  });
  bind("[ ] Esc", "Start, end or clear the marked range", {
    "[": markStart,
    "]": markEnd,
    escape: () => viewer.mark(0, 0),
  });
  bind("L", "Loop", { l: loop });
  bind("1 2 3", "Full, half or quarter speed", { 1: speed(1), 2: speed(0.5), 3: speed(0.25) });
  bind("+ − 0", "Zoom in, out, or to the whole line", { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit });
  bind("V", "3D head or 2D drawings", { v: () => (stage.flat = !stage.flat) });
  bind("?", "This list", { "?": help }, { withoutLine: true });
}

export function drawTransport({ player, fps, doubts }) {
  $("play").textContent = player.playing ? "Pause" : "Play";
  press($("loop"), player.looping);
  for (const button of $("speeds").children) press(button, Number(button.value) === player.speed);
  $("time").textContent = clockText(player.time, 2);
  Object.assign($("length"), { textContent: ` / ${clockText(player.duration, 2)}`, title: `${player.duration} s` });
  $("frame").textContent = ` · frame ${frameAt(player.time, fps) + 1}`; // as Moho and a PNG sequence count
  $("doubt").textContent = doubts ? `${doubts} doubtful` : "None doubtful";
  $("doubt").disabled = !doubts;
}

// Small helpers for the page's elements. Users' text only ever goes in as text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function press(button, pressed) {
  button.setAttribute("aria-pressed", pressed);
  return button;
}

/** A slider with its name and its number. `show(value)` sets it, or hides it if there is no value. */
export function slider(name, properties) {
  const [input, output] = [element("input", { type: "range", ...properties }), element("output")];
  const label = element("label", { className: "slider" }, element("span", {}, name), input, output);
  label.show = (value) => {
    label.hidden = value === undefined;
    input.value = value;
    output.value = value?.toFixed(properties.step < 1 ? 2 : 0);
  };
  return label;
}

export function fill(parent, children) {
  const fragment = new DocumentFragment();
  for (const child of children) fragment.append(child); // spreading a long list would overflow the stack
  parent.replaceChildren(fragment);
}

/** A function that asks for `draw` to run before the next frame, once however often it is called. */
export function onNextFrame(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}

/** Follow the pointer that went down in `event` until it is let go. */
export function drag(event, move, end = () => {}) {
  const { target } = event;
  target.setPointerCapture(event.pointerId);
  target.addEventListener("pointermove", move);
  const stop = () => {
    target.removeEventListener("pointermove", move);
    end();
  };
  target.addEventListener("lostpointercapture", stop, { once: true });
}

export function complain(message) {
  $("problem-text").textContent = message;
  $("problem").hidden = !message;
  $("rescue").hidden = true;
}

/** The answer that the user picks, or "" if they cancel. The first is the suggested one. */
export function ask(question, ...answers) {
  const buttons = answers.map((value, index) => element("button", { value, className: index ? "" : "primary" }, value));
  $("question-text").textContent = question;
  fill($("answers"), [...buttons, element("button", { value: "" }, "Cancel")]);
  $("question").returnValue = "";
  $("question").showModal();
  return new Promise((resolve) => ($("question").onclose = () => resolve($("question").returnValue)));
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

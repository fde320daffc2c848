// Fingers on an element: a tap, a swipe, or a pinch.

const TAP_PIXELS = 8;

/** A function to call with each touch that goes down. `pinch` is given a factor, and the place between the fingers. */
export function touches(element, { tap = () => {}, swipe, pinch }) {
  const fingers = new Map();
  let travelled = 0;

  element.addEventListener("pointermove", (event) => {
    const before = fingers.get(event.pointerId);
    if (!before) return;
    fingers.set(event.pointerId, event);
    const [across, down] = [event.clientX - before.clientX, event.clientY - before.clientY];
    travelled += Math.hypot(across, down);
    const other = [...fingers.values()].find(({ pointerId }) => pointerId !== event.pointerId);
    const spread = ({ clientX, clientY }) => Math.hypot(clientX - other.clientX, clientY - other.clientY) || 1;
    if (other) pinch(spread(event) / spread(before), (event.clientX + other.clientX) / 2);
    else swipe(across, down);
  });
  element.addEventListener("pointerup", (event) => {
    if (fingers.delete(event.pointerId) && travelled < TAP_PIXELS) tap(event);
  });
  element.addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));

  return (event) => {
    travelled = fingers.size ? Infinity : 0;
    fingers.set(event.pointerId, event);
  };
}

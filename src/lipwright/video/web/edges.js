// Smooths the stair steps in a finished picture. Without a GPU, multisampling doubles the time of a frame.

const CONTRAST = 24; // of 255, under which an edge is left as it is
const REACH = 3; // pixels along an edge

/** `pixels` are RGBA with the colours multiplied by their opacity. Each edge is blurred along itself, never across. */
export function smoothEdges(pixels, [width, height]) {
  const light = new Uint8Array(width * height);
  for (let at = 0; at < light.length; at++)
    light[at] = (pixels[4 * at] + 2 * pixels[4 * at + 1] + pixels[4 * at + 2] + 2 * pixels[4 * at + 3]) / 6;
  const smoothed = pixels.slice();
  const sums = new Float32Array(4);

  function add(x, y, weight) {
    const [left, top] = [Math.floor(x), Math.floor(y)];
    for (let corner = 0; corner < 4; corner++) {
      const across = corner & 1 ? x - left : 1 - x + left;
      const share = weight * across * (corner & 2 ? y - top : 1 - y + top);
      const column = Math.min(Math.max(left + (corner & 1), 0), width - 1);
      const from = 4 * (Math.min(Math.max(top + (corner >> 1), 0), height - 1) * width + column);
      for (let channel = 0; channel < 4; channel++) sums[channel] += share * pixels[from + channel];
    }
  }

  for (let y = 1; y < height - 1; y++) {
    for (let x = 1, at = y * width + 1; x < width - 1; x++, at++) {
      const steep = Math.max(Math.abs(light[at + 1] - light[at - 1]), Math.abs(light[at + width] - light[at - width]));
      if (steep < CONTRAST) continue;
      const rising = light[at + width + 1] - light[at - width - 1];
      const falling = light[at - width + 1] - light[at + width - 1];
      const slopeX = rising + falling + 2 * (light[at + 1] - light[at - 1]);
      const slopeY = rising - falling + 2 * (light[at + width] - light[at - width]);
      const [least, most] = [Math.min(Math.abs(slopeX), Math.abs(slopeY)), Math.hypot(slopeX, slopeY) || 1];
      // An edge that is nearly level or upright has long steps, and needs a long blur.
      const length = Math.min(most / (2 * least || 1), REACH) / most;
      sums.fill(0);
      for (let step = -0.75; step < 1; step += 0.5) add(x - slopeY * length * step, y + slopeX * length * step, 0.25);
      for (let channel = 0; channel < 4; channel++) smoothed[4 * at + channel] = sums[channel] + 0.5;
    }
  }
  return smoothed;
}

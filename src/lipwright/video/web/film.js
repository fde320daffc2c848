// Draws the frames of a video, and posts the pixels of each to Python.

import { smoothEdges } from "lipwright/edges";
import { Renderer, inSight } from "lipwright/renderer";
import { decodeWeights } from "lipwright/wire";

function hasGpu() {
  const gl = document.createElement("canvas").getContext("webgl2");
  const name = gl?.getParameter(gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  return !/swiftshader|llvmpipe|basic render/i.test(name);
}

export async function film({ model, weights, frames, size, camera, mailbox }) {
  const post = (body) => fetch(mailbox, { method: "POST", body });
  try {
    const [canvas, antialias] = [document.createElement("canvas"), hasGpu()];
    canvas.getContext("webgl2", { antialias }); // the first call settles this
    const renderer = await Renderer.create(canvas, inSight(model, camera, size));
    if (!renderer) throw new Error("it has no WebGL 2.");
    const { gl } = renderer;
    const poses = decodeWeights(weights);
    const controls = poses.length / frames;
    const pixels = new Uint8Array(size[0] * size[1] * 4);
    let sending;
    for (let frame = 0; frame < frames; frame++) {
      // Two poses may round to one, which is not drawn again, and whose pixels are then still here.
      if (renderer.draw(poses.subarray(frame * controls, (frame + 1) * controls), camera, size)) {
        gl.readPixels(0, 0, ...size, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
      }
      if (gl.isContextLost() || gl.drawingBufferWidth < size[0]) throw new Error("it ran out of graphics memory.");
      const picture = antialias ? pixels : smoothEdges(pixels, size);
      await sending;
      sending = post(picture);
    }
  } catch (error) {
    post(error.message);
  }
}

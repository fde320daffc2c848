// Draws a 3D head. Python has placed it with the face's centre at the origin, one unit to the top of the picture.

import { DISTANCE, glossOf, shaders } from "lipwright/shaders";
import { poseJoints } from "lipwright/skeleton";
import { Surface } from "lipwright/surface";
import { decode } from "lipwright/wire";

const WRAPS = { repeat: "REPEAT", clamp: "CLAMP_TO_EDGE", mirror: "MIRRORED_REPEAT" };
const FAINTEST = 0.004;
const SOLID = 0.97; // the opacity from which a blended surface hides what is behind it
const SWAY = 0.6; // how far the turns of the head may carry a vertex
const NARROWEST = 0.75; // width to height, under which the face is made smaller to fit

export class Renderer {
  #drawn;

  /** Null where the browser has no WebGL 2. `restored` is called when a lost picture can be drawn again. */
  static async create(canvas, model, restored = () => {}) {
    const gl = canvas.getContext("webgl2");
    if (!gl) return null;
    const options = { premultiplyAlpha: "none", colorSpaceConversion: "none" };
    const white = new ImageData(new Uint8ClampedArray(4).fill(255), 1);
    // A texture that is cut short leaves its surface in the material's plain colour.
    const bitmap = (picture) => createImageBitmap(new Blob([decode(picture)]), options).catch(() => white);
    return new Renderer(gl, model, [...(await Promise.all(model.pictures.map(bitmap))), white], restored);
  }

  constructor(gl, model, pictures, restored) {
    Object.assign(this, { gl, model });
    const build = () => {
      const [shaderFor, textures] = [shaders(gl), pictures.map((picture) => makeTexture(gl, picture))];
      this.parts = model.surfaces.map((source) => makePart(gl, source, shaderFor(source.material), textures));
      this.#drawn = null;
      gl.enable(gl.DEPTH_TEST);
      gl.depthFunc(gl.LEQUAL);
      gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
      gl.vertexAttrib4f(3, 1, 1, 1, 1); // for surfaces with no vertex colours
    };
    build();
    gl.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    gl.canvas.addEventListener("webglcontextrestored", () => {
      build();
      restored();
    });
  }

  release() {
    this.gl.getExtension("WEBGL_lose_context")?.loseContext();
  }

  /** The camera's `turn` and `tilt` are in degrees. False if that picture was drawn last. */
  draw(given, camera, [width, height]) {
    const { gl, model, parts } = this;
    const picture = [width, height, camera.turn, camera.tilt, camera.zoom, ...given].join();
    if (picture === this.#drawn) return false;
    this.#drawn = picture;
    if (gl.canvas.width !== width || gl.canvas.height !== height) Object.assign(gl.canvas, { width, height });
    const weights = given.map((weight, control) => (model.binary.includes(control) ? Number(weight > 0.5) : weight));
    const matrices = poseJoints(model.joints, weights);
    for (const part of parts) if (part.surface.pose(weights, matrices)) upload(gl, part);

    gl.viewport(0, 0, width, height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const view = viewOf(camera, model.mouth, width, height);
    // Skin and hair are often marked as blended. Their solid parts are drawn first, to hide what is behind them.
    gl.disable(gl.BLEND);
    for (const part of parts) if (!part.material.blended) drawPart(gl, part, view, weights, [part.material.cutoff, 9]);
    gl.enable(gl.BLEND);
    const blended = parts.filter(({ material }) => material.blended);
    for (const part of blended) drawPart(gl, part, view, weights, [SOLID, 9]);
    gl.depthMask(false);
    for (const part of blended) drawPart(gl, part, view, weights, [FAINTEST, SOLID]);
    return true;
  }
}

/**
 * The model for a camera that stands still. It lacks the triangles that are never seen, such as most of a body. Those
 * that face away come last, where they are hidden already and need no shading.
 */
export function inSight(model, camera, [width, height]) {
  const { turn, lens } = viewOf(camera, model.mouth, width, height);
  const crop = (surface) => {
    const [positions, all] = [decode(surface.positions, Float32Array), decode(surface.triangles, Uint32Array)];
    const seen = Array.from({ length: positions.length / 3 }, (_, vertex) => {
      const point = [positions[3 * vertex], positions[3 * vertex + 1] - lens[2], positions[3 * vertex + 2]];
      const [x, y, z] = [0, 3, 6].map((row) => point.reduce((sum, part, axis) => sum + turn[row + axis] * part, 0));
      const [across, up] = [0, 1].map((axis) => Math.max(1 - z / DISTANCE, 0) / lens[axis] + SWAY);
      // A bit for each edge of the picture that it lies well beyond.
      return { x, y, beyond: (x > across) | ((x < -across) << 1) | ((y > up) << 2) | ((y < -up) << 3) };
    });
    const [front, back] = [[], []];
    for (let first = 0; first < all.length; first += 3) {
      const corners = all.subarray(first, first + 3);
      const [a, b, c] = Array.from(corners, (vertex) => seen[vertex]);
      const facesAway = (b.x - a.x) * (c.y - a.y) < (b.y - a.y) * (c.x - a.x) && !surface.material.blended;
      if (!(a.beyond & b.beyond & c.beyond)) (facesAway ? back : front).push(...corners);
    }
    return { ...surface, triangles: Uint32Array.from(front.concat(back)) };
  };
  return { ...model, surfaces: model.surfaces.map(crop).filter(({ triangles }) => triangles.length) };
}

function viewOf({ turn, tilt, zoom }, mouth, width, height) {
  const [yaw, pitch] = [turn, tilt].map((degrees) => (degrees * Math.PI) / 180);
  const [sy, cy, sp, cp] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
  const scale = zoom * Math.min(height, width / NARROWEST);
  // Coming closer ends at the mouth. Going back keeps the head at the top, to show the body.
  const lookedAt = zoom < 1 ? 1 - 1 / zoom : mouth * Math.min((zoom - 1) / 1.5, 1);
  return {
    turn: [cy, 0, sy, sp * sy, cp, -sp * cy, -cp * sy, sp, cp * cy],
    lens: [scale / width, scale / height, lookedAt],
  };
}

function makeTexture(gl, picture) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, picture);
  gl.generateMipmap(gl.TEXTURE_2D);
  return texture;
}

function makeSampler(gl, { wrap = ["repeat", "repeat"], nearest = false }) {
  const sampler = gl.createSampler();
  gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_S, gl[WRAPS[wrap[0]]]);
  gl.samplerParameteri(sampler, gl.TEXTURE_WRAP_T, gl[WRAPS[wrap[1]]]);
  gl.samplerParameteri(sampler, gl.TEXTURE_MAG_FILTER, nearest ? gl.NEAREST : gl.LINEAR);
  gl.samplerParameteri(sampler, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_NEAREST);
  return sampler;
}

function makePart(gl, source, shader, textures) {
  const { material } = source;
  const surface = new Surface(source);
  const arrays = gl.createVertexArray();
  gl.bindVertexArray(arrays);
  const attribute = (location, size, values, usage) => {
    const buffer = gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, values, usage);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, size, gl.FLOAT, false, 0, 0);
    return { buffer, values };
  };
  const { positions, normals } = surface.posed;
  const moving = [positions, normals].map((values, location) => attribute(location, 3, values, gl.DYNAMIC_DRAW));
  if (source.uvs) attribute(2, 2, decode(source.uvs, Float32Array), gl.STATIC_DRAW);
  if (source.colours) attribute(3, 4, decode(source.colours, Float32Array), gl.STATIC_DRAW);
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, surface.triangles, gl.STATIC_DRAW);
  const units = [material.texture, material.glow].map((use) => ({
    texture: textures.at(use?.picture ?? -1),
    sampler: makeSampler(gl, use ?? {}),
  }));
  return { ...shader, surface, arrays, moving, material, units };
}

function upload(gl, { moving }) {
  for (const { buffer, values } of moving) {
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferSubData(gl.ARRAY_BUFFER, 0, values);
  }
}

/** A value at rest, moved by each bind as far as its control's weight. */
const bound = (rest, binds, weights) =>
  rest.map((value, index) =>
    binds.reduce((sum, { control, to }) => sum + weights[control] * (to[index] - value), value),
  );

function drawPart(gl, { program, uniforms, surface, arrays, material, units }, view, weights, opacities) {
  gl.useProgram(program);
  gl.bindVertexArray(arrays);
  for (const [unit, { texture, sampler }] of units.entries()) {
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.bindSampler(unit, sampler);
  }
  gl.uniform1i(uniforms.glow, 1);
  gl.uniformMatrix3fv(uniforms.turn, true, view.turn);
  gl.uniform3fv(uniforms.lens, view.lens);
  gl.uniform4fv(uniforms.slide, bound([1, 1, 0, 0], material.slides, weights));
  gl.uniform4fv(uniforms.base, bound(material.base, material.tints, weights));
  gl.uniform3fv(uniforms.emission, material.emission);
  gl.uniform2fv(uniforms.opacities, opacities);
  gl.uniform1f(uniforms.gloss, glossOf(material));
  gl[material.doubleSided ? "disable" : "enable"](gl.CULL_FACE);
  gl.drawElements(gl.TRIANGLES, surface.triangles.length, gl.UNSIGNED_INT, 0);
}

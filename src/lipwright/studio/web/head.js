// Draws the 3D head. Python has placed it with the face's centre at the origin, one unit to the edge of the view.

import { clamp, decode } from "studio/data";
import { drag } from "studio/dom";
import { Surface } from "studio/surface";

const VERTEX = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 colour;
uniform mat3 turn;
uniform vec3 lens; // the scale across and up, and the height that is looked at
out vec3 facing;
out vec2 texel;
out vec4 tint;
const float DISTANCE = 6.0, NEAR = 2.0, FAR = 30.0;
void main() {
  vec3 seen = turn * (position - vec3(0, lens.z, 0));
  float depth = DISTANCE - seen.z;
  gl_Position = vec4(seen.xy * lens.xy * DISTANCE, (depth * (FAR + NEAR) - 2.0 * FAR * NEAR) / (FAR - NEAR), depth);
  facing = turn * normal / max(length(normal), 1e-20);
  texel = uv;
  tint = colour;
}`;

const FRAGMENT = `#version 300 es
precision highp float;
in vec3 facing;
in vec2 texel;
in vec4 tint;
uniform sampler2D picture;
uniform vec4 base;
uniform float cutoff, roughness;
uniform bool blended, unlit;
out vec4 pixel;
const vec3 KEY = normalize(vec3(-0.4, 0.45, 0.8)), FILL = normalize(vec3(0.8, 0.0, 0.45));
void main() {
  vec4 albedo = base * tint * texture(picture, texel);
  if (albedo.a < cutoff) discard;
  vec3 n = normalize(facing + vec3(0, 0, 1e-6)) * (gl_FrontFacing ? 1.0 : -1.0);
  vec3 light = mix(vec3(0.17, 0.14, 0.13), vec3(0.3, 0.31, 0.34), 0.5 + 0.5 * n.y)
    + vec3(0.76, 0.73, 0.69) * max(dot(n, KEY), 0.0) + vec3(0.14, 0.17, 0.22) * max(dot(n, FILL), 0.0);
  float gloss = pow(1.0 - roughness, 3.0);
  float glint = gloss * pow(max(dot(n, normalize(KEY + vec3(0, 0, 3))), 0.0), 16.0 + 1500.0 * gloss * gloss);
  // With no shadows, a glint inside a dark mouth would look like a fault, so matt surfaces glint in their own colour.
  vec3 lit = unlit ? albedo.rgb : albedo.rgb * light + glint * mix(albedo.rgb, vec3(1), gloss);
  float alpha = blended ? albedo.a : 1.0;
  pixel = vec4(pow(min(lit, 1.0), vec3(1.0 / 2.2)) * alpha, alpha);
}`;

const HOME = { yaw: 0.12, pitch: 0.02, zoom: 1 };

export class Head {
  #view = { ...HOME };

  /** Null where the browser has no WebGL 2. */
  static async create(canvas, scene, changed) {
    const gl = canvas.getContext("webgl2");
    if (!gl) return null;
    const options = { premultiplyAlpha: "none", colorSpaceConversion: "none" };
    const white = new ImageData(new Uint8ClampedArray(4).fill(255), 1);
    // A texture that the browser cannot decode leaves its surface in the material's plain colour.
    const bitmap = (picture) => createImageBitmap(new Blob([decode(picture)]), options).catch(() => white);
    return new Head(gl, scene, [...(await Promise.all(scene.pictures.map(bitmap))), white], changed);
  }

  constructor(gl, scene, pictures, changed) {
    Object.assign(this, { gl, mouth: scene.mouth });
    const build = () => {
      this.uniforms = useProgram(gl);
      const textures = pictures.map((picture) => makeTexture(gl, picture));
      this.parts = scene.surfaces.map((source) => makePart(gl, source, scene.bones, textures));
      changed();
    };
    build();
    gl.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    gl.canvas.addEventListener("webglcontextrestored", build);

    const look = (view) => {
      Object.assign(this.#view, view);
      changed();
    };
    const orbit = ({ movementX, movementY }) =>
      look({ yaw: this.#view.yaw + movementX / 160, pitch: clamp(this.#view.pitch + movementY / 160, -1.5, 1.5) });
    gl.canvas.onpointerdown = (event) => drag(event, orbit);
    gl.canvas.ondblclick = () => look(HOME);
    gl.canvas.onwheel = (event) => {
      event.preventDefault();
      look({ zoom: clamp(this.#view.zoom * Math.exp(-event.deltaY / 600), 0.3, 5) });
    };
    new ResizeObserver(changed).observe(gl.canvas);
  }

  draw(weights) {
    const { gl, uniforms } = this;
    const { yaw, pitch, zoom } = this.#view;
    const [width, height] = [gl.canvas.clientWidth, gl.canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    const picture = [width, height, yaw, pitch, zoom, ...weights].join();
    if (picture === this.parts.drawn) return;
    this.parts.drawn = picture;
    if (gl.canvas.width !== width || gl.canvas.height !== height) Object.assign(gl.canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const [sy, cy, sp, cp] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
    gl.uniformMatrix3fv(uniforms.turn, true, [cy, 0, sy, sp * sy, cp, -sp * cy, -cp * sy, sp, cp * cy]);
    const scale = zoom * Math.min(height, width / 0.75);
    // Coming closer ends at the mouth.
    gl.uniform3f(uniforms.lens, scale / width, scale / height, this.mouth * clamp((zoom - 1) / 1.5, 0, 1));
    for (const part of this.parts) drawPart(gl, uniforms, part, weights);
  }
}

function useProgram(gl) {
  const program = gl.createProgram();
  for (const [kind, source] of [
    [gl.VERTEX_SHADER, VERTEX],
    [gl.FRAGMENT_SHADER, FRAGMENT],
  ]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.enable(gl.DEPTH_TEST);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  gl.vertexAttrib4f(3, 1, 1, 1, 1); // for surfaces with no vertex colours
  const names = ["turn", "lens", "base", "cutoff", "roughness", "blended", "unlit"];
  return Object.fromEntries(names.map((name) => [name, gl.getUniformLocation(program, name)]));
}

function makeTexture(gl, picture) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE, picture);
  gl.generateMipmap(gl.TEXTURE_2D);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
  return texture;
}

function makePart(gl, source, bones, textures) {
  const surface = new Surface(source, bones);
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
  const moving = [surface.positions, surface.normals].map((values, at) => attribute(at, 3, values, gl.DYNAMIC_DRAW));
  if (source.uvs) attribute(2, 2, decode(source.uvs, Float32Array), gl.STATIC_DRAW);
  if (source.colours) attribute(3, 4, decode(source.colours, Float32Array), gl.STATIC_DRAW);
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, surface.triangles, gl.STATIC_DRAW);
  return { surface, arrays, moving, material: source.material, texture: textures.at(source.material.picture ?? -1) };
}

function drawPart(gl, uniforms, { surface, arrays, moving, material, texture }, weights) {
  gl.bindVertexArray(arrays);
  if (surface.pose(weights)) {
    for (const { buffer, values } of moving) {
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      gl.bufferSubData(gl.ARRAY_BUFFER, 0, values);
    }
  }
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, material.wrap[0]);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, material.wrap[1]);
  gl.uniform4fv(uniforms.base, material.base);
  for (const name of ["cutoff", "roughness", "blended", "unlit"]) gl.uniform1f(uniforms[name], material[name]);
  gl[material.blended ? "enable" : "disable"](gl.BLEND);
  gl.depthMask(!material.blended);
  gl.drawElements(gl.TRIANGLES, surface.triangles.length, gl.UNSIGNED_INT, 0);
}

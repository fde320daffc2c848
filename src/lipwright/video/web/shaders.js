// How the head is lit. The lights stand still beside the camera. Each kind of material gets only the code that it
// needs, since a machine with no GPU pays for every line on every pixel. For the same reason, light is added up as the
// square of sRGB, which is close to linear and takes no power to convert.

export const DISTANCE = 6; // of the camera
const VERTEX = `
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 colour;
uniform mat3 turn;
uniform vec3 lens; // the scale across and up, and the height that is looked at
uniform vec4 base;
uniform vec4 slide; // the texture's scale and offset
out vec3 facing;
out vec2 texel;
out vec4 tint;
const float DISTANCE = ${DISTANCE}.0, NEAR = 1.0, FAR = 60.0;
void main() {
  vec3 seen = turn * (position - vec3(0, lens.z, 0));
  float depth = DISTANCE - seen.z;
  gl_Position = vec4(seen.xy * lens.xy * DISTANCE, (depth * (FAR + NEAR) - 2.0 * FAR * NEAR) / (FAR - NEAR), depth);
  facing = turn * normal;
  texel = uv * slide.xy + slide.zw;
  tint = base * colour;
  vec3 srgb = mix(12.92 * tint.rgb, 1.055 * pow(tint.rgb, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, tint.rgb));
  tint.rgb = srgb * srgb;
}`;

const FRAGMENT = `
precision highp float;
in vec3 facing;
in vec2 texel;
in vec4 tint;
uniform sampler2D picture, glow;
uniform vec3 emission;
uniform vec2 opacities; // the least and the most that this pass draws
uniform float gloss;
out vec4 pixel;
const vec3 KEY = normalize(vec3(-0.4, 0.45, 0.8)), FILL = normalize(vec3(0.8, 0.0, 0.45));
const float SHEEN = 0.016; // what even a black surface reflects
void main() {
  vec4 albedo = tint;
#if TEXTURED
  vec4 stored = texture(picture, texel);
  albedo *= vec4(stored.rgb * stored.rgb, stored.a);
#endif
#if CUT
  if (albedo.a < opacities.x || albedo.a >= opacities.y) discard;
#endif
  vec3 lit = albedo.rgb;
#if LIT
  vec3 n = facing * inversesqrt(dot(facing, facing) + 1e-12) * (gl_FrontFacing ? 1.0 : -1.0);
  vec3 direct = vec3(0.73, 0.7, 0.67) * max(dot(n, KEY), 0.0) + vec3(0.14, 0.17, 0.22) * max(dot(n, FILL), 0.0);
  lit = lit * (mix(vec3(0.2, 0.17, 0.16), vec3(0.33, 0.34, 0.37), 0.5 + 0.5 * n.y) + direct) + SHEEN * direct;
#if GLOSSY
  float glint = gloss * pow(max(dot(n, normalize(KEY + vec3(0, 0, 3))), 0.0), 16.0 + 1500.0 * gloss * gloss);
  // With no shadows, a glint inside a dark mouth would look like a fault, so matt surfaces glint in their own colour.
  lit += glint * mix(albedo.rgb, vec3(1), gloss);
#endif
#endif
#if GLOWS
  vec3 glowing = texture(glow, texel).rgb;
  lit += emission * glowing * glowing;
#endif
  vec3 shown = sqrt(min(lit, 1.0));
#if BLENDED
  pixel = vec4(shown * albedo.a, albedo.a);
#else
  pixel = vec4(shown, 1);
#endif
}`;

const UNIFORMS = ["turn", "lens", "slide", "picture", "glow", "base", "emission", "opacities", "gloss"];

export const glossOf = ({ roughness }) => (1 - roughness) ** 3;

/** A function from a material to its program and that program's uniforms. Each program is compiled once. */
export function shaders(gl) {
  const compiled = new Map();
  return (material) => {
    const switches = {
      TEXTURED: material.texture,
      CUT: material.blended || material.cutoff,
      LIT: !material.unlit,
      GLOSSY: glossOf(material) > 0.01,
      GLOWS: material.emission.some(Boolean),
      BLENDED: material.blended,
    };
    const lines = Object.entries(switches).map(([name, on]) => `#define ${name} ${on ? 1 : 0}`);
    const header = ["#version 300 es", ...lines].join("\n");
    if (!compiled.has(header)) compiled.set(header, compile(gl, header));
    return compiled.get(header);
  };
}

function compile(gl, header) {
  const program = gl.createProgram();
  for (const [kind, source] of [
    [gl.VERTEX_SHADER, VERTEX],
    [gl.FRAGMENT_SHADER, FRAGMENT],
  ]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, header + source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  return {
    program,
    uniforms: Object.fromEntries(UNIFORMS.map((name) => [name, gl.getUniformLocation(program, name)])),
  };
}

// One mesh of the head, bent by its controls: shapes add their moves, then bones turn what they hold.

import { decode } from "studio/data";

export class Surface {
  #weights; // those that the present pose was made from

  constructor(source, bones) {
    this.rest = decode(source.positions, Float32Array);
    this.triangles = decode(source.triangles, Uint32Array);
    this.welds = decode(source.welds, Uint32Array); // vertices that meet along a seam share a normal
    this.effects = source.effects.map(({ control, vertices, amounts }) => ({
      control,
      vertices: decode(vertices, Uint32Array),
      amounts: decode(amounts, Float32Array),
      turns: bones[control],
    }));
    this.positions = new Float32Array(this.rest.length);
    this.normals = new Float32Array(this.rest.length);
  }

  /** Whether the surface had to move. */
  pose(weights) {
    if (this.#weights && this.effects.every(({ control }) => weights[control] === this.#weights[control])) return false;
    this.#weights = weights;
    this.positions.set(this.rest);
    for (const effect of this.effects) {
      if (effect.turns) turn(this.positions, effect, weights[effect.control]);
      else if (weights[effect.control]) move(this.positions, effect, weights[effect.control]);
    }
    findNormals(this);
    return true;
  }
}

function move(positions, { vertices, amounts }, weight) {
  for (let index = 0; index < vertices.length; index++) {
    for (let axis = 0; axis < 3; axis++) positions[3 * vertices[index] + axis] += weight * amounts[3 * index + axis];
  }
}

/** `turns` are the bone's 3 by 4 matrices at even steps of weight, close enough to be blended. */
function turn(positions, { vertices, amounts, turns }, weight) {
  const along = weight * (turns.length - 1);
  const step = Math.min(Math.floor(along), turns.length - 2);
  const matrix = turns[step].map((value, index) => value + (along - step) * (turns[step + 1][index] - value));
  for (let index = 0; index < vertices.length; index++) {
    const at = 3 * vertices[index];
    const x = positions[at],
      y = positions[at + 1],
      z = positions[at + 2];
    for (let axis = 0; axis < 3; axis++) {
      const turned = matrix[4 * axis] * x + matrix[4 * axis + 1] * y + matrix[4 * axis + 2] * z + matrix[4 * axis + 3];
      positions[at + axis] += amounts[index] * (turned - positions[at + axis]);
    }
  }
}

function findNormals({ positions: p, normals, triangles, welds }) {
  normals.fill(0);
  for (let index = 0; index < triangles.length; index += 3) {
    const a = 3 * triangles[index],
      b = 3 * triangles[index + 1],
      c = 3 * triangles[index + 2];
    const ux = p[b] - p[a],
      uy = p[b + 1] - p[a + 1],
      uz = p[b + 2] - p[a + 2];
    const vx = p[c] - p[a],
      vy = p[c + 1] - p[a + 1],
      vz = p[c + 2] - p[a + 2];
    for (let corner = 0; corner < 3; corner++) {
      const at = 3 * welds[triangles[index + corner]];
      normals[at] += uy * vz - uz * vy;
      normals[at + 1] += uz * vx - ux * vz;
      normals[at + 2] += ux * vy - uy * vx;
    }
  }
  for (let index = 0; index < welds.length; index++) {
    if (welds[index] !== index) normals.copyWithin(3 * index, 3 * welds[index], 3 * welds[index] + 3);
  }
}

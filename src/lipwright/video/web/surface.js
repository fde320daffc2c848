// One mesh of the head, bent by its controls: shapes add their moves, then bones carry what they hold.

import { decode } from "lipwright/wire";

const floats = (base64) => decode(base64, Float32Array);
const indices = (base64) => decode(base64, Uint32Array);

export class Surface {
  #shaping; // what the present pose was made from
  #carrying;

  constructor({ positions, triangles, welds, normals, shapes, holds }) {
    this.triangles = indices(triangles);
    this.welds = indices(welds); // vertices that meet along a seam share a normal
    this.shapes = shapes.map((shape) => ({ ...shape, vertices: indices(shape.vertices), moves: floats(shape.moves) }));
    this.holds = holds.map((hold) => ({ ...hold, vertices: indices(hold.vertices), shares: floats(hold.shares) }));
    const rest = floats(positions);
    this.unbent = this.#normalsOf(rest, new Float32Array(rest.length));
    this.rest = { positions: rest, normals: normals ? normalize(floats(normals)) : this.unbent };
    [this.shaped, this.posed] = [0, 1].map(() => ({ positions: rest.slice(), normals: this.rest.normals.slice() }));
  }

  /** Whether the surface had to move. */
  pose(weights, matrices) {
    const shaping = this.shapes.map(({ control }) => weights[control]).join();
    const carrying = this.holds.map(({ joint }) => matrices[joint]).join();
    if (shaping === this.#shaping && carrying === this.#carrying) return false;
    if (shaping && shaping !== this.#shaping) this.#shape(weights);
    [this.#shaping, this.#carrying] = [shaping, carrying];
    const { shaped, posed } = this;
    posed.positions.set(shaped.positions);
    posed.normals.set(shaped.normals);
    for (const hold of this.holds) {
      carry(shaped.positions, posed.positions, hold, matrices[hold.joint], 1);
      carry(shaped.normals, posed.normals, hold, matrices[hold.joint], 0);
    }
    return true;
  }

  /** The artist's normals are kept, and turn as far as the shapes turn the triangles around them. */
  #shape(weights) {
    const { rest, unbent } = this;
    const { positions, normals } = this.shaped;
    positions.set(rest.positions);
    for (const shape of this.shapes) if (weights[shape.control]) move(positions, shape, weights[shape.control]);
    this.#normalsOf(positions, normals);
    for (let index = 0; index < normals.length; index++) normals[index] += rest.normals[index] - unbent[index];
  }

  #normalsOf(p, normals) {
    const { triangles, welds } = this;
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
      for (let axis = 0; axis < 3; axis++) normals[3 * index + axis] = normals[3 * welds[index] + axis];
    }
    return normalize(normals);
  }
}

function normalize(vectors) {
  for (let at = 0; at < vectors.length; at += 3) {
    const length = Math.sqrt(vectors[at] ** 2 + vectors[at + 1] ** 2 + vectors[at + 2] ** 2) || 1;
    for (let axis = 0; axis < 3; axis++) vectors[at + axis] /= length;
  }
  return vectors;
}

function move(positions, { vertices, moves }, weight) {
  for (let index = 0; index < vertices.length; index++) {
    for (let axis = 0; axis < 3; axis++) positions[3 * vertices[index] + axis] += weight * moves[3 * index + axis];
  }
}

/** Add to `to` one bone's share of moving `from`. `w` is 1 for points, and 0 for directions. */
function carry(from, to, { vertices, shares }, matrix, w) {
  for (let index = 0; index < vertices.length; index++) {
    const at = 3 * vertices[index];
    for (let axis = 0, row = 0; axis < 3; axis++, row += 4) {
      const turned = matrix[row] * from[at] + matrix[row + 1] * from[at + 1] + matrix[row + 2] * from[at + 2];
      to[at + axis] += shares[index] * (turned + matrix[row + 3] * w - from[at + axis]);
    }
  }
}

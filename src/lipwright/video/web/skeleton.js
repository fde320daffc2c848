// Bones, moved as model/skeleton.py moves them. A matrix is three rows of four.

const along = (row, matrix, column) =>
  row[0] * matrix[0][column] + row[1] * matrix[1][column] + row[2] * matrix[2][column];
const times = (left, right) =>
  left.map((row) => [0, 1, 2, 3].map((column) => along(row, right, column) + (column === 3 ? row[3] : 0)));

/** The turn about a vector, by its length in radians. */
function turn([x, y, z]) {
  const angle = Math.hypot(x, y, z) || 1e-12;
  const [a, b, c] = [Math.sin(angle) / angle, (1 - Math.cos(angle)) / angle ** 2, Math.cos(angle)];
  return [
    [c + b * x * x, b * x * y - a * z, b * x * z + a * y, 0],
    [b * x * y + a * z, c + b * y * y, b * y * z - a * x, 0],
    [b * x * z - a * y, b * y * z + a * x, c + b * z * z, 0],
  ];
}

/** For each joint, the matrix that takes what it holds from where the model has it to where these weights put it. */
export function poseJoints(joints, weights) {
  const posed = [];
  for (const { parent, into, back, rest, effects } of joints) {
    const sum = (part) => effects.reduce((total, { control, amounts }) => total + weights[control] * amounts[part], 0);
    const shifted = rest.map((row, axis) => row.with(3, row[3] + sum(3 + axis)));
    const own = [back, shifted, turn([0, 1, 2].map(sum)), into].reduce(times);
    posed.push(parent < 0 ? own : times(posed[parent], own));
  }
  return posed.map((matrix) => matrix.flat());
}

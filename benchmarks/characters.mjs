// Plays a baked character in three.js and measures its deformed mesh. characters.py runs it.
//
// On the held "ah", rays are cast from the front down a line through the mouth. The edge of the upper lip is where they
// first fall back into the mouth, and the edge of the lower is where they last come out. The points of the mesh from
// each edge outwards are followed through the clip, and the gap runs from the lowest of the upper ones to the highest of
// the lower. The corners are on the outermost lines that still find an opening.
// A drawn mouth has no depth, so its gap and width are those of the box around the vertices that "ah" moves, less the
// height that the box has at rest.
import { readFileSync } from "node:fs";
import { AnimationMixer, Matrix4, Ray, Texture, TextureLoader, Triangle, Vector3 } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const HUMAN_MM = 46, SHUT_MM = 0.25;
const RAYS = 500, TOP = 0.45, BOTTOM = -0.6, JUMP = 0.012; // the last three in mouth widths
const job = JSON.parse(process.argv[1]);

async function load() {
  globalThis.window = globalThis.self = globalThis;
  console.warn = () => {};
  TextureLoader.prototype.load = () => new Texture();
  const bytes = new Uint8Array(readFileSync(job.file)).buffer;
  if (job.file.endsWith(".fbx")) {
    const scene = new FBXLoader().parse(bytes, "");
    scene.scale.multiplyScalar(scene.userData.unitScaleFactor / 100);
    return { scene, animations: scene.animations };
  }
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);
  for (const name of ["EXT_texture_webp", "KHR_texture_basisu"]) loader.register(() => ({ name, loadTexture: async () => new Texture() }));
  return loader.parseAsync(bytes, "");
}

const { scene, animations } = await load();
const mixer = new AnimationMixer(scene);
mixer.clipAction(animations.find(({ name }) => name.endsWith("line"))).play();
const show = (time) => (mixer.setTime(time), scene.updateMatrixWorld(true));
const view = new Matrix4().makeBasis(...job.axes.map((axis) => new Vector3(...axis).multiplyScalar(job.width)));
view.setPosition(...job.mouth).invert();
const place = (mesh, index) => mesh.getVertexPosition(index, new Vector3()).applyMatrix4(mesh.matrixWorld).applyMatrix4(view);
const follow = ({ mesh, corners, shares }) =>
  corners.reduce((sum, index, n) => sum.addScaledVector(place(mesh, index), shares.getComponent(n)), new Vector3());
const meshes = [];
scene.traverse((node) => node.isMesh && meshes.push(node));
const places = () => meshes.map((mesh) => Array.from({ length: mesh.geometry.attributes.position.count }, (_, i) => place(mesh, i)));

function edges(triangles, x) {
  const crossed = triangles.filter(({ points }) => points.some((p) => p.x <= x) && points.some((p) => p.x > x));
  const hits = Array.from({ length: RAYS }, (_, row) => {
    const ray = new Ray(new Vector3(x, TOP + ((BOTTOM - TOP) * row) / RAYS, 9), new Vector3(0, 0, -1));
    let best = { z: -9 };
    for (const triangle of crossed) {
      const at = ray.intersectTriangle(...triangle.points, false, new Vector3());
      if (at && at.z > best.z) best = { ...triangle, y: at.y, z: at.z, shares: Triangle.getBarycoord(at, ...triangle.points, new Vector3()) };
    }
    return best;
  });
  const upper = hits.find((hit, row) => hit.y < job.top && hit.z - hits[row + 1]?.z > JUMP);
  const lower = hits.findLast((hit, row) => hit.y < upper?.y && hit.z - hits[row - 1].z > JUMP && hit.z > upper.z - 1);
  const from = (edge, way, reach) => hits.filter((hit, row) => way * (hit.y - edge.y) >= 0 && way * (hit.y - edge.y) < reach && hit.z >= edge.z && (hit === edge || row % 5 === 0));
  return lower && { upper: from(upper, 1, 0.1), lower: from(lower, -1, 0.3) };
}

function lips() {
  const triangles = places().flatMap((points, number) => {
    const mesh = meshes[number], index = mesh.geometry.index;
    return Array.from({ length: (index?.count ?? points.length) / 3 }, (_, face) => {
      const corners = [0, 1, 2].map((n) => index?.getX(3 * face + n) ?? 3 * face + n);
      return { mesh, corners, points: corners.map((corner) => points[corner]) };
    }).filter((triangle) => triangle.points.some((point) => point.length() < 2));
  });
  const { upper, lower } = edges(triangles, 0.003) ?? {};
  if (!lower) return () => ({ gap: NaN, width: NaN }); // no opening was seen
  const corner = (side) => {
    let last = upper;
    for (let x = 0.05, found; x < 0.5 && (found = edges(triangles, side * x)); x += 0.05) last = found.upper;
    return last.at(-1);
  };
  const [left, right] = [corner(1), corner(-1)];
  const heights = (lip) => lip.map((point) => follow(point).y);
  return () => ({ gap: Math.min(...heights(upper)) - Math.max(...heights(lower)), width: follow(left).x - follow(right).x });
}

function drawing() {
  const opened = places();
  show(0);
  const moved = places().flatMap((points, n) => points.flatMap((p, i) => (p.distanceTo(opened[n][i]) > 0.01 ? [[meshes[n], i]] : [])));
  const size = (axis) => {
    const values = moved.map(([mesh, index]) => place(mesh, index)[axis]);
    return Math.max(...values) - Math.min(...values);
  };
  const rest = size("y");
  return () => ({ gap: size("y") - rest, width: size("x") });
}

show(job.held.AA);
const measure = job.drawn ? drawing() : lips();
const at = (time, size) => (show(time), measure()[size] * HUMAN_MM);
const least = job.closures.map((times) => Math.min(...times.map((time) => at(time, "gap"))));
const rounded = (value) => Math.round(10 * value) / 10;
console.log(JSON.stringify({
  rest: rounded(at(0, "gap")),
  shut: `${least.filter((gap) => gap <= SHUT_MM).length}/${least.length}`,
  widest_closure: rounded(Math.max(...least)),
  ah: rounded(at(job.held.AA, "gap")),
  ee_wider: rounded(at(job.held.IY, "width") - at(job.held.UW, "width")),
  ee_taller: rounded(at(job.held.IY, "gap") - at(job.held.UW, "gap")),
}));

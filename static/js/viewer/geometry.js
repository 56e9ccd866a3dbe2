// A fruit's mesh, stood upright in a ball of radius 1, and what lies under the pointer.
import { cellAt } from "./fruit.js";

export const EYE = 6; // the camera's distance from the centre

function upright(fruit) {
  const source = fruit.mesh.vertices_mm;
  const points = new Float32Array(source.length);
  const [cos, sin] = [Math.cos(fruit.uprightRadians), Math.sin(fruit.uprightRadians)];
  for (let at = 0; at < source.length; at += 3) {
    points[at] = cos * source[at] + sin * source[at + 1];
    points[at + 1] = cos * source[at + 1] - sin * source[at];
    points[at + 2] = source[at + 2];
  }
  return points;
}

function fitInBall(points) {
  const low = [Infinity, Infinity, Infinity];
  const high = low.map((end) => -end);
  points.forEach((part, at) => {
    low[at % 3] = Math.min(low[at % 3], part);
    high[at % 3] = Math.max(high[at % 3], part);
  });
  const centred = points.map((part, at) => part - (low[at % 3] + high[at % 3]) / 2);
  let radius = 0;
  for (let at = 0; at < centred.length; at += 3) {
    radius = Math.max(radius, Math.hypot(centred[at], centred[at + 1], centred[at + 2]));
  }
  return centred.map((part) => part / radius);
}

function normalsOf(points, faces) {
  const normals = new Float32Array(points.length);
  for (let face = 0; face < faces.length; face += 3) {
    const [a, b, c] = [3 * faces[face], 3 * faces[face + 1], 3 * faces[face + 2]];
    for (let axis = 0; axis < 3; axis++) {
      const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
      const area =
        (points[b + u] - points[a + u]) * (points[c + v] - points[a + v]) -
        (points[b + v] - points[a + v]) * (points[c + u] - points[a + u]);
      normals[a + axis] += area;
      normals[b + axis] += area;
      normals[c + axis] += area;
    }
  }
  return normals;
}

// Each vertex's place on the layers, as shares of their sides: across, then down. Round a closed
// fruit "down" is a direction, in two parts, so that the last line blends into the first.
function placesOf({ mesh, step, rows, columns, lines }) {
  const places = new Float32Array(mesh.vertices_mm.length);
  for (let vertex = 0; vertex < places.length / 3; vertex++) {
    const [line, sample] = [mesh.pixels[2 * vertex], mesh.pixels[2 * vertex + 1]];
    const angle = (2 * Math.PI * (line + step / 2)) / lines;
    const radius = Math.hypot(mesh.vertices_mm[3 * vertex + 1], mesh.vertices_mm[3 * vertex + 2]);
    const down = mesh.closed
      ? [radius * Math.cos(angle), radius * Math.sin(angle)]
      : [(line / step + 0.5) / rows, 0];
    places.set([(sample / step + 0.5) / columns, ...down], 3 * vertex);
  }
  return places;
}

export function geometryOf(fruit) {
  const points = fitInBall(upright(fruit));
  const faces = Uint32Array.from(fruit.mesh.faces);
  return { points, faces, normals: normalsOf(points, faces), places: placesOf(fruit) };
}

// Column by column, as WebGL takes it.
export function rotationOf({ yaw, pitch }) {
  const [cy, sy, cp, sp] = [Math.cos(yaw), Math.sin(yaw), Math.cos(pitch), Math.sin(pitch)];
  return [cy, sp * sy, -cp * sy, 0, cp, sp, sy, -sp * cy, cp * cy];
}

// The nearest triangle on the line of sight through (x, y), in radii from the centre.
function hit({ points, faces }, turn, x, y) {
  const seen = new Float32Array(points.length);
  for (let at = 0; at < points.length; at += 3) {
    const part = (row) =>
      turn[row] * points[at] + turn[row + 3] * points[at + 1] + turn[row + 6] * points[at + 2];
    seen[at + 2] = part(2);
    seen[at] = (part(0) * EYE) / (EYE - seen[at + 2]) - x;
    seen[at + 1] = (part(1) * EYE) / (EYE - seen[at + 2]) - y;
  }
  const cross = (a, b) => seen[a] * seen[b + 1] - seen[a + 1] * seen[b];
  let nearest = null;
  for (let face = 0; face < faces.length; face += 3) {
    const a = 3 * faces[face], b = 3 * faces[face + 1], c = 3 * faces[face + 2];
    const u = cross(b, c), v = cross(c, a), w = cross(a, b);
    const area = u + v + w;
    if (!area || u * area < 0 || v * area < 0 || w * area < 0) continue;
    const blend = (of, part) => (u * of[a + part] + v * of[b + part] + w * of[c + part]) / area;
    const depth = blend(seen, 2);
    if (!nearest || depth > nearest.depth) nearest = { depth, blend, facing: area > 0 };
  }
  return nearest;
}

export function cellUnder(fruit, geometry, turn, x, y) {
  const found = hit(geometry, turn, x, y);
  if (!found?.facing) return null;
  const [across, first, second] = [0, 1, 2].map((part) => found.blend(geometry.places, part));
  const down = fruit.mesh.closed ? (Math.atan2(second, first) / (2 * Math.PI) + 1) % 1 : first;
  return cellAt(fruit, down * fruit.rows, across * fruit.columns);
}

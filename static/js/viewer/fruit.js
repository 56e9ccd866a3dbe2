// Fetching what brixel/surface/viewer_data.py wrote.

const ARRAYS = { u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, f4: Float32Array };

// Quarter turns clockwise that bring the apex to the bottom, as a strawberry hangs.
const TURNS = { down: 0, right: 1, up: 2, left: 3 };

function decode(key, value) {
  if (value?.bdata === undefined) return value;
  const text = atob(value.bdata);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new ARRAYS[value.dtype](bytes.buffer);
}

async function load(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return JSON.parse(await response.text(), decode);
}

export async function loadFruit(shapeUrl, mapUrl) {
  const [shape, map] = await Promise.all([load(shapeUrl), mapUrl && load(mapUrl)]);
  const [rows, columns] = shape.cells;
  const turns = TURNS[shape.apex ?? (shape.scan === "rotation" ? "right" : "down")];
  const layers = { ...shape.layers, ...map?.layers };
  return { ...shape, rows, columns, layers, uprightRadians: (turns * Math.PI) / 2 };
}

// The cell that holds a place given in rows and columns, or null off the grid.
export function cellAt(fruit, row, column) {
  const inside = row >= 0 && row < fruit.rows && column >= 0 && column < fruit.columns;
  return inside ? Math.floor(row) * fruit.columns + Math.floor(column) : null;
}

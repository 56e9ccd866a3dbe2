// Several fruit on one colour scale, which turn together. Each drawn figure gets `data-drawn`.
import { flatView } from "./viewer/flat.js";
import { loadFruit } from "./viewer/fruit.js";
import { followGestures } from "./viewer/gestures.js";
import { layersOf, paint } from "./viewer/layers.js";
import { solidView } from "./viewer/solid.js";

const RADIANS_PER_PX = 0.012;
const HOME = { yaw: 0, pitch: 0, zoom: 1, x: 0, y: 0 };

const root = document.querySelector("[data-side-by-side]");
const settings = JSON.parse(root.querySelector("script").textContent);
const views = new Map();
let pose = HOME;
let frame;

const clamp = (number, low, high) => Math.min(Math.max(number, low), high);

function move(change) {
  pose = { ...pose, ...change };
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    for (const [figure, view] of views) {
      const { canvas } = view;
      const scale = Math.min(devicePixelRatio, 2);
      [canvas.width, canvas.height] = [canvas.clientWidth * scale, canvas.clientHeight * scale];
      view.draw(pose);
      figure.dataset.drawn = "yaw" in view.home ? "3d" : "2d";
    }
  });
}

const act = {
  drag: (right, down) =>
    move({
      yaw: pose.yaw + right * RADIANS_PER_PX,
      pitch: clamp(pose.pitch + down * RADIANS_PER_PX, -1.57, 1.57),
    }),
  slide: (right, down) => move({ x: pose.x + right, y: pose.y + down }),
  zoom: (factor) => move({ zoom: clamp(pose.zoom * factor, 0.5, 8) }),
  reset: () => move(HOME),
  point() {},
  choose() {},
};

async function show(figure) {
  const [stage, canvas] = [figure.querySelector(".stage"), figure.querySelector("canvas")];
  try {
    const fruit = await loadFruit(figure.dataset.shape, figure.dataset.map);
    const view = solidView(canvas, fruit) ?? flatView(canvas, fruit);
    view.show(paint(fruit, layersOf(fruit, settings).value(false)).image);
    views.set(figure, view);
    followGestures(stage, act);
    new ResizeObserver(() => move({})).observe(stage);
  } catch (error) {
    stage.textContent = `This fruit could not be loaded (${error.message}).`;
  }
}

root.querySelectorAll("[data-shape]").forEach(show);

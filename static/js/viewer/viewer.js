// The fruit viewer. Once a frame is drawn, `data-drawn` names its view and layer, as in "3d value".
import { drawPlot } from "../plot.js";
import { flatView } from "./flat.js";
import { loadFruit } from "./fruit.js";
import { followGestures } from "./gestures.js";
import { isFruit, layersOf, paint } from "./layers.js";
import { showLegend } from "./legend.js";
import { solidView } from "./solid.js";

const RADIANS_PER_PX = 0.009;
const ZOOM_RANGE = [0.5, 12];

const clamp = (number, low, high) => Math.min(Math.max(number, low), high);

class Viewer {
  constructor(root, fruit, settings) {
    Object.assign(this, { root, fruit, settings, layers: layersOf(fruit, settings) });
    this.stage = root.querySelector(".stage");
    this.readout = root.querySelector(".readout");
    this.pin = root.querySelector(".pin");
    this.views = {
      "3d": solidView(root.querySelector('[data-view="3d"]'), fruit),
      "2d": flatView(root.querySelector('[data-view="2d"]'), fruit),
    };
    if (!this.views["3d"]) this.offerOnly2d(fruit.mesh ? "This browser has no WebGL" : "No heights");
    this.views["3d"]?.canvas.addEventListener("webglcontextlost", () => {
      this.offerOnly2d("The browser took the graphics card away");
      this.update();
    });
    root.addEventListener("change", () => this.update());
    root.querySelector("[data-reset]").addEventListener("click", () => this.act.reset());
    followGestures(this.stage, this.act);
    this.update();
    new ResizeObserver(() => this.redraw()).observe(this.stage);
  }

  act = {
    drag: (right, down) => {
      if (this.view !== this.views["3d"]) return this.act.slide(right, down);
      const { yaw, pitch, zoom } = this.pose;
      const rate = RADIANS_PER_PX / Math.sqrt(zoom);
      this.move({ yaw: yaw + right * rate, pitch: clamp(pitch + down * rate, -1.57, 1.57) });
    },
    slide: (right, down) => this.move({ x: this.pose.x + right, y: this.pose.y + down }),
    zoom: (factor, about) => {
      const zoom = clamp(this.pose.zoom * factor, ...ZOOM_RANGE);
      const moved = (axis) => about[axis] + ((this.pose[axis] - about[axis]) * zoom) / this.pose.zoom;
      this.move({ zoom, x: moved("x"), y: moved("y") });
    },
    reset: () => this.move({ zoom: 1, x: 0, y: 0, ...this.view.home }),
    point: (place) => this.describe(place),
    choose: (place) => this.showSpectrum(place),
  };

  chosen(name) {
    return this.root.querySelector(`[name="${name}"]:checked`)?.value;
  }

  offerOnly2d(reason) {
    this.root.querySelector('[name="view"][value="2d"]').checked = true;
    this.root.querySelector('[name="view"][value="3d"]').disabled = true;
    this.root.querySelector(".hint").textContent = `${reason}, so there is no 3D view.`;
  }

  update() {
    const view = this.views[this.chosen("view")];
    this.layer = this.layers[this.chosen("layer")](Boolean(this.chosen("own-scale")));
    const { image, categories } = paint(this.fruit, this.layer);
    showLegend(this.root.querySelector(".legend"), this.layer, categories);
    view.show(image);
    for (const canvas of this.stage.querySelectorAll("canvas")) canvas.hidden = canvas !== view.canvas;
    if (view !== this.view) {
      this.view = view;
      this.act.reset();
    }
    this.redraw();
  }

  move(change) {
    this.pose = { ...this.pose, ...change };
    this.readout.hidden = this.pin.hidden = true;
    this.redraw();
  }

  redraw() {
    delete this.root.dataset.drawn;
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      const { canvas } = this.view;
      const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
        Math.round(side * Math.min(devicePixelRatio, 2)),
      );
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      this.view.draw(this.pose);
      this.root.dataset.drawn = `${this.chosen("view")} ${this.chosen("layer")}`;
    });
  }

  // Shows what lies at a place, and returns its cell or null.
  describe(place) {
    const cell = place && this.view.cellAt(this.pose, place.x - this.pose.x, place.y - this.pose.y);
    this.readout.hidden = cell === null || !isFruit(this.fruit, cell);
    if (this.readout.hidden) return null;
    const category = this.layer.category(cell);
    const [headline, detail] = category ? [category.label, ""] : this.layer.words(cell);
    this.readout.querySelector("strong").textContent = headline;
    this.readout.querySelector("span").textContent = detail;
    this.readout.style.translate = `${place.x}px ${place.y}px`;
    return cell;
  }

  async showSpectrum(place) {
    const cell = this.describe(place);
    if (cell === null) return;
    const { columns, step } = this.fruit;
    const values = { line: Math.floor(cell / columns) * step, sample: (cell % columns) * step };
    this.pin.hidden = false;
    this.pin.style.translate = `${place.x}px ${place.y}px`;
    const response = await fetch(`${this.settings.spectrum_url}?${new URLSearchParams(values)}`);
    const { figure, note } = await response.json();
    const panel = document.getElementById("point-spectrum");
    panel.hidden = false;
    panel.querySelector(".panel-note").textContent = note;
    drawPlot(panel.querySelector(".plot"), figure);
  }
}

const root = document.querySelector("[data-viewer]");
const settings = JSON.parse(root.querySelector("script").textContent);
try {
  new Viewer(root, await loadFruit(settings.shape_url, settings.map_url), settings);
} catch (error) {
  root.querySelector(".hint").textContent = `The fruit could not be loaded (${error.message}).`;
  throw error;
}

// The 2D view: the layer as the camera recorded it, which for a rotation scan is the skin unrolled.
import { cellAt } from "./fruit.js";

const FILL = 0.92; // of the stage

export function flatView(canvas, fruit) {
  const context = canvas.getContext("2d");
  const picture = document.createElement("canvas");
  [picture.width, picture.height] = [fruit.columns, fruit.rows];
  const [lineMm, sampleMm] = fruit.pitch_mm;
  const upright = new DOMMatrix()
    .rotate((fruit.uprightRadians * 180) / Math.PI)
    .scale(sampleMm, lineMm)
    .translate(-fruit.columns / 2, -fruit.rows / 2);

  // From cells to pixels, counted from the middle of the picture.
  function placement({ zoom }) {
    const corner = upright.transformPoint({ x: 0, y: 0 });
    const fit = Math.min(
      canvas.clientWidth / Math.abs(2 * corner.x),
      canvas.clientHeight / Math.abs(2 * corner.y),
    );
    return new DOMMatrix().scale(zoom * FILL * fit).multiply(upright);
  }

  return {
    canvas,
    home: {},
    show: (image) => picture.getContext("2d").putImageData(image, 0, 0),
    draw(pose) {
      const toCanvas = new DOMMatrix()
        .scale(canvas.width / canvas.clientWidth)
        .translate(canvas.clientWidth / 2 + pose.x, canvas.clientHeight / 2 + pose.y);
      context.resetTransform();
      context.clearRect(0, 0, canvas.width, canvas.height);
      context.setTransform(toCanvas.multiply(placement(pose)));
      context.imageSmoothingEnabled = false;
      context.drawImage(picture, 0, 0);
    },
    cellAt(pose, x, y) {
      const place = placement(pose).inverse().transformPoint({ x, y });
      return cellAt(fruit, place.y, place.x);
    },
  };
}

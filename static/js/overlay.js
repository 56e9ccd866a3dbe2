// Moves a scan's height contours over its picture, by dragging, the arrow keys or the fields.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function attach(form) {
  const { right_px: right, down_px: down } = form.elements;
  if (!right) return;
  const frame = form.querySelector(".frame");
  const contours = form.querySelector(".contours");
  const { lines, samples } = form.dataset;

  // The picture already has the stored offset in it.
  const percent = (field, size) => `${(100 * (field.value - field.defaultValue)) / size}%`;
  const show = () => (contours.style.translate = `${percent(right, samples)} ${percent(down, lines)}`);
  const moveTo = (x, y) => {
    right.value = Math.round(10 * x) / 10;
    down.value = Math.round(10 * y) / 10;
    show();
  };

  form.addEventListener("input", show);
  frame.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [x, y] = ARROWS[event.key].map((step) => step * (event.shiftKey ? 5 : 0.5));
    moveTo(Number(right.value) + x, Number(down.value) + y);
  });
  contours.addEventListener("pointerdown", (start) => {
    const [x, y] = [Number(right.value), Number(down.value)];
    contours.setPointerCapture(start.pointerId);
    contours.onpointermove = (event) =>
      moveTo(
        x + ((event.clientX - start.clientX) * samples) / frame.clientWidth,
        y + ((event.clientY - start.clientY) * lines) / frame.clientHeight,
      );
  });
  contours.addEventListener("lostpointercapture", () => (contours.onpointermove = null));
}

document.querySelectorAll("[data-overlay]").forEach(attach);

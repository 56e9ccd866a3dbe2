// Points at the fruit in a photo, by a click, or by the arrow keys and Enter.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function attach(form) {
  const { across, down } = form.elements;
  const frame = form.querySelector(".frame");
  const ring = form.querySelector(".seed");

  const show = () => {
    ring.style.left = `${across.value}%`;
    ring.style.top = `${down.value}%`;
    ring.classList.add("given");
  };
  const inside = (percent) => Math.round(10 * Math.min(Math.max(percent, 0), 100)) / 10;
  const moveTo = (x, y) => {
    [across.value, down.value] = [inside(x), inside(y)];
    show();
  };

  form.addEventListener("input", show);
  frame.addEventListener("click", (event) => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    moveTo((100 * (event.clientX - left)) / width, (100 * (event.clientY - top)) / height);
    form.requestSubmit();
  });
  frame.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) {
      const [x, y] = ARROWS[event.key].map((step) => step * (event.shiftKey ? 1 : 5));
      moveTo(Number(across.value) + x, Number(down.value) + y);
    } else if (event.key === "Enter" || event.key === " ") form.requestSubmit();
    else return;
    event.preventDefault();
  });
}

document.querySelectorAll("[data-seed]").forEach(attach);

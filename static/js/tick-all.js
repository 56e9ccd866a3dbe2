// A checkbox with data-tick-all="NAME" ticks or clears all of that name, and shows if all are ticked.
for (const master of document.querySelectorAll("[data-tick-all]")) {
  const boxes = [...master.form.querySelectorAll(`input[name="${master.dataset.tickAll}"]`)];
  const mirror = () => (master.checked = boxes.every((box) => box.checked));
  master.addEventListener("change", () => boxes.forEach((box) => (box.checked = master.checked)));
  master.form.addEventListener("change", mirror);
  mirror();
}

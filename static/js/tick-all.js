// A checkbox with data-tick-all="NAME" ticks or clears all of that name, and shows if all are ticked.
for (const master of document.querySelectorAll("[data-tick-all]")) {
  const boxes = [...master.form.querySelectorAll(`input[name="${master.dataset.tickAll}"]`)];
  const mirror = () => (master.checked = boxes.every((box) => box.checked));
  master.addEventListener("change", () => boxes.forEach((box) => (box.checked = master.checked)));
  master.form.addEventListener("change", mirror);
  mirror();
}

// In a form with data-selection="NAME", the buttons that act on ticked rows wait for a tick.
for (const form of document.querySelectorAll("[data-selection]")) {
  const update = () => {
    const matching = form.querySelector("[data-matching]:checked")?.dataset.matching;
    const count = matching ?? new FormData(form).getAll(form.dataset.selection).length;
    form.querySelector("output").textContent = `${count || "None"} ticked`;
    for (const button of form.querySelectorAll(".selection button")) button.disabled = !count;
  };
  form.addEventListener("change", update);
  addEventListener("pageshow", update); // going back restores the ticks without a change event
  update();
}

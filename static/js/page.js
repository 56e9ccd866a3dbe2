// What every page does. The content security policy allows no inline script, so pages ask for
// behaviour with data attributes.
import { drawPlotsIn } from "./plot.js";

function markSection() {
  const section = document.querySelector("[data-section]")?.dataset.section;
  for (const link of document.querySelectorAll(".sidebar nav a")) {
    if (link.textContent === section) link.setAttribute("aria-current", "true");
  }
}

function moveInGrid(event) {
  const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
  const cell = event.target.closest("[data-grid] td");
  if (!step || !cell) return;
  event.preventDefault();
  const row = cell.closest("tbody").rows[cell.parentElement.sectionRowIndex + step];
  if (row) {
    const input = row.cells[cell.cellIndex].querySelector("input");
    input.focus();
    input.select();
  } else if (event.key === "Enter" && step > 0) {
    cell.closest("form").querySelector("button").focus();
  }
}

function copy(event) {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  document.getElementById(button.dataset.copy).select();
  // navigator.clipboard does not exist over plain http.
  if (document.execCommand("copy")) button.textContent = "Copied";
}

function trackUnsaved(event) {
  const form = event.target.closest("[data-unsaved]");
  if (form) form.dataset.unsaved = event.type === "input" ? "yes" : "no";
}

// A table that scrolls sideways must be within reach of the keyboard, and show that it goes on.
function markScrollingTables() {
  for (const frame of document.querySelectorAll(".table-responsive")) {
    if (frame.scrollWidth > frame.clientWidth) frame.tabIndex = 0;
    const hidden = frame.scrollWidth - frame.clientWidth - frame.scrollLeft;
    frame.classList.toggle("scrolls-on", hidden > 1);
  }
}

addEventListener("resize", markScrollingTables);
document.addEventListener("htmx:afterSettle", markScrollingTables);
document.addEventListener("toggle", markScrollingTables, true);
document.addEventListener("scrollend", markScrollingTables, true);
document.addEventListener("keydown", moveInGrid);
document.addEventListener("click", copy);
document.addEventListener("input", trackUnsaved);
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  else trackUnsaved(event);
});
addEventListener("beforeunload", (event) => {
  if (document.querySelector('[data-unsaved="yes"]')) event.preventDefault();
});

document.addEventListener("htmx:beforeSwap", (event) => {
  // The session has ended: show the sign-in page whole, and not inside a fragment.
  if (new URL(event.detail.xhr.responseURL).pathname === document.body.dataset.signIn) {
    event.preventDefault();
    location.reload();
  }
});
document.addEventListener("htmx:afterSettle", () => drawPlotsIn(document));

markSection();
markScrollingTables();
drawPlotsIn(document);

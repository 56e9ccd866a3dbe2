// A run's plots arrive in fragments, from which htmx strips scripts, so they ride in an attribute.
import { drawPlot } from "./plot.js";

function drawNew() {
  for (const element of document.querySelectorAll("[data-figure]")) {
    drawPlot(element, JSON.parse(element.dataset.figure));
    delete element.dataset.figure;
  }
}

document.addEventListener("htmx:afterSettle", drawNew);
drawNew();

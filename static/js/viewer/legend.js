// The colour bar, and the reasons for whatever is not on it.

const TICKS = 5;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function ticks([low, high]) {
  const decimals = Math.max(1, 1 - Math.floor(Math.log10(high - low || 1)));
  const beyond = { 0: low ? "≤ " : "", [TICKS - 1]: "≥ " };
  return Array.from({ length: TICKS }, (_, at) => {
    const number = low + ((high - low) * at) / (TICKS - 1);
    return element("span", (beyond[at] ?? "") + number.toFixed(decimals));
  });
}

function swatch({ label, colour }) {
  const item = element("li", label);
  item.style.setProperty("--swatch", `rgb(${colour})`);
  return item;
}

export function showLegend(legend, layer, categories) {
  legend.querySelector("[data-scale]").hidden = !layer.scale;
  if (layer.scale) {
    legend.querySelector("figcaption").textContent = layer.caption;
    legend.querySelector(".ticks").replaceChildren(...ticks(layer.scale));
  }
  Object.assign(legend.querySelector("[data-plain]"), { hidden: !layer.note, textContent: layer.note });
  legend.querySelector(".swatches").replaceChildren(...categories.map(swatch));
}

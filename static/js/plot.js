// The one way to draw a plotly figure. A drawn element gets the attribute `data-drawn`.

const axis = {
  automargin: true,
  gridcolor: "#eceef2",
  linecolor: "#c5cbd4",
  zerolinecolor: "#c5cbd4",
  title: { standoff: 8 },
};

const THEME = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#3a424e" },
    // Okabe and Ito's colours, which colour-blind readers can tell apart.
    colorway: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"],
    colorscale: { sequential: "Viridis", sequentialminus: "Viridis" },
    paper_bgcolor: "#fff",
    plot_bgcolor: "#fff",
    margin: { l: 48, r: 16, t: 28, b: 40 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    xaxis: axis,
    yaxis: axis,
  },
  data: { heatmap: [{ colorscale: "Viridis" }], mesh3d: [{ colorscale: "Viridis" }] },
};

const CONFIG = { displaylogo: false, showSendToCloud: false, responsive: true };

// plotly reads tags and links in any text. These keys alone keep that power, so a user's words
// must reach them through %{text}, %{customdata} or %{meta}.
const NOT_TEXT = new Set(["hovertemplate", "texttemplate", "bdata"]);
const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": "<br>" };

export function asText(value) {
  if (typeof value === "string") return value.replace(/[&<>\n]/g, (mark) => ESCAPES[mark]);
  if (Array.isArray(value)) return value.map(asText);
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => [key, NOT_TEXT.has(key) ? part : asText(part)]),
  );
}

let loading;

// It is several megabytes, so only pages with a plot fetch it.
function loadPlotly() {
  loading ??= new Promise((onload, onerror) => {
    const src = new URL("../plotly/plotly.min.js", import.meta.url);
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return loading;
}

export async function drawPlot(element, figure) {
  await loadPlotly();
  const { data, layout } = asText(figure);
  await Plotly.react(element, data, { template: THEME, ...layout }, CONFIG);
  element.dataset.drawn = "";
}

export function drawPlotsIn(root) {
  for (const source of root.querySelectorAll("[data-plot] > script")) {
    const element = source.parentElement;
    source.remove();
    drawPlot(element, JSON.parse(source.textContent));
  }
}

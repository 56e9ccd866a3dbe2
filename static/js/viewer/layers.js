// What each layer shows: its colours, its legend and the words for one cell.

// The numbers of `Kind` in brixel/imaging/view.py and of `Cover` in fruit_map.py.
const KIND = { background: 0, calyx: 1, flesh: 2, spot: 3, patch: 4 };
const COVER = { filled: 2, steep: 4, outside: 5 };

const CALYX = { label: "Calyx or stem", colour: [88, 142, 74] };
const UNSEEN = { label: "Not seen, or not flesh", colour: [204, 207, 212] };
const STEEP = { label: "Too steep to measure", colour: [160, 165, 173] };
const OUTSIDE = { label: "Outside the model", colour: [100, 105, 114] };
const MASK = {
  [KIND.flesh]: { label: "Flesh", colour: [204, 68, 82] },
  [KIND.spot]: { label: "Achene or glint, left out", colour: [240, 228, 66] },
  [KIND.patch]: { label: "Larger patch, left out", colour: [86, 180, 233] },
};
const FILLED = { label: "Darker: filled in", colour: [178, 84, 74] };
const FILLED_SHADE = 0.8;
const CLAY = [226, 196, 176];

function quantiles(values, ...shares) {
  const sorted = values.filter(Number.isFinite).sort();
  return shares.map((share) => sorted[Math.floor(share * (sorted.length - 1))] ?? 0);
}

export function layersOf(fruit, { trait, palette }) {
  const { kind, cover, brightness, value, uncertainty, unaveraged, distance } = fruit.layers;

  function whyBlank(cell) {
    if (kind[cell] === KIND.calyx) return CALYX;
    return { [COVER.steep]: STEEP, [COVER.outside]: OUTSIDE }[cover?.[cell]] ?? UNSEEN;
  }

  // Without averaging no pixel is withheld for being outside the model.
  const whyUnmeasured = (cell) => (whyBlank(cell) === OUTSIDE ? UNSEEN : whyBlank(cell));

  function scaled(values, scale, caption, words, why = whyBlank) {
    const [low, high] = scale;
    return {
      scale,
      caption,
      category: (cell) => (Number.isFinite(values[cell]) ? null : why(cell)),
      colour(cell) {
        const share = Math.min(Math.max((values[cell] - low) / (high - low || 1), 0), 1);
        return palette[Math.round(share * (palette.length - 1))];
      },
      words,
    };
  }

  const amount = (number) => `${number.toFixed(trait.decimals)} ${trait.unit}`.trim();
  const margin = (cell) => `± ${uncertainty[cell].toFixed(trait.decimals + 1)}`;
  const estimate = (cell) => [
    amount(value[cell]),
    `${margin(cell)} (90%)${cover[cell] === COVER.filled ? ", filled in" : ""}`,
  ];
  const valueScale = (values, own) => (own ? quantiles(values, 0.01, 0.99) : trait.scale);
  const inUnit = (words) => (trait.unit ? `${words} (${trait.unit})` : words);

  return {
    value: (own) =>
      scaled(value, valueScale(value, own), inUnit(`Predicted ${trait.name}, averaged`), estimate),
    uncertainty(own) {
      const [low, high] = quantiles(uncertainty, 0.01, 0.99);
      const caption = inUnit("Half the width of the 90% interval");
      return scaled(uncertainty, own ? [low, high] : [0, 1.5 * high], caption, estimate);
    },
    unaveraged: (own) =>
      scaled(
        unaveraged,
        valueScale(unaveraged, own),
        inUnit(`Predicted ${trait.name}, each pixel alone`),
        (cell) => [amount(unaveraged[cell]), "one pixel, unaveraged"],
        whyUnmeasured,
      ),
    distance: (own) =>
      scaled(
        distance,
        own ? quantiles(distance, 0.01, 0.99) : [0, 2],
        "Distance from the calibration, unaveraged (1 is the limit)",
        (cell) => [
          `${distance[cell].toFixed(2)} × the limit`,
          distance[cell] <= 1 ? "counts as reliable" : "does not count as reliable",
        ],
        whyUnmeasured,
      ),
    mask: () => ({
      category(cell) {
        return cover?.[cell] === COVER.steep ? STEEP : (MASK[kind[cell]] ?? whyBlank(cell));
      },
    }),
    shape() {
      const [white] = quantiles(brightness, 0.98);
      return {
        note: "Lighter is more reflective. This is not the fruit's colour.",
        category: (cell) => (Number.isFinite(brightness[cell]) ? null : whyBlank(cell)),
        colour: (cell) => CLAY.map((part) => part * (0.6 + (0.45 * brightness[cell]) / white)),
        words: (cell) => [`Reflectance ${brightness[cell].toFixed(2)}`, "mean over the bands"],
      };
    },
  };
}

export const isFruit = (fruit, cell) => fruit.layers.kind[cell] !== KIND.background;

// The background is transparent, but holds a grey for wherever the mesh reaches over it.
export function paint(fruit, layer) {
  const image = new ImageData(fruit.columns, fruit.rows);
  const categories = new Set();
  for (let cell = 0; cell < fruit.rows * fruit.columns; cell++) {
    const category = layer.category(cell);
    const isFilled = layer.scale && !category && fruit.layers.cover[cell] === COVER.filled;
    const colour = category?.colour ?? layer.colour(cell);
    image.data.set(isFilled ? colour.map((part) => part * FILLED_SHADE) : colour, 4 * cell);
    if (!isFruit(fruit, cell)) continue;
    image.data[4 * cell + 3] = 255;
    if (category || isFilled) categories.add(category ?? FILLED);
  }
  return { image, categories: [...categories].sort((a, b) => a.label.localeCompare(b.label)) };
}

"""A simulated batch of citrus: a folder of photos with readings.csv.

Riper fruit are more orange and sweeter, and small fruit are sweeter than large ones. The strength
of both links is invented, so errors on these photos say nothing about real fruit.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from brixel.simulate.citrus_photo import Booth, Citrus, render_citrus

UNSEEN_SD_BRIX = 0.7  # what neither colour nor size shows
DENSITY_G_PER_MM3 = 0.00093


@dataclass(frozen=True)
class CitrusTruth:
    brix: float
    weight_g: float
    share_percent: float  # of the frame, as the mean of its shots


def write_citrus(
    path: Path | str,
    fruit: int = 60,
    booth: Booth | None = None,
    *,
    shots: int = 1,
    weighed: bool = True,
    seed: int = 0,
) -> dict[str, CitrusTruth]:
    """Writes C-001.jpg, C-001_2.jpg and so on. The same seed gives the same fruit in any booth."""
    folder, truths = Path(path), {}
    folder.mkdir(parents=True, exist_ok=True)
    orchard, camera = np.random.default_rng([seed, 7]).spawn(2)
    for number in range(1, fruit + 1):
        ripeness, size, unseen, density = orchard.standard_normal(4).clip(-2.5, 2.5)
        hue_deg, diameter_mm = 34 * np.exp(-0.22 * ripeness), 68 + 6 * size
        elongation, name, shares = orchard.uniform(1, 1.15), f"C-{number:03}", []
        for shot in range(1, shots + 1):
            left, top = camera.uniform(0.44, 0.56, 2)
            placed = Citrus(hue_deg, diameter_mm, elongation, camera.uniform(0, np.pi), (left, top))
            pixels, [cover] = render_citrus([placed], booth or Booth(), camera)
            file = f"{name}.jpg" if shot == 1 else f"{name}_{shot}.jpg"
            Image.fromarray(pixels).save(folder / file, quality=90)
            shares.append(100 * cover.mean())
        brix = 12.5 + 1.4 * ripeness - 0.9 * size + UNSEEN_SD_BRIX * unseen
        weight_g = DENSITY_G_PER_MM3 * np.pi / 6 * diameter_mm**3 * (1 + 0.03 * density)
        truths[name] = CitrusTruth(round(brix, 1), round(weight_g, 1), float(np.mean(shares)))
    rows = [("sample", "brix", "weight_g")]
    rows += [(name, str(truth.brix), str(truth.weight_g)) for name, truth in truths.items()]
    text = "".join(",".join(row if weighed else row[:2]) + "\n" for row in rows)
    (folder / "readings.csv").write_text(text, encoding="utf-8")
    return truths

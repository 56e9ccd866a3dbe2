"""Drawing fruit from a crop, and the laboratory's readings of them."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brixel.simulate.optics import Tissue
from brixel.simulate.settings import Crop

Row = dict[str, str | float]
LOWEST_BRIX = 3.0
TITRATION_SD_PERCENT = 0.02


@dataclass(frozen=True)
class Fruit:
    brix: float
    tissue: Tissue
    trial: dict[str, str]  # genotype and plot, if the crop has them


def genotype_means(crop: Crop) -> dict[str, float]:
    """True mean Brix of each genotype. No seed changes it, so batches and seasons agree."""
    effects = np.random.default_rng(11).normal(0, crop.genotype_sd_brix, crop.genotypes)
    return {f"G{n + 1:02d}": float(crop.brix + effect) for n, effect in enumerate(effects)}


def pick_fruit(crop: Crop, number: int, rng: np.random.Generator) -> Fruit:
    """Fruit are dealt to the genotypes in turn, and then to their plots."""
    mean_brix, trial = crop.brix, {}
    if crop.genotypes:
        round_number, place = divmod(number, crop.genotypes)
        genotype, mean_brix = list(genotype_means(crop).items())[place]
        trial = {"genotype": genotype, "plot": f"{genotype}-P{round_number % crop.plots + 1}"}
    tissue = Tissue(
        ta_percent=crop.ta_percent * rng.lognormal(0, 0.18),
        temperature_c=rng.normal(20 + 7 * crop.season, 1.5),
        scattering_per_mm=2.2 * rng.lognormal(0.2 * crop.season, 0.1),
        scattering_power=rng.normal(0.6 + 0.15 * crop.season, 0.07),
        cell_wall_share=0.025 * rng.lognormal(0.6 * crop.season, 0.2),
        wax_share=0.02 * abs(crop.season),
        starch_share=0.012 * abs(crop.season),
    )
    return Fruit(max(rng.normal(mean_brix, crop.brix_sd), LOWEST_BRIX), tissue, trial)


def take_reading(fruit: Fruit, true_brix: float, crop: Crop, rng: np.random.Generator) -> Row:
    return {
        "brix": round(rng.normal(true_brix, crop.reading_sd_brix), 1),
        "ta": round(rng.normal(fruit.tissue.ta_percent, TITRATION_SD_PERCENT), 2),
        **fruit.trial,
    }


def write_table(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)

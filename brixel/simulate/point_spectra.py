"""A table of reflectance spectra, as a handheld spectrometer would give."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from brixel.simulate import optics
from brixel.simulate.harvest import Fruit, Row, pick_fruit, take_reading, write_table
from brixel.simulate.settings import CROP, RIG, Crop, Rig

NOISE_REFLECTANCE = 3e-4  # per band, at `noise=1`


def write_point_spectra(
    path: Path | str,
    fruit: int = 60,
    rig: Rig = RIG,
    crop: Crop | Mapping[str, Crop] = CROP,
    seed: int = 0,
    *,
    repeats: int = 1,
    prefix: str = "S",
) -> dict[str, float]:
    """Write a CSV with one row per scan, and return each fruit's true Brix by name.

    Crops given by name add a `batch` column, with `fruit` fruit in each batch.
    """
    batches = {"": crop} if isinstance(crop, Crop) else crop
    rng = np.random.default_rng(seed)
    headings = [f"{nm:g}" for nm in rig.wavelengths_nm]
    true_brix: dict[str, float] = {}
    rows: list[Row] = []
    for batch, batch_crop in batches.items():
        for number in range(fruit):
            name = f"{prefix}-{len(true_brix):03d}"
            picked = pick_fruit(batch_crop, number, rng)
            true_brix[name] = picked.brix
            identity = {"sample": name, "batch": batch} if batch else {"sample": name}
            reading = take_reading(picked, picked.brix, batch_crop, rng)
            for spectrum in _scan(picked, batch_crop, rig, repeats, rng).round(6).tolist():
                rows.append({**identity, **reading, **dict(zip(headings, spectrum, strict=True))})
    write_table(Path(path), rows)
    return true_brix


def _scan(fruit: Fruit, crop: Crop, rig: Rig, repeats: int, rng: np.random.Generator) -> np.ndarray:
    """Each repeat lands on another spot, with the probe held a little differently."""
    brix = rng.normal(fruit.brix, crop.patchiness_brix, repeats)
    texture = rng.normal(0, 0.03, repeats)
    spectra = optics.flesh(rig.true_wavelengths_nm, fruit.tissue, brix, texture)
    spectra = spectra * rng.normal(1, 0.04, (repeats, 1)) + rng.normal(0, 0.004, (repeats, 1))
    spectra *= optics.lamp_change(rig.wavelengths_nm, rig.drift)
    return rng.normal(spectra, NOISE_REFLECTANCE * rig.noise)

"""Small simulated tables for the calibration tests."""

from dataclasses import replace

import numpy as np

from brixel.chemometrics.groups import first_rows
from brixel.pipelines.calibrate import calibrate
from brixel.spectra import Axis, Spectra

NM = np.linspace(900, 1700, 41)
SUGAR_NM = 1200


def peak(centre_nm, width_nm=40):
    return np.exp(-(((NM - centre_nm) / width_nm) ** 2))


def table(fruit=40, repeats=1, seed=0, noise=0.002, batch="", **columns):
    """Reflectance with a sugar dip, two dips that vary on their own, and scatter per scan."""
    rng = np.random.default_rng(seed)
    brix = rng.normal(12, 2, fruit)
    others = rng.normal(0, 0.02, (fruit, 2)) @ [peak(1000, 80), peak(1450, 120)]
    clean = 0.7 - 0.3 * peak(1450, 200) - 0.004 * brix[:, None] * peak(SUGAR_NM) + others
    values = clean.repeat(repeats, axis=0) * rng.normal(1, 0.03, (fruit * repeats, 1))
    rows = len(values)
    defaults = {
        "values": rng.normal(values, noise),
        "axis": Axis(NM, "nm"),
        "sample": np.array([f"F{number}" for number in range(fruit)]).repeat(repeats),
        "batch": np.full(rows, batch),
        "region": np.full(rows, "whole"),
        "pool": np.full(rows, ""),
        "traits": {"brix": rng.normal(brix, 0.2).repeat(repeats)},
        "source": "fruit.csv",
    }
    return Spectra(**defaults | columns)


def median_shuffled_r2(spectra, plan, fruit=None):
    """The median reported R2 over 20 shuffles of the readings between fruit."""
    fruit = spectra.fruit if fruit is None else fruit
    readings, figures = spectra.traits["brix"][first_rows(fruit)], []
    for seed in range(20):
        shuffled = {"brix": np.random.default_rng([1, seed]).permutation(readings)[fruit]}
        study = calibrate(replace(spectra, traits=shuffled), "brix", replace(plan, seed=seed))
        figures.append(study.report["validation"]["r2"])
    return np.median(figures)

"""The automatic model against SNV + PLS on real fruit, and how often its intervals hold."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from brixel.chemometrics.groups import first_rows
from brixel.chemometrics.splits import k_fold
from brixel.formats.table import read_spectra
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import predict
from brixel.spectra import Array, Spectra

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SEEDS = range(5)
TYPING_ERROR_BRIX = 28.2
TABLES = {
    "peach": ("peach_spectra_brix.csv", ["brix"]),
    "Cabernet": ("grape_cabernet.csv", ["brix"]),
    "table grape": ("msc_processed_validacao.xlsx", ["brix", "ta"]),
    "mango, Tellspec": ("Avaliacao_Maturacao_Palmer_Tommy_Tellspec.xlsx", ["brix", "ta"]),
    "mango, Fieldspec": ("Avaliacao_Maturacao_Palmer_e_Tommy_Fieldspec.xlsx", ["brix", "ta"]),
}


def tasks(data: Path) -> Iterator[tuple[str, Spectra, str]]:
    for name, (file, traits) in TABLES.items():
        spectra = read_spectra(data / "spectra" / file)
        for trait in traits:
            yield name, spectra.take(spectra.traits[trait] != TYPING_ERROR_BRIX), trait


def mean_rmse(spectra: Spectra, trait: str, method: str, seeds: Sequence[int]) -> float:
    """The outer folds depend on the seed and not on the method."""
    studies = (calibrate(spectra, trait, Plan(method, seed=seed)) for seed in seeds)
    return float(np.mean([study.model.validation.rmse for study in studies]))


def covered(spectra: Spectra, trait: str, folds: int) -> Array:
    """For each fruit, whether its reading is in the interval from a study that never saw it."""
    hits = []
    for mask in k_fold(spectra.fruit, folds, seed=0):
        new = spectra.take(mask)
        rows = predict(calibrate(spectra.take(~mask), trait).model, new)
        readings = new.traits[trait][first_rows(new.fruit)]
        hits += [row.low <= y <= row.high for row, y in zip(rows, readings, strict=True)]
    return np.array(hits)


def main() -> None:
    ratios, hits = [], []
    for name, spectra, trait in tasks(Path(os.environ.get("BRIXEL_TEST_DATA", DEFAULT_DATA))):
        auto, plain = (mean_rmse(spectra, trait, method, SEEDS) for method in ("auto", "snv+pls"))
        ratios.append(auto / plain)
        hits.append(covered(spectra, trait, folds=5))
        print(
            f"{name}, {trait}: RMSE {auto:.3f}; SNV + PLS {plain:.3f}; ratio {ratios[-1]:.3f}; "
            f"coverage {hits[-1].mean():.1%}",
            flush=True,
        )
    print(f"Geometric mean of the ratios: {gmean(ratios):.3f}; worst {max(ratios):.3f}")
    print(f"Pooled coverage of the 90% intervals: {np.concatenate(hits).mean():.1%}")


if __name__ == "__main__":
    main()

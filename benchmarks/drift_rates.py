"""How often batches of simulated and real fruit are called `drift`."""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.auto_accuracy import DEFAULT_DATA, TABLES, TYPING_ERROR_BRIX
from brixel.chemometrics.groups import first_rows
from brixel.formats.table import read_spectra
from brixel.model import Model
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.drift import drift_report
from brixel.pipelines.load import load_table
from brixel.pipelines.plan import Plan
from brixel.simulate import Crop, Rig, write_point_spectra
from brixel.spectra import Array, Axis, Spectra

METHODS = ("pls", "auto")
SIZES = (40, 100, 300)
SEEDS = range(12)
DRAWS = 5  # batches per model and case
POPULATION = 3000

Cases = Iterator[tuple[str, Model, Spectra]]


def simulated(fruit: int, seed: int, brix: float = 10, drift: float = 0) -> Spectra:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.csv"
        write_point_spectra(path, fruit, Rig(drift=drift), Crop(brix=brix), seed)
        return read_spectra(path)


def draw(spectra: Spectra, fruit: int, rng: np.random.Generator) -> Spectra:
    numbers = spectra.fruit
    return spectra.take(np.isin(numbers, rng.permutation(numbers.max() + 1)[:fruit]))


def split(spectra: Spectra, fruit: int, rng: np.random.Generator) -> tuple[Spectra, Spectra]:
    chosen = rng.permutation(spectra.fruit.max() + 1)[spectra.fruit] < fruit
    return spectra.take(chosen), spectra.take(~chosen)


def unread(spectra: Spectra) -> Spectra:
    return replace(spectra, traits={})


def biased(model: Model, spectra: Spectra, rng: np.random.Generator) -> Spectra:
    bias = rng.choice([-1, 1]) * model.validation.rmse
    return replace(spectra, traits={model.trait: spectra.traits[model.trait] + bias})


def in_range(model: Model, spectra: Spectra) -> Spectra:
    return spectra.take(spectra.traits[model.trait] <= model.trait_range[1])


def simulated_cases(
    populations: tuple[Spectra, Spectra, Spectra], method: str, size: int, seed: int, draws: int
) -> Cases:
    """The populations are the usual one, one 2 Brix sweeter, and one on another instrument."""
    usual, sweeter, changed = populations
    rng = np.random.default_rng([seed, size])
    old, new = split(usual, size, rng)
    model = calibrate(old, "brix", Plan(method, seed=seed)).model
    for name, fruit in ("same fruit", new), ("sweeter", in_range(model, sweeter)):
        yield f"{name}, 500 readings", model, draw(fruit, 500, rng)
        for _ in range(draws):
            yield f"{name}, 20 readings", model, draw(fruit, 20, rng)
            yield f"{name}, no readings", model, unread(draw(fruit, 20, rng))
    for _ in range(draws):
        yield "bias of one RMSE, 20 readings", model, biased(model, draw(new, 20, rng), rng)
        yield "other instrument, no readings", model, unread(draw(changed, 20, rng))


def cabernet_cases(grapes: Spectra, method: str, size: int, seed: int, draws: int) -> Cases:
    rng = np.random.default_rng([seed, size])
    old, new = split(grapes, size, rng)
    model = calibrate(old, "brix", Plan(method, seed=seed)).model
    brix = new.traits["brix"]
    sweeter = in_range(model, new.take(brix > np.quantile(brix, 0.4)))
    yield "same fruit, all readings", model, new
    for _ in range(draws):
        batch = draw(new, 20, rng)
        yield "same fruit, 20 readings", model, batch
        yield "same fruit, no readings", model, unread(batch)
        yield "same fruit, single scans", model, batch.take(first_rows(batch.fruit))
        yield "the sweeter 60%, 20 readings", model, draw(sweeter, 20, rng)
        yield "bias of one RMSE, 20 readings", model, biased(model, batch, rng)


def instrument_pairs(data: Path) -> Iterator[tuple[str, str, Spectra, Spectra]]:
    """A name, the trait, and spectra from the old and the new instrument on one grid."""
    for name, trait in ("corn", "oil"), ("tablet", "assay"):
        folder = data / "transfer" / name
        old, new = (read_spectra(folder / f) for f in ("old_calibration.csv", "new_test.csv"))
        yield name, trait, old, new
    old, new = (
        read_spectra(data / "spectra" / TABLES[f"mango, {name}"][0])
        for name in ("Fieldspec", "Tellspec")
    )
    yield "mango", "brix", *_one_grid(old.take(old.traits["brix"] != TYPING_ERROR_BRIX), new)
    cane = data / "spectra" / "sugarcane"
    old, new = (load_table(cane / f, cane / "References.csv") for f in ("F750.CSV", "Scio.CSV"))
    yield "sugarcane", "ts", *_one_grid(old, new)


def _one_grid(old: Spectra, new: Spectra) -> tuple[Spectra, Spectra]:
    def resampled(scan: Array) -> Array:
        return np.interp(new.axis.values, old.axis.values, scan)

    values = np.array([resampled(scan) for scan in old.values])
    axis = Axis(new.axis.values, new.axis.unit)
    return replace(old, values=values, axis=axis), replace(new, signal=old.signal)


def instrument_cases(old: Spectra, new: Spectra, trait: str, method: str, draws: int) -> Cases:
    rng = np.random.default_rng(0)
    model = calibrate(old, trait, Plan(method)).model
    for _ in range(draws):
        yield "other instrument, no readings", model, unread(draw(new, 15, rng))


def verdicts(*runs: Cases) -> dict[str, list[str]]:
    found = defaultdict(list)
    for run in runs:
        for name, model, batch in run:
            found[name].append(drift_report(model, batch)["verdict"])
    return found


def show(title: str, found: dict[str, list[str]]) -> None:
    print(title)
    for name, each in found.items():
        drift, watch = (each.count(verdict) / len(each) for verdict in ("drift", "watch"))
        print(f"  {name:<32} drift {drift:6.1%}  watch {watch:6.1%}  of {len(each)}")


def _simulated_rates() -> None:
    usual = simulated(POPULATION, 0)
    populations = usual, simulated(POPULATION, 1, brix=12), simulated(500, 2, drift=1)
    for method in METHODS:
        for size in SIZES:
            runs = (simulated_cases(populations, method, size, seed, DRAWS) for seed in SEEDS)
            show(f"Simulated, {method}, {size} calibration fruit", verdicts(*runs))
    model, large = calibrate(simulated(300, 3), "brix").model, simulated(5000, 4)
    start = time.perf_counter()
    drift_report(model, large)
    print(f"A report on 5,000 simulated fruit: {time.perf_counter() - start:.2f} s")


def _real_rates(data: Path) -> None:
    grapes = read_spectra(data / "spectra" / TABLES["Cabernet"][0])
    for method in METHODS:
        for size in (40, 100):
            runs = (cabernet_cases(grapes, method, size, seed, DRAWS) for seed in SEEDS)
            show(f"Cabernet, {method}, {size} calibration fruit", verdicts(*runs))
        for name, trait, old, new in instrument_pairs(data):
            show(f"{name}, {method}", verdicts(instrument_cases(old, new, trait, method, 20)))


def main() -> None:
    with threadpool_limits(1, "blas"):
        _simulated_rates()
        _real_rates(Path(os.environ.get("BRIXEL_TEST_DATA", DEFAULT_DATA)))


if __name__ == "__main__":
    main()

"""The automatic transfer against PLS + SS-PFCE on real changes of instrument and week."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from benchmarks.auto_accuracy import DEFAULT_DATA, TYPING_ERROR_BRIX
from brixel.chemometrics.groups import first_rows
from brixel.chemometrics.metrics import rmse
from brixel.chemometrics.splits import monte_carlo
from brixel.model import Model
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.load import load_table
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import predict
from brixel.pipelines.transfer import transfer
from brixel.spectra import Array, Spectra

SPLITS = 5
MEASURED_SHARE = 0.25


@dataclass(frozen=True)
class Case:
    family: str
    name: str
    trait: str
    old: Spectra
    new: Spectra
    bands: tuple[float, float] | None = None
    same_samples: bool = False  # then the old model is fitted on half, and the rest are new

    def parent(self, method: str) -> Model:
        old = self.old.take(self.old.fruit % 2 == 0) if self.same_samples else self.old
        return calibrate(old, self.trait, Plan(method, bands=self.bands)).model

    def splits(self, count: int) -> Iterator[tuple[Spectra, Spectra]]:
        """The measured fruit, and those that remain."""
        for measured in monte_carlo(self.new.fruit, MEASURED_SHARE, count, seed=0):
            unseen = self.new.fruit % 2 == 1 if self.same_samples else True
            yield self.new.take(measured), self.new.take(~measured & unseen)


@dataclass(frozen=True)
class Result:
    rmsep: float
    reported: float
    covered: Array


def cases(data: Path) -> Iterator[Case]:
    for name, trait in ("corn", "oil"), ("tablet", "assay"):
        old, first, second = (
            load_table(data / "transfer" / name / f"{part}.csv")
            for part in ("old_calibration", "new_transfer", "new_test")
        )
        yield Case(name, name, trait, old, _joined(first, second, trait))
    grapes = load_table(data / "spectra/grape_cabernet.csv")
    for week in np.unique(grapes.batch):
        old, new = grapes.take(grapes.batch != week), grapes.take(grapes.batch == week)
        yield Case("Cabernet", f"Cabernet, {week}", "brix", old, new)
    old, new = (
        load_table(data / f"spectra/Avaliacao_Maturacao_Palmer_{name}.xlsx")
        for name in ("e_Tommy_Fieldspec", "Tommy_Tellspec")
    )
    sound = new.traits["brix"] != TYPING_ERROR_BRIX
    old = replace(old, sample=new.sample)  # they are paired by row
    yield Case("mango", "mango", "brix", old.take(sound), new.take(sound), (900, 1700), True)
    folder = data / "spectra/sugarcane"
    old, new = (load_table(folder / n, folder / "References.csv") for n in ("F750.CSV", "Scio.CSV"))
    read = np.isfinite(new.traits["ts"])
    yield Case("sugarcane", "sugarcane", "ts", old.take(read), new.take(read), (740, 1070), True)


def _joined(first: Spectra, second: Spectra, trait: str) -> Spectra:
    columns = {
        name: np.concatenate([getattr(first, name), getattr(second, name)])
        for name in ("values", "sample", "batch", "region", "pool")
    }
    readings = np.concatenate([first.traits[trait], second.traits[trait]])
    return replace(first, **columns, traits={trait: readings}, descriptions={})  # type: ignore[arg-type]


def tested(case: Case, parent: Model, method: str, splits: int) -> Result:
    """Errors are the root of the mean square over the splits."""
    errors, reported, covered = [], [], []
    for measured, rest in case.splits(splits):
        model = transfer(parent, measured, method).model
        rows, readings = predict(model, rest), rest.traits[case.trait][first_rows(rest.fruit)]
        value, low, high = np.array([[row.value, row.low, row.high] for row in rows]).T
        errors.append(rmse(readings - value))
        if model.validation.fruit:
            reported.append(model.validation.rmse)
            covered += ((low <= readings) & (readings <= high)).tolist()
    typical = rmse(np.array(reported)) if reported else np.nan
    return Result(rmse(np.array(errors)), typical, np.array(covered))


def _summary(label: str, rows: Sequence[tuple[Case, Result, Result]]) -> str:
    ratios = np.array([ours.rmsep / plain.rmsep for _, plain, ours in rows])
    families = np.array([case.family for case, *_ in rows])
    by_family = [gmean(ratios[families == family]) for family in np.unique(families)]
    honesty = [ours.rmsep / ours.reported for *_, ours in rows if len(ours.covered)]
    coverage = np.mean([ours.covered.mean() for *_, ours in rows if len(ours.covered)])
    return (
        f"From {label}: geometric mean ratio {gmean(ratios):.3f} ({gmean(by_family):.3f} with "
        f"the weeks as one case); RMSEP over reported error {gmean(honesty):.2f}; "
        f"coverage of the 90% intervals {coverage:.1%}"
    )


def main() -> None:
    results: dict[str, list[tuple[Case, Result, Result]]] = {"PLS": [], "auto": []}
    for case in cases(Path(os.environ.get("BRIXEL_TEST_DATA", DEFAULT_DATA))):
        parents = {"PLS": case.parent("pls"), "auto": case.parent("auto")}
        plain = tested(case, parents["PLS"], "ss-pfce", SPLITS)
        line = f"{case.name}: PLS + SS-PFCE {plain.rmsep:.3f}"
        for label, parent in parents.items():
            ours = tested(case, parent, "auto", SPLITS)
            results[label].append((case, plain, ours))
            line += f"; auto from {label} {ours.rmsep:.3f} ({ours.rmsep / plain.rmsep:.2f})"
        print(line, flush=True)
    for label, rows in results.items():
        print(_summary(label, rows))


if __name__ == "__main__":
    main()

"""An automatic study, validation included, against a plain grid search, on simulated pears."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import detrend, savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, minmax_scale, normalize, scale
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_time, report_ratio
from brixel.formats.table import read_spectra
from brixel.pipelines.calibrate import calibrate
from brixel.simulate.point_spectra import write_point_spectra
from brixel.simulate.settings import RIG
from brixel.spectra import Spectra

PEAR_FRUIT, PEAR_BANDS = 145, 397
PRETREATMENTS = [
    None,
    partial(uniform_filter1d, size=11),
    partial(normalize, norm="max"),
    partial(normalize, norm="l1"),
    partial(minmax_scale, axis=1),
    partial(savgol_filter, window_length=11, polyorder=2, deriv=1),
    partial(savgol_filter, window_length=11, polyorder=2, deriv=2),
    partial(scale, axis=1),
    detrend,
]


def simulated(fruit: int, bands: int) -> Spectra:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.csv"
        write_point_spectra(path, fruit, replace(RIG, bands=bands))
        return read_spectra(path)


def grid_search(spectra: Spectra) -> GridSearchCV:
    pipeline = Pipeline([("pretreat", FunctionTransformer()), ("pls", PLSRegression(scale=False))])
    grid = {"pretreat__func": PRETREATMENTS, "pls__n_components": np.arange(1, 21)}
    search = GridSearchCV(pipeline, grid, scoring="neg_root_mean_squared_error")
    return search.fit(spectra.values, spectra.traits["brix"])


def main() -> None:
    spectra = simulated(PEAR_FRUIT, PEAR_BANDS)
    with threadpool_limits(1):
        ours, _ = best_time(lambda: calibrate(spectra, "brix"), repeats=2)
        theirs, _ = best_time(lambda: grid_search(spectra), repeats=2)
    report_ratio(f"auto, {PEAR_FRUIT} x {PEAR_BANDS}", ours, "GridSearchCV, 9 x 20", theirs)
    for fruit in 20, 2000, 20_000:
        seconds, study = best_time(partial(calibrate, simulated(fruit, 256), "brix"), repeats=1)
        print(f"auto, {fruit} x 256: {seconds:.1f} s; RMSE {study.model.validation.rmse:.3f}")


if __name__ == "__main__":
    main()

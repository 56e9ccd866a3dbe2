"""The citrus paper's choice among models: the lowest sum of ranks over four figures."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from brixel.chemometrics.trials import Trial
from brixel.spectra import Array

FIGURES = ("fitted_r2", "mean_residual", "mse", "r2")


def figures(trials: Sequence[Trial], readings: Array) -> Array:
    """(trials, FIGURES). All but the first are of the inner cross-validation.

    The paper's MSE is the root of the squared mean residual plus the residuals' variance.
    """
    errors = readings - np.array([trial.cross_validated for trial in trials])
    fitted = np.array([trial.rmsec for trial in trials])
    variance = readings.var() or 1.0
    mean = errors.mean(axis=1)
    mse = np.hypot(mean, errors.std(axis=1, ddof=1))
    return np.column_stack(
        [1 - fitted**2 / variance, mean, mse, 1 - (errors**2).mean(axis=1) / variance]
    )


def rank_sums(table: Array) -> Array:
    fitted_r2, mean_residual, mse, r2 = table.T
    return rankdata([-fitted_r2, np.abs(mean_residual), mse, -r2], axis=1).sum(axis=0)


def lowest_rank_sum(trials: Sequence[Trial], readings: Array) -> Trial:
    """Ties go to the lower cross-validated error."""
    sums = rank_sums(figures(trials, readings))
    return trials[np.lexsort((np.array([trial.rmsecv for trial in trials]), sums))[0]]

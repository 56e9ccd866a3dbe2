"""The transfer methods. Each sees only the new rows of a mask."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from brixel.chemometrics.groups import renumbered
from brixel.chemometrics.leave_out import LeaveOut
from brixel.chemometrics.regression import ridge_path
from brixel.chemometrics.transfer.pfce import pfce
from brixel.chemometrics.transfer.problem import Adjustment, Problem
from brixel.chemometrics.transfer.standardisation import pds, sst
from brixel.spectra import Array

FEWEST_FRUIT = 5  # for a method that fits more than a bias
SMALLEST_SHARE = 0.02
# A score's own noise shrinks with the root of the number of fruit.
TRUST_IN_SCORES = 2.5


def shares(scores: Array, fruit: int) -> Array:
    """Weights from log errors. With few fruit the best is mostly lucky, so many take part."""
    merit = np.exp(-TRUST_IN_SCORES * np.sqrt(fruit) * (scores - scores.min()))
    merit[merit < SMALLEST_SHARE * merit.sum()] = 0
    return merit / merit.sum()


def _unchanged(problem: Problem, rows: Array) -> Adjustment:
    return Adjustment(scale=1.0)


def _bias(problem: Problem, rows: Array) -> Adjustment:
    return _unbiased(Adjustment(scale=1.0), problem, rows & problem.read)


def _slope_and_bias(problem: Problem, rows: Array) -> Adjustment:
    rows = rows & problem.read
    predicted = problem.unchanged[rows] - problem.unchanged[rows].mean()
    slope = predicted @ problem.new.y[rows] / (predicted @ predicted or 1.0)
    return _unbiased(Adjustment(scale=float(slope)), problem, rows)


def _residual(problem: Problem, rows: Array) -> Adjustment:
    rows = rows & problem.read
    start = problem.unchanged[rows]
    fits = _ridges(problem, rows, [(view.Z[rows], start) for view in problem.views])
    parts = ((w, Adjustment(slope, terms={problem.views[n]: b})) for n, w, slope, b in fits)
    return _unbiased(Adjustment.mean(parts), problem, rows)


def _new_fit(problem: Problem, rows: Array) -> Adjustment:
    rows = rows & problem.read
    fits = _ridges(problem, rows, [(view.Z[rows], np.zeros(rows.sum())) for view in problem.views])
    parts = ((w, Adjustment(terms={problem.views[n]: b})) for n, w, _, b in fits)
    return _unbiased(Adjustment.mean(parts), problem, rows)


def _pooled(problem: Problem, rows: Array) -> Adjustment:
    """The new fruit have their own intercept and slope, and as much weight as their errors earn."""
    rows = rows & problem.read
    pairs = zip(problem.views, problem.old_fits, strict=True)
    designs = [(Z[rows], view.Z[rows] @ old.coefficients) for view, (old, Z) in pairs]
    parts = []
    for number, weight, slope, update in _ridges(problem, rows, designs):
        old = problem.old_fits[number][0]
        coefficients = slope * old.coefficients + old.unsettled(update)
        parts.append((weight, Adjustment(terms={problem.views[number]: coefficients})))
    return _unbiased(Adjustment.mean(parts), problem, rows)


def _ridges(
    problem: Problem, rows: Array, designs: list[tuple[Array, Array]]
) -> list[tuple[int, float, float, Array]]:
    """Ridge on what each design's starting prediction leaves over, tuned by leaving fruit out.

    Gives the good designs' numbers and weights, the slopes on their starts, and coefficients.
    """
    y, groups = problem.new.y[rows], renumbered(problem.new.groups[rows])
    tried = []
    for Z, start in designs:
        # As large as all bands together, the start gets its slope before they get theirs.
        stretch = np.sqrt(Z.var(axis=0).sum() / start.var()) if np.ptp(start) else 0.0
        features = np.column_stack([stretch * start, Z])
        scored = LeaveOut(y - start, groups).of_features(features)
        tried.append((scored, features, y - start, stretch))
    weights = shares(np.array([scored.score for scored, *_ in tried]), groups.max() + 1)
    fits = []
    for number in np.flatnonzero(weights).tolist():
        scored, features, left, stretch = tried[number]
        b = ridge_path(features, left, np.array([scored.penalty]))[:, 0]
        fits.append((number, float(weights[number]), float(1 + stretch * b[0]), b[1:]))
    return fits


def _unbiased(adjustment: Adjustment, problem: Problem, rows: Array) -> Adjustment:
    errors = problem.new.y[rows] - adjustment.predict(problem, rows)
    return replace(adjustment, offset=float(errors.mean()))


def _enhanced(problem: Problem, rows: Array, *, readings: bool, pairs: bool) -> Adjustment:
    assert problem.linear
    view, old = problem.linear
    targets = np.array([problem.new.y] * readings + [problem.from_old_scans] * pairs)
    kind, row = np.nonzero(np.isfinite(targets) & rows)
    coefficients, offset = pfce(view.Z[row], targets[kind, row], old, 1 / np.bincount(kind)[kind])
    return Adjustment(offset=offset, terms={view: coefficients})


def _standardised(fit: Callable[[Array, Array], Any], problem: Problem, rows: Array) -> Adjustment:
    rows = rows & problem.has_pair
    return Adjustment(standardised={fit(problem.new.X[rows], problem.paired[rows]): 1.0})


@dataclass(frozen=True)
class Method:
    label: str
    fit: Callable[[Problem, Array], Adjustment]
    readings: int = 0  # the fewest fruit with readings that it needs
    pairs: int = 0
    linear: bool = False  # needs a linear model
    folds: bool = True  # keeps a scan model on the fast pixel path

    def obstacle(self, problem: Problem) -> str:
        """Why it cannot be used, or nothing."""
        if self.linear and not problem.linear:
            return (
                "it is for models that are linear in three or more bands after their "
                "pretreatments, such as PLS, and this model is not"
            )
        for needed, rows, what in (
            (self.pairs, problem.has_pair, "scanned on both instruments"),
            (self.readings, problem.read, "with readings"),
        ):
            if (count := len(np.unique(problem.new.groups[rows]))) < needed:
                return f"it needs {needed} or more fruit {what}, and there are {count}"
        return ""


def _pfce_method(label: str, *, readings: bool, pairs: bool) -> Method:
    fit = partial(_enhanced, readings=readings, pairs=pairs)
    return Method(label, fit, FEWEST_FRUIT * readings, FEWEST_FRUIT * pairs, linear=True)


METHODS = {
    "none": Method("No change", _unchanged),
    "bias": Method("Bias", _bias, 1),
    "slope-bias": Method("Slope and bias", _slope_and_bias, FEWEST_FRUIT),
    "ss-pfce": _pfce_method("SS-PFCE", readings=True, pairs=False),
    "residual": Method("Residual correction", _residual, FEWEST_FRUIT),
    "new": Method("New fit", _new_fit, FEWEST_FRUIT),
    "pooled": Method("Pooled fit", _pooled, FEWEST_FRUIT),
    "ns-pfce": _pfce_method("NS-PFCE", readings=False, pairs=True),
    "fs-pfce": _pfce_method("FS-PFCE", readings=True, pairs=True),
    "pds": Method("PDS", partial(_standardised, pds), pairs=FEWEST_FRUIT, folds=False),
    "sst": Method("SST", partial(_standardised, sst), pairs=FEWEST_FRUIT, folds=False),
}

"""Compare the transfer methods on held-out fruit, and repeat `auto`'s pick inside each fold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.metrics import rmse
from brixel.chemometrics.transfer.methods import FEWEST_FRUIT, METHODS, shares
from brixel.chemometrics.transfer.problem import Adjustment, Problem
from brixel.progress import Progress
from brixel.spectra import Array

AUTO = "auto"
# Few fruit need many folds, so that each fit sees nearly all of them.
MANY_FOLDS, FEW_FOLDS, MANY_FRUIT = 10, 5, 50


@dataclass(frozen=True, eq=False)
class Outcome:
    adjustment: Adjustment
    weights: dict[str, float]  # of the methods that went into it
    by_readings: bool  # otherwise the target is the parent's prediction from the old scans
    target: Array  # NaN for rows that judge nothing
    held_out: dict[str, Array]  # by method, with `auto`; empty if the fruit are too few


def run_contest(
    problem: Problem, method: str, without: Callable[[Array], Problem | None], progress: Progress
) -> Outcome:
    """`without` gives the problem as it would be had the parent never seen some rows' fruit."""
    names = [name for name, each in METHODS.items() if not each.obstacle(problem)]
    enough = len(np.unique(problem.new.groups[problem.read])) >= FEWEST_FRUIT
    by_readings = enough or not any(METHODS[name].pairs for name in names)
    target = problem.new.y if by_readings else problem.from_old_scans
    if not by_readings:
        names = [name for name in names if not METHODS[name].readings]
    held_out: dict[str, Array] = {}
    weights = {"bias": 1.0}
    if enough or not by_readings:
        contest = _Contest(problem, names, target)
        held_out = contest.held_out(without, progress)
        judged = without(np.zeros(len(target), dtype=bool)) or problem
        weights = contest.weights(judged, contest.predicted(judged), np.isfinite(target))
    if method != AUTO:
        weights = {method: 1.0}
    every = np.ones(len(target), dtype=bool)
    parts = ((weight, METHODS[name].fit(problem, every)) for name, weight in weights.items())
    return Outcome(Adjustment.mean(parts), weights, by_readings, target, held_out)


class _Contest:
    def __init__(self, problem: Problem, names: list[str], target: Array) -> None:
        self.problem, self.names, self.target = problem, names, target
        self.folds = _folds(problem, np.isfinite(target))
        self._known: dict[tuple[Problem, frozenset[int]], Array] = {}

    def held_out(
        self, without: Callable[[Array], Problem | None], progress: Progress
    ) -> dict[str, Array]:
        predicted = np.full((len(self.names) + 1, len(self.target)), np.nan)
        count = self.folds.max() + 1
        for fold in range(count):
            progress(fold / count, f"Comparing methods, {fold + 1} of {count}")
            rows = self.folds == fold
            if (problem := without(rows)) is None:
                return {}
            each = self._fitted_without(problem, fold)[:, rows]
            inner = self.predicted(problem, fold)
            weights = self.weights(problem, inner, np.isfinite(self.target) & ~rows)
            average = np.array([weights.get(name, 0) for name in self.names]) @ each
            predicted[:, rows] = np.vstack([each, average])
        return dict(zip([*self.names, AUTO], predicted, strict=True))

    def predicted(self, problem: Problem, *hidden: int) -> Array:
        """(methods, rows), each row from fits without its own fold and the hidden ones."""
        predicted = np.full((len(self.names), len(self.target)), np.nan)
        for fold in set(range(self.folds.max() + 1)) - set(hidden):
            rows = self.folds == fold
            predicted[:, rows] = self._fitted_without(problem, fold, *hidden)[:, rows]
        return predicted

    def weights(self, problem: Problem, predicted: Array, rows: Array) -> dict[str, float]:
        errors = dict(zip(self.names, self.target[rows] - predicted[:, rows], strict=True))
        names = [name for name in self.names if METHODS[name].folds or not problem.mappable]
        scores = np.log([rmse(errors[name]) + 1e-300 for name in names])
        weights = shares(scores, len(np.unique(problem.new.groups[rows]))).tolist()
        return {name: weight for name, weight in zip(names, weights, strict=True) if weight}

    def _fitted_without(self, problem: Problem, *folds: int) -> Array:
        """A fit without two folds serves as an inner fold of either."""
        key = problem, frozenset(folds)
        if key not in self._known:
            rows = np.isin(self.folds, folds)
            predicted = np.full((len(self.names), len(rows)), np.nan)
            predicted[:, rows] = [
                METHODS[name].fit(problem, ~rows).predict(problem, rows) for name in self.names
            ]
            self._known[key] = predicted
        return self._known[key]


def _folds(problem: Problem, judging: Array) -> Array:
    """Each row's fold, or -1 for a fruit that judges nothing. Pairs are spread over the folds."""
    groups = problem.new.groups
    fruit = np.random.default_rng(0).permutation(np.unique(groups[judging]))
    fruit = fruit[np.argsort(np.isin(fruit, groups[problem.has_pair]), kind="stable")]
    fold = np.full(groups.max() + 1, -1)
    fold[fruit] = np.arange(len(fruit)) % (MANY_FOLDS if len(fruit) < MANY_FRUIT else FEW_FOLDS)
    return fold[groups]

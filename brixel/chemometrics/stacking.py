"""Stacked generalisation: weigh the best two models by their out-of-fold predictions."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from brixel.chemometrics.estimator import Regressor
from brixel.chemometrics.recipe import Recipe
from brixel.chemometrics.trials import Candidate, Trial, Tuning, run_trials
from brixel.model import Member, blend
from brixel.spectra import Array


def best_two(trials: list[Trial]) -> list[Trial]:
    """Both read the same variant of the spectra, as the members of a model must."""
    ranked = sorted(trials, key=lambda trial: trial.rmsecv)
    return [t for t in ranked if t.candidate.variant == ranked[0].candidate.variant][:2]


def stacked(trials: list[Trial], y: Array) -> list[Member]:
    """Weights are not negative, since two good models are nearly collinear."""
    predictions = np.column_stack([trial.cross_validated for trial in trials])
    mean = predictions.mean(axis=0)
    # The meta-model's intercept rides on the members, so some weight must be left to carry it.
    weights = np.maximum(nnls(predictions - mean, y - y.mean())[0], 1e-6)
    offset, total = y.mean() - mean @ weights, weights.sum()
    members = []
    for trial, weight in zip(trials, weights, strict=True):
        regressor = copy(trial.steps[-1])
        regressor.intercept_ = float(regressor.intercept_ + offset / total)
        steps = [*trial.steps[:-1], regressor]
        members.append(Member(float(weight), steps, str(trial.candidate.recipe)))
    return members


@dataclass(eq=False)
class Stacking(Regressor):
    """A stack of the best two of `recipes`, whose ranges count bands from 0."""

    recipes: tuple[str, ...] = ("pls", "ridge")
    folds: int = 5
    random_state: int = 0
    affine = False

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        candidates = [Candidate(Recipe.parse(text)) for text in self.recipes]
        positions = np.arange(X.shape[1], dtype=float)
        tuning = Tuning(self.folds, self.random_state)
        trials = run_trials({"": X}, y, groups, positions, candidates, tuning)
        self.members_ = stacked(best_two(trials), y)

    def _predict(self, X: Array) -> Array:
        return blend(self.members_, X)

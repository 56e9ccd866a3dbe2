"""Fit and cross-validate candidates. Every step that learns is fitted again in each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from brixel.chemometrics.estimator import Estimator
from brixel.chemometrics.metrics import rmse
from brixel.chemometrics.pls import PLS
from brixel.chemometrics.recipe import Recipe, Term
from brixel.chemometrics.reduction import frozen
from brixel.chemometrics.regression import PENALTIES, KernelRidge, Ridge, ridge_path
from brixel.chemometrics.splits import k_fold
from brixel.errors import InputError
from brixel.model import Member
from brixel.progress import Progress, silent
from brixel.spectra import Array


@dataclass(frozen=True)
class Candidate:
    recipe: Recipe
    variant: str = ""  # which version of the spectra, such as a geometric correction


@dataclass(frozen=True)
class Tuning:
    """How the number of components, or a ridge's penalty, is chosen."""

    folds: int = 5
    seed: int = 0
    max_components: int = 20
    one_standard_error: bool = False  # take the simplest within one standard error of the best


@dataclass(frozen=True, eq=False)
class Trial:
    """Its errors took part in its tuning, so they serve to choose and never to report."""

    candidate: Candidate
    steps: list[Any]  # fitted on all the rows given, ending in a regressor
    rmsec: float
    rmsecv: float
    standard_error: float  # of rmsecv, over the folds
    cross_validated: Array  # each row's prediction from the other folds
    curve: Array  # rmsecv at each complexity that was tried, simplest first

    @property
    def components(self) -> int | None:
        return self.steps[-1].n_components if isinstance(self.steps[-1], PLS) else None

    def member(self, weight: float = 1.0) -> Member:
        return Member(weight, self.steps, str(self.candidate.recipe))

    def predict(self, X: Array) -> Array:
        return self.member().predict(X)


def run_trials(
    variants: Mapping[str, Array],
    y: Array,
    groups: Array,
    positions: Array,
    candidates: Sequence[Candidate],
    tuning: Tuning,
    progress: Progress = silent,
) -> list[Trial]:
    """Neighbouring candidates share the fits of the steps that they begin with."""
    held_out = k_fold(groups, tuning.folds, tuning.seed)
    training = [~mask for mask in held_out] + [np.ones(len(y), dtype=bool)]
    chain: list[_Stage] = []
    trials = []
    for number, candidate in enumerate(candidates):
        share, label = number / len(candidates), candidate.recipe.label
        progress(share, label)
        *steps, regressor = candidate.recipe.build(positions, tuning.seed)
        if not chain or chain[0].name != candidate.variant:
            chain = [_Stage(candidate.variant, None, [variants[candidate.variant]] * len(training))]
        for depth, (term, step) in enumerate(zip(candidate.recipe.terms, steps, strict=False), 1):
            if depth == len(chain) or chain[depth].name != term:
                progress(share, label)
                chain[depth:] = [_next_stage(chain[depth - 1], term, step, y, groups, training)]
        trials.append(_trial(candidate, chain[: len(steps) + 1], regressor, y, held_out, tuning))
    return trials


@dataclass(frozen=True, eq=False)
class _Stage:
    name: Term | str
    step: Any  # fitted on all rows
    outputs: list[Array]  # all rows, as each fold's fit and lastly that on all rows gives them


def _next_stage(
    before: _Stage, term: Term, step: Any, y: Array, groups: Array, training: list[Array]
) -> _Stage:
    if isinstance(step, Estimator) and not step.learns and before.outputs[0] is before.outputs[-1]:
        X = before.outputs[-1]
        return _Stage(term, step, [step.fit(X[:1]).transform(X)] * len(training))  # type: ignore[attr-defined]
    outputs = []
    for X, rows in zip(before.outputs, training, strict=True):
        try:
            fitted = frozen(step.fit(X[rows], y[rows], groups=groups[rows]))
        except (ValueError, InputError) as error:
            raise InputError(f"{term} cannot be fitted to these spectra: {error}") from error
        outputs.append(fitted.transform(X))
    return _Stage(term, fitted, outputs)


def _trial(
    candidate: Candidate,
    chain: list[_Stage],
    regressor: Any,
    y: Array,
    held_out: list[Array],
    tuning: Tuning,
) -> Trial:
    *per_fold, X_all = chain[-1].outputs
    tuned = not dict(candidate.recipe.terms[-1].options).keys() & {"components", "penalty"}
    if tuned and isinstance(regressor, PLS):
        smallest_training = len(y) - max(int(rows.sum()) for rows in held_out)
        most = min(tuning.max_components, smallest_training - 2, X_all.shape[1])
        regressor.n_components = max(most, 1)
    parts = [
        _path(regressor, tuned, X[~rows], y[~rows], X[rows])
        for X, rows in zip(per_fold, held_out, strict=True)
    ]
    paths = np.empty((len(y), parts[0].shape[1]))
    paths[np.concatenate([np.flatnonzero(rows) for rows in held_out])] = np.vstack(parts)
    squares = (paths - y[:, None]) ** 2
    curve = np.sqrt(squares.mean(axis=0))
    by_fold = np.sqrt([squares[rows].mean(axis=0) for rows in held_out])
    # A few folds can agree by chance, but no RMSE of n readings is surer than 1 / sqrt(2 n).
    between_folds = by_fold.std(axis=0, ddof=1) / np.sqrt(len(held_out))
    standard_errors = np.maximum(between_folds, curve / np.sqrt(2 * len(y)))
    best = int(curve.argmin())
    if tuning.one_standard_error:
        best = int(np.argmax(curve <= curve[best] + standard_errors[best]))
    if tuned and isinstance(regressor, PLS):
        regressor.n_components = best + 1
    if tuned and isinstance(regressor, Ridge | KernelRidge):
        regressor.penalty = float(PENALTIES[best])
    return Trial(
        candidate,
        steps=[stage.step for stage in chain[1:]] + [regressor.fit(X_all, y)],
        rmsec=rmse(y - regressor.predict(X_all)),
        rmsecv=float(curve[best]),
        standard_error=float(standard_errors[best]),
        cross_validated=paths[:, best].copy(),
        curve=curve,
    )


def _path(regressor: Any, tuned: bool, X: Array, y: Array, X_new: Array) -> Array:
    """Predictions as (spectra, complexities)."""
    if tuned and isinstance(regressor, PLS):
        return regressor.fit(X, y).predict_path(X_new)
    if tuned and isinstance(regressor, KernelRidge):
        features = regressor.features(X)
        return _path(Ridge(), tuned, features.transform(X), y, features.transform(X_new))
    if tuned and isinstance(regressor, Ridge):
        return y.mean() + (X_new - X.mean(axis=0)) @ ridge_path(X, y, PENALTIES)
    return regressor.fit(X, y).predict(X_new)[:, None]

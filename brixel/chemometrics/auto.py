"""The automatic model: many views of the spectrum under ridge and kernel ridge, the best averaged.

With a hundred fruit, the single best of many candidates is mostly the luckiest. An average of good
ones whose errors differ keeps the gain without the luck.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any

import numpy as np

from brixel.chemometrics.estimator import Regressor
from brixel.chemometrics.groups import renumbered
from brixel.chemometrics.leave_out import LeaveOut, Scored
from brixel.chemometrics.metrics import rmse, robust_sd
from brixel.chemometrics.recipe import Recipe, Term, positions_after
from brixel.chemometrics.reduction import gaussian_kernel
from brixel.chemometrics.regression import MAX_LANDMARKS, KernelRidge, whitening
from brixel.model import Member, blend
from brixel.parallel import ordered_map
from brixel.progress import Progress, silent, within
from brixel.spectra import Array

MAX_BANDS = 360  # finer spectra are binned, so that a filter spans a like share of any spectrum
MIN_WINDOW_BANDS = 8
# The whole spectrum, its halves and its quarters, each overlapping the next by half.
WINDOWS = [
    (start / 8, (start + size) / 8) for size in (8, 4, 2) for start in range(0, 9 - size, size // 2)
]
FILTERS = [
    (),
    (Term("d1", (("window", 7),)),),
    (Term("d1", (("window", 21),)),),
    (Term("d2", (("window", 15),)),),
]
SNV, AUTOSCALE, RIDGE = Term("snv"), Term("autoscale"), Term("ridge")
MOST_PCS = 30
LINEAR = [(RIDGE,), (AUTOSCALE, RIDGE)]
CURVED = [(AUTOSCALE, Term("krr", (("pcs", pcs),))) for pcs in (MOST_PCS // 2, MOST_PCS)]
SHARPLY_CURVED = [(AUTOSCALE, Term("krr", (("pcs", MOST_PCS), ("gamma", 0.4))))]

SEARCH_ROWS = 300  # a larger study searches on a sample, and refits only the best on all
SHORTLIST = 70
MEMBERS = 16  # from each of the two ways of weighing
FEW_MEMBERS = 6  # in a large study
CLIP_SD = 2.5
ROWS_FOR_THREADS = 80  # with fewer, threads mostly wait for the interpreter

Chain = tuple[Term, ...]  # the pretreatments that make one view
Scores = dict[Recipe, Scored]


@dataclass(eq=False)
class Auto(Regressor):
    """`mappable` keeps to SNV and linear steps. `positions` only name the bands in `members_`."""

    mappable: bool = False
    positions: Any = None
    random_state: int = 0
    progress: Progress = silent
    affine = False

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        groups = renumbered(groups)
        positions = np.arange(X.shape[1]) if self.positions is None else self.positions
        views = _Views(X, np.asarray(positions, dtype=float))
        if len(y) <= SEARCH_ROWS:
            scored, y = self._search(views, y, groups)
            weights = _weights(scored, MEMBERS)
        else:
            scored = self._search_a_sample(views, y, groups)
            weights = _weights(scored, FEW_MEMBERS)
        self.rmsecv_ = rmse(_errors(scored, weights))
        members: list[Member] = []
        for recipe in sorted(weights, key=str):
            self.progress(0.9 + 0.1 * len(members) / len(weights), "Fitting the best")
            members.append(views.member(recipe, scored[recipe].penalty, weights[recipe], y))
        self.members_ = sorted(members, key=lambda member: -member.weight)

    def _predict(self, X: Array) -> Array:
        return blend(self.members_, X)

    def _compare(self, views: _Views, y: Array, groups: Array, progress: Progress) -> Scores:
        """Ridge on every view, then the costlier kernels on the better half and the whole range."""
        chains = _chains(views.positions, self.mappable)
        linear = [Recipe(chain + ending) for chain, ending in product(chains, LINEAR)]
        scored = views.scored(linear, y, groups, within(progress, 0, 0.5))
        if self.mappable:
            return scored
        better = list(dict.fromkeys(map(_chain, _best(scored, len(scored)))))[: len(chains) // 2]
        chains = [chain for chain in chains if chain in better or _is_whole(chain)]
        curved = [Recipe(chain + ending) for chain, ending in product(chains, CURVED)]
        return scored | views.scored(curved, y, groups, within(progress, 0.5, 1))

    def _search(self, views: _Views, y: Array, groups: Array) -> tuple[Scores, Array]:
        """Also gives the readings to fit: one far from its prediction is pulled towards it."""
        scored = self._compare(views, y, groups, within(self.progress, 0, 0.7))
        scored = {recipe: scored[recipe] for recipe in sorted(_best(scored, SHORTLIST), key=str)}
        errors = _errors(scored, _weights(scored, MEMBERS))
        limit = CLIP_SD * robust_sd(errors)
        if np.abs(errors).max() <= limit:
            return scored, y
        y = y - errors + errors.clip(-limit, limit)
        return views.scored(list(scored), y, groups, within(self.progress, 0.7, 0.9)), y

    def _search_a_sample(self, views: _Views, y: Array, groups: Array) -> Scores:
        order = np.random.default_rng(self.random_state).permutation(groups.max() + 1)[groups]
        rows = np.argsort(order, kind="stable")[:SEARCH_ROWS]
        sample = _Views(views.X[rows], views.positions)
        stage = within(self.progress, 0, 0.4)
        scored = self._compare(sample, y[rows], renumbered(groups[rows]), stage)
        shortlist = {*_weights({r: scored[r] for r in _best(scored, SHORTLIST)}, FEW_MEMBERS)}
        # More fruit support more bands and more curvature than the sample could show.
        whole = next(filter(_is_whole, map(_chain, _best(scored, len(scored)))))
        endings = LINEAR if self.mappable else LINEAR + CURVED + SHARPLY_CURVED
        shortlist |= {Recipe(whole + ending) for ending in endings}
        return views.scored(sorted(shortlist, key=str), y, groups, within(self.progress, 0.4, 0.9))


class _Views:
    """The spectra after any pretreatments. The last chain is kept, for the next to share."""

    def __init__(self, X: Array, positions: Array) -> None:
        self.X, self.positions = X, positions
        self.chain: list[tuple[Term, Any, Array, Array]] = []

    def after(self, terms: Chain) -> Array:
        X, positions = self.X, self.positions
        for depth, term in enumerate(terms):
            if depth == len(self.chain) or self.chain[depth][0] != term:
                step = term.build(positions, seed=0)
                self.chain[depth:] = [
                    (term, step, step.fit_transform(X), positions_after(step, positions))
                ]
            _, _, X, positions = self.chain[depth]
        return X

    def scored(self, recipes: list[Recipe], y: Array, groups: Array, progress: Progress) -> Scores:
        leave_out = LeaveOut(y, groups)

        def score(run: list[Recipe]) -> Scores:
            return _Views(self.X, self.positions)._scored(run, leave_out)

        # Recipes that start alike share their pretreatments, so they stay on one thread.
        runs = [list(run) for _, run in groupby(recipes, lambda recipe: recipe.terms[:2])]
        scored: Scores = {}
        for part in (ordered_map if len(y) >= ROWS_FOR_THREADS else map)(score, runs):
            scored |= part
            progress(len(scored) / len(recipes), "Comparing pretreatments and windows")
        return scored

    def _scored(self, recipes: list[Recipe], leave_out: LeaveOut) -> Scores:
        scored, whitened = {}, None
        for recipe in recipes:
            X, model = self.after(recipe.terms[:-1]), recipe.terms[-1].build(self.positions, 0)
            if not isinstance(model, KernelRidge):
                scored[recipe] = leave_out.of_features(X)
            elif len(X) > MAX_LANDMARKS:
                scored[recipe] = leave_out.of_features(model.features(X).transform(X))
            else:
                if X is not whitened:
                    whitened, scores = X, X @ whitening(X, MOST_PCS)
                X = scores[:, : model.pcs]
                scored[recipe] = leave_out.of_kernel(gaussian_kernel(X, X, model.rate(X)))
        return scored

    def member(self, recipe: Recipe, penalty: float, weight: float, y: Array) -> Member:
        *terms, last = recipe.terms
        X, model = self.after(tuple(terms)), last.build(self.positions, 0)
        steps = [step for _, step, _, _ in self.chain[: len(terms)]]
        return Member(weight, [*steps, model.set_params(penalty=penalty).fit(X, y)], str(recipe))


def _chains(positions: Array, mappable: bool) -> list[Chain]:
    size = math.ceil(len(positions) / MAX_BANDS)
    start: Chain = (Term("bin", (("size", size),)),) if size > 1 else ()
    if start:
        positions = positions_after(start[0].build(positions, 0), positions)
    # A pixel path folds one SNV of the whole spectrum, and it also takes out the shading.
    start, scatters = ((SNV, *start), [()]) if mappable else (start, [(), (SNV,)])
    return [
        (*start, *window, *scatter, *filtered)
        for window, bands in _windows(positions)
        for scatter, filtered in product(scatters, FILTERS)
        if all(dict(term.options)["window"] <= bands for term in filtered)
    ]


def _chain(recipe: Recipe) -> Chain:
    return tuple(term for term in recipe.pretreatments if term != AUTOSCALE)


def _is_whole(chain: Chain) -> bool:
    return all(term.name != "range" for term in chain)


def _windows(positions: Array) -> Iterator[tuple[Chain, int]]:
    yield (), len(positions)
    for start, stop in WINDOWS[1:]:
        inside = positions[int(start * len(positions)) : int(stop * len(positions))]
        if len(inside) >= MIN_WINDOW_BANDS:
            low, high = math.floor(inside.min() * 100) / 100, math.ceil(inside.max() * 100) / 100
            yield (Term("range", (("low", low), ("high", high))),), len(inside)


def _best(scored: Scores, count: int) -> list[Recipe]:
    return sorted(scored, key=lambda recipe: scored[recipe].score)[:count]


def _errors(scored: Scores, weights: dict[Recipe, float]) -> Array:
    return np.sum([weight * scored[recipe].errors for recipe, weight in weights.items()], axis=0)


def _weights(scored: Scores, count: int) -> dict[Recipe, float]:
    """Half goes to a team whose errors cancel, and half to those that score best alone."""
    recipes = _best(scored, len(scored))
    errors = np.array([scored[recipe].errors for recipe in recipes])
    scores = np.array([scored[recipe].score for recipe in recipes[:count]])
    # A score's own noise shrinks with the root of the number of fruit.
    merit = np.exp(-2.5 * np.sqrt(errors.shape[1]) * (scores - scores[0]))
    weights = _team(errors, count)
    weights[:count] += merit / merit.sum()
    weights[weights < 0.01] = 0
    shares = (weights / weights.sum()).tolist()
    return {recipe: share for recipe, share in zip(recipes, shares, strict=True) if share}


def _team(errors: Array, count: int) -> Array:
    """Equal weights for up to `count` rows, each added as the one that most lowers the error."""
    products, taken = errors @ errors.T, np.zeros(len(errors))
    lowest = np.inf
    for size in range(1, min(count, len(errors)) + 1):
        gains = np.where(taken, np.inf, 2 * products @ taken + products.diagonal())
        squares = (taken @ products @ taken + gains.min()) / size**2
        # Past the best team, a larger one is steadier, so long as it is not clearly worse.
        if squares > lowest * (1 + 1 / np.sqrt(errors.shape[1])):
            break
        taken[gains.argmin()], lowest = 1, min(lowest, squares)
    return taken / taken.sum()

"""What every transfer method starts from, and the form of what it returns."""

import math
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from brixel.chemometrics.auto import MAX_BANDS, Auto
from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.groups import renumbered
from brixel.chemometrics.leave_out import LeaveOut
from brixel.chemometrics.recipe import Recipe
from brixel.chemometrics.reduction import KernelProjection
from brixel.chemometrics.regression import OLS, Ridge
from brixel.model import Member, blend
from brixel.spectra import Array

LEARNT_VIEWS = 8
SEARCH_ROWS = 150
# With fewer bands than this they are no spectrum to filter, but features such as colours.
FILTER_BANDS = 15
FEWEST_COEFFICIENTS = 3  # any two correlate perfectly


@dataclass(frozen=True, eq=False)
class Fruit:
    """A row per reading, or per fruit and region where there is none."""

    X: Array
    y: Array  # NaN where there is no reading
    groups: Array

    def take(self, rows: Array) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows], groups=renumbered(self.groups[rows]))


@dataclass(frozen=True, eq=False)
class View:
    """The new spectra after some fitted pretreatments."""

    recipe: str
    steps: list[Any]
    Z: Array


@dataclass(frozen=True, eq=False)
class OldFit:
    """Ridge on the old fruit in one view: its coefficients, and where they are uncertain."""

    coefficients: Array
    directions: Array  # (components, bands)
    settled: Array  # per direction, from 0 where the old fruit say nothing to 1

    @classmethod
    def of(cls, view: View, old: Fruit) -> Self:
        Z = transformed(view.steps, old.X)
        penalty = LeaveOut(old.y, old.groups).of_features(Z).penalty
        _, s, Vt = np.linalg.svd(Z - Z.mean(axis=0), full_matrices=False)
        alpha = penalty * ((s**2).sum() / len(Z) or 1.0)
        return cls(Ridge(penalty).fit(Z, old.y).coef_, Vt, 1 - np.sqrt(alpha / (s**2 + alpha)))

    def unsettled(self, Z: Array) -> Array:
        """Ridge on these features is the same as ridge on the old and new fruit together."""
        return Z - (Z @ self.directions.T * self.settled) @ self.directions


@dataclass(frozen=True, eq=False)
class Problem:
    """Nothing cached here depends on the new readings, so every fold may share it."""

    parent: list[Member]
    old: Fruit
    new: Fruit
    paired: Array  # the old instrument's spectrum of each new row, or NaN
    positions: Array
    mappable: bool

    @cached_property
    def read(self) -> Array:
        return np.isfinite(self.new.y)

    @cached_property
    def has_pair(self) -> Array:
        return np.isfinite(self.paired[:, 0])

    @cached_property
    def unchanged(self) -> Array:
        return blend(self.parent, self.new.X)

    @cached_property
    def from_old_scans(self) -> Array:
        predicted = np.full(len(self.paired), np.nan)
        if self.has_pair.any():
            predicted[self.has_pair] = blend(self.parent, self.paired[self.has_pair])
        return predicted

    @cached_property
    def linear(self) -> tuple[View, Array] | None:
        """The view in which the parent is linear and its coefficients there, if there is one."""
        form = linear_form(self.parent, self.old.X)
        return form and (self._view("pfce", form[0]), form[1])

    @cached_property
    def views(self) -> list[View]:
        """The usual pretreatments, and those that served the old fruit best."""
        chains = {m.recipe.rpartition("+")[0]: m.steps[:-1] for m in self._best_members()}
        for recipe in _usual_recipes(len(self.positions), self.mappable):
            steps, X = recipe.build(self.positions)[:-1], self.old.X
            for step in steps:
                X = step.fit_transform(X)
            chains[str(recipe).rpartition("+")[0]] = steps
        return [self._view(f"{name}+ridge".lstrip("+"), steps) for name, steps in chains.items()]

    @cached_property
    def old_fits(self) -> list[tuple[OldFit, Array]]:
        """For each view, with the new spectra's unsettled part."""
        fits = [OldFit.of(view, self.old) for view in self.views]
        return [(fit, fit.unsettled(view.Z)) for fit, view in zip(fits, self.views, strict=True)]

    def _view(self, recipe: str, steps: list[Any]) -> View:
        return View(recipe, steps, transformed(steps, self.new.X))

    def _best_members(self) -> list[Member]:
        members = self.parent
        if len(self.positions) < FILTER_BANDS:
            return []
        if len(members) <= 2:
            old = self.old.take(np.random.default_rng(0).permutation(len(self.old.y))[:SEARCH_ROWS])
            members = Auto(self.mappable, self.positions).fit(old.X, old.y, old.groups).members_
        return sorted(members, key=lambda member: -abs(member.weight))[:LEARNT_VIEWS]


def _usual_recipes(bands: int, mappable: bool) -> list[Recipe]:
    spectrum = bands >= FILTER_BANDS
    scatters = ["snv"] if mappable else ["none", "snv"] if spectrum else ["none"]
    binning = f"bin(size={math.ceil(bands / MAX_BANDS)})" if bands > MAX_BANDS else "none"
    filters = ["none", "d1(window=11)", "d2(window=15)"] if spectrum else ["none"]
    chains = product(scatters, [binning], filters, ["none", "autoscale"], ["ridge"])
    return [Recipe.parse("+".join(chain)) for chain in chains]


def linear_form(members: list[Member], X: Array) -> tuple[list[Any], Array] | None:
    """The pretreatments after which the members' sum is linear, and its coefficients."""
    if any(not m.steps[-1].affine or KernelProjection in map(type, m.steps) for m in members):
        return None
    cuts = [
        max((n for n, step in enumerate(m.steps, 1) if not step.affine), default=0) for m in members
    ]
    if len(members) == 1:
        cuts = [len(members[0].steps) - 1]
    Z, *others = (transformed(m.steps[:cut], X[:5]) for m, cut in zip(members, cuts, strict=True))
    if Z.shape[1] < FEWEST_COEFFICIENTS or not all(np.array_equal(Z, other) for other in others):
        return None
    tails = [replace(m, steps=m.steps[cut:]) for m, cut in zip(members, cuts, strict=True)]
    probed = blend(tails, np.eye(Z.shape[1] + 1, Z.shape[1]))  # the last row is all zero
    coefficients = probed[:-1] - probed[-1]
    return (members[0].steps[: cuts[0]], coefficients) if np.ptp(coefficients) else None


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A sum of the parent, the parent behind standardisations, linear terms and an offset."""

    scale: float = 0.0
    offset: float = 0.0
    terms: dict[View, Array] = field(default_factory=dict)
    standardised: dict[Any, float] = field(default_factory=dict)

    @classmethod
    def mean(cls, weighted: Iterable[tuple[float, Self]]) -> Self:
        scale = offset = 0.0
        terms: dict[View, Any] = defaultdict(float)
        standardised: dict[Any, float] = {}
        for weight, part in weighted:
            scale, offset = scale + weight * part.scale, offset + weight * part.offset
            standardised |= {step: weight * share for step, share in part.standardised.items()}
            for view, coefficients in part.terms.items():
                terms[view] = terms[view] + weight * coefficients
        return cls(scale, offset, dict(terms), standardised)

    def predict(self, problem: Problem, rows: Array) -> Array:
        predicted = self.scale * problem.unchanged[rows] + self.offset
        for view, coefficients in self.terms.items():
            predicted += view.Z[rows] @ coefficients
        for step, weight in self.standardised.items():
            predicted += weight * blend(problem.parent, step.transform(problem.new.X[rows]))
        return predicted

    def members(self, parent: list[Member]) -> list[Member]:
        members = [
            Member(1.0, [*view.steps, _linear(coefficients)], view.recipe)
            for view, coefficients in self.terms.items()
        ]
        if self.scale or not (members or self.standardised):
            members += [replace(m, weight=float(m.weight * self.scale)) for m in parent]
        for step, weight in self.standardised.items():
            members += [Member(m.weight * weight, [step, *m.steps], m.recipe) for m in parent]
        return _with_offset(members, self.offset)


def _linear(coefficients: Array, intercept: float = 0.0) -> OLS:
    regressor = OLS()
    regressor.n_features_in_ = len(coefficients)
    regressor.coef_, regressor.intercept_ = coefficients, intercept
    return regressor


def _with_offset(members: list[Member], offset: float) -> list[Member]:
    """The heaviest member's intercept carries it, so that a single model stays single."""
    carrier = max(members, key=lambda member: abs(member.weight))
    regressor = copy(carrier.steps[-1])
    if carrier.weight and hasattr(regressor, "intercept_"):
        regressor.intercept_ = float(regressor.intercept_ + offset / carrier.weight)
        shifted = replace(carrier, steps=[*carrier.steps[:-1], regressor])
        return [shifted if member is carrier else member for member in members]
    constant = _linear(np.zeros(regressor.n_features_in_), float(offset))
    return [*members, Member(1.0, [*carrier.steps[:-1], constant], carrier.recipe)]

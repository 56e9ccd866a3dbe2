"""A recipe as users type it: `snv+d1(window=9)+cars+pls`.

Pretreatments come first, then selectors, then one model. docs/calibration.md lists the terms.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from brixel.chemometrics import pretreatment as treat
from brixel.chemometrics.pls import PLS
from brixel.chemometrics.regression import OLS, KernelRidge, Ridge
from brixel.errors import InputError
from brixel.photo.classes import HIGHEST_LIMIT
from brixel.photo.equations import FORMULAS, WEIGHT_FORMS, Equation
from brixel.photo.features import AXIS, WEIGHT
from brixel.spectra import Array

MAX_TERMS = 12


@dataclass(frozen=True)
class Meaning:
    label: str
    build: Callable[..., Any]
    # The lowest and highest value of each option. Whole numbers ask for a whole number.
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)


_FILTER: dict[str, tuple[float, float]] = {"window": (3, 301), "order": (0, 6)}
_ANYWHERE = (0.0, 1e6)

PRETREATMENTS = {
    "range": Meaning("band range", treat.BandRange, {"low": _ANYWHERE, "high": _ANYWHERE}),
    "bin": Meaning("binning", treat.Binning, {"size": (1, 1000)}),
    "absorbance": Meaning("absorbance", treat.Absorbance),
    "ma": Meaning("moving average", treat.MovingAverage, {"window": (3, 301)}),
    "smooth": Meaning("smoothing", treat.SavitzkyGolay, _FILTER),
    "d1": Meaning("first derivative", partial(treat.SavitzkyGolay, derivative=1), _FILTER),
    "d2": Meaning("second derivative", partial(treat.SavitzkyGolay, derivative=2), _FILTER),
    "snv": Meaning("SNV", treat.SNV),
    "msc": Meaning("MSC", treat.MSC),
    "detrend": Meaning("detrending", treat.Detrend, {"order": (0, 6)}),
    "dosc": Meaning("DOSC", treat.DOSC, {"components": (1, 20), "tolerance": (1e-12, 0.5)}),
    "maxnorm": Meaning("max normalisation", partial(treat.Normalise, "max")),
    "meannorm": Meaning("mean normalisation", partial(treat.Normalise, "mean")),
    "rangenorm": Meaning("range normalisation", partial(treat.Normalise, "range")),
    "vectornorm": Meaning("vector normalisation", partial(treat.Normalise, "vector")),
    "autoscale": Meaning("autoscaling", treat.Autoscale),
}
SELECTOR_LABELS = {
    "pca": "PCA",
    "svd": "SVD",
    "kpca": "kernel PCA",
    "ftest": "F-test",
    "pearson": "Pearson",
    "mi": "mutual information",
    "rfe": "RFE",
    "spa": "SPA",
    "cars": "CARS",
    "sipls": "SiPLS",
    "ga": "GA",
    "boss": "BOSS",
    "mcuve": "MC-UVE",
    "vscaa": "VSCAA",
}
MODELS = {
    "pls": Meaning("PLS", lambda components=2: PLS(components), {"components": (1, 100)}),
    "ols": Meaning("OLS", OLS),
    "ridge": Meaning("ridge", Ridge, {"penalty": (1e-12, 1e6)}),
    "krr": Meaning(
        "kernel ridge",
        KernelRidge,
        {"penalty": (1e-12, 1e6), "gamma": (1e-6, 1e3), "pcs": (1, 500)},
    ),
}
# A recipe for photos begins with the features that it reads, so its model asks for no others.
PHOTO_INPUTS = {
    "photo": Meaning("photo", partial(treat.BandRange, 0, WEIGHT)),
    "weighed": Meaning("photo and weight", partial(treat.BandRange, 0, WEIGHT + 1)),
}
_CLASS_LIMITS = dict.fromkeys(("low", "high"), (0.0, HIGHEST_LIMIT))
EQUATIONS = {
    f"eq{number}": Meaning(f"equation {number}", partial(Equation, number), _CLASS_LIMITS)
    for number in FORMULAS
}
_NEED_WEIGHT = {"weighed", *(f"eq{number}" for number in WEIGHT_FORMS)}
_FIRST, _LAST = PRETREATMENTS | PHOTO_INPUTS, MODELS | EQUATIONS
_MEANINGS = _FIRST | _LAST
LABELS = {name: meaning.label for name, meaning in _MEANINGS.items()} | SELECTOR_LABELS

_TERM = re.compile(r"([a-z][a-z0-9]*)(?:\(([^()]*)\))?")
_PLUS_OUTSIDE_BRACKETS = re.compile(r"\+(?![^()]*\))")


@dataclass(frozen=True)
class Term:
    name: str
    options: tuple[tuple[str, float], ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _TERM.fullmatch(text)
        if not match or match[1] not in LABELS:
            raise InputError(f"'{text}' is not a step of a recipe; use {', '.join(LABELS)}")
        options = [_option(match[1], pair) for pair in match[2].split(",")] if match[2] else []
        if len(dict(options)) < len(options):
            raise InputError(f"'{text}' gives an option twice")
        return cls(match[1], tuple(options))

    def __str__(self) -> str:
        options = ",".join(f"{key}={value:.12g}" for key, value in self.options)
        return f"{self.name}({options})" if options else self.name

    @property
    def label(self) -> str:
        options = dict(self.options)
        if self.name == "range" and len(options) == 2:
            return f"bands {options['low']:g} to {options['high']:g}"
        details = ", ".join(f"{key.replace('_', ' ')} {value:g}" for key, value in self.options)
        return LABELS[self.name] + (f" ({details})" if details else "")

    @property
    def stage(self) -> int:
        return 0 if self.name in _FIRST else 1 if self.name in SELECTOR_LABELS else 2

    def build(self, positions: Array, seed: int) -> Any:
        """The unfitted step, for spectra whose bands lie at `positions`."""
        options: dict[str, Any] = dict(self.options)
        if self.name in SELECTOR_LABELS:
            selector = _selector(self.name)(**options)
            seeded = "random_state" in selector.get_params()
            return selector.set_params(random_state=seed) if seeded else selector
        if self.name == "range":
            return _band_range(positions, **options)
        if self.name in PHOTO_INPUTS or self.name in EQUATIONS:
            _check_features(self.name, positions)
        step = _MEANINGS[self.name].build(**options)
        if getattr(step, "window", 0) > len(positions):
            raise InputError(f"{self} needs {step.window} bands, and there are {len(positions)}")
        return step


@dataclass(frozen=True)
class Recipe:
    terms: tuple[Term, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """`none` stands for no step, and a recipe that names no model ends in PLS."""
        if len(text) > 100 * MAX_TERMS or not text.strip():
            raise InputError("a recipe is a few steps joined by +, such as snv+d1+pls")
        parts = _PLUS_OUTSIDE_BRACKETS.split("".join(text.lower().split()))
        terms = [Term.parse(part) for part in parts if part != "none"]
        if not any(term.name in _LAST for term in terms):
            terms.append(Term("pls"))
        stages = [term.stage for term in terms]
        if stages != sorted(stages) or stages.count(2) > 1:
            raise InputError(
                f"in '{text}', put pretreatments first, then selectors, then one model"
            )
        if len(terms) > MAX_TERMS:
            raise InputError(f"a recipe has at most {MAX_TERMS} steps")
        for term in terms:
            _check_filter(term)
        return cls(tuple(terms))

    def __str__(self) -> str:
        return "+".join(map(str, self.terms))

    @property
    def label(self) -> str:
        text = " + ".join(term.label for term in self.terms)
        return text[0].upper() + text[1:]

    @property
    def pretreatments(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if term.name in _FIRST)

    @property
    def selectors(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if term.name in SELECTOR_LABELS)

    def build(self, positions: Array, seed: int = 0) -> list[Any]:
        """Unfitted steps, ending in a regressor. `positions` are the values of the axis."""
        steps = []
        for term in self.terms:
            steps.append(term.build(positions, seed))
            positions = positions_after(steps[-1], positions)
        return steps


def positions_after(step: Any, positions: Array) -> Array:
    """Where the bands lie after a pretreatment."""
    moves = isinstance(step, treat.BandRange | treat.Binning)
    return step.fit_transform(positions[None])[0] if moves else positions


def _band_range(positions: Array, low: float = 0, high: float = np.inf) -> treat.BandRange:
    inside = np.flatnonzero((positions >= low) & (positions <= high))
    if not len(inside):
        span = f"{positions.min():g} to {positions.max():g}"
        raise InputError(f"no band lies from {low:g} to {high:g}; the spectra span {span}")
    return treat.BandRange(int(inside[0]), int(inside[-1]) + 1)


def _check_features(name: str, positions: Array) -> None:
    if not np.array_equal(positions, AXIS.values[: max(len(positions), WEIGHT)]):
        raise InputError("the citrus study and its equations are for photos, not spectra")
    if name in _NEED_WEIGHT and len(positions) <= WEIGHT:
        raise InputError(f"{name} needs each fruit's weight")


def _selector(name: str) -> type:
    from brixel.chemometrics import selection

    return selection.SELECTORS[name]


def _limits(name: str) -> dict[str, tuple[float, float]]:
    if name in _MEANINGS:
        return _MEANINGS[name].limits
    return {
        key: (1, 10_000) if key.startswith(("n_", "max_")) else (1e-12, 1e6)
        for key in _selector(name)().get_params()
        if key != "random_state"
    }


def _option(name: str, pair: str) -> tuple[str, float]:
    key, _, text = pair.partition("=")
    limits = _limits(name)
    if key not in limits:
        raise InputError(f"{name} has no option '{key}'; it takes {', '.join(limits) or 'none'}")
    low, high = limits[key]
    try:
        value = type(low)(text)
    except ValueError:
        value = np.nan
    if not low <= value <= high:
        kind = "whole number" if isinstance(low, int) else "number"
        raise InputError(f"the {key} of {name} is '{text}'; give a {kind} from {low:g} to {high:g}")
    return key, value


def _check_filter(term: Term) -> None:
    if term.name in ("ma", "smooth", "d1", "d2"):
        try:
            _MEANINGS[term.name].build(**dict(term.options)).fit(np.zeros((1, 1)))
        except ValueError as error:
            raise InputError(f"in {term}, {error}") from error

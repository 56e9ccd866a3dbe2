"""What all selectors share: the checks on their input, and picking bands."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from brixel.chemometrics.groups import renumbered
from brixel.chemometrics.selection.threads import unthreaded_blas
from brixel.chemometrics.selection.training import Training
from brixel.errors import InputError

FEWEST_FRUIT = 3
LARGEST_COUNT = 10_000


class SelectionError(InputError, ValueError):
    """Also a ValueError, which is what scikit-learn expects of an estimator."""


class Selector(TransformerMixin, BaseEstimator):
    """Settings are checked by name: `n_*` and `max_*` are counts, `*_share` are shares."""

    label: ClassVar[str]
    affine: ClassVar[bool] = True

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that share a group are one fruit, and are never split."""
        training = self._training(X, y, groups)
        with unthreaded_blas(training.X.size):
            self._fit(training)
        return self

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _training(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None) -> Training:
        self._check_settings()
        with self._plain_errors():
            spectra, readings = validate_data(
                self, X, y, dtype=np.float64, y_numeric=True, ensure_all_finite=False
            )
            readings = readings.astype(np.float64)
        if not np.isfinite(spectra).all():
            raise self._refusal("the spectra hold missing (NaN) or infinite values")
        fruit = np.arange(len(readings)) if groups is None else np.asarray(groups)
        if fruit.shape != readings.shape:
            raise self._refusal(f"{fruit.size} fruit names were given for {len(readings)} scans")
        training = Training(spectra, readings, renumbered(fruit))
        if training.fruit_count < FEWEST_FRUIT:
            raise self._refusal(
                f"needs at least {FEWEST_FRUIT} fruit, and got {training.fruit_count} sample(s)"
            )
        if not varies(readings):
            raise self._refusal("every fruit has the same reading, so there is nothing to predict")
        if not varies(spectra).any():
            raise self._refusal("every scan has the same spectrum, so no band tells fruit apart")
        return training

    def _check_settings(self) -> None:
        defaults = type(self)().get_params()
        for name, value in self.get_params().items():
            if value is None and defaults[name] is None:
                continue
            if name == "random_state":
                valid = isinstance(value, Integral) and int(value) >= 0
                wanted = "a whole number, 0 or more"
            elif name.startswith(("n_", "max_")):
                valid = isinstance(value, Integral) and 1 <= int(value) <= LARGEST_COUNT
                wanted = f"a whole number from 1 to {LARGEST_COUNT:,}"
            else:
                limit = 1 if name.endswith("_share") else np.inf
                valid = isinstance(value, Real) and 0 < float(value) < limit
                wanted = "above 0 and below 1" if limit == 1 else "a number above 0"
            if not valid:
                raise self._refusal(f"{name} must be {wanted}, not {value!r}")

    def _refusal(self, cause: str) -> SelectionError:
        return SelectionError(cause, self.label)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise self._refusal(str(error)) from error


class BandSelector(SelectorMixin, Selector):
    """Keeps some of the bands, in their order. Constant bands never reach the search."""

    def _fit(self, training: Training) -> None:
        usable = np.flatnonzero(varies(training.X))
        if len(usable) < training.bands:
            training = Training(training.X[:, usable], training.y, training.fruit)
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[usable[self._choose(training)] if len(usable) > 1 else usable] = True

    def _choose(self, training: Training) -> np.ndarray:
        """The bands to keep, of two or more, as indices or a mask."""
        raise NotImplementedError

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


def varies(values: np.ndarray) -> np.ndarray:
    """Whether each column differs between rows by more than rounding."""
    low, high = values.min(axis=0), values.max(axis=0)
    return high - low > 1e-14 * np.maximum(abs(low), abs(high))


def best_first(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, kind="stable")

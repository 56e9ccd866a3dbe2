"""scikit-learn's estimator protocol for dataclasses.

Importing scikit-learn takes longer than predicting a batch, so these bases call on it only to
convert or refuse what is not a plain array. A fitted step passes NaN through to its result.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from brixel.spectra import Array


@dataclass(eq=False)
class Estimator:
    """Fields are the parameters. What is learnt goes in attributes whose names end in `_`."""

    # True when the fitted step is `X @ A + c`, so that a pixel path may fold it into one matrix.
    affine: ClassVar[bool] = True
    # True when other fruit would give another fit, so that each fold needs its own.
    learns: ClassVar[bool] = True
    needs_readings: ClassVar[bool] = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {', '.join(unknown)}")
        vars(self).update(params)
        return self

    def fit(self, X: Any, y: Any = None, groups: Array | None = None) -> Self:
        """Rows that share a value of `groups` are one fruit, and are never parted."""
        clean = _is_clean(X, 2)
        if not clean or (self.needs_readings and not (_is_clean(y, 1) and 1 < len(y) == len(X))):
            X, y = self._converted(X, y)
        self.n_features_in_: int = X.shape[1]
        self._learn(X, y, np.arange(len(X)) if groups is None else np.asarray(groups))
        return self

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        """Steps that treat each spectrum alone have nothing to learn."""

    def _converted(self, X: Any, y: Any) -> tuple[Array, Array]:
        from sklearn.utils.validation import validate_data

        if not self.needs_readings:
            return validate_data(self, X, dtype=float), y
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2)
        return X, y.astype(float)

    def _checked(self, X: Any) -> Array:
        bands = getattr(self, "n_features_in_", None)
        if type(X) is np.ndarray and X.dtype.kind == "f" and X.shape[1:] == (bands,):
            return X
        from sklearn.utils.validation import check_is_fitted, validate_data

        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=float, ensure_all_finite=False)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags, TransformerTags

        predicts = isinstance(self, Regressor)
        return Tags(
            estimator_type="regressor" if predicts else None,
            target_tags=TargetTags(required=self.needs_readings),
            transformer_tags=TransformerTags() if isinstance(self, Transformer) else None,
            regressor_tags=RegressorTags() if predicts else None,
        )


class Transformer(Estimator):
    def transform(self, X: Any) -> Array:
        return self._apply(self._checked(X))

    def fit_transform(self, X: Any, y: Any = None, groups: Array | None = None) -> Array:
        return self.fit(X, y, groups).transform(X)

    def _apply(self, X: Array) -> Array:
        raise NotImplementedError


class Regressor(Estimator):
    """Linear, unless `_predict` is replaced."""

    needs_readings = True
    coef_: Array
    intercept_: float

    def predict(self, X: Any) -> Array:
        return self._predict(self._checked(X))

    def score(self, X: Any, y: Any) -> float:
        from sklearn.metrics import r2_score

        return float(r2_score(y, self.predict(X)))

    def _predict(self, X: Array) -> Array:
        return X @ self.coef_ + self.intercept_


def _is_clean(values: Any, dimensions: int) -> bool:
    if type(values) is not np.ndarray or (values.dtype, values.ndim) != (float, dimensions):
        return False
    return values.size > 0 and bool(np.isfinite(values).all())


def transformed(steps: Iterable[Any], X: Array) -> Array:
    for step in steps:
        X = step.transform(X)
    return X


def divided(top: Array, bottom: Array) -> Array:
    """A flat spectrum or a constant band has no scale, and is left as it is."""
    return top / np.where(bottom == 0, 1, bottom)

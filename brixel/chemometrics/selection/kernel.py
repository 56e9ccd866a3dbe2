"""Cross-validation of mean-centred, unscaled PLS, for every component count at once.

numba is imported on first use, so that loading a model and predicting never pay for it.
"""

import numpy as np

NO_ROWS = np.empty(0, dtype=np.intp)
CACHED_VALUES = 100_000
# XX' adds all bands together, so a band with this many times the usual variance drowns the rest.
DROWNING_VARIANCE = 1e6


def held_out_predictions(
    X: np.ndarray, y: np.ndarray, folds: np.ndarray, max_components: int
) -> np.ndarray:
    """Predictions (rows, max_components) of each row by the PLS fitted on the other folds.

    `folds` gives each row's fold, of two or more. Column a is the model with a + 1 components;
    counts beyond the rank of a training set repeat its last model.
    """
    return FoldedPLS(X, y, folds).predictions(np.arange(np.shape(X)[1]), max_components)


def centred(values: np.ndarray) -> tuple[np.ndarray, float]:
    """A centred copy within -1 to 1, and its unit. Constant columns become exactly zero."""
    shifted = np.subtract(values, values[0], dtype=np.float64, order="C")
    shifted -= shifted.mean(axis=0)
    unit = float(max(shifted.max(), -shifted.min())) or 1.0
    shifted /= unit
    return shifted, unit


class FoldedPLS:
    """One data set and its folds, ready for PLS on any subset of its bands."""

    def __init__(self, X: np.ndarray, y: np.ndarray, folds: np.ndarray) -> None:
        self.X, self.x_unit = centred(np.asarray(X))
        self.y, self.y_unit = centred(np.asarray(y))
        self.y_mean = float(np.mean(y, dtype=np.float64))
        labels, self.folds = np.unique(folds, return_inverse=True)
        if len(labels) < 2 or self.folds.shape != self.y.shape:
            raise ValueError("folds must put each row in one of at least two folds")
        self.held_out = [np.flatnonzero(self.folds == fold) for fold in range(len(labels))]
        self.spread = np.einsum("ij,ij->j", self.X, self.X)
        varying = self.spread[self.spread > 0]
        self.evenly_scaled = not len(varying) or (
            varying.max() < DROWNING_VARIANCE * np.median(varying)
        )

    def predictions(self, bands: np.ndarray, count: int) -> np.ndarray:
        X = self.X.take(bands, axis=1)
        if 2 * len(bands) > len(X) and self.evenly_scaled and len(X) < max(len(bands), 300):
            scaled = self._predict_from_row_products(X, count)
        else:
            scaled = self._predict_from_bands(X, self.spread[bands], count)
        return scaled * self.y_unit + self.y_mean

    def _predict_from_row_products(self, X: np.ndarray, count: int) -> np.ndarray:
        from brixel.chemometrics.selection import compiled

        xx, predictions = X @ X.T, np.empty((count, len(X)))
        for fold in range(len(self.held_out)):
            compiled.predict_from_row_products(xx, self.y, self.folds, fold, predictions)
        return predictions.T

    def _predict_from_bands(self, X: np.ndarray, spread: np.ndarray, count: int) -> np.ndarray:
        from brixel.chemometrics.selection import compiled

        xx = X.T @ X if X.size > CACHED_VALUES and X.shape[1] <= len(X) else None
        xy, predictions = self.y @ X, np.empty((len(X), count))
        for fold, rows in enumerate(self.held_out):
            held_X, held_y, training = X[rows], self.y[rows], len(X) - len(rows)
            x_mean, y_mean = -held_X.sum(axis=0) / training, -held_y.sum() / training
            fold_xy = xy - held_y @ held_X - training * y_mean * x_mean
            if xx is None:
                matrix, training_rows = X, np.flatnonzero(self.folds != fold)
            else:
                matrix = xx - held_X.T @ held_X - training * np.outer(x_mean, x_mean)
                training_rows = NO_ROWS
            coefficients = compiled.fit(matrix, training_rows, fold_xy, spread, count)
            predictions[rows] = (held_X - x_mean) @ coefficients.T + y_mean
        return predictions

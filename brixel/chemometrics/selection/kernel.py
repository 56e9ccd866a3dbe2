"""Cross-validation of mean-centred, unscaled PLS, for every component count at once.

numba is imported on first use, so that loading a model and predicting never pay for it.
"""

from functools import cached_property

import numpy as np

from brixel.chemometrics.selection.padding import LANES, aligned_zeros, padded, round_up
from brixel.chemometrics.selection.threads import run_in_parts, unthreaded_blas

NO_ROWS = np.empty(0, dtype=np.intp)
# Up to this many values X stays in the processor's cache, and forming X'X does not pay.
CACHED_VALUES = 100_000
# The folds' X'X are kept if they fit in this, or in a few times the size of X.
PRODUCTS_BYTES = 100e6
# A larger fold is quicker to score through its own X'X than row by row.
MOST_HELD_ROWS = 96
# XX' adds all bands together, so a band with this many times the usual variance drowns the rest.
DROWNING_VARIANCE = 1e6


def held_out_predictions(
    X: np.ndarray, y: np.ndarray, folds: np.ndarray, max_components: int
) -> np.ndarray:
    """Predictions (rows, max_components) of each row by the PLS fitted on the other folds.

    `folds` gives each row's fold, of two or more. Column a is the model with a + 1 components;
    counts beyond the rank of a training set repeat its last model.
    """
    pls = FoldedPLS(X, y, folds)
    with unthreaded_blas(pls.X.size):
        scaled = pls.scaled_predictions(np.arange(pls.X.shape[1]), int(max_components))
    return scaled * pls.y_unit + np.mean(y, dtype=np.float64)


def least_squares_path(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Row k holds the least-squares coefficients on the first k + 1 columns of a centred X.

    A column that depends on earlier ones is passed over.
    """
    from brixel.chemometrics.selection import compiled

    count, X = X.shape[1], padded(X)
    xx = X.T @ X
    return compiled.fit(xx, NO_ROWS, y[None] @ X, xx.diagonal().copy(), count, True)[:, :count]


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
        X, self.x_unit = centred(np.asarray(X))
        self.y, self.y_unit = centred(np.asarray(y))
        labels, self.folds = np.unique(folds, return_inverse=True)
        if len(labels) < 2 or not self.folds.shape == self.y.shape == X.shape[:1]:
            raise ValueError("folds must put each row in one of at least two folds")
        self.held_out = [np.flatnonzero(self.folds == fold) for fold in range(len(labels))]
        # The column of zeros pads any subset of bands.
        self.Z = np.column_stack([X, np.zeros(len(X)), self.y])
        self.X, self.zero_column = self.Z[:, :-2], X.shape[1]
        self.spread = np.append(np.einsum("ij,ij->j", X, X), 0.0)

    def errors(self, subsets: np.ndarray, count: int) -> np.ndarray:
        """RMSECV (subsets, count) for 1 to `count` components. `subsets` holds masks of bands."""
        sizes = subsets.sum(axis=1)
        bands = np.full((len(subsets), sizes.max()), self.zero_column)
        bands[np.arange(bands.shape[1]) < sizes[:, None]] = np.flatnonzero(subsets) % len(subsets.T)
        return self._errors(bands, sizes, count, in_order=False)

    def least_squares_errors(self, chains: np.ndarray) -> np.ndarray:
        """RMSECV (chains, length) of least squares on the first bands of each chain."""
        length = chains.shape[1]
        return self._errors(chains, np.full(len(chains), length), length, in_order=True)

    def coefficients(self, bands: np.ndarray, draws: np.ndarray, count: int) -> np.ndarray:
        """Coefficients (draws, bands) at `count` components. `draws` holds masks of rows."""
        tall = len(self.X) * len(bands) > CACHED_VALUES and self.X.shape[1] <= len(self.X)
        fit = self._fit_draws_from_products if tall else self._fit_draws_from_rows
        scaled = fit(self._padded(bands), draws, count)
        return scaled[:, : len(bands)] * (self.y_unit / self.x_unit)

    def scaled_predictions(
        self, bands: np.ndarray, count: int, in_order: bool = False
    ) -> np.ndarray:
        """Held-out predictions (rows, count) of `self.y` from one subset of bands."""
        columns = self._padded(bands)
        X = self.Z.take(columns, axis=1)
        wide = len(bands) > (len(X) / 2 if X.size < CACHED_VALUES else len(X))
        if wide and not in_order and self._evenly_scaled:
            return self._predict_from_row_products(X, count)
        return self._predict_from_bands(X, self.spread[columns], count, in_order)

    def _padded(self, bands: np.ndarray) -> np.ndarray:
        columns = np.full(round_up(len(bands)), self.zero_column)
        columns[: len(bands)] = bands
        return columns

    def _fit_draws_from_rows(
        self, columns: np.ndarray, draws: np.ndarray, count: int
    ) -> np.ndarray:
        from brixel.chemometrics.selection import compiled

        X = aligned_zeros(len(self.Z) * len(columns)).reshape(len(self.Z), -1)
        self.Z.take(columns, axis=1, out=X, mode="clip")
        means = draws @ self.y / draws.sum(axis=1)
        xy, spread = (draws * (self.y - means[:, None])) @ X, self.spread[columns]
        coefficients = np.empty_like(xy)

        def fit_draws(part: slice) -> None:
            for draw in range(part.start, part.stop):
                rows = draws[draw].nonzero()[0]
                coefficients[draw] = compiled.fit(X, rows, xy[draw, None], spread, count, False)[-1]

        run_in_parts(fit_draws, len(draws), 2.0 * len(draws) * X.size * count)
        return coefficients

    def _fit_draws_from_products(
        self, columns: np.ndarray, draws: np.ndarray, count: int
    ) -> np.ndarray:
        from brixel.chemometrics.selection import compiled

        with_y, coefficients = np.append(columns, -1), np.empty((len(draws), len(columns)))
        total, spread = self._products[with_y].take(with_y, axis=1), self.spread[columns]
        for draw, rows in enumerate(draws):
            zz, _ = training_products(total, self.Z[np.ix_(~rows, with_y)], len(rows))
            xx, xy = zz[:-1, :-1].copy(), zz[-1:, :-1].copy()
            coefficients[draw] = compiled.fit(xx, NO_ROWS, xy, spread, count, False)[-1]
        return coefficients

    def _errors(
        self, bands: np.ndarray, sizes: np.ndarray, count: int, in_order: bool
    ) -> np.ndarray:
        squares = np.empty((len(bands), count))
        together = (sizes <= 1.7 * len(self.X)) & self._products_fit_in_memory
        if together.any():
            squares[together] = self._squares_from_products(
                bands[together], sizes[together], count, in_order
            )
        for subset in np.flatnonzero(~together):
            predictions = self.scaled_predictions(bands[subset, : sizes[subset]], count, in_order)
            misses = predictions - self.y[:, None]
            squares[subset] = np.einsum("ij,ij->j", misses, misses)
        return np.sqrt(squares / len(self.X)) * self.y_unit

    def _squares_from_products(
        self, bands: np.ndarray, sizes: np.ndarray, count: int, in_order: bool
    ) -> np.ndarray:
        from brixel.chemometrics.selection import compiled

        squares, products = np.zeros((len(bands), count)), self._fold_products
        width = round_up(int(sizes.max()))
        subsets = np.full((len(bands), width), self.zero_column, dtype=np.uintp)
        subsets[:, : bands.shape[1]] = bands[:, :width]

        def score(part: slice) -> None:
            scratch = aligned_zeros(width * width)
            for fold in products:
                compiled.add_squared_errors(
                    *fold, self.spread, subsets[part], sizes[part], in_order, scratch, squares[part]
                )

        run_in_parts(score, len(bands), float(((sizes + 30.0) ** 2).sum()) * count * len(products))
        return squares

    @cached_property
    def _evenly_scaled(self) -> bool:
        varying = self.spread[self.spread > 0]
        return not len(varying) or varying.max() < DROWNING_VARIANCE * np.median(varying)

    @property
    def _products_fit_in_memory(self) -> bool:
        needed = len(self.held_out) * self.X.shape[1] ** 2 * self.X.itemsize
        return needed <= max(PRODUCTS_BYTES, 5 * self.X.nbytes)

    @cached_property
    def _products(self) -> np.ndarray:
        return self.Z.T @ self.Z

    @cached_property
    def _fold_products(self) -> list[tuple[np.ndarray, np.ndarray, bool]]:
        """Each fold's first three arguments to `compiled.add_squared_errors`."""
        Z, products = self.Z, []
        for rows in self.held_out:
            training, mean = training_products(self._products, Z[rows], len(Z))
            held = Z[rows] - mean
            if len(held) > MOST_HELD_ROWS:
                products.append((training, held.T @ held, True))
            else:
                products.append((training, padded(held.T, 4 * LANES), False))
        return products

    def _predict_from_row_products(self, X: np.ndarray, count: int) -> np.ndarray:
        from brixel.chemometrics.selection import compiled

        rows, width = len(X), round_up(len(X))
        xx = aligned_zeros(width * width).reshape(width, width)
        xx[:rows, :rows], predictions = X @ X.T, np.empty((count, rows))
        for fold in range(len(self.held_out)):
            compiled.predict_from_row_products(xx, self.y, self.folds, fold, predictions)
        return predictions.T

    def _predict_from_bands(
        self, X: np.ndarray, spread: np.ndarray, count: int, in_order: bool
    ) -> np.ndarray:
        from brixel.chemometrics.selection import compiled

        xx = X.T @ X if X.size > CACHED_VALUES and X.shape[1] <= len(X) else None
        xy, predictions = self.y @ X, np.empty((len(X), count))
        for fold, rows in enumerate(self.held_out):
            held_X, held_y, training = X[rows], self.y[rows], len(X) - len(rows)
            y_mean = -held_y.sum() / training
            if xx is None:
                matrix, x_mean = X, -held_X.sum(axis=0) / training
                training_rows = np.flatnonzero(self.folds != fold)
            else:
                matrix, x_mean = training_products(xx, held_X, len(X))
                training_rows = NO_ROWS
            fold_xy = (xy - held_y @ held_X - training * y_mean * x_mean)[None]
            coefficients = compiled.fit(matrix, training_rows, fold_xy, spread, count, in_order)
            predictions[rows] = (held_X - x_mean) @ coefficients.T + y_mean
        return predictions


def training_products(
    total: np.ndarray, held: np.ndarray, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """The training rows' centred X'X and their mean, from the X'X of all rows, which sum to 0."""
    mean = -held.sum(axis=0) / (rows - len(held))
    removed = np.vstack([held, np.sqrt(rows - len(held)) * mean])
    products = removed.T @ removed
    return np.subtract(total, products, out=products), mean

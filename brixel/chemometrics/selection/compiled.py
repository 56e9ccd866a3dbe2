"""The inner loops of PLS with one response. Import this module only when fitting.

Symbols follow Dayal and MacGregor's improved kernel algorithm: weights r, loadings p, scores t.
Plain loops throughout, because array expressions take numba far longer to compile.
"""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

# A component this small, against the sums it was computed from, is rounding error.
ROUNDING = 1e-13


@compiled
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@compiled
def multiply(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(matrix)):
        out[i] = dot(matrix[i], vector)


@compiled
def multiply_by_rows(X: np.ndarray, rows: np.ndarray, r: np.ndarray, out: np.ndarray) -> None:
    """X'Xr over the given rows, centred on their mean, without forming X'X."""
    scores = np.empty(len(rows))
    mean = 0.0
    for i in range(len(rows)):
        scores[i] = dot(X[rows[i]], r)
        mean += scores[i] / len(rows)
    for i in range(len(rows)):
        add_scaled(out, scores[i] - mean, X[rows[i]])


@compiled
def fit(
    matrix: np.ndarray,
    rows: np.ndarray,
    xy: np.ndarray,
    spread: np.ndarray,
    count: int,
    in_order: bool,
) -> np.ndarray:
    """Coefficients (count, bands) for 1 to `count` components. Overwrites `xy`.

    `matrix` is X if `rows` lists the training rows, and X'X if `rows` is empty. `spread` is each
    band's sum of squares. Once the rank is used up, further counts repeat the last model.
    `in_order` takes each band in turn as the next direction, which gives least squares on the
    first 1 to `count` bands.
    """
    bands = len(xy)
    weights, loadings = np.zeros((count, bands)), np.zeros((count, bands))
    inverse_tt, coefficients = np.zeros(count), np.zeros((count, bands))
    for a in range(min(count, bands)):
        r, p = weights[a], loadings[a]
        if in_order:
            r[a] = 1.0
        else:
            add_scaled(r, 1.0, xy)
        for j in range(a):
            overlap = loadings[j, a] if in_order else dot(loadings[j], xy)
            add_scaled(r, -overlap * inverse_tt[j], weights[j])
        if len(rows):
            multiply_by_rows(matrix, rows, r, p)
        else:
            multiply(matrix, r, p)
        tt, size = dot(r, p), 1e-200
        for i in range(bands):
            size += r[i] * r[i] * spread[i]
        if tt <= ROUNDING * size:
            continue
        inverse_tt[a] = 1.0 / tt
        q = dot(r, xy) / tt
        add_scaled(xy, -q, p)
        add_scaled(coefficients[a], q, r)
    for a in range(1, count):
        add_scaled(coefficients[a], 1.0, coefficients[a - 1])
    return coefficients


@compiled
def predict_from_row_products(
    xx: np.ndarray, y: np.ndarray, folds: np.ndarray, fold: int, predictions: np.ndarray
) -> None:
    """Fill one fold's columns of `predictions` (components, rows), working on XX'."""
    count, rows = predictions.shape
    training, residual, fitted = np.zeros(rows), np.zeros(rows), np.zeros(rows)
    scores, training_scores = np.zeros((count + 1, rows)), np.zeros((count + 1, rows))
    trace = 0.0
    for i in range(rows):
        training[i] = folds[i] != fold
        residual[i] = y[i] * training[i]
        scores[0, i] = 1.0  # The intercept is component 0, which centres all later ones.
        trace += xx[i, i]
    exhausted = False
    for a in range(count + 1):
        t, floor = scores[a], 0.0
        if a and not exhausted:
            multiply(xx, residual, t)
            floor = (ROUNDING * trace) ** 2 * dot(residual, residual) + 1e-200
        for j in range(a):
            add_scaled(t, -dot(training_scores[j], t), scores[j])
        for i in range(rows):
            training_scores[a, i] = t[i] * training[i]
        tt = dot(training_scores[a], t)
        exhausted = tt <= floor or exhausted
        if not exhausted:
            q = dot(t, residual) / tt
            add_scaled(residual, -q, training_scores[a])
            add_scaled(fitted, q, t)
            for i in range(rows):
                training_scores[a, i] /= tt
        for i in range(rows):
            if a and folds[i] == fold:
                predictions[a - 1, i] = fitted[i]


@compiled
def gather(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    block = np.empty((len(rows), len(columns)))
    for i in range(len(rows)):
        for j in range(len(columns)):
            block[i, j] = matrix[rows[i], columns[j]]
    return block


@compiled
def add_squared_errors(
    training: np.ndarray,
    held: np.ndarray,
    held_as_products: bool,
    spread: np.ndarray,
    subsets: np.ndarray,
    sizes: np.ndarray,
    in_order: bool,
    errors: np.ndarray,
) -> None:
    """Add one fold's squared errors to `errors` (subsets, components).

    With Z = [X y] centred on the training mean, `training` is the training rows' Z'Z, and `held`
    is the held-out rows' Z or their Z'Z. Subset s is the first sizes[s] entries of subsets[s].
    """
    count, y_column = errors.shape[1], len(spread)
    held_rows, no_rows = np.arange(len(held)), np.empty(0, np.intp)
    for s in range(len(subsets)):
        size = sizes[s]
        columns, xy, own_spread = np.empty(size + 1, np.intp), np.empty(size), np.empty(size)
        for i in range(size):
            columns[i] = subsets[s, i]
            xy[i], own_spread[i] = training[y_column, columns[i]], spread[columns[i]]
        columns[size] = y_column
        block = gather(training, columns[:size], columns[:size])
        coefficients = fit(block, no_rows, xy, own_spread, count, in_order)
        block = gather(held, columns if held_as_products else held_rows, columns)
        contrast, product = np.empty(size + 1), np.empty(len(block))
        contrast[size] = -1.0
        error = 0.0
        for a in range(count):
            if a < size:
                for i in range(size):
                    contrast[i] = coefficients[a, i]
                multiply(block, contrast, product)
                error = dot(product, contrast if held_as_products else product)
            errors[s, a] += max(error, 0.0)

"""The inner loops of PLS with one response. Import this module only when fitting.

Symbols follow Dayal and MacGregor's improved kernel algorithm: weights r, loadings p, scores t.
Every vector is a row of a matrix, padded with zeros to a multiple of LANES. Plain loops
throughout, because array expressions take numba far longer to compile.
"""

from functools import partial

import numpy as np
from numba import njit

from brixel.chemometrics.selection.lanes import load, multiply_add, repeated, store, total
from brixel.chemometrics.selection.padding import LANES

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
# Given a signature, so that each compiles once whatever integers it is called with.
inlined = partial(
    njit,
    fastmath=True,
    forceinline=True,
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
    cache=True,
)

# A component this small, against the sums it was computed from, is rounding error.
ROUNDING = 1e-13


@inlined("f8(f8[:, ::1], intp, f8[:, ::1], intp)")
def dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    """a[i] @ b[j]"""
    sums = repeated(0.0)
    for at in range(0, a.shape[1], LANES):
        sums = multiply_add(load(a, i, at), load(b, j, at), sums)
    return total(sums)


@inlined("void(f8[:, ::1], intp, f8, f8[:, ::1], intp)")
def add_scaled(a: np.ndarray, i: int, factor: float, b: np.ndarray, j: int) -> None:
    """a[i] += factor * b[j]"""
    factors = repeated(factor)
    for at in range(0, a.shape[1], LANES):
        store(a, i, at, multiply_add(factors, load(b, j, at), load(a, i, at)))


@inlined("void(f8[:, ::1], intp, f8[:, ::1], f8[:, ::1], intp)")
def add_product(a: np.ndarray, i: int, matrix: np.ndarray, b: np.ndarray, j: int) -> None:
    """a[i] += matrix @ b[j], reading only the symmetric matrix's blocks up to the diagonal."""
    for row in range(0, len(matrix), 4):
        diagonal = row & -LANES
        b0, b1 = repeated(b[j, row]), repeated(b[j, row + 1])
        b2, b3 = repeated(b[j, row + 2]), repeated(b[j, row + 3])
        s0 = s1 = s2 = s3 = repeated(0.0)
        for at in range(0, diagonal + 1, LANES):
            m0, m1 = load(matrix, row, at), load(matrix, row + 1, at)
            m2, m3 = load(matrix, row + 2, at), load(matrix, row + 3, at)
            x = load(b, j, at)
            s0, s1 = multiply_add(m0, x, s0), multiply_add(m1, x, s1)
            s2, s3 = multiply_add(m2, x, s2), multiply_add(m3, x, s3)
            if at < diagonal:
                mirrored = multiply_add(m0, b0, multiply_add(m1, b1, load(a, i, at)))
                store(a, i, at, multiply_add(m2, b2, multiply_add(m3, b3, mirrored)))
        a[i, row] += total(s0)
        a[i, row + 1] += total(s1)
        a[i, row + 2] += total(s2)
        a[i, row + 3] += total(s3)


@compiled
def fit(
    matrix: np.ndarray,
    rows: np.ndarray,
    xy: np.ndarray,
    spread: np.ndarray,
    count: int,
    in_order: bool,
) -> np.ndarray:
    """Coefficients (count, bands) for 1 to `count` components. Overwrites `xy` (1, bands).

    `matrix` is X if `rows` lists the training rows, and X'X if `rows` is empty. `spread` is each
    band's sum of squares. Once the rank is used up, further counts repeat the last model.
    `in_order` takes each band in turn as the next direction, which gives least squares on the
    first 1 to `count` bands.
    """
    bands = xy.shape[1]
    r, p = np.zeros((count, bands)), np.zeros((count, bands))
    inverse_tt, q, t = np.zeros(count), np.zeros(count), np.zeros(len(rows))
    for a in range(min(count, bands)):
        if in_order:
            r[a, a] = 1.0
        else:
            add_scaled(r, a, 1.0, xy, 0)
        for j in range(a):
            overlap = p[j, a] if in_order else dot(p, j, xy, 0)
            add_scaled(r, a, -overlap * inverse_tt[j], r, j)
        if len(rows):
            mean = 0.0
            for i in range(len(rows)):
                t[i] = dot(matrix, rows[i], r, a)
                mean += t[i] / len(rows)
            for i in range(len(rows)):
                add_scaled(p, a, t[i] - mean, matrix, rows[i])
        else:
            add_product(p, a, matrix, r, a)
        tt, size = dot(r, a, p, a), 1e-200
        for i in range(bands):
            size += r[a, i] * r[a, i] * spread[i]
        if tt > ROUNDING * size:
            inverse_tt[a] = 1.0 / tt
            q[a] = dot(r, a, xy, 0) / tt
            add_scaled(xy, 0, -q[a], p, a)
        elif not in_order:
            break
    coefficients = np.zeros((count, bands))
    for a in range(count):
        add_scaled(coefficients, a, 1.0, coefficients, max(a - 1, 0))
        add_scaled(coefficients, a, q[a], r, a)
    return coefficients


@compiled
def predict_from_row_products(
    xx: np.ndarray, y: np.ndarray, folds: np.ndarray, fold: int, predictions: np.ndarray
) -> None:
    """Fill one fold's columns of `predictions` (components, rows), working on XX'."""
    count, rows = predictions.shape
    residual, fitted = np.zeros((1, len(xx))), np.zeros((1, len(xx)))
    t, training_t = np.zeros((count + 1, len(xx))), np.zeros((count + 1, len(xx)))
    inverse_tt, trace, exhausted = np.zeros(count + 1), 0.0, False
    for i in range(rows):
        residual[0, i] = y[i] * (folds[i] != fold)
        t[0, i] = 1.0  # The intercept is component 0, which centres all later ones.
        trace += xx[i, i]
    for a in range(count + 1):
        if not exhausted:
            floor = 0.0
            if a:
                add_product(t, a, xx, residual, 0)
                floor = (ROUNDING * trace) ** 2 * dot(residual, 0, residual, 0) + 1e-200
            for j in range(a):
                add_scaled(t, a, -dot(training_t, j, t, a) * inverse_tt[j], t, j)
            for i in range(rows):
                training_t[a, i] = t[a, i] * (folds[i] != fold)
            tt = dot(training_t, a, t, a)
            exhausted = tt <= floor
        if not exhausted:
            inverse_tt[a] = 1.0 / tt
            q = dot(t, a, residual, 0) / tt
            add_scaled(residual, 0, -q, training_t, a)
            add_scaled(fitted, 0, q, t, a)
        for i in range(rows):
            if a and folds[i] == fold:
                predictions[a - 1, i] = fitted[0, i]


@inlined("void(f8[:, ::1], uintp[::1], f8[:, ::1])")
def gather(products: np.ndarray, bands: np.ndarray, block: np.ndarray) -> None:
    """Copy the part of products[bands][:, bands] that `add_product` reads."""
    for at in range(0, len(block), LANES):
        first, adjacent = np.intp(bands[at]), True
        for lane in range(LANES):
            adjacent &= np.intp(bands[at + lane]) == first + lane
        if adjacent:
            for i in range(at, len(block)):
                store(block, i, at, load(products, bands[i], first))
        else:
            for i in range(at, len(block)):
                for lane in range(LANES):
                    block[np.uintp(i), np.uintp(at + lane)] = products[
                        bands[i], bands[np.uintp(at + lane)]
                    ]


@inlined("f8(f8[:, ::1], uintp[::1], intp, f8[:, ::1], intp)")
def squared_misses(
    held: np.ndarray, bands: np.ndarray, size: int, coefficients: np.ndarray, a: int
) -> float:
    """|y - Xb|^2 for b = coefficients[a]. `held` has a row for each band, then y."""
    squares = zero = repeated(0.0)
    for at in range(0, held.shape[1], 4 * LANES):
        m0 = m1 = m2 = m3 = zero
        for i in range(size + 1):
            row = np.intp(bands[i]) if i < size else len(held) - 1
            b = repeated(coefficients[a, i] if i < size else -1.0)
            m0 = multiply_add(b, load(held, row, at), m0)
            m1 = multiply_add(b, load(held, row, at + LANES), m1)
            m2 = multiply_add(b, load(held, row, at + 2 * LANES), m2)
            m3 = multiply_add(b, load(held, row, at + 3 * LANES), m3)
        squares = multiply_add(m0, m0, multiply_add(m1, m1, squares))
        squares = multiply_add(m2, m2, multiply_add(m3, m3, squares))
    return total(squares)


@compiled
def add_squared_errors(
    training: np.ndarray,
    held: np.ndarray,
    held_as_products: bool,
    spread: np.ndarray,
    subsets: np.ndarray,
    sizes: np.ndarray,
    in_order: bool,
    scratch: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Add one fold's squared errors to `errors` (subsets, components).

    With Z = [X 0 y] centred on the training mean, `training` is the training rows' Z'Z, and `held`
    is the held-out rows' Z' or their Z'Z. Subset s is the first sizes[s] entries of subsets[s],
    and the rest point at the column of zeros. `scratch` can hold the largest subset's X'X.
    """
    y_column, no_rows = len(training) - 1, np.empty(0, np.intp)
    for s in range(len(subsets)):
        bands, size = subsets[s], sizes[s]
        width, count = (size + LANES - 1) & -LANES, min(errors.shape[1], size)
        block = scratch[: width * width].reshape(width, width)
        xy, own_spread = np.zeros((1, width)), np.zeros(width)
        for i in range(size):
            xy[0, i], own_spread[i] = training[y_column, bands[i]], spread[bands[i]]
        gather(training, bands, block)
        coefficients = fit(block, no_rows, xy, own_spread, count, in_order)
        squares = np.zeros(count)
        if held_as_products:
            gather(held, bands, block)
            product = np.zeros((count, width))
            for i in range(size):
                xy[0, i] = held[y_column, bands[i]]
            for a in range(count):
                add_product(product, a, block, coefficients, a)
                add_scaled(product, a, -2.0, xy, 0)
                squares[a] = max(held[y_column, y_column] + dot(product, a, coefficients, a), 0.0)
        else:
            for a in range(count):
                squares[a] = squared_misses(held, bands, size, coefficients, a)
        for a in range(errors.shape[1]):
            errors[s, a] += squares[min(a, count - 1)]

"""The inner loops of SPA and mutual information. Import this module only when fitting."""

import numpy as np

from brixel.chemometrics.selection.compiled import ROUNDING, add_scaled, compiled


@compiled
def extend_chains(xx: np.ndarray, chains: np.ndarray) -> None:
    """From each chain's first band, keep adding the band that the chain explains least.

    This is a pivoted Cholesky factorisation of X'X. Once nothing is left to explain, a chain
    repeats its last band. `xx` is padded like all of `compiled`'s matrices.
    """
    length, bands = chains.shape[1], len(xx)
    factor, unexplained = np.empty((length, bands)), np.empty(bands)
    for chain in chains:
        for band in range(bands):
            unexplained[band] = xx[band, band]
        for step in range(1, length):
            last = chain[step - 1]
            chain[step], pivot = last, unexplained[last]
            if pivot <= ROUNDING * xx[last, last]:
                continue
            row, scale = factor[step], 1.0 / np.sqrt(pivot)
            for band in range(bands):
                row[band] = xx[last, band] * scale
            for earlier in range(1, step):
                add_scaled(factor, step, -factor[earlier, last] * scale, factor, earlier)
            unexplained[last], largest = 0.0, 0.0
            for band in range(bands):
                unexplained[band] -= row[band] * row[band]
                if unexplained[band] > largest and unexplained[band] > ROUNDING * xx[band, band]:
                    chain[step], largest = band, unexplained[band]


@compiled
def count_below(ordered: np.ndarray, limit: float) -> int:
    start, size = 0, len(ordered)
    while size > 1:
        half = size >> 1
        start += half * (ordered[np.uintp(start + half - 1)] < limit)
        size -= half
    return start + (ordered[start] < limit)


@compiled
def neighbour_distance(x: np.ndarray, y: np.ndarray, point: int, nearest: np.ndarray) -> float:
    """The maximum-norm distance to the len(nearest)-th neighbour. `y` is sorted."""
    last = len(nearest) - 1
    for rank in range(last + 1):
        nearest[rank] = 1e300
    for offset in range(1, len(y)):
        searching = False
        for other in (point - offset, point + offset):
            if 0 <= other < len(y) and abs(y[other] - y[point]) < nearest[last]:
                searching = True
                distance = max(abs(y[other] - y[point]), abs(x[other] - x[point]))
                for rank in range(last + 1):
                    held = nearest[rank]
                    nearest[rank], distance = min(held, distance), max(held, distance)
        if not searching:
            break
    return nearest[last]


@compiled
def mean_crowding(
    bands: np.ndarray,
    sorted_bands: np.ndarray,
    y: np.ndarray,
    neighbours: int,
    digammas: np.ndarray,
    out: np.ndarray,
) -> None:
    """Per band, the mean digamma of how many points are within reach in x, plus that in y."""
    nearest = np.empty(neighbours)
    for band in range(len(bands)):
        x, ordered, total = bands[band], sorted_bands[band], 0.0
        for point in range(len(y)):
            # Values are under 1, so this leaves out the neighbour itself despite rounding.
            reach = max(neighbour_distance(x, y, point, nearest) - 4e-16, 4e-16)
            in_x = count_below(ordered, x[point] + reach) - count_below(ordered, x[point] - reach)
            in_y = count_below(y, y[point] + reach) - count_below(y, y[point] - reach)
            total += digammas[in_x - 1] + digammas[in_y - 1]
        out[band] = total / len(y)

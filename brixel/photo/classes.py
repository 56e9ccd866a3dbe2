"""Sweetness classes, and how often a model puts fruit in the right one."""

from typing import Any

import numpy as np

from brixel.errors import InputError
from brixel.spectra import Array

Limits = tuple[float, float]

CLASSES = ("semisweet", "sweet", "very sweet")
DEFAULT_LIMITS = (11.0, 14.0)
HIGHEST_LIMIT = 100.0


def check_limits(limits: Limits) -> None:
    if len(limits) != 2 or not 0 < limits[0] < limits[1] <= HIGHEST_LIMIT:
        given = " and ".join(f"{limit:g}" for limit in limits)
        raise InputError(f"the class limits are {given}; give two Brix values, the lower first")


def class_numbers(brix: Array, limits: Limits) -> Array:
    """Indices into CLASSES. Both limits belong to the middle class."""
    return (brix >= limits[0]).astype(int) + (brix > limits[1])


def class_name(brix: float, limits: Limits) -> str:
    return CLASSES[class_numbers(np.array(brix), limits)]


def confusion(readings: Array, predicted: Array, limits: Limits) -> dict[str, Any]:
    """JSON, with `matrix[measured class][predicted class]`. Blank predictions are left out.

    `commonest_share` is the accuracy of calling every fruit the commonest class.
    """
    check_limits(limits)
    pairs = np.array([readings, predicted], dtype=float)
    measured, graded = class_numbers(pairs[:, np.isfinite(pairs).all(axis=0)], limits)
    matrix = np.zeros((len(CLASSES), len(CLASSES)), dtype=int)
    np.add.at(matrix, (measured, graded), 1)
    return {
        "names": list(CLASSES),
        "limits": list(limits),
        "matrix": matrix.tolist(),
        "count": len(measured),
        "accuracy": float(matrix.trace() / len(measured)),
        "commonest_share": float(matrix.sum(axis=1).max() / len(measured)),
    }

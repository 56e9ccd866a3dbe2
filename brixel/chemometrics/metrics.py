"""Error figures, their grade, and the interval that held-out errors support."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from brixel.spectra import Array

UNUSABLE, UNMEASURED = "unusable", "not validated"
USABLE_RPD = 1.4
GRADES = ((2.5, "excellent"), (2.0, "very good"), (1.8, "good"), (USABLE_RPD, "fair"))

COVERAGE_PERCENT = 90
# With fewer held-out fruit, not even the largest error covers 90% of new ones.
MIN_HELD_OUT = 9


@dataclass(frozen=True)
class Validation:
    rmse: float
    r2: float
    rpd: float
    bias: float  # mean of reading less prediction
    mape: float | None  # in percent; None where a reading is zero
    grade: str
    fruit: int  # how many were held out
    method: str  # how, in plain words

    @classmethod
    def of(cls, readings: Array, predicted: Array, fruit: int, method: str) -> Self:
        errors = readings - predicted
        error = rmse(errors)
        spread = max(float(readings.std()), 1e-12)
        rpd = float(readings.std(ddof=1)) / max(error, 1e-12 * spread)
        return cls(
            rmse=error,
            r2=1 - (error / spread) ** 2,
            rpd=rpd,
            bias=float(errors.mean()),
            mape=float(100 * np.abs(errors / readings).mean()) if readings.all() else None,
            grade=next((grade for floor, grade in GRADES if rpd >= floor), UNUSABLE),
            fruit=fruit,
            method=method,
        )

    @classmethod
    def unmeasured(cls, trait_sd: float, why: str) -> Self:
        """No fruit was held out, so the figures are those of guessing the mean."""
        return cls(trait_sd, 0.0, 1.0, 0.0, None, UNMEASURED, 0, why)

    @property
    def usable(self) -> bool:
        return self.grade not in (UNUSABLE, UNMEASURED)


def rmse(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def robust_sd(errors: Array) -> float:
    """The standard deviation of normal errors, from their median size."""
    return 1.4826 * float(np.median(np.abs(errors - np.median(errors))))


def conformal_half_width(errors: Array, fruit: int) -> float:
    """The held-out error of rank ceil(0.9 (n + 1)) among n fruit.

    Regions of a fruit and its turns in Monte Carlo splits add errors, but no fruit.
    """
    if fruit < MIN_HELD_OUT:
        raise ValueError(f"a 90% interval needs {MIN_HELD_OUT} held-out fruit")
    rank = math.ceil((fruit + 1) * COVERAGE_PERCENT / 100)
    return float(np.sort(np.abs(errors))[math.ceil(rank * len(errors) / fruit) - 1])

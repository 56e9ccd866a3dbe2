"""A calibrated model: what it predicts, how well, and for which spectra."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.metrics import USABLE_RPD, Validation
from brixel.chemometrics.space import ScoreSpace
from brixel.spectra import Array, Axis
from brixel.traits import standard_trait, trait_label

OK, CAUTION, OUTSIDE = STATUSES = ("ok", "caution", "outside")

# Past its limit a distance gives `caution`, and past this multiple of it `outside`.
OUTSIDE_RATIO = 3.0
NORMAL_90 = 1.645
# Below this R2 a model explains too little to tell from luck.
NO_BETTER_R2 = 0.05


@dataclass(frozen=True, eq=False)
class Member:
    """A model's prediction is the sum over its members of weight times prediction."""

    weight: float
    steps: list[Any]  # fitted transformers, then a regressor
    recipe: str = ""

    def predict(self, X: Array) -> Array:
        return self.steps[-1].predict(transformed(self.steps[:-1], X))


def blend(members: list[Member], X: Array) -> Array:
    return np.sum([member.weight * member.predict(X) for member in members], axis=0)


@dataclass(frozen=True)
class Repeatability:
    """What a single scan adds, on average, to the mean of very many scans of its fruit."""

    scans: float = 1.0  # per calibration fruit, as a harmonic mean
    variance: float = 0.0  # of the prediction
    t2_share: float = 0.0  # as a share of the typical held-out T2
    q_share: float = 0.0

    def shortfall(self, scans: Array | int) -> Array:
        """How much more of that a mean of `scans` keeps than the calibration fruit did."""
        return np.maximum(1 / np.asarray(scans) - 1 / self.scans, 0)


@dataclass(frozen=True, eq=False)
class CalibrationFruit:
    """The study's fruit, a row per reading, for drift reports and transfer.

    A large study keeps a random sample.
    """

    spectra: Array  # (rows, bands), the mean of each row's scans, on the model's axis
    readings: Array
    held_out: Array  # predicted with the fruit left out; NaN if it never was
    t2: Array  # also with the fruit left out
    q: Array
    fitted: Array  # False for fruit that were set aside
    group: Array  # equal for rows that must stay on one side of a split
    sample: list[str]
    batch: list[str]
    region: list[str]


@dataclass(frozen=True, eq=False)
class Assessment:
    value: Array
    low: Array
    high: Array
    status: Array
    t2: Array
    q: Array


@dataclass(frozen=True, eq=False)
class Model:
    """Spectra given to it are on `axis` (see `Axis.locate`) and of its `signal` type."""

    trait: str
    unit: str
    axis: Axis
    signal: str
    members: list[Member]
    space: ScoreSpace
    validation: Validation
    half_width: float  # of the 90% interval
    trait_range: tuple[float, float]
    trait_sd: float
    fruit: int  # how many it was fitted on
    recipe: str  # in plain words
    calibration: CalibrationFruit
    fingerprints: Array  # of the scans and names of the fruit that it was fitted on
    repeatability: Repeatability = Repeatability()
    provenance: dict[str, Any] = field(default_factory=dict)  # JSON: source, plan, notes, parent
    imaging: dict[str, Any] | None = None  # JSON: how scans are corrected and segmented

    @property
    def verdict(self) -> str:
        figures, trait = self.validation, trait_label(self.trait)
        standard = standard_trait(self.trait)
        digits = f".{standard.decimals + 1}f" if standard else ".3g"
        error, reach = (
            f"{x:{digits}} {self.unit}".strip() for x in (figures.rmse, self.half_width)
        )
        if not figures.fruit:
            return (
                f"This model is not validated: {figures.method}. Its error is unknown, and its "
                "intervals are as wide as its whole range. Do not rank or grade by it."
            )
        if figures.r2 < NO_BETTER_R2:
            return (
                f"This model is no better than guessing the mean {trait} for every fruit "
                f"(R² {figures.r2:.2f}). Do not use it."
            )
        if not figures.usable:
            return (
                f"This model is unusable: its error of {error} is too close to the spread "
                f"between fruit (RPD {figures.rpd:.2f}; {USABLE_RPD} is needed). "
                "Do not rank or grade by it."
            )
        return (
            f"This model is {figures.grade} (RPD {figures.rpd:.2f}). On fruit that it had not "
            f"seen, its typical error was {error}, and 9 in 10 were within {reach}."
        )

    def predict(self, X: Array) -> Array:
        return blend(self.members, np.asarray(X, dtype=float))

    def assess(self, X: Array, scans: Array | int = 1) -> Assessment:
        """Each row of X is the mean of `scans` scans. A row that holds NaN is `outside`."""
        X = np.asarray(X, dtype=float)
        value = self.predict(X)
        t2, q = self.space.distances(X)
        repeats = self.repeatability
        shortfall = repeats.shortfall(scans)
        half_width = np.sqrt(self.half_width**2 + NORMAL_90**2 * repeats.variance * shortfall)
        low, high = value - half_width, value + half_width
        ratio = np.maximum(
            t2 / (self.space.t2_limit * (1 + repeats.t2_share * shortfall)),
            q / (self.space.q_limit * (1 + repeats.q_share * shortfall)),
        )
        in_range = (high >= self.trait_range[0]) & (low <= self.trait_range[1])
        status = np.select([(ratio <= 1) & in_range, ratio <= OUTSIDE_RATIO], STATUSES[:2], OUTSIDE)
        return Assessment(value, low, high, status, t2, q)


def is_measured(values: Array) -> Array:
    """False for NaN, and for the huge numbers that some instruments write in its place."""
    return np.abs(values) < 1e30


def fingerprints(X: Array, batch: Array, sample: Array) -> Array:
    """Two digests per scan, as (scans, 2): of its values, and of its fruit's name.

    Labs number their fruit from 1 every day, so a name without a batch identifies nothing.
    """
    digests = []
    for scan, *name in zip(
        np.where(is_measured(X), X, np.nan).astype("<f4"),
        batch.tolist(),
        sample.tolist(),
        strict=True,
    ):
        values = scan.tobytes()
        for content in values, ascii(name).encode() if name[0] else values:
            digests.append(hashlib.blake2b(content, digest_size=8).digest())
    return np.frombuffer(b"".join(digests), dtype="<u8").reshape(-1, 2)

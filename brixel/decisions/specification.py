"""What a lot must meet. Acid is titratable acidity in percent of the named acid."""

from dataclasses import dataclass

import numpy as np

from brixel.errors import InputError
from brixel.spectra import Array

BRIX, ACID, RATIO, BRIMA = "brix", "ta", "ratio", "brima"
LABELS = {BRIX: "Brix", ACID: "Acid", RATIO: "Brix/acid ratio", BRIMA: "BrimA"}
UNITS = {BRIX: "°Brix", ACID: "%", RATIO: "", BRIMA: ""}


@dataclass(frozen=True)
class Bound:
    """Met where `weights` times the traits add up to `least` or more."""

    weights: dict[str, float]
    least: float

    def vector(self, traits: tuple[str, ...]) -> Array:
        return np.array([self.weights.get(trait, 0.0) for trait in traits])


@dataclass(frozen=True)
class Limit:
    """A value exactly on the limit meets it."""

    quantity: str
    low: float | None = None
    high: float | None = None
    acid_weight: float = 4.0  # k in BrimA = Brix - k TA

    def __post_init__(self) -> None:
        label = LABELS[self.quantity]
        ends = [end for end in (self.low, self.high) if end is not None]
        if not ends or not np.isfinite(ends).all():
            raise InputError(f"a limit on {label} needs a lowest or a highest value")
        if len(ends) == 2 and ends[0] >= ends[1]:
            raise InputError(f"the lowest {label} must be below the highest")

    def __str__(self) -> str:
        label = LABELS[self.quantity]
        if self.quantity == BRIMA:
            label += f" (Brix − {self.acid_weight:g} × acid)"
        unit = "%" if self.quantity == ACID else ""
        if self.high is None:
            return f"{label} at least {self.low:g}{unit}"
        if self.low is None:
            return f"{label} at most {self.high:g}{unit}"
        return f"{label} from {self.low:g} to {self.high:g}{unit}"

    @property
    def traits(self) -> tuple[str, ...]:
        return (self.quantity,) if self.quantity in (BRIX, ACID) else (BRIX, ACID)

    def value(self, traits: dict[str, Array]) -> Array:
        if self.quantity == RATIO:
            return traits[BRIX] / np.where(traits[ACID] > 0, traits[ACID], np.nan)
        if self.quantity == BRIMA:
            return traits[BRIX] - self.acid_weight * traits[ACID]
        return traits[self.quantity]

    @property
    def bounds(self) -> list[Bound]:
        ends = ((1.0, self.low), (-1.0, self.high))
        return [self._bound(sign, end) for sign, end in ends if end is not None]

    def _bound(self, sign: float, end: float) -> Bound:
        if self.quantity == RATIO:  # Brix / acid >= r is Brix - r acid >= 0, which is linear
            return Bound({BRIX: sign, ACID: -sign * end}, 0.0)
        if self.quantity == BRIMA:
            return Bound({BRIX: sign, ACID: -sign * self.acid_weight}, sign * end)
        return Bound({self.quantity: sign}, sign * end)


@dataclass(frozen=True)
class Specification:
    """`share` of the fruit must each meet all limits. With no share, the lot's mean must."""

    limits: tuple[Limit, ...]
    share: float | None = None

    def __post_init__(self) -> None:
        if not self.limits:
            raise InputError("a specification needs at least one limit")
        if self.share is not None and not 0 < self.share < 1:
            raise InputError("the share must be under 100%: no sample can show that all fruit pass")

    def __str__(self) -> str:
        limits = " and ".join(map(str, self.limits))
        if self.share is None:
            return f"The lot's mean has {limits}"
        return f"At least {100 * self.share:g}% of the fruit have {limits}"

    @property
    def traits(self) -> tuple[str, ...]:
        needed = {trait for limit in self.limits for trait in limit.traits}
        return tuple(trait for trait in (BRIX, ACID) if trait in needed)

    @property
    def bounds(self) -> list[Bound]:
        return [bound for limit in self.limits for bound in limit.bounds]

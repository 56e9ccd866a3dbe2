"""How near a crop and an instrument are to their first study."""

from dataclasses import dataclass

from apps.acquisitions.spectra import fruit_with_readings
from apps.catalog.models import Batch, Instrument, Trait

GOOD_FRUIT = 50  # an RMSE from this many is itself known to about a fifth, 19 times in 20


@dataclass(frozen=True)
class Readiness:
    instrument: Instrument
    trait: Trait | None  # the one that most fruit have readings of
    fruit: int  # in all the project's batches of the crop
    least: int
    good: int = GOOD_FRUIT

    @property
    def short_of_least(self) -> int:
        return max(self.least - self.fruit, 0)

    @property
    def short_of_good(self) -> int:
        return max(self.good - self.fruit, 0)


def readiness_of(batch: Batch, instrument: Instrument) -> Readiness:
    from brixel.pipelines.calibration_set import MIN_FRUIT

    counts = fruit_with_readings(batch.project.batches.filter(crop=batch.crop), instrument)
    trait = max(counts, key=counts.__getitem__, default=None)
    return Readiness(instrument, trait, counts[trait] if trait else 0, MIN_FRUIT)

"""The features of stored photos, and the weights of their fruit."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from statistics import fmean
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from apps.acquisitions.models import PointScan
from apps.catalog.models import Batch, Correction, Instrument, Reading, Sample, Trait
from brixel.photo.features import FEATURES
from brixel.spectra import WHOLE, Array


class StoredPhoto(NamedTuple):
    acquisition: int
    name: str
    taken_at: datetime
    flag: str
    features: dict[str, float]
    sample_id: int
    sample: str


def stored_photos(batches: Sequence[Batch], instrument: Instrument) -> list[StoredPhoto]:
    own = [f"acquisition__{name}" for name in ("pk", "name", "taken_at", "flag", "features")]
    scans = PointScan.objects.standing(batches, instrument)
    return list(map(StoredPhoto._make, scans.values_list(*own, "sample", "sample__name")))


def feature_values(photos: Sequence[StoredPhoto], weights_g: dict[int, float]) -> Array:
    """A row per photo. What is not known is NaN, as is all but the weight of a flagged photo."""
    known = [each.features | {"weight_g": weights_g.get(each.sample_id)} for each in photos]
    rows = [[each.get(name) for name in FEATURES] for each in known]
    return np.array(rows, dtype=float).reshape(len(photos), len(FEATURES))


def weights_of(samples: QuerySet[Sample], project_id: int) -> dict[int, float]:
    """In grams, by the fruit's id: its own weight, or else the mean of its readings of weight.

    An upload writes a weight to both, so a corrected reading also replaces its copy on the fruit.
    """
    grams = _weight_traits(project_id)
    own = {"sample__in": samples, "trait__in": grams, "region": WHOLE}
    read = defaultdict(list)
    for fruit, trait, value in Reading.objects.filter(**own).values_list(
        "sample", "trait", "value"
    ):
        read[fruit].append(value * grams[trait])
    corrected = set(Correction.objects.filter(**own).values_list("sample", "old_value"))
    stated = samples.exclude(weight_g=None).values_list("pk", "weight_g")
    return {fruit: fmean(values) for fruit, values in read.items()} | {
        fruit: weight for fruit, weight in stated if weight and (fruit, weight) not in corrected
    }


def _weight_traits(project_id: int) -> dict[int, float]:
    """Grams per unit, by the trait's id."""
    from brixel.pipelines.photos import grams_per_unit

    return {
        trait.pk: grams
        for trait in Trait.objects.filter(project=project_id)
        if (grams := grams_per_unit(f"{trait.key} {trait.unit}") or grams_per_unit(trait.key))
    }

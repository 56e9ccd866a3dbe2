"""The fruit that went into a version, by id.

A model file knows its fruit by their names and scans, and loses track if both change: a batch may
be renamed or its fruit moved, and then be scanned or segmented again.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from apps.catalog.models import Batch, Sample
from apps.registry.models import ModelVersion
from brixel.model import Model, fingerprints
from brixel.spectra import Array, Spectra


def fruit_ids(spectra: Spectra, batches: Sequence[Batch]) -> Array:
    """One for each scan of `batch_spectra`, or 0 if its fruit has been renamed meanwhile."""
    ids = _ids_by_name(batches)
    return np.array([ids.get(name, 0) for name in zip(spectra.batch, spectra.sample, strict=True)])


def knowing_own_fruit(
    model: Model, version: ModelVersion, batches: Sequence[Batch], spectra: Spectra
) -> Model:
    """The version's model, which now also knows its fruit as these batches' spectra name them."""
    ids = version.own_fruit.filter(batch__in=batches).values_list("pk", flat=True)
    if not ids:
        return model
    own = np.isin(fruit_ids(spectra, batches), list(ids))
    digests = fingerprints(spectra.values[own], spectra.batch[own], spectra.sample[own])
    return replace(model, fingerprints=np.union1d(model.fingerprints, digests))


def _ids_by_name(batches: Sequence[Batch]) -> dict[tuple[str, str], int]:
    names = {batch.pk: batch.name for batch in batches}
    fruit = Sample.objects.filter(batch__in=batches).values_list("batch", "name", "pk")
    return {(names[batch], name): pk for batch, name, pk in fruit}

"""The fruit that went into a version, by id.

A model file knows its fruit by their names and scans, and loses track if both change: a batch may
be renamed and then segmented again.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from django.db.models import Q

from apps.catalog.models import Batch
from apps.registry.derived_traits import paired_by
from apps.registry.models import ModelVersion
from brixel.model import Model, fingerprints
from brixel.spectra import Spectra


def knowing_own_fruit(model: Model, version: ModelVersion, batch: Batch, spectra: Spectra) -> Model:
    """`spectra` are the batch's, on the model's axis."""
    own = spectra.take(np.isin(spectra.sample, _own_names(version, batch)))
    digests = fingerprints(own.values, own.batch, own.sample)
    return replace(model, fingerprints=np.union1d(model.fingerprints, digests))


def _own_names(version: ModelVersion, batch: Batch) -> list[str]:
    """Those read by then. One that a study left out as wrong is no check of the model either."""
    taught = next((each for each in _lineage(version) if _learnt_from(each, batch)), None)
    if taught is None:
        return []
    readings = taught.project.traits.get(key=paired_by(taught.trait)).readings
    earlier = readings.filter(entered_at__lte=taught.created_at)
    read = Q(pk__in=earlier.values("sample")) | Q(pool__in=earlier.values("pool"))
    return list(batch.samples.filter(read).values_list("name", flat=True))


def _lineage(version: ModelVersion | None) -> Iterator[ModelVersion]:
    while version:
        yield version
        version = version.parent


def _learnt_from(version: ModelVersion, batch: Batch) -> bool:
    studied = Q(results__version=version) | Q(results__picked_rows__version=version)
    return (
        batch.studies.filter(studied).exists()
        or batch.transfers.filter(fits__candidate=version).exists()
    )

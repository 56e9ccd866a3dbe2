"""Handing a transfer's stored scans and readings to the science."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from apps.acquisitions.spectra import batch_spectra
from apps.catalog.models import Batch, Instrument, Sample
from apps.monitoring.models import Transfer
from apps.registry.derived_traits import paired_by
from apps.registry.own_fruit import fruit_ids, knowing_own_fruit
from apps.registry.services import Draft, draft_of, load_model
from brixel.errors import InputError
from brixel.pipelines import transfer as science
from brixel.pipelines.predict import fitted_on
from brixel.pipelines.transfer_model import lineage
from brixel.pipelines.transfer_sheet import NothingToSuggest
from brixel.progress import Progress
from brixel.spectra import WHOLE, Spectra


def sheet_of(transfer: Transfer, count: int) -> dict[str, Any]:
    """`parts` holds a fruit's id and a region for each row. `columns` are the blank ones."""
    batches = list(transfer.batches.order_by("pk"))
    spectra = _spectra(transfer, batches, transfer.instrument)
    model = knowing_own_fruit(load_model(transfer.parent), transfer.parent, batches, spectra)
    try:
        sheet = science.suggest_fruit(model, spectra, count)
    except NothingToSuggest:
        return {"parts": [], "columns": []}
    fruit = Sample.objects.filter(batch__in=batches).values_list("batch__name", "name", "pk")
    ids = {(batch, name): pk for batch, name, pk in fruit}
    rows = [dict(zip(sheet.header, row, strict=True)) for row in sheet.rows]
    return {
        "parts": [[ids[row["batch"], row["sample"]], row.get("region", WHOLE)] for row in rows],
        "columns": [c for c in sheet.header if c not in ("sample", "batch", "region", "pool")],
    }


def adapted(
    transfer: Transfer, method: str, paired: Sequence[int], progress: Progress
) -> tuple[Draft, dict[str, Any]]:
    """Every fruit with a reading becomes the candidate's own, since it helped pick the method."""
    parent = transfer.parent
    progress(0, "Reading the fruit")
    batches = list(transfer.batches.order_by("pk"))
    new = _spectra(transfer, batches, transfer.instrument)
    ids = fruit_ids(new, batches)
    pairs = list(Batch.objects.filter(pk__in=paired).order_by("pk"))
    old = _spectra(transfer, pairs, parent.instrument) if paired else None
    known = knowing_own_fruit(load_model(parent), parent, batches, new)
    model, result = science.transfer(known, new, method, old, progress, str(parent))
    stored = lineage(load_model(parent), str(parent))  # `known` would not have the file's digest
    model = replace(model, provenance=model.provenance | stored)
    is_read = np.isfinite(new.traits.get(paired_by(parent.trait), np.nan))
    own = set(ids[fitted_on(model, new) | is_read].tolist())
    return draft_of(model, own), result | {"parent": stored["parent"]}


def _spectra(transfer: Transfer, batches: list[Batch], instrument: Instrument) -> Spectra:
    if not batches:
        raise InputError("Its batches have been deleted.")
    parent = transfer.parent
    return batch_spectra(batches, instrument, load_model(parent), paired_by(parent.trait))

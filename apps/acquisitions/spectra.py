"""A batch's stored scans, in the forms that the pipelines take."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from apps.acquisitions.labelling import Labeller, ScanRow
from apps.acquisitions.models import Acquisition, PointScan, View
from apps.acquisitions.photo_values import feature_values, stored_photos, weights_of
from apps.acquisitions.point_values import on_one_axis, read_values, stored_table
from apps.catalog.models import Batch, Instrument, Reading, Sample, Trait
from brixel.errors import InputError
from brixel.photo.features import AXIS, WEIGHT
from brixel.progress import Progress
from brixel.spectra import WHOLE, Spectra

if TYPE_CHECKING:
    from brixel.imaging.contest import Contest, Showing
    from brixel.imaging.extract import Extract
    from brixel.model import Model
    from brixel.pipelines.imaging_study import ScanSet

TRUSTED = Q(acquisition__tray="") | Q(acquisition__confirmed_at__isnull=False)


def instruments_of(batch: Batch) -> QuerySet[Instrument]:
    used = batch.acquisitions.in_use().values("instrument")
    return Instrument.objects.filter(pk__in=used)


def deleted_names(batch: Batch) -> set[str]:
    """Those of its deleted fruit that no other fruit has taken since."""
    deleted = Sample.with_deleted.filter(batch=batch).exclude(name__in=batch.samples.values("name"))
    return set(deleted.values_list("name", flat=True))


def current_views(batches: Sequence[Batch], instrument: Instrument) -> QuerySet[View]:
    views = View.objects.current().select_related("acquisition", "sample", "extract")
    return views.filter(acquisition__batch__in=batches, acquisition__instrument=instrument).defer(
        "acquisition__bands", "acquisition__overview"
    )


def batch_spectra(
    batches: Sequence[Batch], instrument: Instrument, model: Model | None = None, trait: str = ""
) -> Spectra:
    """One day's scans of each fruit, with its readings. `batch` holds the batch's name.

    For a study, give the key of its `trait`: the day is then the one that pairs with that reading.
    With only a `model`, it is the last day. Fruit of an unconfirmed tray come only with a model,
    and never with readings.
    """
    batches = list(batches)
    if instrument.kind == Instrument.Kind.HYPERSPECTRAL:
        return _view_spectra(batches, instrument, model, trait)[2]
    if instrument.kind == Instrument.Kind.PHOTO:
        return _photo_spectra(batches, instrument, model, trait)
    scans = PointScan.objects.standing(batches, instrument)
    stored = list(
        scans.values_list("acquisition", "row", "sample", "region", "taken_at", "descriptions")
    )
    _need_scans(stored, batches, instrument)
    tables = Acquisition.objects.select_related("values").in_bulk({scan[0] for scan in stored})
    rows = [
        ScanRow(sample, region, taken_at or tables[table].taken_at, descriptions=described)
        for table, _, sample, region, taken_at, described in stored
    ]
    labeller = Labeller(batches, rows, trait, newest=bool(model and not trait))
    table_of, row_of = np.array([scan[:2] for scan in stored])[labeller.kept].T
    used = [tables[pk] for pk in dict.fromkeys(table_of.tolist())]
    parts = on_one_axis([stored_table(table, read_values(table)) for table in used])
    first = parts[0]
    values = np.empty((len(row_of), len(first.axis)))
    for table, part in zip(used, parts, strict=True):
        values[table_of == table.pk] = part.values[row_of[table_of == table.pk]]
    return Spectra(
        values, first.axis, signal=first.signal, source=_source(batches), **labeller.columns()
    )


def scan_set(batches: Sequence[Batch], instrument: Instrument, trait: str = "") -> ScanSet:
    from apps.acquisitions.opening import open_views
    from brixel.pipelines.imaging_study import ScanSet

    views, extracts, labelled = _view_spectra(list(batches), instrument, None, trait)

    def revisit(indices: list[int], contest: Contest, stage: Progress) -> list[list[Showing]]:
        shown = {}
        for view, fruit in open_views([views[index] for index in indices]):
            shown[view.pk] = contest(fruit)
            stage(len(shown) / len(indices), fruit.name)
        return [shown[views[index].pk] for index in indices]

    return ScanSet(extracts, labelled, revisit)


def fruit_with_readings(batches: Any, instrument: Instrument | None = None) -> dict[Trait, int]:
    """How many fruit could feed a study of each trait. A pool counts once.

    `batches` is a list or a queryset. Traits with no such fruit are left out.
    """
    by_instrument = Q(acquisition__instrument=instrument) if instrument else Q()
    own = by_instrument & Q(sample=OuterRef("pk"))
    scanned = Sample.objects.filter(batch__in=batches).filter(
        Exists(PointScan.objects.filter(own, acquisition__withdrawn_at=None, acquisition__flag=""))
        | Exists(View.objects.current().filter(own, TRUSTED))
    )
    counts = (
        Reading.objects.filter(Q(sample__in=scanned) | Q(pool__in=scanned.values("pool")))
        .order_by()
        .values_list("trait")
        .annotate(fruit=Count("sample", distinct=True) + Count("pool", distinct=True))
    )
    by_pk = dict(counts)
    return {trait: by_pk[trait.pk] for trait in Trait.objects.filter(pk__in=by_pk)}


def extract_of(view: View) -> Extract:
    """Named as its fruit is named now."""
    from brixel.formats.extract_file import read_extract

    with view.extract.open() as file:
        return replace(read_extract(file), name=view.sample.name)


def _view_spectra(
    batches: list[Batch], instrument: Instrument, model: Model | None, trait: str
) -> tuple[list[View], list[Extract], Spectra]:
    from brixel.imaging.corrections import CORRECTIONS
    from brixel.imaging.spec import ImagingSpec
    from brixel.pipelines.scans import spectra_of

    spec = ImagingSpec.of(model) if model else ImagingSpec()
    views = list(current_views(batches, instrument).filter(Q() if model else TRUSTED))
    _need_scans(views, batches, instrument)
    extracts = [extract_of(view) for view in views]
    rows = [
        ScanRow(view.sample_id, region, scan.taken_at, not scan.awaits_confirmation)
        for view, extract in zip(views, extracts, strict=True)
        for scan in [view.acquisition]
        for region in extract.regions
    ]
    labeller = Labeller(batches, rows, trait, newest=bool(model and not trait))
    kept = np.flatnonzero(labeller.kept[np.cumsum([len(e.regions) for e in extracts]) - 1])
    views, extracts = [views[i] for i in kept], [extracts[i] for i in kept]
    for each in extracts:
        spec.check_scan_type(each.scan_type, each.source)
        if spec.correction not in each.spectra:
            needed = CORRECTIONS[spec.correction].label
            cause = f"the model corrects for {needed}, but this scan lacks what that takes"
            raise InputError(cause, each.source)
    plain = spectra_of(extracts, spec.correction)
    labelled = Spectra(
        plain.values, plain.axis, signal=plain.signal, source=_source(batches), **labeller.columns()
    )
    return views, extracts, labelled


def _photo_spectra(
    batches: list[Batch], instrument: Instrument, model: Model | None, trait: str
) -> Spectra:
    """A weight that no fruit could have stops a study. For a model, that fruit has none."""
    from brixel.pipelines.photos import is_implausible, with_weights

    if not (photos := stored_photos(batches, instrument)):
        raise InputError(f"there is no photo by {instrument}", _source(batches))
    rows = [ScanRow(photo.sample_id, WHOLE, photo.taken_at) for photo in photos]
    labeller = Labeller(batches, rows, trait, newest=bool(model and not trait))
    photos = list(compress(photos, labeller.kept))
    fruit = Sample.objects.filter(batch__in=batches)
    values = feature_values(photos, weights_of(fruit, instrument.project_id))
    columns = labeller.columns()
    columns["descriptions"]["flag"] = np.array([photo.flag for photo in photos])
    spectra = Spectra(values, AXIS, signal="photo", source=_source(batches), **columns)
    weights = values[:, WEIGHT]
    return with_weights(spectra, np.where(is_implausible(weights) & bool(model), np.nan, weights))


def _need_scans(scans: Sequence[Any], batches: list[Batch], instrument: Instrument) -> None:
    if not scans:
        cause = f"there is no scan by {instrument}, apart from any on unconfirmed trays"
        raise InputError(cause, _source(batches))


def _source(batches: list[Batch]) -> str:
    return batches[0].name if len(batches) == 1 else f"{len(batches)} batches"

"""The spectra that a run predicts from. A scan that the model cannot read is set aside by name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from apps.acquisitions.models import OF_LIVE_FRUIT, Acquisition, PointScan, View
from apps.acquisitions.pairing import latest
from apps.acquisitions.photo_values import StoredPhoto, feature_values, stored_photos, weights_of
from apps.acquisitions.point_values import read_values
from apps.acquisitions.spectra import current_views, extract_of
from apps.catalog.models import Instrument
from apps.predictions.models import Run
from brixel.errors import InputError
from brixel.imaging.corrections import CORRECTIONS
from brixel.imaging.extract import Extract
from brixel.imaging.spec import ImagingSpec
from brixel.model import Model
from brixel.photo.features import AXIS, WEIGHT
from brixel.photo.outline import FLAGS
from brixel.pipelines.photos import is_implausible, needs_weight
from brixel.spectra import WHOLE, Array, Spectra


@dataclass
class Inputs:
    """A row per scan and region, on the model's axis."""

    values: list[Array] = field(default_factory=list)
    samples: list[str] = field(default_factory=list)
    regions: list[str] = field(default_factory=list)
    signal: str = "reflectance"
    acquisitions: set[int] = field(default_factory=set)
    views: list[View] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    @contextmanager
    def refusing(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.refusals.append(f"{name}: {error.cause}")

    def add(self, acquisition: int, values: Array, samples: list[str], regions: list[str]) -> None:
        self.values.append(values)
        self.samples += samples
        self.regions += regions
        self.acquisitions.add(acquisition)

    def spectra(self, model: Model, batch_name: str) -> Spectra:
        return Spectra(
            np.vstack(self.values),
            model.axis,
            sample=np.array(self.samples),
            batch=np.full(len(self.samples), batch_name),
            region=np.array(self.regions),
            pool=np.full(len(self.samples), ""),
            signal=self.signal,  # type: ignore[arg-type]
            source=batch_name,
        )


def inputs_of(run: Run, model: Model) -> Inputs:
    """Each fruit's scans of its last day."""
    inputs = Inputs()
    _add_views(inputs, run, model)
    _add_tables(inputs, run, model)
    if run.version.instrument.kind == Instrument.Kind.PHOTO:
        _add_photos(inputs, run, model)
    return inputs


def _add_views(inputs: Inputs, run: Run, model: Model) -> None:
    views = list(current_views([run.batch], run.version.instrument))
    last_day = _last_days([(view.sample_id, view.acquisition.taken_at) for view in views])
    for view in views:
        if view.acquisition.taken_at in last_day[view.sample_id]:
            with inputs.refusing(view.acquisition.name):
                extract = extract_of(view)
                names = [extract.name] * len(extract.regions)
                inputs.add(view.acquisition_id, _corrected(extract, model), names, extract.regions)
                inputs.views.append(view)


def _corrected(extract: Extract, model: Model) -> Array:
    spec = ImagingSpec.of(model)
    spec.check_scan_type(extract.scan_type, extract.source)
    if spec.correction not in extract.spectra:
        raise InputError(
            f"the model corrects for {CORRECTIONS[spec.correction].label}, and this scan lacks "
            "the height map, distances or white references which that takes"
        )
    values = extract.spectra[spec.correction][:, extract.axis.locate(model.axis)]
    if not np.isfinite(values).all():
        raise InputError("it has no signal in bands that the model needs")
    return values


def _add_tables(inputs: Inputs, run: Run, model: Model) -> None:
    tables = run.batch.acquisitions.filter(
        instrument=run.version.instrument_id, kind=Acquisition.Kind.POINTS, withdrawn_at=None
    ).in_bulk()
    scans = list(
        PointScan.objects.filter(OF_LIVE_FRUIT, acquisition__in=tables).select_related("sample")
    )
    times = [
        (scan.sample_id, scan.taken_at or tables[scan.acquisition_id].taken_at) for scan in scans
    ]
    last_day, by_table = _last_days(times), defaultdict(list)
    for scan, (fruit, taken_at) in zip(scans, times, strict=True):
        if taken_at in last_day[fruit]:
            by_table[tables[scan.acquisition_id]].append(scan)
    for table in sorted(by_table, key=lambda table: table.signal != model.signal):
        with inputs.refusing(table.name):
            _add_table(inputs, table, by_table[table], model)


def _add_table(inputs: Inputs, table: Acquisition, scans: list[PointScan], model: Model) -> None:
    bands = table.axis.locate(model.axis)
    if inputs.values and table.signal != inputs.signal:
        raise InputError(f"its signal is {table.signal}, but the others' is {inputs.signal}")
    inputs.signal = table.signal
    values = read_values(table)[[scan.row for scan in scans]][:, bands]
    inputs.add(table.pk, values, [s.sample.name for s in scans], [s.region for s in scans])


def _add_photos(inputs: Inputs, run: Run, model: Model) -> None:
    inputs.signal = "photo"
    photos = stored_photos([run.batch], run.version.instrument)
    last_day = _last_days([(photo.sample_id, photo.taken_at) for photo in photos])
    photos = [photo for photo in photos if photo.taken_at in last_day[photo.sample_id]]
    values = feature_values(photos, weights_of(run.batch.samples.all(), run.batch.project_id))
    features = AXIS.locate(model.axis, run.batch.name)
    for photo, row in zip(photos, values, strict=True):
        with inputs.refusing(photo.name):
            _check_photo(photo, row[WEIGHT], model)
            inputs.add(photo.acquisition, row[None, features], [photo.sample], [WHOLE])


def _check_photo(photo: StoredPhoto, weight_g: Any, model: Model) -> None:
    if photo.flag:
        raise InputError(FLAGS[photo.flag])
    if (np.isnan(weight_g) or is_implausible(weight_g)) and needs_weight(model):
        has = "has none" if np.isnan(weight_g) else f"cannot weigh {weight_g:g} g"
        raise InputError(f"the model needs each fruit's weight, and {photo.sample} {has}")


def _last_days(scans: Sequence[tuple[int, datetime]]) -> dict[int, frozenset[datetime]]:
    times = defaultdict(list)
    for fruit, taken_at in scans:
        times[fruit].append(taken_at)
    return {fruit: frozenset(latest(own)) for fruit, own in times.items()}

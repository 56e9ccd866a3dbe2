"""What is on record about one fruit: its spectra, its readings and its history."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.acquisitions.models import Acquisition, View
from apps.acquisitions.point_values import read_rows
from apps.acquisitions.spectra import extract_of
from apps.catalog.models import REGION_LABELS, Correction, Reading, Sample
from apps.predictions.figures import Figure, named_spectra_figure
from apps.predictions.models import Run
from brixel.spectra import WHOLE

MOST_SPECTRA = 12
MOST_EVENTS = 50


class Event(NamedTuple):
    at: datetime
    what: str
    by: User | None


def scans_of(sample: Sample) -> QuerySet[Acquisition]:
    own = Q(pk__in=sample.views.values("acquisition"))
    own |= Q(pk__in=sample.point_scans.values("acquisition"))
    scans = Acquisition.objects.filter(own).defer("bands", "overview")
    return scans.select_related("instrument", "upload__created_by")


def readings_of_fruit(sample: Sample) -> QuerySet[Reading]:
    """Its own, and its pool's."""
    return Reading.objects.filter(_owned(sample)).select_related("trait", "pool", "entered_by")


def view_spectra_figure(view: View) -> Figure:
    extract = extract_of(view)
    names = [REGION_LABELS[region] for region in extract.regions]
    return named_spectra_figure(extract.spectra["none"], extract.axis, names, "reflectance")


def point_spectra_figure(sample: Sample, table: Acquisition) -> Figure:
    scans = list(sample.point_scans.filter(acquisition=table)[:MOST_SPECTRA])
    names = [
        f"Scan {number}" + ("" if scan.region == WHOLE else f", {scan.region}")
        for number, scan in enumerate(scans, 1)
    ]
    values = read_rows(table, [scan.row for scan in scans])
    return named_spectra_figure(values, table.axis, names, table.signal)


def pixel_spectrum(view: View, line: int, sample: int) -> tuple[Figure, str]:
    """The flesh round a pixel of the view's window, beside the fruit's mean; and a caption."""
    from brixel.imaging.local_spectra import LocalSpectra

    with view.local_spectra.open() as file:
        local = LocalSpectra.read(file)
    extract = extract_of(view)
    spectra = {"Whole fruit": extract.spectra["none"][extract.regions.index(WHOLE)]}
    note = "No flesh was seen at this point."
    if (found := local.at(line, sample)) is not None:
        spectra["This point"] = found
        tall, wide = local.patch_pixels
        note = f"Mean of the flesh in {tall} × {wide} pixels, not corrected for height or tilt."
    values = np.array(list(spectra.values()))
    return named_spectra_figure(values, extract.axis, list(spectra), "reflectance"), note


def history_of(
    sample: Sample, scans: list[Acquisition], readings: list[Reading], runs: list[Run]
) -> list[Event]:
    """Newest first."""
    corrections = Correction.objects.filter(_owned(sample))
    events = [
        *(Event(s.upload.created_at, f"{_named(s)} uploaded", s.upload.created_by) for s in scans),
        *(Event(s.withdrawn_at, f"{_named(s)} withdrawn", None) for s in scans if s.withdrawn_at),
        *(Event(r.entered_at, f"{_measured(r)} entered", None) for r in readings),
        *map(_corrected, corrections.select_related("trait", "entered_by")),
        *(Event(run.created_at, f"Predicted by {run.version}", run.created_by) for run in runs),
    ]
    return sorted(events, key=lambda event: event.at, reverse=True)[:MOST_EVENTS]


def _named(scan: Acquisition) -> str:
    return f"{'Photo' if scan.is_photo else 'Scan'} {scan}"


def _owned(sample: Sample) -> Q:
    return Q(sample=sample) | Q(pool=sample.pool_id) if sample.pool_id else Q(sample=sample)


def _measured(reading: Reading | Correction) -> str:
    return f"{reading.trait} reading" + ("" if reading.region == WHOLE else f" ({reading.region})")


def _corrected(change: Correction) -> Event:
    outcome = "withdrawn" if change.new_value is None else f"corrected to {change.new_value:g}"
    reason = f": {change.reason}" if change.reason else ""
    what = f"{_measured(change)} of {change.old_value:g} {outcome}{reason}"
    return Event(change.entered_at, what, change.entered_by)

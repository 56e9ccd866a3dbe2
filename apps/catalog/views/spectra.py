"""A batch's spectra in Breedbase's layout."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from django.http import Http404, HttpResponseBase
from django.shortcuts import render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.acquisitions.models import Acquisition
from apps.acquisitions.point_values import read_rows
from apps.acquisitions.spectra import extract_of
from apps.catalog.models import Batch
from apps.pages import exports
from brixel.spectra import WHOLE, Array

_ROWS_PER_READ = 100
_REFUSED = "has negative or missing values, which Breedbase refuses"


@dataclass
class SpectraSet:
    """Scans that can share a header: of one instrument, with the same bands and signal."""

    scans: list[Acquisition] = field(default_factory=list)

    @property
    def first(self) -> Acquisition:
        return self.scans[0]

    def header(self) -> list[str]:
        return ["sample_name", "device_id", "comments", *map(_fixed_point, self.first.bands)]

    def rows(self, is_simulated: bool) -> Iterator[list[str]]:
        device = self.first.instrument.name
        for scan in self.scans:
            for name, part, values in _spectra_of(scan):
                is_refused = not (values >= 0).all()
                notes = ["simulated" * is_simulated, part, _REFUSED * is_refused]
                comments = "; ".join(filter(None, notes))
                yield [name, device, comments, *map(_fixed_point, values.tolist())]


@requires(Can.READ, Batch)
def spectra_files(request: MemberRequest, batch: Batch) -> HttpResponseBase:
    """Lists the files. `?like=` names a scan, and downloads the file that holds it."""
    sets = _sets_of(batch)
    if "like" not in request.GET:
        return render(request, "catalog/spectra.html", {"batch": batch, "sets": sets})
    for each in sets:
        if request.GET["like"] in [str(scan.pk) for scan in each.scans]:
            name = exports.name_in(batch.project, f"{batch} {each.first.instrument} spectra")
            rows = each.rows(batch.project.simulated)
            return exports.csv_download(name, each.header(), rows, for_excel=False)
    raise Http404


def _sets_of(batch: Batch) -> list[SpectraSet]:
    scans = batch.acquisitions.in_use().select_related("instrument", "values")
    sets: dict[tuple[object, ...], SpectraSet] = {}
    for scan in scans.defer("overview"):
        if not (scan.is_photo or scan.awaits_confirmation):
            key = (scan.instrument_id, scan.signal, scan.band_unit, *scan.bands)
            sets.setdefault(key, SpectraSet()).scans.append(scan)
    return list(sets.values())


def _spectra_of(scan: Acquisition) -> Iterator[tuple[str, str, Array]]:
    """Each with its fruit's name, and the part of the fruit if it is not of the whole."""
    points = iter(
        scan.point_scans.filter(sample__deleted_at=None).values_list(
            "row", "sample__name", "region"
        )
    )
    while some := list(islice(points, _ROWS_PER_READ)):
        values = read_rows(scan, [row for row, _, _ in some])
        for (_, name, region), spectrum in zip(some, values, strict=True):
            yield name, "" if region == WHOLE else region, spectrum
    for view in scan.views.current().select_related("sample", "extract"):
        extract = extract_of(view)
        spectrum = extract.spectra["none"][extract.regions.index(WHOLE)]
        yield extract.name, view.side and f"side {view.side}", spectrum


def _fixed_point(value: float) -> str:
    """With every digit, and never an exponent, which Breedbase cannot read."""
    text = repr(float(value))
    if "e" in text:
        return np.format_float_positional(value, trim="-")
    return text.removesuffix(".0") if np.isfinite(value) else ""

"""Point spectra on their way into batches."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from apps.acquisitions.contents import Contents
from apps.acquisitions.destinations import Delivery
from apps.acquisitions.models import OF_LIVE_FRUIT, Acquisition, PointScan
from apps.acquisitions.overview import overview_of
from apps.acquisitions.point_values import on_one_axis, read_values, store_values, stored_table
from apps.acquisitions.table_rows import Row, deliver_scanned, rows_of
from apps.catalog.bulk import insert_rows
from apps.catalog.models import Instrument
from brixel.errors import InputError
from brixel.spectra import Spectra


@dataclass(frozen=True)
class NewPoints:
    """The scans that one batch lacks."""

    delivery: Delivery
    spectra: Spectra
    rows: list[Row]
    descriptions: list[dict[str, str]]

    def stored(self) -> Acquisition:
        """Its values are in the file store, but it is not yet saved."""
        spectra = self.spectra
        return Acquisition(
            kind=Acquisition.Kind.POINTS,
            name=spectra.source,
            bands=spectra.axis.values.tolist(),
            band_unit=spectra.axis.unit,
            signal=spectra.signal,
            overview=overview_of(spectra.values, spectra.axis, [row.sample for row in self.rows]),
            values=store_values(spectra.values),
        )

    def save(self, acquisition: Acquisition, samples: dict[str, int]) -> None:
        acquisition.save()
        columns: dict[str, list[Any]] = {
            "sample_id": [samples[row.sample] for row in self.rows],
            "row": list(range(len(self.rows))),
            "region": [row.region for row in self.rows],
            "taken_at": [row.taken_at for row in self.rows],
            "descriptions": [described or None for described in self.descriptions],
        }
        insert_rows(PointScan(acquisition=acquisition), columns)


def plan_points(contents: Contents, deliveries: dict[str, Delivery]) -> list[NewPoints]:
    intake = contents.intake
    if intake.spectra is None:
        return []
    rows, files = rows_of(intake.spectra), intake.spectra_files
    source = files[0] if len(set(files)) == 1 else contents.upload.name
    spectra = replace(intake.spectra, source=source)
    by_delivery = defaultdict(list)
    for at, row in enumerate(rows):
        by_delivery[deliveries[row.label]].append(at)
    planned = []
    for delivery, own in by_delivery.items():
        part = spectra if len(own) == len(rows) else spectra.take(np.array(own))
        stored = _stored_scans(delivery, contents.instrument)
        with contents.problems.noted():
            _check_fits(part, delivery, contents.instrument)
        named = _named([rows[at] for at in own], part, stored, delivery, contents)
        described = deliver_scanned(named, [files[at] for at in own], delivery, contents.problems)
        fresh = [at for at, row in enumerate(named) if not _is_stored(row, part, at, stored)]
        if fresh:
            part = part if len(fresh) == len(part) else part.take(np.array(fresh))
            kept = [named[at] for at in fresh]
            planned.append(NewPoints(delivery, part, kept, [described[at] for at in fresh]))
    return planned


def _named(
    rows: list[Row],
    part: Spectra,
    stored: dict[str, set[int]],
    delivery: Delivery,
    contents: Contents,
) -> list[Row]:
    """Row numbers are no ids: row 1 of a second table is not another scan of the first's row 1."""
    tables = [file for file in contents.intake.files if file.kind == "spectra"]
    by_order = (
        len(tables) == 1 and tables[0].form == "rows" and "id" not in tables[0].roles.values()
    )

    def clash(named: list[Row]) -> bool:
        return any(
            row.sample in stored and not _is_stored(row, part, at, stored)
            for at, row in enumerate(named)
        )

    if by_order and contents.choices.same_ids != "repeats" and clash(rows):
        stem = PurePosixPath(tables[0].name).stem
        rows = [row._replace(sample=f"{stem}-{row.sample}") for row in rows]
        if clash(rows):
            cause = "it has no ids, and the batch has other scans from a file of this name"
            contents.problems.add(InputError(f"{cause}; rename it", part.source))
    if not delivery.stored_names:
        return rows
    return [row._replace(sample=delivery.stored_name(row.sample)) for row in rows]


def _is_stored(row: Row, part: Spectra, at: int, stored: dict[str, set[int]]) -> bool:
    return row.sample in stored and hash(part.values[at].tobytes()) in stored[row.sample]


def _tables(delivery: Delivery, instrument: Instrument | None) -> list[Acquisition]:
    if delivery.is_new or not (instrument and instrument.pk):
        return []
    return list(delivery.batch.acquisitions.in_use().filter(instrument=instrument))


def _stored_scans(delivery: Delivery, instrument: Instrument | None) -> dict[str, set[int]]:
    """A hash of each stored spectrum, by its fruit's name."""
    stored = defaultdict(set)
    for table in _tables(delivery, instrument):
        values = read_values(table)
        for row, name in table.point_scans.filter(OF_LIVE_FRUIT).values_list("row", "sample__name"):
            stored[name].add(hash(values[row].tobytes()))
    return dict(stored)


def _check_fits(part: Spectra, delivery: Delivery, instrument: Instrument | None) -> None:
    for table in _tables(delivery, instrument)[:1]:
        stand_in = stored_table(table, np.ones((1, len(table.bands))))
        on_one_axis([stand_in, part.take(np.arange(1))])

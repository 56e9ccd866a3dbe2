"""From new scans, readings and paired scans to the rows that a transfer works on."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from brixel.chemometrics.groups import first_rows, group_means, linked, renumbered
from brixel.chemometrics.transfer.problem import Fruit
from brixel.errors import InputError
from brixel.model import Model
from brixel.pipelines.calibration_set import copy_groups, juice_groups
from brixel.pipelines.drift_batch import scan_readings
from brixel.pipelines.predict import fitted_on, mean_spectra
from brixel.pipelines.transfer_grid import Grid
from brixel.resampling import resample
from brixel.spectra import Array, Axis, Spectra, number_by_first_appearance


@dataclass(frozen=True, eq=False)
class TransferSet:
    """A row per reading or, where there is none, per fruit and region or pool."""

    fruit: Fruit  # on the new instrument's bands
    paired: Array  # the old instrument's spectra, on the working bands; NaN where there is none
    seen: Array  # the old model was fitted on this fruit
    named: Spectra  # each row's first scan
    scans: Spectra  # the complete scans, as they were given
    scan_values: Array  # the same, as the model reads them
    row_of_scan: Array
    signal: str
    notes: list[str]

    @property
    def read(self) -> Array:
        return np.isfinite(self.fruit.y)

    @property
    def has_pair(self) -> Array:
        return np.isfinite(self.paired[:, 0])

    @property
    def teaching(self) -> Array:
        """The rows that a method can learn from."""
        return self.read | self.has_pair

    def count(self, rows: Array | slice = slice(None)) -> int:
        return len(np.unique(self.fruit.groups[rows]))

    def names(self, rows: Array) -> dict[str, list[str]]:
        named = self.named.take(rows)
        pairs = zip(named.sample.tolist(), named.pool.tolist(), strict=True)
        return {
            "sample": [f"pool {pool}" if pool else sample for sample, pool in pairs],
            "batch": named.batch.tolist(),
            "region": named.region.tolist(),
        }


def transfer_set(
    model: Model, spectra: Spectra, grid: Grid, paired_old: Spectra | None = None
) -> TransferSet:
    reader = _reading(model, spectra, grid.axis)
    singles = replace(spectra, sample=np.arange(len(spectra)).astype(str))
    _, values, complete = mean_spectra(reader, singles, convert=reader.signal != "unstated")
    kept = complete > 0
    notes = [] if kept.all() else [f"Left out {(~kept).sum()} scans with missing bands."]
    part = number_by_first_appearance(spectra.batch, spectra.sample, spectra.region)
    juice = juice_groups(spectra, part)
    readings = scan_readings(model, spectra, juice)[kept]

    scans, values = spectra.take(kept), values[kept]
    part, row = renumbered(part[kept]), renumbered(juice[kept])
    first, parts = first_rows(row), scans.take(first_rows(part))
    row_of_part = row[first_rows(part)]
    groups = linked(row, scans.fruit, copy_groups(values))[first]
    X = group_means(group_means(values, part), row_of_part)
    paired = np.full((len(parts), len(grid.working)), np.nan)
    seen = _seen(model, reader, scans, readings)[first_rows(part)]
    if paired_old is not None:
        paired, seen_on_old = _paired(model, parts, paired_old, grid, notes)
        seen |= seen_on_old
    return TransferSet(
        Fruit(X, readings[first], groups),
        group_means(paired, row_of_part),
        np.isin(groups, groups[row_of_part[seen]]),
        scans.take(first), scans, values, row, reader.signal, notes,
    )  # fmt: skip


def _reading(model: Model, spectra: Spectra, axis: Axis) -> Model:
    """A stand-in that reads these bands, and converts the signal if both types are stated."""
    stated = "unstated" not in (model.signal, spectra.signal)
    return replace(model, axis=axis, signal=model.signal if stated else spectra.signal)


def _seen(model: Model, reader: Model, scans: Spectra, readings: Array) -> Array:
    """Names without a batch identify nothing, unless the readings agree too, fruit after fruit."""
    record = model.calibration
    known = set(zip(record.sample, record.readings.tolist(), strict=True))
    pairs = zip(scans.sample.tolist(), readings.tolist(), strict=True)
    same = np.array([pair in known for pair in pairs])
    namesakes = np.isin(scans.sample, record.sample) & np.isfinite(readings)
    return fitted_on(reader, scans) | (same & (same.sum() > namesakes.sum() / 2))


def _paired(
    model: Model, parts: Spectra, old: Spectra, grid: Grid, notes: list[str]
) -> tuple[Array, Array]:
    """Each part's spectrum from the old instrument, and whether the model was fitted on that."""
    part, X, scans = mean_spectra(model, old)
    first = first_rows(part)[scans > 0]
    X = resample(X[scans > 0], model.axis, grid.working) if grid.refit else X[scans > 0]
    partner = _partners(parts, old.take(first))
    found = partner >= 0
    if not found.any():
        raise InputError(
            f"none of its fruit is in {parts.source or 'the new spectra'}; pairs are matched by "
            f"name, and it has '{old.sample[0]}' where that has '{parts.sample[0]}'",
            old.source,
        )
    if unmatched := len(first) - found.sum():
        notes.append(f"{unmatched} spectra from the old instrument have no partner of their name.")
    paired = np.where(found[:, None], X[partner], np.nan)
    return paired, found & fitted_on(model, old)[first][partner]


def _partners(new: Spectra, old: Spectra) -> Array:
    """For each new row, the old one or -1. Batches count only where a name is used twice."""
    new_rows, old_rows = _rows_by_name(new), _rows_by_name(old)
    partner = np.full(len(new), -1)
    for name, rows in new_rows.items():
        others = old_rows.get(name, {})
        if len(rows) == len(others) == 1:
            partner[list(rows.values())] = list(others.values())
        elif others and not rows.keys() & others.keys():
            cause = (
                f"several batches have a fruit '{name[0]}'; name the batches alike in both files"
            )
            raise InputError(cause, old.source)
        else:
            partner[list(rows.values())] = [others.get(batch, -1) for batch in rows]
    return partner


def _rows_by_name(spectra: Spectra) -> dict[tuple[str, str], dict[str, int]]:
    rows: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for row, (sample, region, batch) in enumerate(
        zip(spectra.sample.tolist(), spectra.region.tolist(), spectra.batch.tolist(), strict=True)
    ):
        rows[sample.casefold(), region][batch.casefold()] = row
    return rows

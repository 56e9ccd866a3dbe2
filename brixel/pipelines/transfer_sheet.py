"""Which fruit to measure for a transfer, as a sheet to fill in."""

from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.groups import first_rows, group_means
from brixel.chemometrics.splits import MAX_FRUIT_BY_DISTANCE, most_diverse
from brixel.errors import InputError
from brixel.model import Model
from brixel.pipelines.taste import INDICES
from brixel.pipelines.transfer_grid import shared_grid, space_steps
from brixel.pipelines.transfer_set import TransferSet, transfer_set
from brixel.spectra import WHOLE, Array, Spectra, number_by_first_appearance
from brixel.traits import stated_unit, trait_unit

# Kennard-Stone would take a failed scan first. This is in typical distances from the centre.
FAILED_SCAN_DISTANCE = 8.0


class NothingToSuggest(InputError):
    """Every fruit has a reading, or is the model's own."""


@dataclass(frozen=True)
class Sheet:
    fruit: list[tuple[str, str]]  # batch and sample, the most telling first
    header: list[str]
    rows: list[list[str]]  # one per fruit and region, with the readings blank


def suggest_fruit(model: Model, spectra: Spectra, count: int) -> Sheet:
    """Up to `count` fruit that span the spectra, among those not yet read or fitted on."""
    if count < 1:
        raise InputError(f"the number of fruit to suggest is {count}; it must be at least 1")
    grid = shared_grid(model, spectra)
    data = transfer_set(model, spectra, grid)
    groups = data.fruit.groups
    X = group_means(transformed(space_steps(model, grid), data.fruit.X), groups)
    distances = np.linalg.norm(X - np.median(X, axis=0), axis=1)
    sound = distances <= FAILED_SCAN_DISTANCE * np.median(distances)
    candidates = np.setdiff1d(np.flatnonzero(sound), groups[data.read | data.seen])
    if not len(candidates):
        cause = f"all of its fruit have readings of {model.trait} or are the model's own"
        raise NothingToSuggest(f"{cause}, so there are none to suggest", spectra.source)
    candidates = np.sort(np.random.default_rng(0).permutation(candidates)[:MAX_FRUIT_BY_DISTANCE])
    return _sheet(model, data, candidates[most_diverse(X[candidates], count)])


def _sheet(model: Model, data: TransferSet, chosen: Array) -> Sheet:
    scans, group = data.scans, data.fruit.groups[data.row_of_scan]
    parts = first_rows(number_by_first_appearance(scans.batch, scans.sample, scans.region))
    alike = np.isin(scans.region[parts], model.calibration.region)
    parts = parts[alike | ~np.isin(group[parts], group[parts[alike]])]
    listed = scans.take(np.concatenate([parts[group[parts] == each] for each in chosen]))
    columns = {"sample": listed.sample} | {
        name: column
        for name in ("batch", "region", "pool")
        if not np.isin(column := getattr(listed, name), ["", WHOLE]).all()
    }
    traits = _trait_headings(model)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return Sheet(
        fruit=list(dict.fromkeys(zip(listed.batch.tolist(), listed.sample.tolist(), strict=True))),
        header=[*columns, *traits],
        rows=[[*row, *[""] * len(traits)] for row in rows],
    )


def _trait_headings(model: Model) -> list[str]:
    if model.trait in INDICES:
        return ["brix", "ta (%)"]
    unit_is_news = model.unit not in ("", trait_unit(model.trait))
    heading = f"{model.trait} ({model.unit})"
    return [heading if unit_is_news and stated_unit(heading) else model.trait]

"""A run's drift findings, from the scans that it predicted and today's readings."""

import json
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from apps.acquisitions.labelling import Labeller, ScanRow
from apps.acquisitions.models import PointScan
from apps.acquisitions.spectra import current_views
from apps.predictions.inputs import Inputs, inputs_of
from apps.predictions.models import Run
from apps.registry.derived_traits import paired_by
from apps.registry.own_fruit import knowing_own_fruit
from apps.registry.services import load_model
from brixel.errors import InputError
from brixel.model import Model
from brixel.pipelines.drift import drift_report
from brixel.spectra import WHOLE, Spectra

Times = dict[int, set[datetime]]  # of its scans, by the fruit's id


class Outdated(InputError):
    """The batch no longer holds the scans that the run predicted."""


def findings_of(run: Run) -> dict[str, Any]:
    model = load_model(run.version)
    inputs = inputs_of(run, model)
    predicted = list(run.predictions.values_list("sample__name", flat=True))
    has_newer_scans = max(inputs.acquisitions, default=0) > run.settings["last_acquisition"]
    if has_newer_scans or set(predicted).isdisjoint(inputs.samples):
        raise Outdated(f"The scans of {run.batch} have changed. Predict it again.")
    times, ids = _scan_times(run), dict(run.batch.samples.values_list("name", "pk"))
    readable = set(inputs.samples)
    refused = [name for name, fruit in ids.items() if fruit in times and name not in readable]
    _add_blanks(inputs, refused, model)
    spectra = _with_readings(run, model, inputs, ids, times)
    spectra = spectra.take(np.isin(spectra.sample, predicted + refused))
    model = knowing_own_fruit(model, run.version, [run.batch], spectra)
    findings = drift_report(model, spectra, _reliabilities(run))
    findings["reasons"] += _cautions(run, inputs)
    return dict(json.loads(json.dumps(findings)))  # as the database will give it back


def _add_blanks(inputs: Inputs, names: list[str], model: Model) -> None:
    """Fruit that the model refused count as unreadable, or a batch would pass on its best."""
    inputs.values.append(np.full((len(names), len(model.axis)), np.nan))
    inputs.samples += names
    inputs.regions += [WHOLE] * len(names)


def _with_readings(
    run: Run, model: Model, inputs: Inputs, ids: dict[str, int], times: Times
) -> Spectra:
    """A reading that pairs with an earlier day's scans is no check of these."""
    spectra = inputs.spectra(model, run.batch.name)
    unconfirmed = {v.sample_id for v in inputs.views if v.acquisition.awaits_confirmation}
    rows = [
        ScanRow(fruit, region, max(times[fruit]), fruit not in unconfirmed)
        for fruit, region in zip(map(ids.__getitem__, inputs.samples), inputs.regions, strict=True)
    ]
    every_day = [ScanRow(fruit, WHOLE, time) for fruit, own in times.items() for time in own]
    labeller = Labeller([run.batch], rows + every_day, paired_by(run.version.trait), newest=True)
    labels, own = labeller.columns(), slice(len(rows))
    return replace(
        spectra,
        pool=labels["pool"][own],
        traits={name: column[own] for name, column in labels["traits"].items()},
        descriptions={name: column[own] for name, column in labels["descriptions"].items()},
    )


def _scan_times(run: Run) -> Times:
    instrument = run.version.instrument
    points = PointScan.objects.standing([run.batch], instrument)
    views = current_views([run.batch], instrument)
    times = defaultdict(set)
    for fruit, own, of_table in points.values_list("sample", "taken_at", "acquisition__taken_at"):
        times[fruit].add(own or of_table)
    for fruit, time in views.values_list("sample", "acquisition__taken_at"):
        times[fruit].add(time)
    return times


def _reliabilities(run: Run) -> dict[str, float]:
    """By fruit, as the mean of its sides. Empty until every map is made."""
    if run.maps.waiting().exists():
        return {}
    made = run.maps.exclude(layers=None).filter(view__sample__deleted_at=None)
    sides = defaultdict(list)
    for name, figures in made.values_list("view__sample__name", "figures"):
        if figures.get("reliability") is not None:
            sides[name].append(figures["reliability"])
    return {name: float(np.mean(values)) for name, values in sides.items()}


def _cautions(run: Run, inputs: Inputs) -> list[str]:
    cautions = []
    if run.batch.transfers.filter(fits__candidate=run.version).exists():
        cautions.append(
            "This version was transferred to this batch and took its limits from these spectra, "
            "so they cannot vouch for it. Only further readings, or another batch, can."
        )
    if count := len(set(inputs.refusals)):
        cautions.append(
            f"The model could not read {count} of the batch's files. The predictions name them."
        )
    return cautions

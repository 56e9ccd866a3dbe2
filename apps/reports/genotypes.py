"""A ranking's contents. docs/decisions.md lists the keys."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from apps.predictions.models import Map
from apps.registry.services import load_model
from apps.reports.acid import percent_factor
from apps.reports.drift import drifted
from apps.reports.fruit_values import FruitValues, TraitRecord
from apps.reports.models import Ranking, Source
from apps.reports.runs import named
from brixel.chemometrics.groups import first_rows, renumbered
from brixel.decisions.model_error import ModelError
from brixel.decisions.ranking import MEASURED, Observations, rank_genotypes
from brixel.decisions.specification import ACID, BRIX
from brixel.errors import InputError
from brixel.progress import Progress
from brixel.spectra import Array

Result = dict[str, Any]


def result_of(ranking: Ranking, progress: Progress) -> Result:
    progress(0, "Reading the fruit")
    trial = _Trial(ranking)
    record = trial.fruit.record(ranking.trait)
    progress(0.2, f"Ranking by {ranking.trait}")
    try:
        main = trial.ranked(record)
    except InputError as error:
        cause = f"These batches give no ranking by {ranking.trait}: {error.cause}."
        raise InputError(" ".join([cause, *trial.told(record)])) from None
    progress(0.5, "Comparing Brix with acid")
    taste, of_taste = _taste(trial, record, main)
    progress(0.8, "Comparing gradients")
    used = [record, *of_taste] if ranking.source != Source.MEASURED else []
    runs = [run for each in used for run in each.runs]
    notes = list(dict.fromkeys(note for each in [record, *of_taste] for note in trial.told(each)))
    return main | {
        "taste": taste,
        **_within_fruit(trial, record),
        "fruit": len(trial.fruit.ids),
        "batches": len(np.unique(trial.fruit.batch)),
        "without_genotype": int((trial.fruit.genotype == "").sum()),
        "models": [named(version) for version in dict.fromkeys(run.version for run in runs)],
        "notes": notes + trial.notes + drifted(runs),
    }


class _Trial:
    def __init__(self, ranking: Ranking) -> None:
        self.ranking, self.fruit = ranking, FruitValues(ranking.batches.all())
        places = {
            pk: ascii(place) for pk, *place in ranking.batches.values_list("pk", "site", "season")
        }
        self.trial = np.array([places[batch] for batch in self.fruit.batch.tolist()], dtype=str)
        self.has_genotype = self.fruit.genotype != ""
        self.notes = []
        if count := self.fruit.unconfirmed.sum():
            self.notes.append(
                f"The predictions of {count} fruit are left out until their trays' numbering is "
                "confirmed."
            )

    def told(self, record: TraitRecord) -> list[str]:
        """What was left out, among the kinds of value that were asked for."""
        of_readings = filter(None, [record.implausible, record.superseded])
        return [
            *(record.unused_runs if self.ranking.source != Source.MEASURED else []),
            *(of_readings if self.ranking.source != Source.PREDICTED else []),
        ]

    def ranked(self, record: TraitRecord) -> Result:
        return self.rank(
            record, record.readings.whole, record.predicted.whole, record.pool_readings.whole
        )

    def rank(
        self,
        record: TraitRecord,
        readings: Array,
        predicted: Array,
        pooled: Array | None = None,
        *,
        is_difference: bool = False,
    ) -> Result:
        """A fruit's own reading comes first, then its pool's, then its prediction."""
        nothing = np.full(len(readings), np.nan)
        pooled = nothing if pooled is None else self._of_pure_pools(pooled, np.isnan(readings))
        if self.ranking.source == Source.PREDICTED:
            readings = pooled = nothing
        if self.ranking.source == Source.MEASURED:
            predicted = nothing
        measured = np.where(np.isnan(readings), pooled, readings)
        is_measured = np.isfinite(measured)
        is_predicted = ~is_measured & np.isfinite(predicted) & ~self.fruit.unconfirmed
        used = (is_measured | is_predicted) & self.has_genotype
        # A pool is one value, however many fruit went into it.
        owner = np.where(np.isfinite(pooled), -self.fruit.pool, self.fruit.ids)
        rows = np.flatnonzero(used)[first_rows(owner[used])]
        source, errors = self._sources(record, is_predicted, is_difference)
        data = Observations(
            np.where(is_measured, measured, predicted)[rows],
            self.fruit.genotype[rows],
            self.fruit.batch[rows],
            self.trial[rows],
            self.fruit.plot[rows],
            source[rows],
            errors,
        )
        found = rank_genotypes(data, self.ranking.check_variety)
        outside = record.outside & ~is_measured & (self.ranking.source != Source.MEASURED)
        counts = self._counts(measured=is_measured, predicted=is_predicted, outside=outside)
        ranked = {row.genotype for row in found.genotypes}
        return {
            "genotypes": [asdict(row) | counts[row.genotype] for row in found.genotypes],
            "unranked": [{"genotype": n} | row for n, row in counts.items() if n not in ranked],
            "sds": found.sds,
        }

    def _of_pure_pools(self, pooled: Array, unmeasured: Array) -> Array:
        """Juice of several genotypes or plots belongs to none of them."""
        pool = renumbered(self.fruit.pool)
        first = first_rows(pool)[pool]
        differs = (self.fruit.genotype != self.fruit.genotype[first]) | (
            self.fruit.plot != self.fruit.plot[first]
        )
        return np.where(unmeasured & (np.bincount(pool, differs)[pool] == 0), pooled, np.nan)

    def _sources(
        self, record: TraitRecord, is_predicted: Array, is_difference: bool
    ) -> tuple[Array, tuple[ModelError, ...]]:
        runs = defaultdict(list)
        for run in record.runs:
            runs[run.version].append(run.pk)
        source = np.full(len(is_predicted), MEASURED)
        errors: list[ModelError] = []
        for version, own in runs.items():
            if not (rows := is_predicted & np.isin(record.run, own)).any():
                continue
            source[rows] = len(errors)
            error = ModelError.of(load_model(version))
            errors.append(
                replace(error, mean_reading=0, mean_prediction=0) if is_difference else error
            )
        return source, tuple(errors)

    def _counts(self, **masks: Array) -> dict[str, dict[str, int]]:
        names, genotype = np.unique(self.fruit.genotype, return_inverse=True)
        counts = {kind: np.bincount(genotype, mask, len(names)) for kind, mask in masks.items()}
        return {
            name: {kind: int(column[at]) for kind, column in counts.items()}
            for at, name in enumerate(names.tolist())
            if name
        }


def _by_genotype(found: Result) -> dict[str, Result]:
    kept = ("group", "estimate", "measured", "predicted")
    return {row["genotype"]: {key: row[key] for key in kept} for row in found["genotypes"]}


def _taste(trial: _Trial, record: TraitRecord, main: Result) -> tuple[Result, list[TraitRecord]]:
    """Brix and acid by genotype, or else why there are none; and the records that were used."""
    traits = {
        trait.key: trait for trait in trial.ranking.project.traits.filter(key__in=(BRIX, ACID))
    }
    taste, records = {}, []
    for key in ACID, BRIX:
        is_main = key == record.trait.key
        records.append(record if is_main else trial.fruit.record(traits[key]))
        try:
            taste[key] = _by_genotype(main if is_main else trial.ranked(records[-1]))
        except InputError as error:
            cause = f"{traits[key]}: {error.cause}."
            return {"refusal": " ".join([cause, *trial.told(records[-1])])}, []
    factor = None
    with suppress(InputError):
        factor = percent_factor(traits[ACID])
    return taste | {"acid_unit": traits[ACID].unit, "percent_factor": factor}, records


def _within_fruit(trial: _Trial, record: TraitRecord) -> Result:
    """Each is empty where too few fruit were scanned or measured in parts."""
    result: Result = {"gradient": {}, "unevenness": {}, "maps": {}}
    with suppress(InputError):
        halves = record.readings.gradient, record.predicted.gradient
        result["gradient"] = _by_genotype(trial.rank(record, *halves, is_difference=True))
    mapped = _maps(trial.fruit, record) if trial.ranking.source != Source.MEASURED else {}
    unevenness = np.full(len(trial.fruit.ids), np.nan)
    by_genotype: dict[str, list[tuple[int, Result]]] = defaultdict(list)
    for at, maps in mapped.items():
        unevenness[at] = np.mean([_unevenness(figures) for _, figures in maps])
        by_genotype[str(trial.fruit.genotype[at])] += maps
    with suppress(InputError):
        found = trial.rank(record, np.full_like(unevenness, np.nan), unevenness, is_difference=True)
        result["unevenness"] = _by_genotype(found)
    result["maps"] = {name: _typical(maps) for name, maps in by_genotype.items() if name}
    return result


def _maps(fruit: FruitValues, record: TraitRecord) -> dict[int, list[tuple[int, Result]]]:
    """The id and figures of each map of a fruit inside the model, by the fruit's position."""
    trusted = np.flatnonzero(~record.outside & ~fruit.unconfirmed)
    place = dict(zip(fruit.ids[trusted].tolist(), trusted.tolist(), strict=True))
    maps = Map.objects.filter(run__in=record.runs).exclude(layers=None)
    found = defaultdict(list)
    for sample, run, pk, figures in maps.values_list("view__sample", "run", "pk", "figures"):
        if (
            sample in place
            and record.run[place[sample]] == run
            and figures["area_mean"] is not None
        ):
            found[place[sample]].append((pk, figures))
    return found


def _unevenness(figures: Result) -> float:
    """The standard deviation over the surface, less the map's own noise."""
    return float(np.sqrt(max(figures["area_sd"] ** 2 - figures["averaged_noise"] ** 2, 0)))


def _typical(maps: list[tuple[int, Result]]) -> Result:
    """The median fruit's map, so that nobody is shown a genotype's best."""
    ordered = sorted(maps, key=lambda each: each[1]["area_mean"])
    profiles = [figures["profile"] for _, figures in maps if figures["profile"]]
    steps = ([value for value in step if value is not None] for step in zip(*profiles, strict=True))
    return {
        "map": ordered[(len(maps) - 1) // 2][0],
        "count": len(maps),
        "profile": [float(np.mean(step)) if step else None for step in steps],
    }

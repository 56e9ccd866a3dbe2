"""A lot report's contents. docs/decisions.md lists the keys."""

from dataclasses import asdict
from typing import Any

import numpy as np

from apps.registry.services import load_model
from apps.reports.acid import percent_factor
from apps.reports.drift import cautions_over
from apps.reports.evidence import Evidence
from apps.reports.fruit_values import TraitRecord
from apps.reports.models import Verdict
from apps.reports.runs import named
from brixel.decisions.lot_sample import TraitValues, check_errors
from brixel.decisions.lots import Judgement, judge
from brixel.decisions.model_error import ModelError
from brixel.decisions.specification import ACID, LABELS, UNITS
from brixel.pipelines.study_report import listed
from brixel.traits import stated_acid

CHECKS_ADVISED = 10
_SOURCES = ("measured", "predicted", "outside", "pooled")


def result_of(evidence: Evidence) -> dict[str, Any]:
    terms = evidence.terms
    traits = {key: _trait_values(evidence, evidence.records[key]) for key in terms.traits}
    judgement = judge(terms, traits)
    return {
        "verdict": Verdict.MEASURE_MORE if evidence.obstacles else judgement.verdict,
        "obstacles": evidence.obstacles,
        "batch": evidence.batch_facts,
        "specification": evidence.specification_facts,
        "findings": [asdict(finding) for finding in judgement.findings],
        "advice": judgement.advice and asdict(judgement.advice),
        "traits": [_trait_summary(key, traits[key], evidence.records[key]) for key in traits],
        "notes": _notes(evidence, traits),
        "fruit": _fruit(evidence, traits, judgement),
    }


def _trait_values(evidence: Evidence, record: TraitRecord) -> TraitValues:
    run = next(iter(record.runs), None)
    columns = np.array([record.readings.whole, record.predicted.whole, record.pool_readings.whole])
    factor = 1.0
    if record.trait.key == ACID and (run or np.isfinite(columns).any()):
        factor = percent_factor(record.trait, evidence.specification.acid)
    readings, predicted, pooled = factor * columns
    return TraitValues(
        reading=readings,
        predicted=predicted,
        outside=record.outside,
        fitted=record.fitted | evidence.fruit.unconfirmed,
        pool=evidence.fruit.pool,
        pool_reading=pooled,
        error=ModelError.of(load_model(run.version), factor) if run else None,
    )


def _trait_summary(key: str, values: TraitValues, record: TraitRecord) -> dict[str, Any]:
    """The counts of measured, predicted, outside, pooled and missing fruit add up to the batch."""
    sources = _sources(values)
    checks = check_errors(values)
    run = next(iter(record.runs), None)
    return {
        "key": key,
        "label": LABELS[key],
        "unit": UNITS[key],
        **{name: int((sources == name).sum()) for name in (*_SOURCES, "missing")},
        "caution": int((record.caution & (sources == "predicted")).sum()),
        "checks": len(checks),
        "check_error": float(checks.mean()) if len(checks) else None,
        "model": run and named(run.version),
        "error": values.error and asdict(values.error),
    }


def _sources(values: TraitValues) -> Any:
    has = [np.isfinite(each) for each in (values.reading, values.predicted, values.pool_reading)]
    return np.select([has[0], has[1], values.outside, has[2]], _SOURCES, "missing")


def _notes(evidence: Evidence, traits: dict[str, TraitValues]) -> list[str]:
    notes = [note for record in evidence.records.values() for note in record.unused_runs]
    notes += [record.superseded for record in evidence.records.values() if record.superseded]
    notes += cautions_over(evidence.relied_on)
    if evidence.deleted:
        notes.append(f"{evidence.deleted} deleted fruit of this batch took no part.")
    if evidence.moved_out:
        notes.append(f"{evidence.moved_out} fruit were moved out of this batch and took no part.")
    for key, values in traits.items():
        if (_sources(values) == "predicted").any() and len(check_errors(values)) < CHECKS_ADVISED:
            notes.append(
                f"{LABELS[key]} has fewer than {CHECKS_ADVISED} check readings, so a bias well "
                "beyond what the model's validation allows for could go unseen."
            )
        if missing := (_sources(values) == "missing").sum():
            notes.append(f"{missing} fruit had no value of {LABELS[key]} that can be used.")
        if evidence.terms.share and (_sources(values) == "pooled").any():
            notes.append(
                f"{LABELS[key]} of pooled juice says nothing of single fruit, so it can be "
                "judged only by a limit on the lot's mean."
            )
    if ACID in traits and not stated_acid(evidence.records[ACID].trait.unit):
        acid = evidence.specification.acid
        notes.append(f"The acidity's unit names no acid, so it is taken as {acid} acid.")
    return notes


def _fruit(
    evidence: Evidence, traits: dict[str, TraitValues], judgement: Judgement
) -> dict[str, Any]:
    """Columns, with an entry per fruit."""
    return {
        "id": evidence.fruit.ids.tolist(),
        "name": evidence.fruit.name.tolist(),
        "chance": listed(judgement.chances),
        **{
            key: {
                "source": _sources(values).tolist(),
                "reading": listed(values.reading),
                "pool_reading": listed(values.pool_reading),
                "predicted": listed(values.predicted),
                "used": listed(judgement.values[key]),
            }
            for key, values in traits.items()
        },
    }

"""The registry's tables as a header and rows, for CSV and XLSX."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from apps.registry.models import Comparison, ModelVersion, StateChange

Table = tuple[list[str], Iterable[list[Any]]]

_FIGURES = ["rmse", "bias", "r2", "rpd"]


def versions_table(versions: QuerySet[ModelVersion]) -> Table:
    header = ["model", "instrument", "state", "recipe", "unit", *_FIGURES, "grade", "fruit"]
    rows = (
        [
            *_named(each),
            each.state,
            each.card["recipe"],
            each.trait.unit,
            *(each.card["validation"][key] if each.is_validated else None for key in _FIGURES),
            each.card["validation"]["grade"],
            each.card["fruit"],
            each.parent,
            each.created_at,
            each.file_id,
        ]
        for each in versions.select_related("trait", "instrument", "parent__trait")
    )
    return [*header, "parent", "registered", "sha256"], rows


def changes_table(changes: QuerySet[StateChange]) -> Table:
    rows = (
        [change.at, *_named(change.version), change.action, change.by, change.reason]
        for change in changes.select_related("version__trait", "version__instrument", "by")
    )
    return ["when", "model", "instrument", "what", "by", "reason"], rows


def live_table(live: Iterable[Any]) -> Table:
    """Of the rows of `live_between`."""
    rows = ([*_named(change.version), change.at, change.until] for change in live)
    return ["model", "instrument", "from", "until"], rows


def predicted_table(version: ModelVersion, batches: Iterable[Any]) -> Table:
    rows = ([*_named(version), each, each.harvest_date, each.predicted_at] for each in batches)
    return ["model", "instrument", "batch", "harvested", "last_predicted"], rows


def sides_table(comparison: Comparison) -> Table:
    figures = comparison.result["figures"] if comparison.result else []
    rows = (
        [*_named(version), own["fruit"], version.trait.unit, *(own[key] for key in _FIGURES)]
        for version, own in zip([comparison.first, comparison.second], figures, strict=False)
    )
    return ["model", "instrument", "fruit", "unit", *_FIGURES], rows


def compared_fruit_table(comparison: Comparison) -> Table:
    keys = ["batch", "sample", "region", "measured"]
    header = [*keys, str(comparison.first), str(comparison.second), "counted", "unit"]
    if not comparison.result:
        return header, []
    points, unit = comparison.result["points"], comparison.first.trait.unit
    columns = [*(points[key] for key in keys), *points["predicted"], points["counted"]]
    return header, ([*row, unit] for row in zip(*columns, strict=True))


def _named(version: ModelVersion) -> list[Any]:
    return [version, version.instrument]

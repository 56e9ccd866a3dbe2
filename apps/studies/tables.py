"""A study's tables as rows for files. Each row names its study and its model version."""

from collections.abc import Iterable, Iterator
from typing import Any

from apps.studies.models import Result, Study
from apps.studies.wording import method_label
from brixel.photo.classes import Limits, confusion

Record = dict[str, Any]

_FIGURES = ("rmse", "mape", "r2", "bias", "rpd", "grade")
STUDY_COLUMNS = [
    *("study", "crop", "instrument", "method", "trait", "unit", "model"),
    *(f"held_out_{name}" for name in _FIGURES),
    *("error", "started_at", "by"),
]
_POINTS = ("batch", "sample", "region", "measured", "predicted", "t2", "q")


def study_rows(studies: Iterable[Study]) -> Iterator[list[Any]]:
    for study in studies:
        for result in study.results.all():
            figures = result.version.card["validation"] if result.version else {}
            yield [
                *(study, study.crop, study.instrument, method_label(study.plan)),
                *(result.trait.key, result.trait.unit, result.version, *map(figures.get, _FIGURES)),
                *(result.error, study.created_at, study.created_by),
            ]


def leaderboard_of(result: Result) -> list[Record]:
    """The report's rows, each with its number, and its version if it has been registered."""
    report: Any = result.report
    picked = {each.row: each.version for each in result.picked_rows.select_related("version")}
    table = report["imaging"]["table"] if "imaging" in report else []
    corrections = {row["variant"]: row["correction"] for row in table}
    return [
        row
        | {
            "row": number,
            "correction": corrections.get(row["variant"]),
            "version": result.version if row["chosen"] else picked.get(number),
        }
        for number, row in enumerate(report["leaderboard"])
    ]


def classes_of(report: Record, limits: Limits) -> Record:
    """The confusion matrix of the held-out predictions, with `rows` by the class that was read."""
    found = confusion(report["points"]["measured"], report["points"]["predicted"], limits)
    return found | {"rows": list(zip(found["names"], found["matrix"], strict=True))}


def records_of(result: Result, table: str, classes: Record | None) -> list[Record]:
    """Empty for a table that this result lacks."""
    if not (report := result.report):
        return []
    points = zip(*(report["points"][name] for name in _POINTS), strict=True)
    tables: dict[str, Iterable[Record]] = {
        "predictions": (dict(zip(_POINTS, row, strict=True)) for row in points),
        "leaderboard": map(_flat, leaderboard_of(result)),
        "suspects": report["suspects"],
        "ranks": report.get("photo", {}).get("ranks", []),
        "classes": _class_records(classes) if classes else [],
        "maps": report.get("imaging", {}).get("table", []),
        "comparison": (report["comparison"] or {}).get("rows", []),
    }
    about = {
        "trait": result.trait.key,
        "unit": result.trait.unit,
        "study": result.study,
        "study_model": result.version,
        "simulated": result.study.project.simulated,
    }
    return [record | about for record in tables.get(table, [])]


def _flat(row: Record) -> Record:
    own = {name: value for name, value in row.items() if name not in ("held_out", "row")}
    return own | {f"held_out_{name}": (row["held_out"] or {}).get(name) for name in _FIGURES}


def _class_records(classes: Record) -> Iterator[Record]:
    limits = dict(zip(("sweet_from", "very_sweet_over"), classes["limits"], strict=True))
    graded = [f"graded_{name.replace(' ', '_')}" for name in classes["names"]]
    for name, counts in classes["rows"]:
        yield {"class_by_reading": name, **dict(zip(graded, counts, strict=True)), **limits}

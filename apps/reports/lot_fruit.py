"""A lot report's fruit as rows, for its page, its PDF and its spreadsheet."""

from collections.abc import Iterator
from typing import Any

from apps.reports.models import LotReport
from apps.reports.wording import exported_verdict
from brixel.decisions.specification import ACID

Row = dict[str, Any]

SOURCE_LABELS = {
    "outside": "Outside the model",
    "measured": "Measured",
    "predicted": "Predicted",
    "pooled": "In pooled juice",
    "missing": "No value",
}
_COLUMNS = ("source", "reading", "pool_reading", "predicted", "used")


def decimals_of(key: str) -> int:
    return 3 if key == ACID else 2


def fruit_rows(result: dict[str, Any]) -> list[Row]:
    """Those outside the model come first, so that no page break hides them."""
    fruit, keys = result["fruit"], [trait["key"] for trait in result["traits"]]

    def cells(key: str, at: int) -> Row:
        own = {column: fruit[key][column][at] for column in _COLUMNS}
        measured = own["pool_reading"] if own["reading"] is None else own["reading"]
        shown = {"label": SOURCE_LABELS[own["source"]], "decimals": decimals_of(key)}
        return own | shown | {"measured": measured}

    rows: list[Row] = [
        {"name": name, "chance": fruit["chance"][at], "traits": [cells(key, at) for key in keys]}
        for at, name in enumerate(fruit["name"])
    ]
    return sorted(rows, key=lambda row: all(own["source"] != "outside" for own in row["traits"]))


def spreadsheet_of(
    report: LotReport, is_outdated: bool
) -> tuple[list[str], Iterator[list[object]]]:
    result = report.result
    shared = {
        "specification": result["specification"]["name"],
        "verdict": exported_verdict(report.verdict, is_outdated),
        "decision": report.decision,
        "report": report.pk,
        "simulated": report.batch.project.simulated,
    }
    for trait in result["traits"]:
        key, model = trait["key"], trait["model"] or {}
        acid = f" {result['specification']['acid']} acid" if key == ACID else ""
        shared[f"{key}_unit"] = trait["unit"] + acid
        shared[f"{key}_model"] = model.get("name")
        shared[f"{key}_model_sha256"] = model.get("sha256")
    columns = [f"{trait['key']}_{column}" for trait in result["traits"] for column in _COLUMNS]
    rows = (
        [
            result["batch"]["name"],
            row["name"],
            *(own[column] for own in row["traits"] for column in _COLUMNS),
            row["chance"],
            *shared.values(),
        ]
        for row in fruit_rows(result)
    )
    return ["batch", "sample", *columns, "chance", *shared], rows

"""The genotypes of a ranking that may be compared with each other, as rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from apps.reports.models import Ranking
from apps.reports.runs import withdrawn_models
from brixel.decisions.specification import ACID, BRIX

Row = dict[str, Any]

MEASURED, MIXED, PREDICTED = "Measured", "Both", "Predicted"
ASPECTS = (BRIX, ACID, "gradient", "unevenness")
_ENDS = ("value", "low", "high")


def source_of(counts: Row) -> str:
    return PREDICTED if not counts["measured"] else MIXED if counts["predicted"] else MEASURED


def groups_of(result: Row) -> dict[int, list[Row]]:
    groups = defaultdict(list)
    for row in result["genotypes"]:
        groups[row["group"]].append(row)
    return dict(groups)


def _aspects(result: Row) -> dict[str, dict[str, Row]]:
    return {name: (result | result["taste"]).get(name, {}) for name in ASPECTS}


def compared_rows(result: Row, members: list[Row]) -> list[Row]:
    """Adds each aspect. It may link fewer of them; those outside its largest group get none."""
    rows: list[Row] = [row | {"source": source_of(row), "unlinked": []} for row in members]
    for name, found in _aspects(result).items():
        own = {row["genotype"]: found[row["genotype"]] for row in rows if row["genotype"] in found}
        groups = Counter(each["group"] for each in own.values())
        largest = max(groups, key=groups.__getitem__, default=None)
        for row in rows:
            each = own.get(row["genotype"])
            row[name] = None
            if each and each["group"] == largest:
                row[name] = each | each["estimate"] | {"source": source_of(each)}
            elif each:
                row["unlinked"].append(name)
    for row in rows:
        row["ratio"] = _ratio(row, result["taste"].get("percent_factor"))
        row["maps"] = result["maps"].get(row["genotype"])
    return rows


def _ratio(row: Row, factor: float | None) -> float | None:
    if not (factor and row[BRIX] and row[ACID] and row[ACID]["value"] > 0):
        return None
    return float(row[BRIX]["value"] / (factor * row[ACID]["value"]))


def spreadsheet_of(ranking: Ranking) -> tuple[list[str], Iterator[list[object]]]:
    """All groups. Each aspect has a group column of its own, and unranked genotypes come last."""
    result, aspects = ranking.result, _aspects(ranking.result)
    shared = {
        "trait": ranking.trait.key,
        "unit": ranking.trait.unit,
        "ta_unit": result["taste"].get("acid_unit"),
        "check_variety": ranking.check_variety,
        "models": "; ".join(f"{m['name']} ({m['instrument']})" for m in result["models"]),
        "model_sha256": "; ".join(model["sha256"] for model in result["models"]),
        "withdrawn_models": "; ".join(map(str, withdrawn_models(ranking))),
        "ranking": ranking.pk,
        "simulated": ranking.project.simulated,
    }
    header = ["genotype", "group", "rank", *_ENDS, *(f"against_check_{end}" for end in _ENDS)]
    header += ["plain_mean", "measured", "predicted", "outside", "replicates", "batches"]
    header += [f"{a}_{c}" for a in ASPECTS for c in ("group", *_ENDS, "measured", "predicted")]
    header += shared

    def cells(row: Row) -> list[object]:
        flat = row | row.get("estimate", {}) | shared
        flat |= {f"against_check_{end}": v for end, v in (row.get("against_check") or {}).items()}
        for name, found in aspects.items():
            if own := found.get(row["genotype"]):
                flat |= {f"{name}_{key}": value for key, value in (own | own["estimate"]).items()}
        return [flat.get(column) for column in header]

    return header, map(cells, result["genotypes"] + result["unranked"])

"""A lot report. It is made from what the report stored, so a frozen one never changes."""

from datetime import date
from typing import Any

from django.utils import timezone

from apps.pages.templatetags.pages import number, percent, when
from apps.reports.figures.lots import lot_figures
from apps.reports.lot_fruit import SOURCE_LABELS, fruit_rows
from apps.reports.models import LotReport
from apps.reports.pdf.document import Document
from apps.reports.services import is_current, standing_decision
from apps.reports.wording import STATUSES, decision_words, finding_rows

Result = dict[str, Any]


def lot_document(report: LotReport) -> Document:
    result, batch = report.result, report.result["batch"]
    document = Document(report.batch.project, f"Lot report {report.pk}", batch["name"])
    write_verdict(document, report)
    document.facts(
        [
            ("Specification", result["specification"]["name"]),
            ("Requirement", result["specification"]["words"]),
            *((name.capitalize(), batch[name]) for name in ("crop", "lot", "site", "season")),
            ("Harvested", when(date.fromisoformat(batch["harvest_date"]))),
            ("Fruit", batch["fruit"]),
            ("Judged", when(timezone.localtime(report.created_at))),
        ]
    )
    rows = [
        [each["requirement"], each["shown"], each["interval"], STATUSES[each["verdict"]][0]]
        for each in finding_rows(result)
    ]
    columns = {"Requirement": 3.5, "Estimate": 0.8, "90% interval": 1.2, "By the figures": 1.2}
    document.table(columns, rows, range(1, 4))
    document.text(*result["notes"])
    document.plots(dict(lot_figures(result)))
    _sources(document, result)
    _fruit(document, result)
    return document


def write_verdict(document: Document, report: LotReport) -> None:
    """The verdict, and whatever a reader must know before acting on it."""
    document.verdict(*STATUSES[report.verdict], report.explanation)
    if report.decision:
        label, tone = STATUSES[report.decision]
        document.verdict(label, "warning" if report.is_override else tone, decision_words(report))
    else:
        document.text("Nobody has signed this report.")
    if (standing := standing_decision(report.batch)) and standing != report:
        words = f"The decision that stands is on report {standing.pk}. {decision_words(standing)}"
        document.verdict(*STATUSES[standing.decision], words)
    if not is_current(report):
        words = "Its fruit, values, specification or drift alerts have changed since this verdict."
        document.verdict("Changed since", "warning", words)


def _sources(document: Document, result: Result) -> None:
    document.heading("What it rests on")
    columns = dict.fromkeys(["Trait", *SOURCE_LABELS.values(), "Check readings"], 1.0)
    rows = [
        [t["label"], *(t[name] for name in SOURCE_LABELS), t["checks"]] for t in result["traits"]
    ]
    document.table(columns, rows, range(1, len(columns)))
    for model in (trait["model"] for trait in result["traits"] if trait["model"]):
        document.caption(
            f"Predicted by {model['name']} on {model['instrument']}; held-out RMSE "
            f"{model['rmse']:.3g} {model['unit']}.\nSHA-256 {model['sha256']}"
        )


def _fruit(document: Document, result: Result) -> None:
    document.heading("Fruit")
    document.caption(
        "“Used” is the reading or else the prediction, corrected for the model's pull towards its "
        "mean and by the check readings."
    )
    has_chances = result["specification"]["share"] is not None
    columns = {"Fruit": 1.4}
    for label in (trait["label"] for trait in result["traits"]):
        columns |= {f"{label} from": 1.5}
        columns |= {f"{label} {name}": 1 for name in ("measured", "predicted", "used")}
    columns |= {"Chance it meets all": 1} if has_chances else {}
    rows = [
        [row["name"], *(c for own in row["traits"] for c in _cells(own)), percent(row["chance"])]
        for row in fruit_rows(result)
    ]
    document.table(columns, [row[: len(columns)] for row in rows], range(1, len(columns)))


def _cells(own: Result) -> list[str]:
    values = (own[name] for name in ("measured", "predicted", "used"))
    return [own["label"], *(number(value, own["decimals"]) for value in values)]

"""A model version's card, with the evidence for it."""

from typing import Any

import numpy as np
from django.utils import timezone

from apps.monitoring.alerts import recent_verdicts
from apps.pages.templatetags.pages import number, percent, quantity, unit, when
from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from apps.reports.pdf.document import Document
from apps.studies import figures
from apps.studies.models import Result

_TONES = {"unusable": "bad", "fair": "warning"}


def model_document(version: ModelVersion) -> Document:
    card, trait = version.card, version.trait
    found, digits = card["validation"], trait.decimals + 1
    document = Document(version.project, "Model report", str(version))
    document.verdict(
        found["grade"].capitalize(), _TONES.get(found["grade"], "good"), card["verdict"]
    )
    if found["fruit"]:
        held_out = {
            "Typical error (RMSE)": unit(number(found["rmse"], digits), trait.unit),
            "9 in 10 within": f"±{number(card['half_width'], digits)}",
            "R²": number(found["r2"]),
            "RPD": number(found["rpd"]),
            "Bias": number(found["bias"], digits),
            "Fruit held out": found["fruit"],
        }
        document.table(dict.fromkeys(held_out, 1), [list(held_out.values())], range(0))
        document.caption(
            f"Held-out figures, from {found['method']}. Bias is reading less prediction."
        )
    if version.origin == "import":
        document.text("These figures are the imported file's own, not from this project's fruit.")
    _plots(document, version)
    document.heading("Range of use, data and recipe")
    document.facts(_facts(version))
    _history(document, version)
    return document


def _facts(version: ModelVersion) -> list[tuple[str, object]]:
    card, trait, imaging = version.card, version.trait, version.card["imaging"]
    low, high = card["trait_range"]
    facts: list[tuple[str, object]] = [
        ("State", version.get_state_display()),
        ("Crop", version.crop),
        (trait.name, f"{number(low, trait.decimals)} to {quantity(high, trait)}"),
        ("Instrument", version.instrument),
        ("Inputs", card["bands"]),
    ]
    if imaging:
        facts.append(("Scans", f"{imaging['scan']} scans; {imaging['correction']}"))
        facts.append(("Usual reliability", percent(imaging["reliability"])))
    return [
        *facts,
        (
            "Made by",
            f"{version.get_origin_display()}, {when(timezone.localtime(version.created_at))}",
        ),
        ("Parent", version.parent),
        ("Fitted on", f"{card['fruit']} fruit"),
        ("Batches", ", ".join(card["batches"])),
        ("Recipe", card["recipe"]),
        ("Notes", "\n".join(card["notes"])),
        ("SHA-256", version.file_id),
    ]


def _plots(document: Document, version: ModelVersion) -> None:
    result = Result.objects.filter(version=version).first()
    report = result.report if result else _from_file(version)
    if report is None:
        return
    document.plots(
        {
            "Predicted against measured": figures.predicted_figure(report),
            "Residuals, with the 90% interval": figures.residuals_figure(report),
        }
    )
    if result and report.get("bands"):
        document.plots(
            {
                "Distance from the calibration": figures.distances_figure(report),
                "Error against components": figures.components_figure(report),
            }
        )
        document.plots(
            {"What the model reads": figures.bands_figure(report)}, height_mm=68, across=1
        )


def _from_file(version: ModelVersion) -> dict[str, Any] | None:
    """A version that no study of this project reported on still carries its held-out fruit."""
    fruit = load_model(version).calibration
    if not np.isfinite(fruit.held_out).any():
        return None
    names = {name: getattr(fruit, name) for name in ("sample", "batch", "region")}
    points = names | {"measured": fruit.readings, "predicted": fruit.held_out}
    return version.card | {"points": points, "suspects": []}


def _history(document: Document, version: ModelVersion) -> None:
    if changes := version.changes.select_related("by"):
        document.heading("Decisions")
        rows = [
            [
                when(timezone.localtime(each.at)),
                each.get_action_display(),
                each.by or "",
                each.reason,
            ]
            for each in changes
        ]
        document.table({"When": 1, "What": 1, "By": 1, "Reason": 2.5}, rows, range(0))
    if reports := recent_verdicts(version):
        document.heading("Drift on its latest batches")
        rows = [
            [
                each.batch.name,
                when(each.batch.harvest_date),
                each.get_verdict_display(),
                *(each.reasons or [""])[:1],
            ]
            for each in reports
        ]
        document.table({"Batch": 1.5, "Harvested": 0.8, "Verdict": 0.8, "Why": 3}, rows, range(0))

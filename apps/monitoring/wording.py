"""Drift reports in words, for pages, files and PDFs."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from apps.monitoring.models import DriftReport, Verdict
from apps.pages.templatetags.pages import MISSING, number, percent

STYLES = {"ok": "good", "watch": "warning", "drift": "bad", "too_few": ""}

# By name: a label, and what its figure is in.
CHECKS = {
    "bias": ("Bias (reading less prediction)", "trait"),
    "sep": ("Scatter about the readings (SEP)", "trait"),
    "slope": ("Slope of readings on predictions", "ratio"),
    "stray_readings": ("Readings far from the others", "share"),
    "past_limits": ("Fruit past the limit for T² or Q", "share"),
    "score_shift": ("Shift of the scores (SD between fruit)", "ratio"),
    "residual_shift": ("Shift of the residual (held-out fruit = 1)", "ratio"),
    "out_of_range": ("Fruit outside the model's range", "share"),
    "reliability": ("Mean map reliability", "share"),
    "unreadable": ("Fruit that could not be read", "share"),
}


class CheckRow(NamedTuple):
    label: str
    value: str
    watch: str
    drift: str
    level: str


def headline(report: DriftReport) -> str:
    if report.verdict == Verdict.OK and "bias" not in report.checks:
        return "No sign of drift, but accuracy is unchecked."
    return {
        "ok": "The model holds for this batch.",
        "watch": "The model may be drifting. Keep watch.",
        "drift": "The model has drifted. Do not rely on these predictions.",
        "too_few": "There are too few independent fruit for a verdict.",
    }[report.verdict]


def check_rows(report: DriftReport) -> list[CheckRow]:
    trait = report.version.trait
    formats: dict[str, Callable[[float], str]] = {
        "trait": partial(number, decimals=trait.decimals + 1),
        "ratio": number,
        "share": percent,
    }
    rows = []
    for name, (label, kind) in CHECKS.items():
        if check := report.checks.get(name):
            shown = formats[kind]
            unit = f", {trait.unit}" if kind == "trait" and trait.unit else ""
            watch, drift = (_beyond(check[level], shown, kind) for level in ("watch", "drift"))
            rows.append(CheckRow(label + unit, shown(check["value"]), watch, drift, check["level"]))
    return rows


def _beyond(limits: list[float | None], shown: Callable[[float], str], kind: str) -> str:
    low, high = limits
    if kind == "share" and high is not None and high >= 1:
        high = None
    sides = [
        f"{word} {shown(limit)}"
        for word, limit in (("under", low), ("over", high))
        if limit is not None
    ]
    return " or ".join(sides) or MISSING

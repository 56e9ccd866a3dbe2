"""A lot report's verdict in plain words."""

import math
from typing import Any

from django.utils import timezone

from apps.pages.templatetags.pages import when
from apps.reports.models import Decision, LotReport, Verdict
from brixel.decisions.specification import ACID, LABELS, UNITS

Result = dict[str, Any]

_TONES = {
    Verdict.PASS: "good",
    Verdict.FAIL: "bad",
    Verdict.MEASURE_MORE: "warning",
    Decision.SIGNED_OFF: "good",
    Decision.HELD: "bad",
}
# The label and tone of each verdict and decision.
STATUSES = {status.value: (str(status.label), tone) for status, tone in _TONES.items()}
STATUSES[""] = ("No verdict yet", "waiting")


def exported_verdict(verdict: str, is_outdated: bool) -> str:
    """In the same cell, so that no filter on a sheet takes a stale pass for a pass."""
    return f"outdated ({verdict})" if is_outdated else verdict


def explanation_of(result: Result) -> str:
    findings = result["findings"]
    if result["obstacles"]:
        return " ".join(["Its values cannot be relied on yet.", *result["obstacles"]])
    if result["verdict"] == Verdict.PASS:
        of_mean = result["specification"]["share"] is None
        estimates = [_estimate(result, at) for at in (range(len(findings)) if of_mean else [-1])]
        return " ".join(["This lot meets the specification.", *estimates])
    verdicts = [finding["verdict"] for finding in findings]
    if result["verdict"] == Verdict.FAIL:
        at = verdicts.index(Verdict.FAIL)
        return f"This lot does not meet the specification. {_estimate(result, at)}"
    at = verdicts.index(Verdict.MEASURE_MORE)
    return f"It is too early to say. {_estimate(result, at)} {_advice(result)}"


def _estimate(result: Result, at: int) -> str:
    finding, specification = result["findings"][at], result["specification"]
    if finding["estimate"] is None:
        return f"Too few fruit have the values needed ({finding['fruit']})."
    estimate, low, high = shown_figures(result, at)
    if specification["share"] is None:
        quantity = specification["limits"][at]["quantity"]
        unit = f" {UNITS[quantity]}".rstrip()
        return f"{LABELS[quantity]} averages {estimate}{unit}, and could be {low} to {high}."
    limit = "it"
    if 0 <= at < len(result["findings"]) - 1:
        limit = f"the limit on {LABELS[specification['limits'][at]['quantity']]}"
    return (
        f"About {estimate} of its fruit meet {limit} (it could be {low} to {high}), "
        f"and {100 * specification['share']:g}% must."
    )


def shown_figures(result: Result, at: int) -> list[str]:
    """A finding's estimate and bounds. They are rounded outwards, so none flatters the lot."""
    finding, specification = result["findings"][at], result["specification"]
    scale, digits, unit = 100, 0, "%"
    if specification["share"] is None:
        scale, digits, unit = 1, 3 if specification["limits"][at]["quantity"] == ACID else 2, ""
    roundings = {"estimate": round, "low": math.floor, "high": math.ceil}
    return [
        "–"
        if finding[name] is None
        else f"{rounded(finding[name] * scale * 10**digits) / 10**digits:.{digits}f}{unit}"  # type: ignore[operator]
        for name, rounded in roundings.items()
    ]


def _advice(result: Result) -> str:
    advice = result["advice"]
    if not (advice and any(advice.values())):
        return "The lot is so near its limit that no practical number of fruit would settle it."
    has_models = all(trait["model"] for trait in result["traits"])
    unmodelled = " and ".join(t["label"] for t in result["traits"] if not t["model"])
    steps = []
    if count := advice["outside"]:
        steps.append(f"measure the {count} fruit outside the model")
    if count := advice["fruit"]:
        steps.append(
            f"scan {count} more fruit"
            if has_models
            else f"measure {unmodelled} of {count} more fruit"
        )
    if count := advice["readings"]:
        steps.append(f"take check readings of {count} more scanned fruit, picked at random")
    return f"Next, {' and '.join(steps)}."


def finding_rows(result: Result) -> list[Result]:
    """Each finding, with its figures as they are shown."""
    rows = []
    for at, finding in enumerate(result["findings"]):
        estimate, low, high = shown_figures(result, at)
        interval = "–" if finding["estimate"] is None else f"{low} to {high}"
        rows.append(finding | {"shown": estimate, "interval": interval})
    return rows


def decision_words(report: LotReport) -> str:
    moment = when(timezone.localtime(report.decided_at))
    words = f"{report.get_decision_display()} by {report.decided_by} on {moment}"
    words += ", as an override." if report.is_override else "."
    return f"{words} Reason: {report.reason}" if report.reason else words

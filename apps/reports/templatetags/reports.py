from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.catalog.models import Batch
from apps.monitoring.wording import STYLES
from apps.reports import services
from apps.reports.models import LotReport
from apps.reports.wording import STATUSES, decision_words

register = template.Library()


@register.inclusion_tag("reports/batch_decision.html", takes_context=True)
def batch_decision(context: template.Context, batch: Batch) -> dict[str, Any]:
    latest = batch.lot_reports.defer("result").select_related("specification").first()
    standing = services.standing_decision(batch)
    return {
        "batch": batch,
        "can": context.get("can"),
        "csrf_token": context.get("csrf_token"),
        "has_fruit": batch.samples.exists(),
        "specifications": services.specifications_for(batch),
        "latest": latest,
        "is_stale": latest and latest.verdict and not services.is_current(latest),
        "standing": standing,
        "decided": standing and decision_words(standing),
    }


@register.simple_tag
def lot_status(value: str) -> SafeString:
    """Of a verdict or a decision."""
    label, tone = STATUSES[value]
    return format_html('<span class="status {}">{}</span>', tone, label)


@register.simple_tag
def listed_verdict(report: LotReport) -> SafeString:
    """For lists, where a verdict whose evidence has changed must not look like one that stands."""
    if not report.is_outdated:
        return lot_status(report.verdict)
    state = "Being checked" if report.freshness.is_in_doubt else "Changed since"
    label = STATUSES[report.verdict][0]
    return format_html('<span class="status warning">{}: was “{}”</span>', state, label)


@register.filter
def drift_tone(verdict: str) -> str:
    return STYLES[verdict]

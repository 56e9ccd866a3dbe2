"""Numbers, times and plots. Every template has these without `{% load %}`."""

import math
from datetime import date, datetime
from typing import Any

from django import template
from django.utils import dateformat
from django.utils.html import format_html, json_script
from django.utils.safestring import SafeString
from plotly.utils import PlotlyJSONEncoder

from apps.pages import wording

register = template.Library()

MISSING = "–"


@register.filter
def number(value: Any, decimals: int = 2) -> str:
    """A dash stands for a missing number. Zero has no sign."""
    if value is None or value == "" or not math.isfinite(value):
        return MISSING
    return f"{value:z.{decimals}f}".replace("-", "−")


@register.filter
def unit(shown: str, symbol: str) -> str:
    """`{{ weight_g|number:1|unit:"g" }}`"""
    return f"{shown}\N{NO-BREAK SPACE}{symbol}" if symbol and shown != MISSING else shown


@register.filter
def quantity(value: Any, trait: Any) -> str:
    """`{{ value|quantity:trait }}` has the trait's digits and unit."""
    return unit(number(value, trait.decimals), trait.unit)


@register.filter
def percent(share: Any, decimals: int = 0) -> str:
    shown = MISSING if share is None or share == "" else number(100 * share, decimals)
    return shown if shown == MISSING else f"{shown}%"


@register.filter(expects_localtime=True)
def when(moment: date | None) -> str:
    if not moment:
        return MISSING
    return dateformat.format(moment, "j M Y, H:i" if isinstance(moment, datetime) else "j M Y")


register.filter(wording.listed)


@register.inclusion_tag("partials/sort_heading.html", takes_context=True)
def sort_heading(
    context: template.Context, key: str, label: str, numeric: bool = False
) -> dict[str, Any]:
    """A column's heading, which sorts by it if the `TableForm` named `filters` can."""
    filters = context["filters"]
    return {
        "request": context["request"],
        "anchor": context.get("anchor", ""),
        "label": label,
        "numeric": numeric,
        "way": {key: "ascending", f"-{key}": "descending"}.get(filters.sort),
        "next": key in filters.orders and (f"-{key}" if filters.sort == key else key),
    }


@register.simple_tag
def plot(figure: dict[str, Any], label: str, height_px: int = 340) -> SafeString:
    """Draw `{"data": [...], "layout": {...}}`, which may hold NumPy arrays and NaN.

    `label` tells a screen reader what the plot shows. static/js/plot.js keeps all text as text.
    """
    return format_html(
        '<div class="plot" role="figure" aria-label="{}" style="height: {}px" data-plot>{}</div>',
        label,
        height_px,
        json_script(figure, encoder=PlotlyJSONEncoder),
    )

from typing import Any

from django import template
from django.db.models import Max, Model, Q

from apps.jobs.models import ACTIVE, STOPPED
from apps.jobs.services import jobs_of

register = template.Library()


@register.inclusion_tag("jobs/cards.html", takes_context=True)
def job_status(context: template.Context, subject: Model) -> dict[str, Any]:
    """The subject's jobs that are under way, and of each kind the last, if it did not finish."""
    jobs = jobs_of(subject)
    last_of_each_kind = jobs.order_by().values("name").annotate(last=Max("pk")).values("last")
    shown = jobs.filter(Q(state__in=ACTIVE) | Q(state__in=STOPPED, pk__in=last_of_each_kind))
    return {"jobs": shown.order_by("pk"), "can": context.get("can")}

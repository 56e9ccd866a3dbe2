from typing import Any

from django import template

from apps.catalog.forms.tables import BatchFruitFilters
from apps.catalog.models import Batch
from apps.catalog.views.fruit_table import page_context

register = template.Library()


@register.inclusion_tag("catalog/fruit_table.html", takes_context=True)
def batch_fruit(context: template.RequestContext, batch: Batch) -> dict[str, Any]:
    request = context.request
    table = page_context(request, BatchFruitFilters(request.GET, batch), batch.project)
    shared = {name: context.get(name) for name in ("request", "can", "project", "csrf_token")}
    return table | shared | {"batch": batch, "anchor": "#fruit"}

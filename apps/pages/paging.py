from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

ROWS_PER_PAGE = 50


def page_of(request: HttpRequest, rows: Any) -> Page:
    """The page that the query asks for. Pass it as `page` and include partials/pagination.html."""
    return Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))

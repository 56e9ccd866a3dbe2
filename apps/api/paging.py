from typing import Any

from django.http import HttpRequest
from ninja import Field, Schema
from ninja.pagination import PaginationBase, paginate

from apps.pages.paging import ROWS_PER_PAGE


class Pages(PaginationBase):
    class Input(Schema):
        page: int = Field(1, ge=1, le=10**9)
        page_size: int = Field(ROWS_PER_PAGE, ge=1, le=1000)

    class Output(Schema):
        count: int = Field(description="On all pages together.")
        next: str | None = Field(description="The next page's path and query.")
        items: list[Any]

    def paginate_queryset(
        self, queryset: Any, pagination: Input, request: HttpRequest, **params: Any
    ) -> dict[str, Any]:
        # Ids first, so that the database sorts narrow rows and annotates only those of the page.
        ids = queryset.prefetch_related(None).values_list("pk", flat=True)
        count, stop = ids.count(), pagination.page * pagination.page_size
        shown = list(ids[stop - pagination.page_size : stop])
        query = request.GET.copy()
        query["page"] = str(pagination.page + 1)
        return {
            "count": count,
            "next": f"{request.path}?{query.urlencode()}" if stop < count else None,
            "items": queryset.filter(pk__in=shown),
        }


paged = paginate(Pages)

from typing import Any

from django.http import HttpRequest
from ninja import Field, Schema
from ninja.pagination import PaginationBase, paginate


class Pages(PaginationBase):
    class Input(Schema):
        page: int = Field(1, ge=1, le=10**9)
        page_size: int = Field(100, ge=1, le=1000)

    class Output(Schema):
        count: int = Field(description="On all pages together.")
        next: str | None = Field(description="The next page's path and query.")
        items: list[Any]

    def paginate_queryset(
        self, queryset: Any, pagination: Input, request: HttpRequest, **params: Any
    ) -> dict[str, Any]:
        count, stop = self._items_count(queryset), pagination.page * pagination.page_size
        query = request.GET.copy()
        query["page"] = str(pagination.page + 1)
        return {
            "count": count,
            "next": f"{request.path}?{query.urlencode()}" if stop < count else None,
            "items": queryset[stop - pagination.page_size : stop],
        }


paged = paginate(Pages)

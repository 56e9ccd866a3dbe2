"""Searching, filtering and sorting a table by its page's address."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from django import forms
from django.db.models import F, Func, Q, QuerySet, TextField, Value
from django.db.models.functions import Length, Lower
from django.http import QueryDict

MOST_WORDS = 10


class DayField(forms.DateField):
    widget = forms.DateInput(attrs={"type": "date"})


def naturally(field: str) -> list[Any]:
    """An order in which S2 comes before S10."""
    stem = Func(Lower(field), Value("0123456789"), function="RTRIM", output_field=TextField())
    return [stem, Length(field), F(field)]


def holding(word: str, fields: Sequence[str]) -> Q:
    """SQLite ignores case only in ASCII, so other words are tried in their usual cases."""
    cases = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
    return Q(*[(f"{name}__icontains", case) for name in fields for case in cases], _connector=Q.OR)


class TableForm(forms.Form):
    """The form above a table: include partials/filters.html, and head columns with `sort_heading`.

    A subclass adds a field for each filter. `?sort=name` sorts by `orders["name"]`, and
    `?sort=-name` the other way.
    """

    q = forms.CharField(label="Search", max_length=200, widget=forms.SearchInput)

    searched: ClassVar[Sequence[str]] = ()
    lookups: ClassVar[Mapping[str, str]] = {}  # by the name of a field
    orders: Mapping[str, Sequence[Any]] = {}
    default_sort = ""

    def __init__(self, query: QueryDict) -> None:
        super().__init__(query, auto_id="filter_%s")
        for field in self.fields.values():
            field.required = False

    @property
    def sort(self) -> str:
        asked = str(self.data.get("sort", ""))
        return asked if asked.removeprefix("-") in self.orders else self.default_sort

    @property
    def is_filtering(self) -> bool:
        return any(self.data.get(name) for name in self.fields)

    def select(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        """A filter that cannot be read matches nothing, and the form says why."""
        if not self.is_valid():
            return rows.none()
        for word in self.cleaned_data["q"].split()[:MOST_WORDS]:
            rows = rows.filter(self.matching(word))
        for name, value in self.cleaned_data.items():
            if name != "q" and value not in (None, ""):
                rows = rows.filter(self.condition(name, value))
        return rows.order_by(*self._order()) if self.sort else rows

    def matching(self, word: str) -> Q:
        return holding(word, self.searched)

    def condition(self, name: str, value: Any) -> Q:
        return Q((self.lookups[name], value))

    def _order(self) -> list[Any]:
        """Missing values come last either way, and ties keep one order from page to page."""
        way = "desc" if self.sort.startswith("-") else "asc"
        keys = [getattr(key, way)(nulls_last=True) for key in self.orders[self.sort.lstrip("-")]]
        return [*keys, getattr(F("pk"), way)()]

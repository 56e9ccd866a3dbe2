"""Sweetness classes of a run's fruit. They are worked out when shown, so limits can change."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, Self

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, When

from apps.acquisitions.models import Acquisition
from apps.predictions.models import Prediction, Run, Status
from brixel.photo.classes import CLASSES, Limits, class_name

UNGRADED = ""


class Grade(NamedTuple):
    name: str
    others: list[str]  # the other classes that its 90% interval reaches


class ClassCount(NamedTuple):
    name: str
    span: str
    fruit: int


@dataclass(frozen=True)
class Grader:
    """A class is a verdict, so an unusable model gives none, and nor does a fruit outside it."""

    run: Run
    limits: Limits

    @classmethod
    def of(cls, run: Run, limits: Limits | None = None) -> Self | None:
        """None unless the run is of Brix from photos. The default limits are its study's."""
        if not (own := run.settings.get("class_limits")):
            return None
        return cls(run, limits or (own[0], own[1]))

    def name(self, value: float | None, status: str) -> str:
        if value is None or status == Status.OUTSIDE or not self.run.version.usable:
            return UNGRADED
        return class_name(value, self.limits)

    def grade(self, row: Prediction) -> Grade:
        if not (name := self.name(row.value, row.status)):
            return Grade(UNGRADED, [])
        first, last = (CLASSES.index(self.name(end, row.status)) for end in (row.low, row.high))
        return Grade(name, [other for other in CLASSES[first : last + 1] if other != name])

    def counts(self) -> list[ClassCount]:
        """The sweetest first, and last those that have no class, if there are any."""
        found = Counter(self.name(*row) for row in self._reported().values_list("value", "status"))
        low, high = self.limits
        spans = [f"under {low:g}", f"{low:g} to {high:g}", f"over {high:g}"]
        counts = [ClassCount(n, span, found[n]) for n, span in zip(CLASSES, spans, strict=True)]
        return counts[::-1] + [ClassCount(UNGRADED, "", found[UNGRADED])] * bool(found[UNGRADED])

    def sheet(self) -> QuerySet[Prediction]:
        """In the order of `counts`. Each has the id and revision of a `photo` that the run used."""
        used = Acquisition.objects.filter(runs=self.run, point_scans__sample=OuterRef("sample"))
        rows = self._reported().annotate(
            photo=Subquery(used.values("pk")[:1]), revision=Subquery(used.values("revision")[:1])
        )
        is_outside = Case(When(status=Status.OUTSIDE, then=1), default=0)
        order = is_outside, F("value").desc(nulls_last=True), "pk"
        return rows.select_related("sample").order_by(*order)

    def grouped(self, rows: Iterable[Prediction]) -> list[tuple[str, list[Any]]]:
        """Rows of `sheet` by class, each with its grade."""
        graded = [(row, self.grade(row)) for row in rows]
        return [(name, list(own)) for name, own in groupby(graded, lambda pair: pair[1].name)]

    def _reported(self) -> QuerySet[Prediction]:
        return self.run.predictions.filter(is_reported=True)

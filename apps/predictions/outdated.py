"""Runs whose inputs were added to, withdrawn or changed after their values were worked out."""

from django.db.models import BigIntegerField, Exists, OuterRef, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from apps.acquisitions.models import Acquisition
from apps.predictions.input_state import has_changed
from apps.predictions.models import Map, Run


def outdated_among(runs: QuerySet[Run]) -> set[int]:
    """Their ids. Only runs of photos cost queries of their own."""
    runs = runs.exclude(predicted_at=None).order_by()
    added = Acquisition.objects.filter(
        batch=OuterRef("batch"),
        instrument=OuterRef("version__instrument"),
        pk__gt=OuterRef("last_seen"),
        withdrawn_at=None,
    )
    withdrawn = Acquisition.objects.filter(
        runs=OuterRef("pk"), batch=OuterRef("batch"), withdrawn_at__isnull=False
    )
    segmented_again = Map.objects.filter(run=OuterRef("pk"), view__is_current=False)
    seen = runs.annotate(last_seen=Cast(KT("settings__last_acquisition"), BigIntegerField()))
    changed = seen.filter(Exists(added) | Exists(withdrawn) | Exists(segmented_again))
    of_photos = runs.filter(version__card__signal="photo").select_related("batch", "version")
    return {*changed.values_list("pk", flat=True), *(r.pk for r in of_photos if has_changed(r))}

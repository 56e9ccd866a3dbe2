"""How far a few batches have come, and which of their fruit need a person."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from apps.acquisitions.models import Acquisition, PointScan, Upload, View
from apps.catalog.models import Batch, Reading, Sample
from apps.predictions.models import Prediction, Run, Status

_OWN = {"sample": OuterRef("pk")}


def progress_rows(batches: Sequence[Batch], runs: Sequence[Run]) -> list[dict[str, Any]]:
    """`runs` are the ones that stand."""
    scans = PointScan.objects.filter(acquisition__withdrawn_at=None, **_OWN)
    counted = (
        Sample.objects.filter(batch__in=batches)
        .order_by()
        .values("batch")
        .annotate(
            fruit=Count("pk"),
            scanned=Count(
                "pk", filter=Exists(scans) | Exists(View.objects.current().filter(**_OWN))
            ),
            predicted=Count("pk", filter=Q(Exists(_predictions(runs).exclude(value=None)))),
            measured=Count("pk", filter=_is_read()),
        )
    )
    counts: dict[int, Any] = {row["batch"]: row for row in counted}
    unfinished = Upload.objects.filter(batch__in=batches).exclude(state=Upload.State.IMPORTED)
    trays = Acquisition.objects.filter(batch__in=batches, confirmed_at=None, withdrawn_at=None)
    uploading = set(unfinished.values_list("batch", flat=True))
    unconfirmed = set(trays.exclude(tray="").values_list("batch", flat=True))
    rows = []
    for batch in batches:
        row = counts.get(batch.pk) or dict.fromkeys(
            ("fruit", "scanned", "predicted", "measured"), 0
        )
        steps = {
            "Finish the upload": batch.pk in uploading,
            "Upload scans": not (row["scanned"] or row["measured"]),
            "Confirm the trays": batch.pk in unconfirmed,
            "Enter readings, for a study": not (row["predicted"] or row["measured"]),
            "Predict it, or run a study": row["scanned"] and not row["predicted"],
            "Take check readings": not row["measured"],
        }
        rows.append(row | {"batch": batch, "next": next((s for s in steps if steps[s]), "")})
    return rows


def fruit_in_need(batches: Sequence[Batch], runs: Sequence[Run]) -> QuerySet[Sample]:
    """For `need_of`. A reading of the trait settles what its model could not."""
    same_trait = Reading.objects.filter(
        sample=OuterRef("sample"), trait=OuterRef("run__version__trait")
    )
    unread = _predictions(runs).filter(~Exists(same_trait), is_reported=True)
    views = View.objects.current().filter(**_OWN)
    photos = PointScan.objects.filter(acquisition__withdrawn_at=None, **_OWN)
    needs: dict[str, Any] = {
        "is_cut": Exists(views.filter(cut_by_frame=True))
        & ~Exists(views.filter(cut_by_frame=False))
        & ~_is_read(),
        "is_flagged": Exists(photos.exclude(acquisition__flag=""))
        & ~Exists(photos.filter(acquisition__flag=""))
        & ~_is_read(),
        "is_unreadable": Exists(unread.filter(value=None)),
        "is_outside": Exists(unread.filter(status=Status.OUTSIDE)),
    }
    fruit = Sample.objects.filter(batch__in=batches).annotate(**needs)
    in_need = Q(*((name, True) for name in needs), _connector=Q.OR)
    return fruit.filter(in_need).select_related("batch").order_by("-batch_id", "pk")


def need_of(sample: Any) -> tuple[str, str]:
    """What to do, and why."""
    if sample.is_flagged:
        return "Photograph again", "Its photo does not show one whole fruit"
    if sample.is_cut:
        return "Scan again", "The frame cuts it off"
    if sample.is_unreadable:
        return "Scan again", "Bands that the model needs are blank"
    return "Measure", "It is outside the model"


def _predictions(runs: Sequence[Run]) -> QuerySet[Prediction]:
    return Prediction.with_deleted.filter(run__in=runs, **_OWN)


def _is_read() -> Q:
    of_pool = Reading.objects.filter(pool=OuterRef("pool"))
    return Exists(Reading.objects.filter(**_OWN)) | Exists(of_pool)

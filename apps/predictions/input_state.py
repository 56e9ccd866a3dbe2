"""What a run's inputs were, in enough detail to tell when they have changed."""

import hashlib
from typing import Any

from django.db.models import Max, Sum

from apps.acquisitions.photo_values import weights_of
from apps.catalog.models import Sample
from apps.predictions.models import Run


def input_state(run: Run, needs_weight: bool) -> dict[str, Any]:
    """For a run's settings. Take it before the inputs, so that no change goes unnoticed."""
    last = run.batch.acquisitions.aggregate(last=Max("pk"))["last"] or 0
    return {
        "last_acquisition": last,
        "outlines": _outlines(run, last),
        "weights": _weights(run, last) if needs_weight else "",
    }


def has_changed(run: Run) -> bool:
    """Whether a photo was outlined again, or a weight that its model reads has changed."""
    state, last = run.settings, run.settings["last_acquisition"]
    return state.get("outlines", 0) != _outlines(run, last) or bool(
        state.get("weights") and state["weights"] != _weights(run, last)
    )


def _outlines(run: Run, last: int) -> int:
    """It grows each time a photo is outlined again."""
    if not run.is_of_photos:
        return 0
    photos = run.batch.acquisitions.filter(instrument=run.version.instrument_id, pk__lte=last)
    return photos.aggregate(total=Sum("revision"))["total"] or 0


def _weights(run: Run, last: int) -> str:
    """Of deleted fruit too, since deleting one changes no other's value."""
    photos = run.batch.acquisitions.filter(instrument=run.version.instrument_id, pk__lte=last)
    fruit = Sample.with_deleted.filter(pk__in=photos.values("point_scans__sample"))
    weights = weights_of(fruit, run.batch.project_id)
    return hashlib.sha256(repr(sorted(weights.items())).encode()).hexdigest()

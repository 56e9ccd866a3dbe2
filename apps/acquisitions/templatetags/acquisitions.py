from typing import Any

from django import template

from apps.acquisitions.photo_lists import flagged_in, photos_of
from apps.acquisitions.readiness import readiness_of
from apps.acquisitions.spectra import instruments_of
from apps.catalog.models import Batch, Instrument
from apps.registry.services import production_versions

register = template.Library()

PHOTOS_SHOWN = 6


@register.inclusion_tag("acquisitions/batch_photos.html", takes_context=True)
def batch_photos(context: template.Context, batch: Batch) -> dict[str, Any]:
    if not (cameras := instruments_of(batch).filter(kind=Instrument.Kind.PHOTO)):
        return {}
    return {
        "batch": batch,
        "project": batch.project,
        "can": context.get("can"),
        "photos": photos_of(batch)[:PHOTOS_SHOWN],
        "count": photos_of(batch).count(),
        "flagged": flagged_in(batch).count(),
        "readiness": [
            readiness_of(batch, camera)
            for camera in cameras
            if not production_versions(batch.project, batch.crop, camera)
        ],
    }

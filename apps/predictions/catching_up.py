"""Predicting earlier batches with a version that has just been promoted."""

from django.db import transaction
from django.db.models import Min, QuerySet

from apps.accounts.models import User
from apps.catalog.models import Batch
from apps.predictions.services import earlier_batches, predict_batch
from apps.registry.models import ModelVersion


def batches_to_offer(version: ModelVersion) -> QuerySet[Batch]:
    """A transfer repairs a model for a change, so fruit from before that are better left alone."""
    batches = earlier_batches(version)
    if version.parent and version.parent.instrument_id == version.instrument_id:
        taught = Batch.with_deleted.filter(transfers__fits__candidate=version)
        if since := taught.aggregate(first=Min("harvest_date"))["first"]:
            old = set(version.parent.card["batches"]) - set(version.card["batches"])
            return batches.filter(harvest_date__gte=since).exclude(name__in=old)
    return batches


@transaction.atomic
def predict_earlier(version: ModelVersion, by: User | None) -> int:
    """Returns how many batches were queued."""
    return len([predict_batch(batch, version, by) for batch in batches_to_offer(version)])

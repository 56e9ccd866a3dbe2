from collections.abc import Sequence

from django.db import transaction

from apps.accounts import audit
from apps.accounts.models import User
from apps.catalog.models import Batch
from apps.jobs.services import enqueue
from apps.registry.models import Comparison, ModelVersion
from brixel.errors import InputError


@transaction.atomic
def start_comparison(
    first: ModelVersion, second: ModelVersion, batches: Sequence[Batch], by: User | None
) -> Comparison:
    if first == second or not first.family().filter(pk=second.pk).exists():
        raise InputError("Choose two versions for the same crop, trait and instrument.")
    if not batches or any(
        (b.project_id, b.crop) != (first.project_id, first.crop) for b in batches
    ):
        raise InputError(f"Choose batches of {first.crop}.")
    comparison = Comparison.objects.create(first=first, second=second, created_by=by)
    comparison.batches.set(batches)
    audit.record(by, "comparison.started", comparison, f"Started comparing {comparison}")
    enqueue("registry.compare", comparison, title=f"Compare {comparison}", by=by)
    return comparison

"""Which lot reports a change may touch. Too many cost a little work; too few show a stale pass.

Every action by a person is in the audit trail. Jobs add runs and drift reports.
"""

from typing import Any

from django.db.models import Q
from django.db.models.signals import post_save
from django.dispatch import receiver

from apps.accounts.models import AuditEvent
from apps.jobs.models import Job
from apps.monitoring.models import DriftReport, Verdict
from apps.predictions.models import Run
from apps.reports.drift import CHECK_JOBS
from apps.reports.freshness import doubt
from apps.reports.models import LotReport

# From a lot report to the subject of an event.
_PATHS = {
    "catalog.batch": ["batch"],
    "catalog.sample": ["batch__samples"],
    "catalog.reading": ["batch__samples__readings", "batch__pools__readings"],
    "catalog.trait": ["batch__project__traits"],
    "acquisitions.upload": ["batch__acquisitions__upload"],
    "acquisitions.acquisition": ["batch__acquisitions"],
    "predictions.run": ["batch__runs"],
    "registry.modelversion": ["batch__runs__version"],
    "reports.specification": ["specification"],
}


@receiver(post_save, sender=AuditEvent)
def after_event(instance: AuditEvent, **_: Any) -> None:
    kind, pk = instance.subject_type, instance.subject_id
    if kind == "jobs.job" and (check := Job.objects.filter(pk=pk, name__in=CHECK_JOBS).first()):
        kind, pk = check.subject_type, check.subject_id
    for path in _PATHS.get(kind, []):
        doubt(LotReport.objects.filter(**{path: pk}))
    if instance.action == "samples.moved":
        doubt(LotReport.objects.filter(batch=instance.details["to_batch"]))
    if kind == "catalog.batch" and instance.action.startswith("batch."):
        _doubt_with_drift(Q(batch=pk))  # its alerts may come, go or be renamed with it


@receiver(post_save, sender=Run)
def after_run(instance: Run, **_: Any) -> None:
    if instance.predicted_at:
        doubt(LotReport.objects.filter(batch=instance.batch_id))


@receiver(post_save, sender=DriftReport)
def after_drift_report(instance: DriftReport, **_: Any) -> None:
    doubt(LotReport.objects.filter(batch=instance.batch_id))
    _doubt_with_drift(Q(batch=instance.batch_id, version=instance.version_id))


def _doubt_with_drift(among: Q) -> None:
    """An alert bears on every lot that its model predicted."""
    drifted = DriftReport._base_manager.filter(among, verdict=Verdict.DRIFT)
    doubt(LotReport.objects.filter(batch__runs__version__in=drifted.values("version")))

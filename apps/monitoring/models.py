from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.catalog.models import Batch, Instrument
from apps.predictions.models import Run
from apps.registry.models import ModelVersion, State


class Verdict(models.TextChoices):
    OK = "ok", "OK"
    WATCH = "watch"
    DRIFT = "drift"
    TOO_FEW = "too_few", "Too few fruit"


class ReportManager(models.Manager["DriftReport"]):
    """Hides those of deleted batches, and fetches the large columns only when they are read."""

    def get_queryset(self) -> models.QuerySet[DriftReport]:
        return super().get_queryset().filter(batch__deleted_at=None).defer("residuals", "evidence")

    def open_alerts(self) -> models.QuerySet[DriftReport]:
        """Drift that nobody has acknowledged, of a version that was in production or is now."""
        is_relied_on = Q(is_alert=True) | Q(version__state=State.PRODUCTION)
        return self.filter(
            is_relied_on, is_current=True, verdict=Verdict.DRIFT, acknowledged_at=None
        )


class DriftReport(models.Model):
    """Whether a run's model holds for its batch. Findings never change: new readings add a report.

    docs/drift.md describes the JSON.
    """

    project_path = "batch__project"

    run = models.ForeignKey(Run, models.CASCADE, related_name="drift_reports")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="drift_reports", db_index=False)
    version = models.ForeignKey(
        ModelVersion, models.PROTECT, related_name="drift_reports", db_index=False
    )
    is_current = models.BooleanField(default=True)  # the newest of this version on this batch
    is_alert = models.BooleanField(default=False)  # drift, of a version that was in production
    verdict = models.CharField(max_length=20, choices=Verdict)
    created_at = models.DateTimeField(default=timezone.now)

    acknowledged_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    acknowledged_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)

    reasons = models.JSONField(default=list)  # sentences, the gravest first
    counts = models.JSONField(default=dict)
    checks = models.JSONField(default=dict)
    residuals = models.JSONField(null=True)  # null without check readings
    evidence = models.JSONField(default=dict)  # all the other keys

    objects = ReportManager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["version", "batch"], condition=Q(is_current=True), name="one_current_report"
            )
        ]
        # The rows are large, so lists are counted and sorted from these alone.
        indexes = [
            models.Index(fields=["batch", "is_current", "version", "verdict"], name="drift_batch"),
            models.Index(fields=["version", "is_current", "batch"], name="drift_version"),
            models.Index(
                fields=["version", "is_current", "batch"],
                condition=Q(residuals__isnull=False),
                name="drift_with_readings",
            ),
            models.Index(
                fields=["verdict", "acknowledged_at", "is_current", "is_alert", "version", "batch"],
                name="drift_alerts",
            ),
        ]

    def __str__(self) -> str:
        return f"drift report of {self.version} on {self.batch}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:report", args=[self.pk])

    @property
    def is_open_alert(self) -> bool:
        is_relied_on = self.is_alert or self.version.in_production
        return self.verdict == Verdict.DRIFT and self.awaits_note and is_relied_on

    @property
    def awaits_note(self) -> bool:
        raised = self.verdict in (Verdict.WATCH, Verdict.DRIFT)
        return raised and self.is_current and self.acknowledged_at is None

    def findings(self) -> dict[str, Any]:
        """As `brixel drift --json` gives them."""
        stated = {key: getattr(self, key) for key in ("verdict", "reasons", "counts", "checks")}
        return stated | self.evidence | {"residuals": self.residuals}


class Transfer(models.Model):
    """Adapting a version to the fruit of some batches, as one instrument scanned them."""

    project_path = "parent__project"

    parent = models.ForeignKey(ModelVersion, models.PROTECT, related_name="transfers")
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="transfers")
    batches = models.ManyToManyField(Batch, related_name="transfers")
    sheet = models.JSONField(null=True)  # see `adapting.sheet_of`; null until it is chosen
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"transfer of {self.parent}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:transfer", args=[self.pk])


class Fit(models.Model):
    """One comparison of a transfer's methods, and the candidate that it made."""

    project_path = "transfer__parent__project"

    transfer = models.ForeignKey(Transfer, models.CASCADE, related_name="fits")
    method = models.CharField(max_length=20)
    candidate = models.OneToOneField(ModelVersion, models.PROTECT, related_name="transfer_fit")
    result = models.JSONField()  # docs/transfer.md lists the keys
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.candidate}, from {self.transfer.parent}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:fit", args=[self.pk])

from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Project, User
from apps.catalog.models import Batch, Instrument, Sample, Trait
from apps.files.models import StoredFile
from apps.registry.models import ModelVersion


class Study(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="studies")
    number = models.PositiveIntegerField()
    crop = models.CharField(max_length=100)
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="studies")
    batches = models.ManyToManyField(Batch, related_name="studies")
    plan = models.JSONField()  # `Plan.to_json()`, with the split, seed and exclusions
    map_options = models.JSONField(default=dict)  # `imaging_study`'s choice and sigmas
    frozen_at = models.DateTimeField(null=True)
    # The study whose frozen data this one shares, less some suspects.
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "studies"
        constraints = [models.UniqueConstraint("project", "number", name="study_number")]

    def __str__(self) -> str:
        return f"Study {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("studies:study", args=[self.pk])

    @property
    def is_of_scans(self) -> bool:
        return bool(self.map_options)

    @property
    def is_of_photos(self) -> bool:
        return self.instrument.kind == Instrument.Kind.PHOTO

    @property
    def noun(self) -> str:
        return "photo" if self.is_of_photos else "scan"

    @property
    def all_batches(self) -> models.QuerySet[Batch]:
        """Deleted ones too, since its frozen data still holds their fruit."""
        return Batch.with_deleted.filter(studies=self)

    def fruit_deleted_since(self) -> int:
        if self.frozen_at is None:
            return 0
        since = Q(deleted_at__gt=self.frozen_at)
        since |= Q(deleted_at=None, batch__deleted_at__gt=self.frozen_at)
        return Sample.with_deleted.filter(since, batch__in=self.all_batches).count()


class Result(models.Model):
    """One trait of a study. In the end it has either a version and a report, or an error."""

    project_path = "study__project"

    study = models.ForeignKey(Study, models.CASCADE, related_name="results")
    trait = models.ForeignKey(Trait, models.PROTECT, related_name="+")
    # Each trait has its own, since a reading decides which day's scans stand for its fruit.
    frozen = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    version = models.OneToOneField(ModelVersion, models.PROTECT, null=True, related_name="result")
    report = models.JSONField(null=True)  # docs/calibration.md lists the keys
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("study", "trait", name="one_result_per_trait")]

    def __str__(self) -> str:
        return f"{self.study}: {self.trait}"

    def get_absolute_url(self) -> str:
        return reverse("studies:result", args=[self.pk])

    @property
    def suspects(self) -> list[dict[str, Any]]:
        return self.report["suspects"] if self.report else []


class PickedRow(models.Model):
    """A leaderboard row that someone made a candidate of."""

    project_path = "result__study__project"

    result = models.ForeignKey(Result, models.CASCADE, related_name="picked_rows")
    row = models.PositiveIntegerField()
    version = models.OneToOneField(ModelVersion, models.PROTECT, related_name="picked_row")

    class Meta:
        constraints = [models.UniqueConstraint("result", "row", name="one_candidate_per_row")]

    def __str__(self) -> str:
        return f"{self.result}, row {self.row + 1}"


class Preview(models.Model):
    """One fruit, mapped by a row of the strawberry paper's table."""

    project_path = "result__study__project"

    result = models.ForeignKey(Result, models.CASCADE, related_name="previews")
    row = models.PositiveIntegerField()
    picture = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["row"]

    def __str__(self) -> str:
        return f"{self.result}, map {self.row + 1}"

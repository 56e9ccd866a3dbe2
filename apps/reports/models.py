import math
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Project, User
from apps.catalog.models import Batch, Trait
from apps.registry.models import ModelVersion
from brixel.decisions import specification as terms
from brixel.errors import InputError
from brixel.traits import ACIDS, tidy_name

MOST_ACID_PERCENT = 15  # a larger limit was surely meant in g/L


def _limit(label: str, most: float, least: float = 0) -> Any:
    validators = [MinValueValidator(least), MaxValueValidator(most)]
    return models.FloatField(label, null=True, blank=True, validators=validators)


class Specification(models.Model):
    """It may be edited at any time, since each report keeps the terms that it was judged by."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="specifications")
    name = models.CharField(max_length=100)
    crop = models.CharField(max_length=100)
    share_percent = models.FloatField(  # empty if the limits are on the lot's mean
        "share of fruit (%)",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(99.9)],
    )
    brix_low = _limit("lowest Brix", 100)
    brix_high = _limit("highest Brix", 100)
    ta_low = _limit("lowest acid (%)", MOST_ACID_PERCENT)
    ta_high = _limit("highest acid (%)", MOST_ACID_PERCENT)
    ratio_low = _limit("lowest Brix/acid ratio", 1000)
    ratio_high = _limit("highest Brix/acid ratio", 1000)
    brima_low = _limit("lowest BrimA", 50, -100)
    brima_high = _limit("highest BrimA", 50, -100)
    acid_weight = models.FloatField(
        "k in BrimA = Brix − k × acid",
        default=4,
        validators=[MinValueValidator(0.1), MaxValueValidator(20)],
    )
    acid = models.CharField(
        "acid is expressed as",
        max_length=20,
        choices=[(acid, f"{acid.capitalize()} acid") for acid in ACIDS],
        default=ACIDS[0],
    )
    in_use = models.BooleanField(default=True)

    class Meta:
        ordering = ["-in_use", "crop", "name"]
        constraints = [
            models.UniqueConstraint(
                "project",
                "name",
                name="specification_name_in_project",
                violation_error_message="This project already has a specification of that name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        self.crop = tidy_name(self.crop)
        if not math.isfinite(self.acid_weight):
            raise ValidationError("The k of BrimA must be a number.")
        try:
            self.terms()
        except InputError as error:
            raise ValidationError(f"{error.cause[0].upper()}{error.cause[1:]}.") from error

    @property
    def words(self) -> str:
        return str(self.terms())

    def terms(self) -> terms.Specification:
        ends = {q: (getattr(self, f"{q}_low"), getattr(self, f"{q}_high")) for q in terms.LABELS}
        limits = tuple(
            terms.Limit(quantity, low, high, self.acid_weight)
            for quantity, (low, high) in ends.items()
            if (low, high) != (None, None)
        )
        share = None if self.share_percent is None else self.share_percent / 100
        return terms.Specification(limits, share)


class Verdict(models.TextChoices):
    PASS = "pass"
    FAIL = "fail"
    MEASURE_MORE = "measure_more", "Measure more"


class Decision(models.TextChoices):
    SIGNED_OFF = "signed_off", "Signed off"
    HELD = "held"


class LotReport(models.Model):
    """A batch against a specification. Its result is written once, and so is its decision."""

    project_path = "batch__project"

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="lot_reports", db_index=False)
    specification = models.ForeignKey(Specification, models.PROTECT, related_name="reports")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    # Written by its job. The JSON holds copies, and depends on no row that can change.
    verdict = models.CharField(max_length=20, choices=Verdict, blank=True)
    explanation = models.TextField(blank=True)
    result: Any = models.JSONField(null=True)  # see `judging.result_of`
    evidence_sha256 = models.CharField(max_length=64, blank=True)
    versions = models.ManyToManyField(ModelVersion, related_name="+")

    decision = models.CharField(max_length=20, choices=Decision, blank=True)
    is_override = models.BooleanField(default=False)
    reason = models.TextField(blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        # The rows are large, so lots are picked from these alone.
        indexes = [
            models.Index(fields=["batch", "id", "created_at"], name="lot_last_judged"),
            models.Index(fields=["batch", "decided_at", "decision"], name="lot_last_decided"),
        ]

    def __str__(self) -> str:
        return f"{self.batch} against {self.specification}"

    def save(self, **options: Any) -> None:
        if LotReport.objects.filter(pk=self.pk).exclude(decision="").exists():
            raise TypeError("a report never changes after its decision; judge the batch again")
        is_new = self._state.adding
        super().save(**options)
        if is_new:
            Freshness.objects.create(report=self)

    def get_absolute_url(self) -> str:
        return reverse("reports:lot_report", args=[self.pk])

    @property
    def is_outdated(self) -> bool:
        """For lists, which select `freshness`. One that is in doubt is not taken to be current."""
        return bool(self.verdict) and (self.freshness.has_changed or self.freshness.is_in_doubt)


class Freshness(models.Model):
    """How a report compares with its evidence now. It is kept apart, since a report is frozen."""

    project_path = "report__batch__project"

    report = models.OneToOneField(LotReport, models.CASCADE)
    values_sha256 = models.CharField(max_length=64, blank=True)  # when it was judged
    doubts = models.PositiveIntegerField(default=0)  # changes that may have touched its evidence
    doubts_settled = models.PositiveIntegerField(default=0)  # those that the flags allow for
    has_changed = models.BooleanField(default=False)
    have_values_changed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"freshness of lot report {self.report_id}"

    @property
    def is_in_doubt(self) -> bool:
        return self.doubts > self.doubts_settled


class Source(models.TextChoices):
    BOTH = "both", "Measured, or else predicted"
    MEASURED = "measured", "Measured only"
    PREDICTED = "predicted", "Predicted only"


class Ranking(models.Model):
    """Genotypes as they stood when it was asked for. Asking again adds a ranking."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="rankings")
    trait = models.ForeignKey(Trait, models.PROTECT, related_name="rankings")
    crop = models.CharField(max_length=100)
    season = models.CharField(max_length=100, blank=True)  # empty for all
    site = models.CharField(max_length=100, blank=True)
    batches = models.ManyToManyField(Batch, related_name="+")
    source = models.CharField(max_length=20, choices=Source, default=Source.BOTH)
    check_variety = models.CharField(max_length=200, blank=True)
    result: Any = models.JSONField(null=True)  # see `genotypes.result_of`; null until done
    versions = models.ManyToManyField(ModelVersion, related_name="+")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.crop[:1].upper()}{self.crop[1:]} genotypes by {self.trait}"

    def get_absolute_url(self) -> str:
        return reverse("reports:ranking", args=[self.pk])

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Project, User
from brixel.instrument import ScanSettings
from brixel.spectra import BOTTOM, TOP, WHOLE
from brixel.traits import tidy_name

REGION_LABELS = {WHOLE: "Whole fruit", TOP: "Top (apex half)", BOTTOM: "Bottom (base half)"}
_NOT_DELETED = Q(deleted_at=None)


def _unique(
    *fields: str | Lower, name: str, message: str, among: Q | None = None
) -> models.UniqueConstraint:
    expressions = [models.F(field) if isinstance(field, str) else field for field in fields]
    return models.UniqueConstraint(
        *expressions, name=name, condition=among, violation_error_message=message
    )


class UndeletedManager[M: models.Model](models.Manager[M]):
    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(_NOT_DELETED)


class SampleManager(models.Manager["Sample"]):
    def get_queryset(self) -> models.QuerySet[Sample]:
        return super().get_queryset().filter(_NOT_DELETED, batch__deleted_at=None)


class Instrument(models.Model):
    class Kind(models.TextChoices):
        SPECTROMETER = "spectrometer", "Point spectrometer"
        HYPERSPECTRAL = "hyperspectral", "Hyperspectral camera"
        PHOTO = "photo", "Photo camera"

    project = models.ForeignKey(Project, models.PROTECT, related_name="instruments")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=Kind)
    description = models.CharField(
        max_length=200, blank=True, help_text="Make, model and serial number, for example."
    )
    settings = models.JSONField(default=dict, blank=True)  # only the stated keys of ScanSettings
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [
            _unique(
                "project",
                Lower("name"),
                name="instrument_name_in_project",
                message="This project already has an instrument of that name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def scan_settings(self) -> ScanSettings:
        return ScanSettings.from_mapping(self.settings)


class Trait(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="traits")
    key = models.CharField(max_length=100)  # as in tables and model files
    name = models.CharField(max_length=100)
    unit = models.CharField(
        max_length=40, blank=True, help_text="For acidity name the acid too, as in “% citric acid”."
    )
    decimals = models.PositiveSmallIntegerField(
        "decimals shown", default=2, validators=[MaxValueValidator(6)]
    )
    low = models.FloatField("lowest plausible value", null=True, blank=True)
    high = models.FloatField(
        "highest plausible value",
        null=True,
        blank=True,
        help_text="A reading outside this range is queried.",
    )

    class Meta:
        ordering = ["pk"]
        constraints = [
            _unique(
                "project",
                "key",
                name="trait_key_in_project",
                message="This project has that trait, perhaps by another name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValidationError("The lowest plausible value must be below the highest.")

    def is_plausible(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


class Batch(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="batches")
    name = models.CharField(max_length=200)
    crop = models.CharField(max_length=100, help_text="A model serves the batches of its own crop.")
    harvest_date = models.DateField()
    season = models.CharField(max_length=100, blank=True)
    site = models.CharField(max_length=100, blank=True)
    lot = models.CharField(max_length=100, blank=True)
    created_by = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, editable=False, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    deleted_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = UndeletedManager()
    with_deleted = models.Manager()  # noqa: DJ012  # the one above is a manager too

    class Meta:
        ordering = ["-harvest_date", "-pk"]
        verbose_name_plural = "batches"
        indexes = [
            models.Index(fields=["project", "deleted_at", "harvest_date"], name="latest_batches")
        ]
        constraints = [
            _unique(
                "project",
                "name",
                name="batch_name_in_project",
                message="This project already has a batch of that name.",
                among=_NOT_DELETED,
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("catalog:batch", args=[self.pk])

    def clean(self) -> None:
        self.crop = tidy_name(self.crop)  # so that plain equality compares crops without case


class Pool(models.Model):
    """Fruit that were juiced together."""

    project_path = "batch__project"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="pools")
    name = models.CharField(max_length=200)
    deleted_at = models.DateTimeField(null=True, blank=True, editable=False)  # with all its fruit

    objects = UndeletedManager()
    with_deleted = models.Manager()  # noqa: DJ012  # the one above is a manager too

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                "batch", "name", condition=_NOT_DELETED, name="pool_name_in_batch"
            )
        ]

    def __str__(self) -> str:
        return f"pool {self.name}"


class Sample(models.Model):
    """One fruit."""

    project_path = "batch__project"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="samples")
    name = models.CharField(max_length=200, help_text="As in the names or rows of its scans.")
    genotype = models.CharField("cultivar or genotype", max_length=200, blank=True)
    plot = models.CharField(max_length=100, blank=True)
    weight_g = models.FloatField(
        "weight (g)", null=True, blank=True, validators=[MinValueValidator(0)]
    )
    temperature_c = models.FloatField("temperature (°C)", null=True, blank=True)
    descriptions = models.JSONField(default=dict, blank=True)  # text by lower-case name
    pool = models.ForeignKey(Pool, models.RESTRICT, null=True, blank=True, related_name="samples")
    # Stays empty when its whole batch is deleted.
    deleted_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = SampleManager()
    with_deleted = models.Manager()  # noqa: DJ012  # the one above is a manager too

    class Meta:
        ordering = ["pk"]
        verbose_name = verbose_name_plural = "fruit"
        indexes = [
            models.Index(fields=["batch", "deleted_at", "id"], name="fruit_of_batch"),
            models.Index(
                fields=["batch"], condition=Q(deleted_at__isnull=False), name="deleted_fruit"
            ),
        ]
        constraints = [
            _unique(
                "batch",
                "name",
                name="sample_name_in_batch",
                message="This batch already has a fruit of that name.",
                among=_NOT_DELETED,
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("predictions:fruit", args=[self.pk])


class Measurement(models.Model):
    """What was measured: a trait of a fruit or a pool, in one region, as one replicate."""

    project_path = "trait__project"

    # SQLite would walk an index of traits through a whole season to find one batch's readings.
    trait = models.ForeignKey(Trait, models.PROTECT, related_name="%(class)ss", db_index=False)
    sample = models.ForeignKey(Sample, models.CASCADE, null=True, related_name="%(class)ss")
    pool = models.ForeignKey(Pool, models.CASCADE, null=True, related_name="%(class)ss")
    region = models.CharField(max_length=20, choices=REGION_LABELS, default=WHOLE)
    replicate = models.PositiveIntegerField(default=1)
    unit = models.CharField(max_length=40, blank=True)
    entered_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    entered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        region = "" if self.region == WHOLE else f", {self.region}"
        replicate = "" if self.replicate == 1 else f", replicate {self.replicate}"
        return f"{self.trait} of {self.sample or self.pool}{region}{replicate}"


class Reading(Measurement):
    """Only values that stand are here, so no query can pick up a corrected one.

    All readings of a trait are in the trait's unit. `unit` is what the source stated, if any.
    """

    value = models.FloatField()
    taken_at = models.DateTimeField(null=True)  # where it is known
    source = models.TextField(blank=True)  # the name of its file; empty if it was typed

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["region", "trait"], name="readings_to_count")]
        constraints = [
            models.CheckConstraint(
                condition=Q(sample=None, pool__isnull=False) | Q(sample__isnull=False, pool=None),
                name="reading_of_fruit_or_pool",
            ),
            models.UniqueConstraint(
                "sample", "trait", "region", "replicate", name="one_reading_of_fruit"
            ),
            models.UniqueConstraint(
                "pool", "trait", "region", "replicate", name="one_reading_of_pool"
            ),
        ]


class Correction(Measurement):
    """A change to a reading. With no new value, the reading was withdrawn."""

    old_value = models.FloatField()
    new_value = models.FloatField(null=True)
    reason = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]

from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Project, User
from apps.catalog.models import Batch, Instrument, Sample, Trait
from apps.files.models import StoredFile

# What a model is for. Versions that share these are numbered together and replace each other.
PURPOSE = ("project", "crop", "trait", "instrument")


class State(models.TextChoices):
    CANDIDATE = "candidate"
    PRODUCTION = "production", "In production"
    RETIRED = "retired"


class Origin(models.TextChoices):
    STUDY = "study"
    IMPORT = "import"
    TRANSFER = "transfer"


class ModelVersion(models.Model):
    """One `.brixel` file. Only its state ever changes, and only through `services`."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="model_versions")
    crop = models.CharField(max_length=100)
    trait = models.ForeignKey(Trait, models.PROTECT, related_name="model_versions")
    instrument = models.ForeignKey(Instrument, models.PROTECT, related_name="model_versions")
    number = models.PositiveIntegerField()
    state = models.CharField(max_length=20, choices=State, default=State.CANDIDATE)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    card = models.JSONField()  # see `cards.card_of`; pages read this and never open the file
    origin = models.CharField(max_length=20, choices=Origin)
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    # Those that it or an ancestor learnt from, or left out as wrong. They are no check of it.
    own_fruit = models.ManyToManyField(Sample, related_name="taught_versions")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=[*PURPOSE, "number"], name="version_number"),
            models.UniqueConstraint(
                fields=PURPOSE, condition=Q(state="production"), name="one_version_in_production"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.crop[:1].upper()}{self.crop[1:]} {self.trait} v{self.number}"

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError("a model version never changes; register another")
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("registry:version", args=[self.pk])

    @property
    def usable(self) -> bool:
        return bool(self.card["usable"])

    @property
    def is_validated(self) -> bool:
        """If not, the figures on its card are those of guessing, and are not to be shown."""
        return bool(self.card["validation"]["fruit"])

    @property
    def in_production(self) -> bool:
        return self.state == State.PRODUCTION

    def family(self) -> models.QuerySet[ModelVersion]:
        """This version and all others with its purpose."""
        return ModelVersion.objects.filter(
            project=self.project_id,
            crop=self.crop,
            trait=self.trait_id,
            instrument=self.instrument_id,
        )


class StateChange(models.Model):
    """A version was live from a change to production until its next change."""

    project_path = "version__project"

    class Action(models.TextChoices):
        PROMOTED = "promoted"
        RESTORED = "restored", "Restored by a roll-back"
        REPLACED = "replaced"
        ROLLED_BACK = "rolled_back", "Rolled back"
        RETIRED = "retired"

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="changes")
    action = models.CharField(max_length=20, choices=Action)
    state = models.CharField(max_length=20, choices=State)  # afterwards
    reason = models.TextField()
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.version}: {self.get_action_display()}"


class Comparison(models.Model):
    """Two versions on the same fruit."""

    project_path = "first__project"

    first = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    second = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    batches = models.ManyToManyField(Batch, related_name="+")
    result = models.JSONField(null=True)  # see `head_to_head`; null until its job is done
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.first} against v{self.second.number}"

    def get_absolute_url(self) -> str:
        return reverse("registry:comparison", args=[self.pk])

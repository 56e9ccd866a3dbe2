from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.acquisitions.models import OF_LIVE_FRUIT, Acquisition, View
from apps.catalog.models import REGION_LABELS, Batch, Sample
from apps.files.models import StoredFile
from apps.registry.models import ModelVersion, State
from brixel.spectra import WHOLE


class Status(models.TextChoices):
    OK = "ok", "OK"
    CAUTION = "caution"
    OUTSIDE = "outside", "Outside the model"


class Run(models.Model):
    """One model version on one batch. Its results are written once; asking again adds a run."""

    project_path = "batch__project"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="runs")
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="runs")
    version_state = models.CharField(max_length=20, choices=State)  # when the run was asked for
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    # Written with the values.
    predicted_at = models.DateTimeField(null=True)
    acquisitions = models.ManyToManyField(Acquisition, related_name="runs")  # those it used
    settings = models.JSONField(default=dict)
    refusals = models.JSONField(default=list)  # a sentence for each scan that it could not use
    summary = models.JSONField(default=dict)  # pages show `summary.summary_now`

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.version} on {self.batch}"

    def get_absolute_url(self) -> str:
        return reverse("predictions:run", args=[self.pk])

    @property
    def is_of_photos(self) -> bool:
        return bool(self.version.card["signal"] == "photo")


class PredictionManager(models.Manager["Prediction"]):
    def get_queryset(self) -> models.QuerySet[Prediction]:
        return super().get_queryset().filter(OF_LIVE_FRUIT)


class Prediction(models.Model):
    """From a mean spectrum. The numbers are null where no scan has all of the model's bands."""

    project_path = "run__batch__project"

    run = models.ForeignKey(Run, models.CASCADE, related_name="predictions")
    sample = models.ForeignKey(Sample, models.RESTRICT, related_name="predictions")
    region = models.CharField(max_length=20, choices=REGION_LABELS, default=WHOLE)
    # Stands for its fruit in lists: the whole, or each half if only halves were scanned.
    is_reported = models.BooleanField()
    value = models.FloatField(null=True)
    low = models.FloatField(null=True)  # the 90% interval
    high = models.FloatField(null=True)
    status = models.CharField(max_length=20, choices=Status)
    t2 = models.FloatField(null=True)
    q = models.FloatField(null=True)
    scans = models.PositiveIntegerField()
    fitted = models.BooleanField()  # the model was fitted on this fruit

    objects = PredictionManager()
    with_deleted = models.Manager()  # noqa: DJ012  # the line above is a manager too

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("run", "sample", "region", name="one_prediction")]

    def __str__(self) -> str:
        return f"{self.sample}, {self.region}"


class MapQuerySet(models.QuerySet["Map"]):
    def waiting(self) -> MapQuerySet:
        return self.filter(layers=None, refusal="")


class MapManager(models.Manager["Map"]):
    def get_queryset(self) -> models.QuerySet[Map]:
        deleted = {"view__sample__deleted_at": None, "view__sample__batch__deleted_at": None}
        return super().get_queryset().filter(**deleted)


class Map(models.Model):
    """A view that a run used. It waits until it has either layers or a refusal."""

    project_path = "run__batch__project"

    run = models.ForeignKey(Run, models.CASCADE, related_name="maps")
    view = models.ForeignKey(View, models.RESTRICT, related_name="maps")
    # `map_data`, as gzipped JSON, and a PNG on the model's colour scale.
    layers = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    picture = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    figures = models.JSONField(default=dict)  # the fields of MapQuality and of Distribution
    refusal = models.TextField(blank=True)

    objects = MapManager.from_queryset(MapQuerySet)()
    with_deleted = MapQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("run", "view", name="one_map_of_view")]

    def __str__(self) -> str:
        return f"map of {self.view}"

    def get_absolute_url(self) -> str:
        page = reverse("predictions:fruit", args=[self.view.sample_id])
        return f"{page}?run={self.run_id}&view={self.view_id}"

    @property
    def is_waiting(self) -> bool:
        return self.layers_id is None and not self.refusal


class Export(models.Model):
    """A map at full resolution. These are large, so they are made only when someone asks."""

    class Kind(models.TextChoices):
        GLB = ".glb", "GLB"
        PLY = ".ply", "PLY"
        TIFF = ".tif", "TIFF"
        UNCERTAINTY = "_uncertainty.tif", "Uncertainty TIFF"
        UNAVERAGED = "_unaveraged.tif", "Unaveraged TIFF"

    project_path = "map__run__batch__project"

    map = models.ForeignKey(Map, models.CASCADE, related_name="exports")
    kind = models.CharField(max_length=30, choices=Kind)  # how the file's name ends
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("map", "kind", name="one_export_of_kind")]

    def __str__(self) -> str:
        view = self.map.view
        side = f"_{view.side}" if view.side else ""
        return f"{view.sample}{side} {self.map.run.version}{self.kind}"

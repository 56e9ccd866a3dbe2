from typing import Any, Self

import numpy as np
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.catalog.models import REGION_LABELS, Batch, Instrument, Sample
from apps.files.models import StoredFile
from brixel.photo import outline
from brixel.spectra import WHOLE, Axis

# For rows that have a `sample`: neither it nor its batch has been deleted.
OF_LIVE_FRUIT = Q(sample__deleted_at=None, sample__batch__deleted_at=None)


class Upload(models.Model):
    """Files on their way into a batch. Until it is imported, nothing of it is in the batch."""

    class State(models.TextChoices):
        SENDING = "sending", "Not fully sent"
        SENT = "sent", "Not yet added"
        IMPORTED = "imported", "Added"

    project_path = "batch__project"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="uploads")
    instrument = models.ForeignKey(Instrument, models.PROTECT, null=True, related_name="uploads")
    new_instrument = models.CharField(max_length=100, blank=True)  # the name of one to be made
    name = models.CharField(max_length=200)
    state = models.CharField(max_length=20, choices=State, default=State.SENDING)
    fingerprint = models.CharField(max_length=64)  # of its files' names, sizes and times
    choices = models.JSONField(default=dict)  # what the user settled in the preview
    preview = models.JSONField(null=True)
    outcome = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["state", "touched_at"])]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("acquisitions:upload", args=[self.pk])


class UploadFile(models.Model):
    project_path = "upload__batch__project"

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    path = models.TextField()
    size_bytes = models.BigIntegerField()
    # None while it is still in chunks.
    stored = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("upload", "path", name="path_in_upload")]

    def __str__(self) -> str:
        return self.path


class Chunk(models.Model):
    project_path = "file__upload__batch__project"

    file = models.ForeignKey(UploadFile, models.CASCADE, related_name="chunks")
    number = models.PositiveIntegerField()
    stored = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint("file", "number", name="chunk_of_file")]

    def __str__(self) -> str:
        return f"chunk {self.number} of {self.file}"


class AcquisitionQuerySet(models.QuerySet["Acquisition"]):
    def in_use(self) -> Self:
        """Not withdrawn, and of some fruit that has not been deleted."""
        own = {"acquisition": OuterRef("pk")}
        shows_fruit = Exists(PointScan.objects.filter(OF_LIVE_FRUIT, **own)) | Exists(
            View.objects.current().filter(**own)
        )
        return self.filter(shows_fruit, withdrawn_at=None)


class Acquisition(models.Model):
    """One cube, one photo, or a batch's rows of one table of spectra."""

    class Kind(models.TextChoices):
        POINTS = "points", "Point spectra"
        LINE = "line", "Line scan"
        ROTATION = "rotation", "Rotation scan"
        PHOTO = "photo", "Photo"

    class Flag(models.TextChoices):
        NO_FRUIT = outline.NO_FRUIT, "No fruit found"
        CUT = outline.CUT, "Cut by the frame"
        SEVERAL = outline.SEVERAL, "Several fruit"

    project_path = "batch__project"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="acquisitions")
    # SQLite would walk an index of instruments through a whole season to find one batch's scans.
    instrument = models.ForeignKey(
        Instrument, models.PROTECT, related_name="acquisitions", db_index=False
    )
    upload = models.ForeignKey(Upload, models.RESTRICT, related_name="acquisitions")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.TextField()
    taken_at = models.DateTimeField(default=timezone.now)  # the upload's time, if none is stated
    withdrawn_at = models.DateTimeField(null=True)  # it is kept for the results made from it
    bands = models.JSONField()  # their centres; a photo has none
    band_unit = models.CharField(max_length=10)
    signal = models.CharField(max_length=20)
    overview = models.JSONField(default=dict)  # a few thinned spectra, for plots

    # Point spectra: an NPY file with a row for each PointScan.
    values = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")

    # A cube. The settings and the offset are those of its current views.
    layout = models.JSONField(default=dict)  # the paths of its files, by what they are for
    settings = models.JSONField(default=dict)
    height_offset_px = models.JSONField(default=list)
    revision = models.PositiveIntegerField(default=1)
    lines = models.PositiveIntegerField(null=True)
    samples = models.PositiveIntegerField(null=True)
    picture = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    contours = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    tray = models.TextField(blank=True)  # its name, if the scan is of a tray
    side = models.CharField(max_length=1, blank=True)
    first_side = models.ForeignKey("self", models.RESTRICT, null=True, related_name="second_sides")
    confirmed_at = models.DateTimeField(null=True)
    confirmed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    # A photo, as now outlined. It also has a revision, a size and a picture, and in its settings
    # any `seed` that a user gave. A flagged photo has no features, and is never fitted or graded.
    flag = models.CharField(max_length=10, choices=Flag, blank=True)
    features = models.JSONField(default=dict)
    small_picture = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    thumbnail = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")

    objects = AcquisitionQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [
            models.Index(fields=["batch", "withdrawn_at", "instrument"], name="scans_of_batch")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("acquisitions:scan", args=[self.pk])

    @property
    def axis(self) -> Axis:
        return Axis(np.array(self.bands), self.band_unit)  # type: ignore[arg-type]

    @property
    def is_photo(self) -> bool:
        return self.kind == self.Kind.PHOTO

    @property
    def awaits_confirmation(self) -> bool:
        return bool(self.tray) and self.confirmed_at is None

    @property
    def state_label(self) -> str:
        if self.withdrawn_at:
            return "Withdrawn"
        return "To confirm" if self.awaits_confirmation else self.get_flag_display() or "In use"

    @property
    def sides(self) -> list[Acquisition]:
        """Itself or, for a tray that was turned over, both sides, the first side first."""
        first = self.first_side or self
        return [first, *first.second_sides.filter(withdrawn_at=None)]

    def withdraw(self) -> None:
        self.withdrawn_at = timezone.now()
        self.save(update_fields=["withdrawn_at"])
        self.views.update(is_current=False)

    def corrected_apexes(self) -> dict[str, str]:
        """Those that differ from its settings, by the fruit's name."""
        apexes = self.views.current().values_list("sample__name", "apex")
        return {name: apex for name, apex in apexes if apex != self.settings.get("apex", "")}

    def tray_names(self) -> frozenset[str]:
        """Of all fruit that any scan of its tray has shown, now and when they were found."""
        views = View.objects.filter(acquisition__batch=self.batch_id, acquisition__tray=self.tray)
        named = views.values_list("sample__name", "place") if self.tray else []
        return frozenset(name for now, place in named for name in (now, place["name"]))


class AcquisitionFile(models.Model):
    """The file of a photo, or a raw file of a cube: its own, a reference's, or its heights."""

    project_path = "acquisition__batch__project"

    acquisition = models.ForeignKey(Acquisition, models.CASCADE, related_name="files")
    path = models.TextField()
    stored = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.path


class PointScanQuerySet(models.QuerySet["PointScan"]):
    def standing(self, batches: Any, instrument: Instrument | int) -> Self:
        return self.filter(
            OF_LIVE_FRUIT,
            acquisition__batch__in=batches,
            acquisition__instrument=instrument,
            acquisition__withdrawn_at=None,
        )


class PointScan(models.Model):
    """Joins a row of a table of spectra, or a photo, to its fruit."""

    project_path = "sample__batch__project"

    acquisition = models.ForeignKey(Acquisition, models.CASCADE, related_name="point_scans")
    sample = models.ForeignKey(Sample, models.RESTRICT, related_name="point_scans")
    row = models.PositiveIntegerField()  # in the acquisition's values
    region = models.CharField(max_length=20, choices=REGION_LABELS, default=WHOLE)
    taken_at = models.DateTimeField(null=True)  # where its table says
    descriptions = models.JSONField(null=True)  # those that differ between a fruit's scans

    objects = PointScanQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"scan of {self.sample}"


class ViewQuerySet(models.QuerySet["View"]):
    def current(self) -> Self:
        return self.filter(OF_LIVE_FRUIT, is_current=True)


class View(models.Model):
    """One fruit as one scan saw it.

    It never changes. Segmenting again adds new views, and keeps these for the results made from
    them, so anything new starts from `View.objects.current()`.
    """

    project_path = "sample__batch__project"

    acquisition = models.ForeignKey(Acquisition, models.CASCADE, related_name="views")
    sample = models.ForeignKey(Sample, models.RESTRICT, related_name="views")
    is_current = models.BooleanField(default=True)
    revision = models.PositiveIntegerField()
    settings = models.JSONField()
    height_offset_px = models.JSONField()
    side = models.CharField(max_length=1, blank=True)
    place = models.JSONField()  # the fields of a Place
    apex = models.CharField(max_length=10, blank=True)
    cut_by_frame = models.BooleanField(default=False)

    extract = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")  # read_extract
    local_spectra = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")  # LocalSpectra
    shape = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")  # shape_data, as JSON
    portrait = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")  # PNG
    # JSON: base64 PNGs by caption. On a tray only the first few fruit have them.
    steps = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")

    length_mm = models.FloatField(null=True)
    width_mm = models.FloatField(null=True)
    area_mm2 = models.FloatField(null=True)
    volume_mm3 = models.FloatField(null=True)

    objects = ViewQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.sample} in {self.acquisition}"


class RememberedChoices(models.Model):
    """What was settled in the last preview of an instrument's files."""

    project_path = "instrument__project"

    instrument = models.OneToOneField(Instrument, models.CASCADE, related_name="remembered")
    choices = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"choices for {self.instrument}"

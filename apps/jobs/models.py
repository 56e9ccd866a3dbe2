from django.apps import apps
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Project, User

MAX_ATTEMPTS = 3


class Queue(models.TextChoices):
    QUICK = "quick"  # someone is waiting: imports and predictions
    MAPS = "maps"  # one job for each scan, so a batch spreads over the workers
    LONG = "long"  # studies


class State(models.TextChoices):
    QUEUED = "queued", "Waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)
STOPPED = (State.FAILED, State.CANCELLED)


class Job(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="jobs")
    name = models.CharField(max_length=100)  # of its handler
    title = models.TextField()
    queue = models.CharField(max_length=20, choices=Queue)
    permission = models.CharField(max_length=40)  # needed to cancel or retry it
    subject_type = models.CharField(max_length=60)
    subject_id = models.BigIntegerField()
    arguments = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    state = models.CharField(max_length=20, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)  # only ever rises: it fences off stale writers
    attempts_left = models.PositiveSmallIntegerField(default=MAX_ATTEMPTS)
    lease_until = models.DateTimeField(null=True)
    share = models.FloatField(default=0)
    step = models.TextField(blank=True)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["state", "queue"]),
            models.Index(fields=["project", "state"]),
            models.Index(fields=["subject_type", "subject_id"]),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:job", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_stopped(self) -> bool:
        return self.state in STOPPED

    @property
    def seconds(self) -> float | None:
        if self.started_at and self.finished_at:
            return (self.finished_at - self.started_at).total_seconds()
        return None

    def find_subject(self) -> models.Model | None:
        model = apps.get_model(self.subject_type)
        return model._default_manager.filter(pk=self.subject_id).first()

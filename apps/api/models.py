from django.db import models
from django.utils import timezone

from apps.accounts.models import Membership


class Token(models.Model):
    """Acts as its membership does today. Only its hash is kept, and revoking it deletes it."""

    project_path = "membership__project"

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    secret_hash = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)  # of the secret, to tell which one a script holds
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    # A day and not a time, so that a sorting line does not wait for the write lock on each call.
    last_used_on = models.DateField(null=True, blank=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

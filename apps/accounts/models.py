from typing import Any, ClassVar, NoReturn

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.permissions import GRANTS, Can, Role
from apps.accounts.topics import topic_of


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> User:
        return self.get(username=User.normalize_username(username or ""))


class User(AbstractBaseUser):
    username = models.CharField(
        max_length=150,
        unique=True,
        validators=[UnicodeUsernameValidator()],
        error_messages={"unique": "That username is taken."},
    )
    name = models.CharField("full name", max_length=150, blank=True)
    email = models.EmailField(blank=True)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"

    def __str__(self) -> str:
        return self.name or self.username

    @classmethod
    def normalize_username(cls, username: Any) -> Any:
        # Tablets capitalise the first letter typed.
        return super().normalize_username(username).lower()

    def can(self, permission: Can, project: Project) -> bool:
        membership = self.memberships.filter(project=project).first()
        return membership is not None and membership.can(permission)


class Project(models.Model):
    name = models.CharField(max_length=100)
    simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("catalog:batches", args=[self.pk])


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint("project", "user", name="one_role_per_project")]

    def __str__(self) -> str:
        return f"{self.user}, {self.get_role_display()}"

    def can(self, permission: Can) -> bool:
        return permission in GRANTS[self.role]


class DeactivatedMember(models.Model):
    """Kept apart from memberships, so that no query can take it for one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="deactivated_members")
    user = models.ForeignKey(User, models.CASCADE, related_name="deactivations")
    role = models.CharField(max_length=20, choices=Role)
    deactivated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("project", "user", name="deactivated_once")]

    def __str__(self) -> str:
        return f"{self.user}, deactivated"


class OneTimeLink(models.Model):
    """Only the hash of its token is kept, so a copy of the database opens no doors."""

    class Purpose(models.TextChoices):
        FIRST_START = "first_start"
        RESET = "reset"
        INVITATION = "invitation"

    token_hash = models.CharField(max_length=64, unique=True)
    purpose = models.CharField(max_length=20, choices=Purpose)
    expires_at = models.DateTimeField()
    # Empty for a link printed on the server's console.
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    role = models.CharField(max_length=20, choices=Role, blank=True)
    invitee = models.CharField(max_length=150, blank=True)
    email = models.EmailField(blank=True)  # the invitee's

    def __str__(self) -> str:
        return f"{self.purpose} link"


class SignInAttempt(models.Model):
    """One that failed or is under way, counted against one allowance. See `throttling`."""

    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"attempt at {self.at}"


class AppendOnly(models.QuerySet["AuditEvent"]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise TypeError("the audit trail is append-only")

    def delete(self) -> NoReturn:
        raise TypeError("the audit trail is append-only")


class AuditEvent(models.Model):
    at = models.DateTimeField(default=timezone.now)
    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="audit_events")
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=60)
    summary = models.TextField()
    subject_type = models.CharField(max_length=60)
    subject_id = models.BigIntegerField()
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    objects = AppendOnly.as_manager()

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["subject_type", "subject_id"])]

    def __str__(self) -> str:
        return self.summary

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("the audit trail is append-only")
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("the audit trail is append-only")

    @property
    def topic(self) -> str:
        return topic_of(self.action)

    @property
    def changes(self) -> list[tuple[str, list[Any]]]:
        """Each changed field with its old and new value, fit to be shown."""
        return [
            (name, ["empty" if value in (None, "") else value for value in values])
            for name, values in self.details.get("changes", {}).items()
        ]

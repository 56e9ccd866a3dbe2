"""Who changed what. Write to the trail in the same transaction as the change."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model

from apps.accounts.access import project_of
from apps.accounts.models import AuditEvent, User
from brixel.errors import InputError


def record(by: User | None, action: str, subject: Model, summary: str, **details: Any) -> None:
    """`action` is for programs ("batch.changed") and `summary` for people.

    An event about a user is written to each of that user's projects.
    """
    project_ids: list[int | None]
    if isinstance(subject, User):
        project_ids = [member.project_id for member in subject.memberships.all()]
    else:
        project_ids = [project_of(subject).pk]
    for project_id in project_ids or [None]:
        AuditEvent.objects.create(
            project_id=project_id,
            actor=by,
            action=action,
            summary=summary,
            subject_type=subject._meta.label_lower,
            subject_id=subject.pk,
            details=details,
        )


def validate(row: Model) -> None:
    try:
        row.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error


@transaction.atomic
def save_audited[M: Model](row: M, by: User | None) -> M:
    """Validate and save a new or edited row, and record how it differs from the stored one."""
    validate(row)
    stored = type(row)._default_manager.filter(pk=row.pk).first()
    row.save()
    kind, noun = row._meta.model_name, row._meta.verbose_name
    if stored is None:
        record(by, f"{kind}.created", row, f"Added {noun} {row}")
    elif changes := _changes(stored, row):
        record(by, f"{kind}.changed", row, f"Changed {noun} {row}", changes=changes)
    return row


def _changes(before: Model, after: Model) -> dict[str, list[Any]]:
    changes: dict[str, list[Any]] = {}
    for field in after._meta.concrete_fields:
        old, new = field.value_from_object(before), field.value_from_object(after)
        if isinstance(old, dict):
            changes |= {key: [old.get(key), new.get(key)] for key in old | new}
        else:
            changes[str(field.verbose_name)] = [old, new]
    return {name: [old, new] for name, (old, new) in changes.items() if old != new}

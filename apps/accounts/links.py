"""One-time links: the first start, a new password and invitations. Each is returned as a path."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.accounts import audit, services
from apps.accounts.models import Membership, OneTimeLink, Project, User
from apps.accounts.permissions import Can, Role
from brixel.errors import InputError

Purpose = OneTimeLink.Purpose

LIFETIME = {
    Purpose.FIRST_START: timedelta(days=1),
    Purpose.RESET: timedelta(days=1),
    Purpose.INVITATION: timedelta(days=7),
}


@transaction.atomic
def first_start_link() -> str | None:
    """None once there is an account. A new link replaces earlier ones."""
    OneTimeLink.objects.filter(purpose=Purpose.FIRST_START).delete()
    return None if User.objects.exists() else _issue(Purpose.FIRST_START)


def reset_link_from_console(username: str) -> str:
    try:
        user = User.objects.get_by_natural_key(username)
    except User.DoesNotExist:
        raise InputError(f"there is no user {username!r}") from None
    return _reset_link(user, by=None)


def reset_link_from_admin(user: User, by: User) -> str:
    if not _answers_for(by, user):
        raise InputError(
            f"{user} also belongs to a project in which you are not an admin. Whoever runs the "
            f"server can print a link with: brixel reset-password {user.username}"
        )
    return _reset_link(user, by)


@transaction.atomic
def invitation_link(project: Project, invitee: str, role: str, by: User, email: str = "") -> str:
    summary = f"Invited {invitee} as {Role(role).label}"
    audit.record(by, "invitation.created", project, summary)
    return _issue(
        Purpose.INVITATION, issued_by=by, project=project, role=role, invitee=invitee, email=email
    )


def open_invitations(project: Project) -> QuerySet[OneTimeLink]:
    return OneTimeLink.objects.filter(
        project=project,
        expires_at__gt=timezone.now(),
        issued_by__in=project.memberships.filter(role=Role.ADMIN).values("user"),
    ).order_by("pk")


@transaction.atomic
def withdraw_invitation(link: OneTimeLink, by: User) -> None:
    audit.record(by, "invitation.withdrawn", link, f"Withdrew the invitation of {link.invitee}")
    link.delete()


def find(token: str, purpose: Purpose) -> OneTimeLink | None:
    link = OneTimeLink.objects.filter(
        token_hash=_hash(token), purpose=purpose, expires_at__gt=timezone.now()
    ).first()
    return link if link and _still_warranted(link) else None


def spend(link: OneTimeLink) -> None:
    """Call first, inside the transaction that acts on the link."""
    deleted, _ = OneTimeLink.objects.filter(pk=link.pk).delete()
    if not deleted or not _still_warranted(link):
        raise InputError("This link no longer works.")


@transaction.atomic
def accept_invitation(link: OneTimeLink, user: User) -> Membership:
    assert link.project is not None
    spend(link)
    return services.add_member(link.project, user, link.role, by=link.issued_by)


@transaction.atomic
def reset_password(link: OneTimeLink, password: str) -> None:
    assert link.user is not None
    spend(link)
    services.set_password(link.user, password)


@transaction.atomic
def _reset_link(user: User, by: User | None) -> str:
    OneTimeLink.objects.filter(user=user).delete()
    audit.record(by, "user.reset_link", user, f"Made a password link for {user.username}")
    return _issue(Purpose.RESET, issued_by=by, user=user)


def _still_warranted(link: OneTimeLink) -> bool:
    """Whether the link could be issued now. Roles and memberships may have changed since."""
    if link.purpose == Purpose.FIRST_START:
        return not User.objects.exists()
    if link.issued_by is None:
        return True
    if link.user is not None:
        return _answers_for(link.issued_by, link.user)
    return link.project is not None and link.issued_by.can(Can.MANAGE_MEMBERS, link.project)


def _answers_for(admin: User, user: User) -> bool:
    """Whoever sets a password can enter the account, so must already rule all that it reaches."""
    projects = Project.objects.filter(
        Q(memberships__user=user) | Q(deactivated_members__user=user)
    ).distinct()
    return bool(projects) and all(admin.can(Can.MANAGE_MEMBERS, project) for project in projects)


def _issue(purpose: Purpose, **fields: Any) -> str:
    token = secrets.token_urlsafe(32)
    expires_at = timezone.now() + LIFETIME[purpose]
    OneTimeLink.objects.create(
        token_hash=_hash(token), purpose=purpose, expires_at=expires_at, **fields
    )
    return reverse(f"accounts:{purpose.value}", args=[token])


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()

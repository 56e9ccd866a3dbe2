"""Accounts and the members of a project."""

from django.db import transaction

from apps.accounts import audit
from apps.accounts.models import Membership, OneTimeLink, Project, User
from apps.accounts.permissions import Role
from brixel.errors import InputError


def create_user(username: str, password: str, name: str = "") -> User:
    user = User(username=username, name=name)
    user.set_password(password)
    audit.validate(user)
    user.save()
    return user


@transaction.atomic
def set_password(user: User, password: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    OneTimeLink.objects.filter(user=user).delete()
    audit.record(user, "user.password_set", user, "Set a new password")


@transaction.atomic
def add_member(project: Project, user: User, role: str, by: User | None) -> Membership:
    if project.memberships.filter(user=user).exists():
        raise InputError(f"{user} is already a member of {project}.")
    member = Membership.objects.create(project=project, user=user, role=Role(role))
    summary = f"Added {user.username} as {member.get_role_display()}"
    audit.record(by, "member.added", member, summary, username=user.username, role=role)
    return member


@transaction.atomic
def change_role(member: Membership, role: str, by: User) -> None:
    if role != Role.ADMIN:
        _keep_an_admin(member)
    before = member.role
    member.role = Role(role)
    member.save(update_fields=["role"])
    summary = f"Made {member.user.username} {member.get_role_display()}"
    audit.record(by, "member.changed", member, summary, changes={"role": [before, role]})


@transaction.atomic
def remove_member(member: Membership, by: User) -> None:
    _keep_an_admin(member)
    audit.record(by, "member.removed", member, f"Removed {member.user.username}")
    member.delete()


def _keep_an_admin(leaving: Membership) -> None:
    # Locked, or two admins could each remove the other at once.
    admins = leaving.project.memberships.select_for_update().filter(
        role=Role.ADMIN, user__is_active=True
    )
    if list(admins) == [leaving]:
        raise InputError(f"{leaving.user} is the only admin. Make someone else an admin first.")

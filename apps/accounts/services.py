"""Accounts and the members of a project."""

from django.db import transaction

from apps.accounts import audit
from apps.accounts.models import DeactivatedMember, Membership, OneTimeLink, Project, User
from apps.accounts.permissions import Role
from brixel.errors import InputError


def create_user(username: str, password: str, name: str = "", email: str = "") -> User:
    user = User(username=username, name=name, email=email)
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
    if project.deactivated_members.filter(user=user).exists():
        raise InputError(f"{user} was deactivated in {project}. An admin can reactivate them.")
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
def deactivate(member: Membership, by: User) -> DeactivatedMember:
    """Ends access to this project at once. The account and its other projects are untouched."""
    _keep_an_admin(member)
    audit.record(by, "member.deactivated", member, f"Deactivated {member.user.username}")
    if not member.delete()[0]:
        raise InputError(f"{member.user} is no longer a member.")
    return member.project.deactivated_members.create(user=member.user, role=member.role)


@transaction.atomic
def reactivate(former: DeactivatedMember, by: User) -> Membership:
    if not former.delete()[0]:
        raise InputError(f"{former.user} is no longer deactivated.")
    member = former.project.memberships.create(user=former.user, role=former.role)
    summary = f"Reactivated {member.user.username} as {member.get_role_display()}"
    audit.record(by, "member.reactivated", member, summary)
    return member


@transaction.atomic
def remove_member(member: Membership | DeactivatedMember, by: User) -> None:
    if isinstance(member, Membership):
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

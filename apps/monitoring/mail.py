"""Drift alerts by email."""

from django.conf import settings
from django.template.loader import render_to_string

from apps.accounts import mail
from apps.accounts.models import Project, User
from apps.accounts.permissions import Can
from apps.monitoring.models import DriftReport

SUBJECT_CHARACTERS = 200


def recipients(project: Project) -> list[User]:
    """The members who can acknowledge an alert and have an address; none without a mail server."""
    if not mail.is_configured():
        return []
    members = project.memberships.filter(user__is_active=True).exclude(user__email="")
    return [member.user for member in members.select_related("user") if member.can(Can.REVIEW)]


def send_alert(report: DriftReport, user_id: int) -> None:
    """Someone who has left the project since the alert was raised gets nothing."""
    project = report.batch.project
    subject = f"Drift{' (simulated)' * project.simulated}: {report.version} on {report.batch}"
    context = {"report": report, "project": project, "address": settings.SITE_ADDRESS}
    text = render_to_string("monitoring/alert.txt", context)
    for user in recipients(project):
        if user.pk == user_id:
            mail.send(user.email, subject[:SUBJECT_CHARACTERS], text)

"""Drift alerts by email."""

import smtplib

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

from apps.accounts.models import Project, User
from apps.accounts.permissions import Can
from apps.monitoring.models import DriftReport
from brixel.errors import InputError

SUBJECT_CHARACTERS = 200


def recipients(project: Project) -> list[User]:
    """The members who can acknowledge an alert, and have given an address."""
    members = project.memberships.filter(user__is_active=True).exclude(user__email="")
    return [member.user for member in members.select_related("user") if member.can(Can.REVIEW)]


def send_alert(report: DriftReport) -> None:
    project = report.batch.project
    mark = " (simulated)" if project.simulated else ""
    # A line break in a name would end the header.
    subject = " ".join(f"Drift{mark}: {report.version} on {report.batch}".split())
    context = {"report": report, "project": project, "address": settings.SITE_ADDRESS}
    body = render_to_string("monitoring/alert.txt", context)
    try:
        send_mail(subject[:SUBJECT_CHARACTERS], body, None, [u.email for u in recipients(project)])
    except (smtplib.SMTPException, OSError) as error:
        raise InputError(
            f"The alert could not be mailed ({error}). Check BRIXEL_EMAIL_URL, then retry."
        ) from error

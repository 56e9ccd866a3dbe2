import json

from django.http import HttpResponseBase
from django.shortcuts import render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.forms import TrailForm
from apps.accounts.models import AuditEvent, Project
from apps.accounts.permissions import Can
from apps.pages import exports
from apps.pages.paging import page_of

COLUMNS = ["when", "who", "topic", "action", "what", "subject", "subject_id", "details"]


@requires(Can.READ_AUDIT, Project)
def audit_trail(request: MemberRequest, project: Project) -> HttpResponseBase:
    filters = TrailForm(request.GET, project)
    events = filters.select(project.audit_events.select_related("actor"))
    if exports.is_wanted(request):
        name = exports.name_in(project, "audit trail")
        return exports.download(request, name, COLUMNS, map(_cells, events.iterator()))
    context = {"filters": filters, "page": page_of(request, events)}
    return render(request, "accounts/audit.html", context)


def _cells(event: AuditEvent) -> list[object]:
    return [
        event.at,
        event.actor and event.actor.username,
        event.topic,
        event.action,
        event.summary,
        event.subject_type,
        event.subject_id,
        json.dumps(event.details, ensure_ascii=False) if event.details else "",
    ]

"""What the layout shows around every page."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse

from apps.accounts.models import Membership
from apps.accounts.permissions import GRANTS, Can


class Section(NamedTuple):
    label: str
    route: str  # takes the project's id
    permission: Can = Can.READ


NAVIGATION = {
    "": [Section("Home", "reports:home")],
    "Harvest": [
        Section("Batches", "catalog:batches"),
        Section("Genotypes", "reports:rankings"),
        Section("Lots", "reports:lots"),
    ],
    "Calibration": [
        Section("Studies", "studies:list"),
        Section("Models", "registry:versions"),
        Section("Drift", "monitoring:timeline"),
    ],
    "Project": [
        Section("Jobs", "jobs:list"),
        Section("Instruments", "catalog:instruments"),
        Section("Traits", "catalog:traits"),
        Section("Specifications", "reports:specifications"),
        Section("API tokens", "tokens:list"),
        Section("Members", "accounts:members", Can.MANAGE_MEMBERS),
        Section("Audit trail", "accounts:audit", Can.READ_AUDIT),
    ],
}


def current_membership(request: HttpRequest) -> Membership | None:
    """In the project of this page or, where it has none, in the one last visited."""
    if membership := getattr(request, "membership", None):
        # A fragment polled in a background tab is no visit.
        is_visit = "HX-Request" not in request.headers
        if is_visit and request.session.get("project") != membership.project_id:
            request.session["project"] = membership.project_id
        return membership
    own = Membership.objects.filter(user=request.user.pk).order_by("pk")
    return own.filter(project=request.session.get("project")).first() or own.first()


def layout(request: HttpRequest) -> dict[str, Any]:
    """Gives templates `project`, `membership` and `can`, as in `{% if can.upload %}`."""
    user = getattr(request, "user", None)  # missing if the request was refused early
    membership = current_membership(request) if user and user.is_authenticated else None
    if membership is None:
        return {}
    return {
        "project": membership.project,
        "membership": membership,
        "can": dict.fromkeys(GRANTS[membership.role], True),
        "own_memberships": Membership.objects.filter(user=membership.user_id)
        .select_related("project")
        .order_by("project__name"),
        "navigation": {
            heading: [
                (section.label, reverse(section.route, args=[membership.project_id]))
                for section in sections
                if membership.can(section.permission)
            ]
            for heading, sections in NAVIGATION.items()
        },
    }

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.views.decorators.http import require_POST

from apps.accounts import links, mail, services
from apps.accounts.access import MemberRequest, requires
from apps.accounts.forms import InvitationForm, RoleForm
from apps.accounts.models import DeactivatedMember, Membership, OneTimeLink, Project
from apps.accounts.permissions import Can, Role
from apps.pages import exports
from apps.pages.forms import errors_as_messages, posted

COLUMNS = ["name", "username", "email", "role", "state", "last_sign_in"]


@requires(Can.MANAGE_MEMBERS, Project)
def members(request: MemberRequest, project: Project) -> HttpResponseBase:
    if exports.is_wanted(request):
        return exports.download(
            request, exports.name_in(project, "members"), COLUMNS, _rows(project)
        )
    form = InvitationForm(posted(request))
    if form.is_valid():
        path = links.invitation_link(project, by=request.user, **form.cleaned_data)
        title = f"Invitation for {form.cleaned_data['invitee']}"
        address = form.cleaned_data.get("email", "")
        opening = f"{request.user} invites you to {project} on Brixel."
        return _show_link(request, title, path, links.Purpose.INVITATION, address, opening)
    context = {
        "form": form,
        "members": project.memberships.select_related("user").order_by("user__username"),
        "deactivated": project.deactivated_members.select_related("user").order_by(
            "user__username"
        ),
        "invitations": links.open_invitations(project),
        "roles": Role.choices,
    }
    return render(request, "accounts/members.html", context)


@requires(Can.MANAGE_MEMBERS, Membership)
@require_POST
def change_role(request: MemberRequest, member: Membership) -> HttpResponse:
    form = RoleForm(request.POST)
    if form.is_valid() and form.cleaned_data["role"] != member.role:
        with errors_as_messages(request):
            services.change_role(member, form.cleaned_data["role"], request.user)
            messages.success(request, f"{member.user} is now {member.get_role_display()}.")
    return _back_to_members(request)


@requires(Can.MANAGE_MEMBERS, Membership)
@require_POST
def deactivate(request: MemberRequest, member: Membership) -> HttpResponse:
    with errors_as_messages(request):
        services.deactivate(member, request.user)
        messages.success(request, f"{member.user} can no longer open {request.project}.")
    return _back_to_members(request)


@requires(Can.MANAGE_MEMBERS, DeactivatedMember)
@require_POST
def reactivate(request: MemberRequest, former: DeactivatedMember) -> HttpResponse:
    with errors_as_messages(request):
        member = services.reactivate(former, request.user)
        messages.success(request, f"{member.user} is back as {member.get_role_display()}.")
    return _back_to_members(request)


@requires(Can.MANAGE_MEMBERS, DeactivatedMember)
@require_POST
def remove(request: MemberRequest, member: DeactivatedMember) -> HttpResponse:
    with errors_as_messages(request):
        services.remove_member(member, request.user)
        messages.success(request, f"{member.user} is no longer a member of {request.project}.")
    return _back_to_members(request)


@requires(Can.MANAGE_MEMBERS, Membership)
@require_POST
def password_link(request: MemberRequest, member: Membership) -> HttpResponse:
    with errors_as_messages(request):
        path = links.reset_link_from_admin(member.user, request.user)
        title = f"Password link for {member.user}"
        opening = f"{request.user} made you a link to choose a new password for Brixel."
        return _show_link(request, title, path, links.Purpose.RESET, member.user.email, opening)
    return _back_to_members(request)


@requires(Can.MANAGE_MEMBERS, OneTimeLink)
@require_POST
def withdraw(request: MemberRequest, link: OneTimeLink) -> HttpResponse:
    links.withdraw_invitation(link, request.user)
    return _back_to_members(request)


def _rows(project: Project) -> Iterator[list[object]]:
    states: dict[str, Any] = {
        "active": project.memberships,
        "deactivated": project.deactivated_members,
    }
    for state, own in states.items():
        for member in own.select_related("user").order_by("user__username"):
            user = member.user
            yield [user.name, user.username, user.email, member.role, state, user.last_login]
    for link in links.open_invitations(project):
        yield [link.invitee, "", link.email, link.role, "invited", None]


def _back_to_members(request: MemberRequest) -> HttpResponse:
    if request.user.can(Can.MANAGE_MEMBERS, request.project):
        return redirect("accounts:members", request.project.pk)
    return redirect("accounts:home")


def _show_link(
    request: MemberRequest,
    title: str,
    path: str,
    purpose: links.Purpose,
    address: str,
    opening: str,
) -> HttpResponse:
    url = request.build_absolute_uri(path)
    if _is_local(url) and settings.SITE_ADDRESS:
        url = settings.SITE_ADDRESS + path  # "localhost" would lead a colleague to their own PC
    days = links.LIFETIME[purpose].days
    context = {"title": title, "url": url, "days": days, "is_local": _is_local(url)}
    if address and mail.is_configured():
        text = render_to_string("accounts/mail.txt", context | {"opening": opening})
        with errors_as_messages(request):
            mail.send(address, f"Brixel: {title}", text)
            messages.success(request, f"Mailed to {address}.")
    response = render(request, "accounts/link.html", context)
    add_never_cache_headers(response)
    return response


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")

"""The page on which members make and revoke their tokens."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.api import tokens
from apps.api.models import Token
from apps.pages import exports
from apps.pages.paging import page_of

EXPORTED = {"owner": "membership__user__username"} | {
    name: name for name in ("name", "ending", "created_at", "last_used_on", "expires_at")
}


class TokenForm(forms.Form):
    name = forms.CharField(
        label="What is it for?", max_length=100, help_text="Such as “Sorting line 2”."
    )
    days = forms.TypedChoiceField(
        label="It works",
        choices={0: "Until it is revoked", 7: "For a week", 90: "For 90 days", 365: "For a year"},
        coerce=int,
    )


@requires(Can.READ, Project)
def token_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    form = TokenForm(request.POST or None)
    if form.is_valid():
        secret = tokens.issue(request.membership, **form.cleaned_data)
        context = {"secret": secret, "name": form.cleaned_data["name"]}
        response = render(request, "api/secret.html", context)
        add_never_cache_headers(response)
        return response
    rows = Token.objects.filter(membership__project=project).select_related("membership__user")
    if not request.membership.can(Can.MANAGE_MEMBERS):
        rows = rows.filter(membership=request.membership)
    if exports.is_wanted(request):
        table = rows.values_list(*EXPORTED.values())
        return exports.download(request, "API tokens", list(EXPORTED), table)
    return render(request, "api/tokens.html", {"form": form, "page": page_of(request, rows)})


@requires(Can.READ, Token)
def revoke(request: MemberRequest, token: Token) -> HttpResponse:
    if token.membership != request.membership and not request.membership.can(Can.MANAGE_MEMBERS):
        raise PermissionDenied
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    tokens.revoke(token, request.user)
    messages.success(request, f"Revoked “{token}”.")
    return redirect("tokens:list", request.project.pk)

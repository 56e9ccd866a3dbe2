"""The ways into an account."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.contrib.auth import login, logout, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import transaction
from django.forms import Form
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from apps.accounts import audit, links, services, throttling
from apps.accounts.access import UserRequest, View
from apps.accounts.forms import AccountForm, DetailsForm, ProjectForm, SignInForm
from apps.accounts.models import OneTimeLink, User
from apps.accounts.views.projects import start_project_from
from apps.pages.forms import errors_on, form_page, posted


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return _known_to(form.get_user(), super().form_valid(form))

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "throttled"):
            response.status_code = 429
        return response


def _known_to(user: User, response: HttpResponse) -> HttpResponse:
    throttling.remember_browser(response, user)
    return response


def opened_by_link(purpose: links.Purpose) -> Callable[[View], View]:
    """Only a POST spends a link, so a chat program's preview of it does no harm."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, token: str) -> HttpResponseBase:
            if link := links.find(token, purpose):
                return view(request, link)
            return render(request, "accounts/dead_link.html", status=410)

        return login_not_required(never_cache(guarded))

    return decorate


@opened_by_link(links.Purpose.FIRST_START)
def first_start(request: HttpRequest, link: OneTimeLink) -> HttpResponse:
    account_form, project_form = AccountForm(posted(request)), ProjectForm(posted(request))
    if account_form.is_valid() and project_form.is_valid():
        with errors_on(account_form), transaction.atomic():
            links.spend(link)
            admin = services.create_user(**account_form.account())
            project = start_project_from(project_form, admin)
            login(request, admin)
            return _known_to(admin, redirect("reports:home", project.pk))
    context = {"account_form": account_form, "project_form": project_form}
    return render(request, "accounts/first_start.html", context)


@opened_by_link(links.Purpose.INVITATION)
def invitation(request: HttpRequest, link: OneTimeLink) -> HttpResponse:
    account = AccountForm(posted(request))
    user = request.user if request.user.is_authenticated else None
    form = Form(posted(request)) if user else account
    if form.is_valid():
        with errors_on(form), transaction.atomic():
            joining = user or services.create_user(**account.account(), email=link.email)
            member = links.accept_invitation(link, joining)
            login(request, member.user)
            return _known_to(member.user, redirect("reports:home", member.project_id))
    return render(request, "accounts/invitation.html", {"form": form, "link": link})


@opened_by_link(links.Purpose.RESET)
def reset(request: HttpRequest, link: OneTimeLink) -> HttpResponse:
    assert link.user is not None
    form = SetPasswordForm(link.user, posted(request))
    if form.is_valid():
        with errors_on(form):
            links.reset_password(link, form.cleaned_data["new_password1"])
            if request.user == link.user:
                logout(request)  # or the next page would end the session, and lose the message
            messages.success(request, "Your password is set. Sign in with it.")
            return _known_to(link.user, redirect("accounts:sign_in"))
    return render(request, "accounts/reset.html", {"form": form, "link": link})


def change_password(request: UserRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, posted(request))
    if form.is_valid():
        services.set_password(request.user, form.cleaned_data["new_password1"])
        update_session_auth_hash(request, request.user)
        messages.success(request, "Your password is changed.")
        return redirect("accounts:home")
    return form_page(request, form, "Change password", back="/")


def change_details(request: UserRequest) -> HttpResponse:
    # A copy, so that the page around a refused form still shows the stored name.
    form = DetailsForm(posted(request), instance=User.objects.get(pk=request.user.pk))
    if form.is_valid():
        with errors_on(form):
            audit.save_audited(form.instance, request.user)
            messages.success(request, "Your details are saved.")
            return redirect("accounts:home")
    return form_page(request, form, "Your details", back="/")

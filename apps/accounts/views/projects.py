from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import MemberRequest, UserRequest, requires
from apps.accounts.forms import ProjectForm
from apps.accounts.models import Project, User
from apps.accounts.permissions import Can
from apps.catalog.models import Instrument
from apps.catalog.services import save_instrument, start_project
from apps.pages.forms import errors_on, form_page, posted
from apps.pages.navigation import current_membership


def home(request: UserRequest) -> HttpResponse:
    if membership := current_membership(request):
        return redirect("reports:home", membership.project_id)
    return render(request, "accounts/no_project.html")


@requires(Can.MANAGE_MEMBERS, Project)
def new_project(request: MemberRequest, project: Project) -> HttpResponse:
    form = ProjectForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            return redirect("reports:home", start_project_from(form, request.user).pk)
    return form_page(request, form, "New project", back=project, submit="Create project")


@transaction.atomic
def start_project_from(form: ProjectForm, admin: User) -> Project:
    typed = form.cleaned_data
    project = start_project(typed["project"], admin)
    save_instrument(
        Instrument(project=project, name=typed["instrument"], kind=typed["kind"]), admin
    )
    return project

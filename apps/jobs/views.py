from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.jobs import services
from apps.jobs.models import ACTIVE, Job
from apps.pages.paging import page_of


def _permission_of(job: Job) -> Can:
    return Can(job.permission)


@requires(Can.READ, Project)
def job_list(request: MemberRequest, project: Project) -> HttpResponse:
    context = {
        "page": page_of(request, project.jobs.select_related("created_by")),
        "any_active": project.jobs.filter(state__in=ACTIVE).exists(),
    }
    return render(request, "jobs/list.html", context)


@requires(Can.READ, Job)
def job_page(request: MemberRequest, job: Job) -> HttpResponse:
    return render(request, "jobs/job.html", {"job": job, "subject": job.find_subject()})


@requires(Can.READ, Job)
def progress(request: MemberRequest, job: Job) -> HttpResponse:
    if not job.is_active:
        return HttpResponseClientRefresh()
    return render(request, "jobs/progress.html", {"job": job})


@requires(_permission_of, Job)
@require_POST
def cancel(request: MemberRequest, job: Job) -> HttpResponse:
    services.cancel(job, request.user)
    return _reload(request, job)


@requires(_permission_of, Job)
@require_POST
def retry(request: MemberRequest, job: Job) -> HttpResponse:
    services.retry(job, request.user)
    return _reload(request, job)


def _reload(request: MemberRequest, job: Job) -> HttpResponse:
    return HttpResponseClientRefresh() if "HX-Request" in request.headers else redirect(job)

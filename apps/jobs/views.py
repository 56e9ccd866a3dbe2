from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.jobs import services
from apps.jobs.models import ACTIVE, Job
from apps.pages import exports
from apps.pages.paging import page_of

HEADER = ["Job", "Title", "State", "Error", "Asked by", "Asked at", "Took (s)", "Attempts"]


def _row(job: Job) -> list[object]:
    outcome = [job.pk, job.title, job.get_state_display(), job.error]
    return [*outcome, job.created_by or "The server", job.created_at, job.seconds, job.attempt]


def _permission_of(job: Job) -> Can:
    return Can(job.permission)


@requires(Can.READ, Project)
def job_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    jobs = project.jobs.select_related("created_by")
    if exports.is_wanted(request):
        return exports.download(request, f"{project} jobs", HEADER, map(_row, jobs.iterator()))
    context = {
        "page": page_of(request, jobs),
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

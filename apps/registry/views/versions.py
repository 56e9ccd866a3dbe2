from datetime import datetime, time

from django.db.models import Max, Q
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.files.responses import download
from apps.pages import exports
from apps.pages.forms import errors_on, form_page, posted
from apps.pages.paging import page_of
from apps.registry import tables
from apps.registry.forms import DayForm, ImportForm
from apps.registry.importing import import_model
from apps.registry.models import Comparison, ModelVersion, State, StateChange
from apps.registry.services import live_between, roll_back_target

COMPARISONS_SHOWN = 10


@requires(Can.READ, Project)
def version_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    versions = project.model_versions.select_related("trait", "instrument")
    if exports.is_wanted(request):
        return exports.download(request, f"Models {project}", *tables.versions_table(versions))
    context = {
        "live": versions.filter(state=State.PRODUCTION).order_by("crop", "trait", "instrument"),
        "page": page_of(request, versions.exclude(state=State.PRODUCTION)),
    }
    return render(request, "registry/versions.html", context)


@requires(Can.READ, ModelVersion)
def card(request: MemberRequest, version: ModelVersion) -> HttpResponseBase:
    comparisons = Comparison.objects.filter(Q(first=version) | Q(second=version))
    touched = version.project.batches.filter(
        runs__version=version, runs__predicted_at__isnull=False
    ).annotate(predicted_at=Max("runs__predicted_at"))
    touched = touched.order_by("-harvest_date", "-pk")
    if exports.is_wanted(request):
        if request.GET.get("table") == "decisions":
            name, table = "Decisions", tables.changes_table(version.changes.all())
        else:
            name, table = "Batches", tables.predicted_table(version, touched)
        return exports.download(request, f"{name} {version}", *table)
    context = {
        "version": version,
        "changes": version.changes.select_related("by"),
        "children": version.children.select_related("trait"),
        "earlier": roll_back_target(version),
        "has_rivals": version.family().count() > 1,
        "comparisons": comparisons.defer("result").select_related("first__trait", "second")[
            :COMPARISONS_SHOWN
        ],
        "page": page_of(request, touched),
    }
    return render(request, "registry/version.html", context)


@requires(Can.READ, Project)
def history(request: MemberRequest, project: Project) -> HttpResponseBase:
    form = DayForm({"on": request.GET.get("on", timezone.localdate())})
    changes = StateChange.objects.filter(version__project=project)
    context = {
        "form": form,
        "page": page_of(request, changes.select_related("version__trait", "by")),
    }
    if form.is_valid():
        day, zone = form.cleaned_data["on"], timezone.get_current_timezone()
        live = live_between(
            project, *(datetime.combine(day, t, zone) for t in (time.min, time.max))
        )
        live = live.select_related("version__trait", "version__instrument")
        if exports.is_wanted(request) and request.GET.get("table") == "live":
            return exports.download(request, f"In production on {day}", *tables.live_table(live))
        context |= {"day": day, "live": live, "live_url": f"{request.path}?table=live&on={day}"}
    if exports.is_wanted(request):
        return exports.download(request, "Model history", *tables.changes_table(changes))
    return render(request, "registry/history.html", context)


@requires(Can.READ, ModelVersion)
def export(request: MemberRequest, version: ModelVersion) -> FileResponse:
    return download(version.file, f"{version.crop}-{version.trait.key}-v{version.number}.brixel")


@requires(Can.RUN_STUDIES, Project)
def import_file(request: MemberRequest, project: Project) -> HttpResponse:
    form = ImportForm(posted(request), request.FILES, project)
    if form.is_valid():
        stated = form.cleaned_data
        with errors_on(form):
            upload = stated.pop("file")
            return redirect(import_model(upload, upload.name, by=request.user, **stated))
    back = reverse("registry:versions", args=[project.pk])
    return form_page(request, form, "Import a model", back=back, submit="Import", section="Models")

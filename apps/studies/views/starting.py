"""Everything that sets a study's jobs going."""

from typing import Any

from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.acquisitions.models import Acquisition
from apps.catalog.models import Instrument
from apps.pages.forms import errors_as_messages, errors_on, posted
from apps.studies import services
from apps.studies.forms import ExclusionForm, PlanForm, StudyForm
from apps.studies.models import Result
from brixel.errors import InputError

MOST_CORRECTIONS = 4


@requires(Can.RUN_STUDIES, Project)
def new_study(request: MemberRequest, project: Project) -> HttpResponse:
    """The query may name a `batch`, an `instrument` and `crop`, or a study to be `like`."""
    like = project.studies.filter(pk=_id(request.GET.get("like"))).first()
    subjects = _subjects(project)
    if not subjects:
        return render(request, "studies/new.html")
    instrument, crop = (like.instrument, like.crop) if like else _asked_for(request, subjects)
    form = StudyForm(posted(request), instrument, crop, like, "all" in request.GET)
    if column := request.GET.get("leave_out"):
        form.initial.update(split="leave-out", leave_out=column)
    if form.is_valid():
        with errors_on(form):
            batches, traits = list(form.cleaned_data["batches"]), form.cleaned_data["traits"]
            plan, options = form.plan(form.kept_exclusions()), form.map_options()
            return redirect(
                services.start_study(batches, instrument, traits, request.user, plan, **options)
            )
    context = {"form": form, "subjects": subjects, "crop": crop, "like": like}
    return render(request, "studies/new.html", context)


@requires(Can.RUN_STUDIES, Instrument)
@require_POST
def size(request: MemberRequest, instrument: Instrument) -> HttpResponse:
    form = PlanForm(request.POST, instrument)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        try:
            context |= _size(form)
        except InputError as error:
            context["error"] = str(error)
    else:
        context["error"] = " ".join(
            f"{form[name].label}: {e[0]}" for name, e in form.errors.items()
        )
    return render(request, "studies/size.html", context)


@requires(Can.RUN_STUDIES, Result)
@require_POST
def make_candidate(request: MemberRequest, result: Result) -> HttpResponse:
    with errors_as_messages(request):
        services.make_candidate(result, _id(request.POST.get("row")), request.user)
    return redirect(result)


@requires(Can.RUN_STUDIES, Result)
@require_POST
def exclude(request: MemberRequest, result: Result) -> HttpResponse:
    form = ExclusionForm(request.POST, result.suspects)
    if form.is_valid():
        rows, reason = form.cleaned_data["suspects"], form.cleaned_data["reason"]
        with errors_as_messages(request):
            study = services.exclude_suspects(result, rows, reason, request.user)
            return redirect(study.results.get(trait=result.trait))
    for errors in form.errors.values():
        messages.error(request, str(errors[0]))
    return redirect(result)


def _size(form: PlanForm) -> dict[str, Any]:
    plan = form.plan()
    if form.is_for_photos:
        from brixel.pipelines.photo_study import plan_for_photos

        return {"size": plan_for_photos(plan).size()}
    if not form.is_for_camera:
        return {"plan": plan, "size": plan.size()}
    from brixel.pipelines.imaging_study import plan_for_scans

    plan = plan_for_scans(plan)
    return {"plan": plan, "size": plan.size(MOST_CORRECTIONS), "corrections": MOST_CORRECTIONS}


def _subjects(project: Project) -> list[tuple[Instrument, str]]:
    """Each instrument with each crop that it has scanned, the latest first."""
    instruments = project.instruments.in_bulk()
    scans = Acquisition.objects.filter(batch__in=project.batches.all(), withdrawn_at=None)
    pairs = (
        scans.values_list("instrument", "batch__crop").annotate(last=Max("pk")).order_by("-last")
    )
    return [(instruments[pk], crop) for pk, crop, _ in pairs]


def _asked_for(
    request: MemberRequest, subjects: list[tuple[Instrument, str]]
) -> tuple[Instrument, str]:
    wanted = _id(request.GET.get("instrument")), request.GET.get("crop")
    scans = Acquisition.objects.in_use().filter(batch=_id(request.GET.get("batch")))
    wanted = scans.values_list("instrument", "batch__crop").last() or wanted
    return next((each for each in subjects if (each[0].pk, each[1]) == wanted), subjects[0])


def _id(text: str | None) -> int:
    """-1, which names nothing, unless it is a plausible id."""
    return int(text) if text and text.isdecimal() and len(text) < 10 else -1

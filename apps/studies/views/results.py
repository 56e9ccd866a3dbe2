from typing import Any

from django.db.models import OuterRef, Prefetch, Subquery
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.files.responses import picture
from apps.jobs.models import Job
from apps.pages import exports
from apps.pages.paging import page_of
from apps.predictions.forms import LimitsForm
from apps.registry.figures import MOST_POINTS
from apps.registry.views.waiting import job_cards
from apps.studies import figures, tables
from apps.studies.models import Preview, Result, Study
from apps.studies.wording import described, method_label, next_steps

LEADERS_SHOWN = 10


@requires(Can.READ, Project)
def study_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    jobs = Job.objects.filter(subject_type=Study._meta.label_lower, subject_id=OuterRef("pk"))
    results = Result.objects.defer("report").select_related("trait", "version__trait")
    studies = (
        project.studies.select_related("instrument", "created_by")
        .prefetch_related(Prefetch("results", results))
        .annotate(job_state=Subquery(jobs.values("state")[:1]))
    )
    if exports.is_wanted(request):
        rows = tables.study_rows(studies.iterator(500))
        return exports.download(
            request,
            exports.name_in(request.project, f"Studies of {project}"),
            tables.STUDY_COLUMNS,
            rows,
        )
    page = page_of(request, studies)
    labelled = [(study, method_label(study.plan)) for study in page]
    return render(request, "studies/list.html", {"page": page, "rows": labelled})


@requires(Can.READ, Study)
def study_page(request: MemberRequest, study: Study) -> HttpResponseBase:
    return _page(request, study.results.all()[0])


@requires(Can.READ, Result)
def result_page(request: MemberRequest, result: Result) -> HttpResponseBase:
    return _page(request, result)


@requires(Can.READ, Result)
def leaderboard(request: MemberRequest, result: Result) -> HttpResponse:
    page = page_of(request, tables.leaderboard_of(result) if result.report else [])
    return render(request, "studies/leaderboard.html", _about(result) | {"page": page})


@requires(Can.READ, Preview)
def preview(request: MemberRequest, preview: Preview) -> FileResponse:
    return picture(preview.picture)


def _page(request: MemberRequest, result: Result) -> HttpResponseBase:
    from brixel.pipelines.plan import SPLITS

    if exports.is_wanted(request):
        return _download(request, result)
    jobs = job_cards(result.study, result)
    if result.report is None:
        result.refresh_from_db()
    study, can = result.study, request.membership.can
    context = _about(result) | {
        "jobs": jobs,
        "results": study.results.defer("report").select_related("trait"),
        "method": method_label(study.plan),
        "split": SPLITS[study.plan["split"]],
        "exclusions": [described(each, study.noun) for each in study.plan["exclusions"]],
    }
    if report := result.report:
        rows = tables.leaderboard_of(result)
        earlier = Result.objects.filter(study=study.parent_id or 0, trait=result.trait)
        context |= {
            "steps": next_steps(result, can(Can.MANAGE_MODELS), can(Can.RUN_STUDIES)),
            "before": earlier.defer("report").exclude(version=None).first(),
            "leaders": [r for r in rows if r["row"] < LEADERS_SHOWN or r["version"]],
            "is_thinned": len(report["points"]["measured"]) > MOST_POINTS,
            "figures": {
                "predicted": figures.predicted_figure(report),
                "residuals": figures.residuals_figure(report),
                "components": figures.components_figure(report),
                "bands": figures.bands_figure(report),
                "scores": figures.scores_figure(report),
                "distances": figures.distances_figure(report),
            },
        }
        context |= _classes(request, result)
        if "imaging" in report:
            context |= _maps(request, result, rows)
    return render(request, "studies/study.html", context)


def _about(result: Result) -> dict[str, Any]:
    return {
        "result": result,
        "study": result.study,
        "report": result.report,
        "version": result.version,
        "trait": result.trait,
        "digits": result.trait.decimals + 1,
    }


def _classes(request: MemberRequest, result: Result) -> dict[str, Any]:
    if not (result.report and result.report.get("classes")):
        return {}
    form = LimitsForm(request.GET, result.report["classes"]["limits"])
    return {"limits": form, "classes": tables.classes_of(result.report, form.limits)}


def _download(request: MemberRequest, result: Result) -> HttpResponseBase:
    name = request.GET.get("table", "predictions")
    if not (records := tables.records_of(result, name, _classes(request, result).get("classes"))):
        raise Http404("This study has no such table.")
    header = list(records[0])
    rows = (map(record.get, header) for record in records)
    return exports.download(
        request,
        exports.name_in(request.project, f"{result.study} {result.trait} {name}"),
        header,
        rows,
    )


def _maps(request: MemberRequest, result: Result, leaders: list[dict[str, Any]]) -> dict[str, Any]:
    report: Any = result.report
    by_recipe = {(row["variant"], row["recipe"]): row for row in leaders}
    previews = dict(result.previews.values_list("row", "pk"))
    rows = [
        by_recipe[row["variant"], row["recipe"]] | row | {"preview": previews[number]}
        for number, row in enumerate(report["imaging"]["table"])
    ]
    figure = figures.reliability_figure(rows, report["unit"])
    return {"page": page_of(request, rows), "reliability_figure": figure}

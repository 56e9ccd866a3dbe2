from typing import Any

import numpy as np
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.accounts.access import MemberRequest, requires, visible
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.jobs.models import Job
from apps.pages import exports
from apps.pages.forms import errors_on, posted
from apps.pages.paging import page_of
from apps.predictions.colour_scale import colours, css_gradient
from apps.predictions.models import Map
from apps.registry.figures import titled
from apps.registry.views.waiting import job_cards
from apps.reports import linked_group
from apps.reports.figures import genotypes as figures
from apps.reports.forms import RankingForm
from apps.reports.linked_group import Row
from apps.reports.models import Ranking
from apps.reports.runs import withdrawn_models
from apps.reports.trials import start_ranking

MOST_SIDE_BY_SIDE, USUAL_SIDE_BY_SIDE = 6, 4
OTHER_GROUPS_SHOWN = 20
_CHOICES = ("trait", "crop", "season", "site", "source", "check_variety")


@requires(Can.READ, Project)
def ranking_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    jobs = Job.objects.filter(subject_type=Ranking._meta.label_lower, subject_id=OuterRef("pk"))
    rankings = (
        project.rankings.defer("result")
        .select_related("trait", "created_by")
        .prefetch_related("versions__trait")
        .annotate(job_state=Subquery(jobs.values("state")[:1]))
    )
    if exports.is_wanted(request):
        columns = ["id", *_CHOICES, "created_by", "created_at", "job_state"]
        rows = (
            [*(getattr(each, c) for c in columns), "; ".join(map(str, each.versions.all()))]
            for each in rankings
        )
        return exports.download(request, f"{project} rankings", [*columns, "models"], rows)
    return render(request, "reports/rankings.html", {"page": page_of(request, rankings)})


@requires(Can.PREDICT, Project)
def new_ranking(request: MemberRequest, project: Project) -> HttpResponse:
    """The address may suggest any choice, as “Rank again” does."""
    initial = {name: request.GET[name] for name in _CHOICES if name in request.GET}
    form = RankingForm(posted(request), project, initial=initial)
    if form.is_valid():
        with errors_on(form):
            return redirect(start_ranking(by=request.user, **form.cleaned_data))
    return render(request, "reports/new_ranking.html", {"form": form})


@requires(Can.READ, Ranking)
def ranking_page(request: MemberRequest, ranking: Ranking) -> HttpResponseBase:
    """It shows one linked group at a time, so that nothing on it invites a false comparison."""
    jobs = job_cards(ranking)
    if ranking.result is None:
        ranking.refresh_from_db()
    if ranking.result and exports.is_wanted(request):
        return exports.download(request, str(ranking), *linked_group.spreadsheet_of(ranking))
    context = {"ranking": ranking, "trait": ranking.trait, "jobs": jobs, "result": ranking.result}
    if ranking.result:
        context |= _group(request, ranking) | {"withdrawn": withdrawn_models(ranking)}
    return render(request, "reports/ranking.html", context)


def _group(request: MemberRequest, ranking: Ranking) -> dict[str, Any]:
    result, trait, taste = ranking.result, ranking.trait, ranking.result["taste"]
    groups = linked_group.groups_of(result)
    check = next((r for r in result["genotypes"] if r["genotype"] == ranking.check_variety), None)
    usual = check["group"] if check and len(groups[check["group"]]) > 1 else 1
    number = next((each for each in groups if str(each) == request.GET.get("group")), usual)
    check = check if check and check["group"] == number else None
    rows = linked_group.compared_rows(result, groups[number])
    page = page_of(request, rows)
    shown = list(page)
    differences = [row["against_check"] for row in rows if row["against_check"]]
    return {
        "page": page,
        "number": number,
        "groups": {each: len(members) for each, members in groups.items()},
        "other_groups": [item for item in groups.items() if item[0] != number][:OTHER_GROUPS_SHOWN],
        "check": check,
        "leaders": rows[:2],
        "above_check": sum(each["low"] > 0 for each in differences),
        "below_check": sum(each["high"] < 0 for each in differences),
        "outside": sum(row["outside"] for row in rows),
        "digits": trait.decimals + 1,
        "height_px": 110 + 26 * len(shown),
        "figure": figures.ranking_figure(shown, trait, check),
        "taste": figures.taste_figure(
            rows, taste.get("acid_unit", ""), taste.get("percent_factor")
        ),
        "gradient_figure": figures.aspect_figure(
            shown, "gradient", titled("Apex half less base half", trait.unit, rangemode="tozero")
        ),
        "unevenness_figure": figures.aspect_figure(
            shown, "unevenness", titled("Spread over the surface", trait.unit, rangemode="tozero")
        ),
        **_side_by_side(request, ranking, rows, shown),
    }


def _side_by_side(
    request: MemberRequest, ranking: Ranking, rows: list[Row], on_page: list[Row]
) -> dict[str, Any]:
    check = [row for row in rows if row["genotype"] == ranking.check_variety]
    offered = {row["genotype"]: row for row in check + on_page if row["maps"]}
    asked = [name for name in offered if name in request.GET.getlist("show")]
    chosen = [
        offered[name] for name in asked[:MOST_SIDE_BY_SIDE] or [*offered][:USUAL_SIDE_BY_SIDE]
    ]
    maps = visible(Map, request.user).select_related("run", "view__sample__batch")
    found = maps.in_bulk([row["maps"]["map"] for row in chosen])
    cards = [(row, found[pk]) for row in chosen if (pk := row["maps"]["map"]) in found]
    if not offered:
        return {}
    scales = [each.run.settings["scale"] for _, each in cards] or [[0, 1]]
    scale, trait = [float(np.min(scales)), float(np.max(scales))], ranking.trait
    return {
        "offered": list(offered),
        "chosen": [row["genotype"] for row in chosen],
        "most_side_by_side": MOST_SIDE_BY_SIDE,
        "cards": cards,
        "profiles": figures.profiles_figure(chosen, trait),
        "gradient": css_gradient(),
        "ticks": np.linspace(scale[0], scale[1], 5).tolist(),
        "viewer": {
            "palette": colours(),
            "trait": {
                "name": trait.name,
                "unit": trait.unit,
                "decimals": trait.decimals,
                "scale": scale,
            },
        },
    }

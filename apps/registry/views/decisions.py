"""Promote, roll back and retire. Each form carries what its page showed, which may go stale."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Min, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.catalog.models import Batch
from apps.pages.forms import errors_on, posted
from apps.predictions.services import earlier_batches, predict_batch
from apps.registry import services
from apps.registry.forms import DecisionForm, PromotionForm
from apps.registry.models import ModelVersion


@requires(Can.MANAGE_MODELS, ModelVersion)
def promote(request: MemberRequest, version: ModelVersion) -> HttpResponse:
    form = PromotionForm(posted(request), version, _batches_to_offer(version).count())
    if form.is_valid():
        stated = form.cleaned_data
        with errors_on(form), transaction.atomic():
            services.promote(
                version,
                stated["reason"],
                request.user,
                replacing=stated["seen"],
                although_unusable=stated.get("although_unusable", False),
            )
            batches = list(_batches_to_offer(version)) if stated.get("predict_earlier") else []
            for batch in batches:
                predict_batch(batch, version, request.user)
            queued = f" Earlier batches being predicted: {len(batches)}." if batches else ""
            messages.success(request, f"{version} is now in production.{queued}")
            return redirect(version)
    return _page(request, "promote", form, version, services.in_production_beside(version))


@requires(Can.MANAGE_MODELS, ModelVersion)
def roll_back(request: MemberRequest, version: ModelVersion) -> HttpResponse:
    form = DecisionForm(posted(request))
    if form.is_valid():
        reason, seen = form.cleaned_data["reason"], form.cleaned_data["seen"]
        with errors_on(form):
            earlier = services.roll_back(version, reason, request.user, restoring=seen)
            messages.success(request, f"{earlier} is in production again.")
            return redirect(earlier)
    return _page(request, "roll_back", form, version, services.roll_back_target(version))


@requires(Can.MANAGE_MODELS, ModelVersion)
def retire(request: MemberRequest, version: ModelVersion) -> HttpResponse:
    form = DecisionForm(posted(request))
    if form.is_valid():
        reason, seen = form.cleaned_data["reason"], form.cleaned_data["seen"]
        with errors_on(form):
            services.retire(version, reason, request.user, replacing=seen)
            messages.success(request, f"{version} is retired.")
            return redirect(version)
    return _page(request, "retire", form, version, services.in_production_beside(version))


def _batches_to_offer(version: ModelVersion) -> QuerySet[Batch]:
    """A transfer repairs a model for a change, so fruit from before that are better left alone."""
    batches = earlier_batches(version)
    if version.parent and version.parent.instrument_id == version.instrument_id:
        taught = Batch.with_deleted.filter(transfers__fits__candidate=version)
        if since := taught.aggregate(first=Min("harvest_date"))["first"]:
            old = set(version.parent.card["batches"]) - set(version.card["batches"])
            return batches.filter(harvest_date__gte=since).exclude(name__in=old)
    return batches


def _page(
    request: MemberRequest,
    action: str,
    form: DecisionForm,
    version: ModelVersion,
    other: ModelVersion | None,
) -> HttpResponse:
    context: dict[str, Any] = {"form": form, "version": version, "other": other}
    context["seen"] = other.pk if other else services.NOTHING
    return render(request, f"registry/{action}.html", context)

"""Promote, roll back and retire. Each form carries what its page showed, which may go stale."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.pages.forms import errors_on, posted
from apps.predictions.catching_up import batches_to_offer, predict_earlier
from apps.registry import services
from apps.registry.forms import DecisionForm, PromotionForm
from apps.registry.models import ModelVersion


@requires(Can.MANAGE_MODELS, ModelVersion)
def promote(request: MemberRequest, version: ModelVersion) -> HttpResponse:
    form = PromotionForm(posted(request), version, batches_to_offer(version).count())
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
            batches = predict_earlier(version, request.user) if stated.get("predict_earlier") else 0
            queued = f" Earlier batches being predicted: {batches}." if batches else ""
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

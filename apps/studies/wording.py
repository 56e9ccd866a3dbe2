"""A study's plan, and what to do after it, in plain words."""

from typing import Any, NamedTuple

from django.urls import reverse

from apps.registry.models import ModelVersion, State
from apps.registry.services import in_production_beside
from apps.studies.models import Result
from apps.studies.services import FOR_PHOTOS
from brixel.spectra import WHOLE

# Below this, the RMSE's own 95% interval is wider than about a fifth either way.
FEW_FRUIT = 50


class Step(NamedTuple):
    text: str
    link: str = ""
    url: str = ""


def method_label(plan: dict[str, Any]) -> str:
    from brixel.pipelines.plan import METHODS

    labels = photo_methods() | {key: method.label for key, method in METHODS.items()}
    return labels.get(plan["method"]) or str(plan["method"])


def photo_methods() -> dict[str, str]:
    from brixel.photo.equations import FORMULAS, WEIGHT_FORMS

    equations = {
        f"eq{number}": f"Equation {number}" + ", with weight" * (number in WEIGHT_FORMS)
        for number in FORMULAS
    }
    plain = {"ridge": "Ridge", "pls": "PLS", "ols": "OLS"}
    return {FOR_PHOTOS: "Equations beside ridge"} | equations | plain


def described(exclusion: dict[str, Any], noun: str = "scan") -> str:
    where = [
        part for part in (exclusion["batch"], exclusion["region"]) if part not in (None, WHOLE)
    ]
    what = f"{noun.capitalize()} {exclusion['scan']} of " if exclusion["scan"] else ""
    what += exclusion["sample"] + (f" ({', '.join(where)})" if where else "")
    what += f", for {exclusion['trait']}" if exclusion["trait"] else ""
    return f"{what}: {exclusion['reason']}"


def next_steps(result: Result, may_promote: bool, may_study: bool) -> list[Step]:
    version, study = result.version, result.study
    assert version, "only a finished study has next steps"
    steps = []
    if count := len(result.suspects):
        noun = study.noun
        found = f"1 reading or {noun} looks" if count == 1 else f"{count} readings or {noun}s look"
        steps.append(Step(f"{found} wrong.", "Check the suspects first", "#suspects"))
    if not version.usable:
        own = "photo" if study.is_of_photos else "spectrum"
        advice = (
            f"Do not promote it. Measure more fruit, with a wider spread of {result.trait}, and "
            f"check that each reading belongs to its {own}. If that does not help, this "
            "instrument may be unable to see the trait."
        )
        return [*steps, Step(advice)]
    steps += _towards_production(version, may_promote)
    if (fruit := version.card["validation"]["fruit"]) < FEW_FRUIT:
        steps.append(Step(f"Measure more fruit: figures from only {fruit} are rough."))
    if study.plan["split"] != "leave-out":
        text = "These figures hold for more fruit like these. A new batch or season may do worse."
        again = f"{reverse('studies:new', args=[study.project_id])}?like={study.pk}&leave_out=batch"
        can_test = may_study and study.batches.count() > 1
        steps.append(Step(text, "Test by leaving batches out", again) if can_test else Step(text))
    return steps


def _towards_production(version: ModelVersion, may_promote: bool) -> list[Step]:
    if version.in_production:
        return [Step("It is in production: new batches are predicted by it.")]
    if version.state == State.RETIRED:
        return [Step("It has been retired.")]
    if live := in_production_beside(version):
        compare = reverse("registry:compare", args=[version.pk])
        text = f"It is a candidate, and v{live.number} is in production. Before replacing that,"
        return [Step(text, "compare the two on fruit that neither was fitted on", compare)]
    who = "Promote it" if may_promote else "Ask an admin to promote it"
    return [Step(f"It is a candidate. {who}, and new batches will be predicted by it.")]

"""Genotypes ranked by a trait."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find_all, one_of, trait_with_key
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.schemas import Body, Choice, Id, ModelRef
from apps.api.work import BATCHES, OfBatches, with_work
from apps.catalog.models import Batch
from apps.reports import trials
from apps.reports.models import Ranking, Source
from apps.reports.runs import withdrawn_models

router = Routes(tags=["Genotypes"])


class RankingIn(Body):
    trait: str = Field(description="Its key.", examples=["brix"])
    crop: str
    season: str = Field("", description="Empty for all.")
    site: str = Field("", description="Empty for all.")
    batches: list[Id] = Field([], max_length=1000, description="By default all that match.")
    source: Choice[Source] = Source.BOTH
    check_variety: str = ""


class RankingBrief(OfBatches):
    trait: str = Field(validation_alias="trait.key")
    unit: str = Field(validation_alias="trait.unit")
    crop: str
    season: str
    site: str
    source: Choice[Source]
    check_variety: str
    models: list[ModelRef] = Field(validation_alias="versions")
    withdrawn_models: list[int] = Field(description="Those since withdrawn. If any, rank again.")
    created_at: datetime

    @staticmethod
    def resolve_withdrawn_models(ranking: Ranking) -> list[int]:
        return [version.pk for version in withdrawn_models(ranking)]


class RankingOut(RankingBrief):
    result: dict[str, Any] | None = Field(description="`genotypes`, with intervals and counts.")


def _rankings(request: MemberRequest) -> QuerySet[Ranking]:
    rankings = request.project.rankings.select_related("trait")
    return with_work(rankings.prefetch_related(BATCHES, "versions__trait", "versions__changes"))


@router.get("/rankings", response=list[RankingBrief])
@paged
def list_rankings(request: MemberRequest) -> Any:
    """Newest first."""
    return _rankings(request).defer("result")


@router.post("/rankings", response={202: RankingOut}, auth=Bearer(Can.PREDICT))
def start_ranking(request: MemberRequest, body: RankingIn) -> Any:
    """Across batches, allowing for batch effects, plots and the models' errors."""
    options = body.model_dump(exclude={"trait", "batches"})
    trait, batches = trait_with_key(request, body.trait), find_all(request, Batch, body.batches)
    ranking = trials.start_ranking(trait, by=request.user, batches=batches, **options)
    return get_ranking(request, ranking.pk)


@router.get("/rankings/{int:id}", response=RankingOut)
def get_ranking(request: MemberRequest, id: int) -> Any:
    return one_of(_rankings(request), id)

"""Model versions, and moving them in and out of production."""

from datetime import datetime
from typing import Annotated, Any

from django.db import transaction
from django.http import HttpResponseBase
from ninja import File, Form, Schema, UploadedFile
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find, find_if_given, narrowed
from apps.api.paging import paged
from apps.api.router import GIVES_FILE, Routes
from apps.api.schemas import Body, Choice, Id, ModelRef, Reason
from apps.catalog.models import Instrument
from apps.files.responses import download
from apps.predictions.catching_up import predict_earlier
from apps.registry import importing, services
from apps.registry.models import ModelVersion, Origin, State, StateChange
from brixel.traits import tidy_name

router = Routes(tags=["Models"])
MANAGER = Bearer(Can.MANAGE_MODELS)

UNITS_AGREE = "If the file or the project states no unit for the trait, theirs are the same."


class Justified(Body):
    reason: Reason


class Promotion(Justified):
    replacing: int | None = Field(
        None,
        ge=0,
        le=2**53,
        description="Refuse unless this is the version in production; 0 for none.",
    )
    although_unusable: bool = False
    predict_earlier: bool = Field(
        False, description="Also predict the earlier batches that the promotion page offers."
    )


class RollBack(Justified):
    restoring: Id | None = Field(None, description="Refuse unless this is the version to return.")


class ModelOut(ModelRef):
    number: int
    crop: str
    instrument: int = Field(validation_alias="instrument_id")
    origin: Choice[Origin]
    parent: int | None = Field(validation_alias="parent_id")
    verdict: str = Field(validation_alias="card.verdict")
    recipe: str = Field(validation_alias="card.recipe")
    validation: dict[str, Any] = Field(
        validation_alias="card.validation",
        description="From fruit that took no part in any choice.",
    )
    half_width: float = Field(
        validation_alias="card.half_width", description="Of the 90% interval."
    )
    bands: str = Field(validation_alias="card.bands")
    signal: str = Field(validation_alias="card.signal")
    created_at: datetime


class ChangeOut(Schema):
    action: Choice[StateChange.Action]
    reason: str
    by: str | None = Field(None, validation_alias="by.username")
    at: datetime


@router.get("/models", response=list[ModelOut])
@paged
def list_models(
    request: MemberRequest,
    state: Choice[State] | None = None,
    crop: str | None = None,
    trait: str | None = None,
    instrument: Id | None = None,
) -> Any:
    """Newest first."""
    return narrowed(
        request.project.model_versions.select_related("trait"),
        state=state,
        crop=crop and tidy_name(crop),
        trait__key=trait,
        instrument=find_if_given(request, Instrument, instrument),
    )


@router.post("/models", response={201: ModelOut}, auth=Bearer(Can.RUN_STUDIES))
def import_model(
    request: MemberRequest,
    file: File[UploadedFile],
    crop: Annotated[str, Form(max_length=100, pattern=r"\S")],
    instrument: Form[Id],
    units_agree: Annotated[bool, Form(description=UNITS_AGREE)] = False,
) -> Any:
    """A `.brixel` file. It must reproduce its test vectors, and becomes a candidate."""
    chosen = find(request, Instrument, instrument)
    return importing.import_model(
        file, str(file.name), crop, chosen, request.user, units_agree=units_agree
    )


@router.get("/models/{int:id}", response=ModelOut)
def get_model(request: MemberRequest, id: int) -> Any:
    return find(request, ModelVersion, id)


@router.get("/models/{int:id}/file", openapi_extra=GIVES_FILE)
def download_model(request: MemberRequest, id: int) -> HttpResponseBase:
    version = find(request, ModelVersion, id)
    return download(version.file, f"{version.crop}-{version.trait.key}-v{version.number}.brixel")


@router.get("/models/{int:id}/changes", response=list[ChangeOut])
@paged
def list_model_changes(request: MemberRequest, id: int) -> Any:
    """When it went in and out of production, newest first."""
    return find(request, ModelVersion, id).changes.select_related("by")


@router.post("/models/{int:id}/promote", response=ModelOut, auth=MANAGER)
def promote_model(request: MemberRequest, id: int, body: Promotion) -> Any:
    """It serves the next upload and direct prediction."""
    version = find(request, ModelVersion, id)
    with transaction.atomic():
        services.promote(
            version,
            body.reason,
            request.user,
            replacing=body.replacing,
            although_unusable=body.although_unusable,
        )
        if body.predict_earlier:
            predict_earlier(version, request.user)
    return version


@router.post("/models/{int:id}/roll-back", response=ModelOut, auth=MANAGER)
def roll_back_model(request: MemberRequest, id: int, body: RollBack) -> Any:
    """Retires this production version, and answers with the one that is live again."""
    version = find(request, ModelVersion, id)
    return services.roll_back(version, body.reason, request.user, restoring=body.restoring)


@router.post("/models/{int:id}/retire", response=ModelOut, auth=MANAGER)
def retire_model(request: MemberRequest, id: int, body: Justified) -> Any:
    version = find(request, ModelVersion, id)
    services.retire(version, body.reason, request.user)
    return version

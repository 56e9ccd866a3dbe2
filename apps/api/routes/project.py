"""The caller, and the project's instruments and traits."""

from typing import Any

from ninja import Schema
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can, Role
from apps.api.access import Bearer, find
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.schemas import KEPT, Body, Choice
from apps.catalog import services
from apps.catalog.models import Instrument, Trait

router = Routes(tags=["Project"])

SETTINGS = "The keys of instrument.toml, for a hyperspectral camera. They replace all earlier ones."
Setting = str | float | list[float]


class ProjectOut(Schema):
    id: int
    name: str
    simulated: bool


class Caller(Schema):
    username: str = Field(validation_alias="user.username")
    role: Choice[Role]
    project: ProjectOut


class InstrumentChanges(Body):
    name: str = KEPT
    description: str = KEPT
    settings: dict[str, Setting] = Field(default_factory=dict, description=SETTINGS)


class InstrumentIn(InstrumentChanges):
    name: str
    kind: Choice[Instrument.Kind]


class InstrumentOut(Schema):
    id: int
    name: str
    kind: Choice[Instrument.Kind]
    description: str
    settings: dict[str, Any]


class TraitChanges(Body):
    name: str = KEPT
    unit: str = KEPT
    decimals: int = KEPT
    low: float | None = Field(None, description="The lowest plausible value.")
    high: float | None = Field(None, description="The highest plausible value.")


class TraitIn(TraitChanges):
    name: str


class TraitOut(Schema):
    id: int
    key: str = Field(description="Its name in tables, readings and studies.")
    name: str
    unit: str
    decimals: int
    low: float | None
    high: float | None


@router.get("/me", response=Caller)
def get_caller(request: MemberRequest) -> Any:
    """The token's owner, their role today, and the one project that the token reaches."""
    return request.membership


@router.get("/instruments", response=list[InstrumentOut])
@paged
def list_instruments(request: MemberRequest) -> Any:
    return request.project.instruments.all()


@router.post("/instruments", response={201: InstrumentOut}, auth=Bearer(Can.MANAGE_INSTRUMENTS))
def add_instrument(request: MemberRequest, body: InstrumentIn) -> Any:
    instrument = body.applied_to(Instrument(project=request.project))
    return services.save_instrument(instrument, request.user)


@router.get("/instruments/{int:id}", response=InstrumentOut)
def get_instrument(request: MemberRequest, id: int) -> Any:
    return find(request, Instrument, id)


@router.patch("/instruments/{int:id}", response=InstrumentOut, auth=Bearer(Can.MANAGE_INSTRUMENTS))
def change_instrument(request: MemberRequest, id: int, body: InstrumentChanges) -> Any:
    return services.save_instrument(body.applied_to(find(request, Instrument, id)), request.user)


@router.get("/traits", response=list[TraitOut])
@paged
def list_traits(request: MemberRequest) -> Any:
    return request.project.traits.all()


@router.post("/traits", response={201: TraitOut}, auth=Bearer(Can.EDIT_TRAITS))
def add_trait(request: MemberRequest, body: TraitIn) -> Any:
    return services.save_trait(body.applied_to(Trait(project=request.project)), request.user)


@router.patch("/traits/{int:id}", response=TraitOut, auth=Bearer(Can.EDIT_TRAITS))
def change_trait(request: MemberRequest, id: int, body: TraitChanges) -> Any:
    return services.save_trait(body.applied_to(find(request, Trait, id)), request.user)

"""Pixel maps, and their meshes and TIFFs."""

from typing import Any, Literal

from django.db.models import QuerySet
from django.http import HttpResponseBase
from ninja.errors import HttpError
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.api.access import find, narrowed, one_of, rows_of
from apps.api.paging import paged
from apps.api.router import GIVES_FILE, Routes
from apps.api.schemas import ModelRef
from apps.api.work import Worked, with_work
from apps.files.responses import download
from apps.predictions import services
from apps.predictions.models import Export, Map, Run

router = Routes(tags=["Maps"])

FileKind = Literal["glb", "ply", "tiff", "uncertainty", "unaveraged"]


class MapOut(Worked):
    run: int = Field(validation_alias="run_id")
    model: ModelRef = Field(validation_alias="run.version")
    sample: str = Field(validation_alias="view.sample.name")
    sample_id: int = Field(validation_alias="view.sample_id")
    side: str = Field(validation_alias="view.side")
    waiting: bool = Field(validation_alias="is_waiting", description="Its run has not made it yet.")
    refusal: str = Field(description="Why there is no map.")
    figures: dict[str, Any] = Field(description="Its reliability, noise, mean and profile.")
    length_mm: float | None = Field(validation_alias="view.length_mm")
    width_mm: float | None = Field(validation_alias="view.width_mm")
    volume_mm3: float | None = Field(validation_alias="view.volume_mm3")
    files: list[FileKind] = Field(description="Those that are ready to download.")

    @staticmethod
    def resolve_files(fruit_map: Map) -> list[str]:
        return [Export.Kind(export.kind).name.lower() for export in fruit_map.exports.all()]


def _described(maps: QuerySet[Map]) -> QuerySet[Map]:
    maps = maps.select_related("view__sample", "run__version__trait").prefetch_related("exports")
    return with_work(maps)


@router.get("/runs/{int:id}/maps", response=list[MapOut])
@paged
def list_maps(request: MemberRequest, id: int, sample: str | None = None) -> Any:
    maps = rows_of(request, Map).filter(run=find(request, Run, id))
    return narrowed(_described(maps), view__sample__name=sample)


@router.get("/maps/{int:id}", response=MapOut)
def get_map(request: MemberRequest, id: int) -> Any:
    return one_of(_described(rows_of(request, Map)), id)


@router.get("/maps/{int:id}/picture", openapi_extra=GIVES_FILE)
def download_map_picture(request: MemberRequest, id: int) -> HttpResponseBase:
    """A PNG on the model's colour scale."""
    fruit_map = get_map(request, id)
    if fruit_map.picture is None:
        raise HttpError(
            404, f"There is no {fruit_map}: {fruit_map.refusal or 'it is not made yet'}"
        )
    return download(fruit_map.picture, f"{fruit_map.view.sample} {fruit_map.run.version}.png")


@router.post("/maps/{int:id}/files", response={202: MapOut})
def export_map(request: MemberRequest, id: int) -> Any:
    """Make its full-resolution files, unless they are there. The map is `busy` meanwhile."""
    services.export_map(get_map(request, id), request.user)
    return get_map(request, id)


@router.get("/maps/{int:id}/files/{kind}", openapi_extra=GIVES_FILE)
def download_map_file(request: MemberRequest, id: int, kind: FileKind) -> HttpResponseBase:
    """`glb` and `ply` are meshes. The others are float32 TIFFs, NaN where there is no estimate."""
    exports = {export.kind: export for export in get_map(request, id).exports.all()}
    if not exports:
        raise HttpError(404, f"Its files are not made yet. POST to maps/{id}/files, and wait.")
    if export := exports.get(Export.Kind[kind.upper()]):
        return download(export.file, str(export))
    raise HttpError(404, f"This map has no {kind} file. A mesh takes a scan with a height map.")

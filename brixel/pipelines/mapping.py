"""Map a folder of scans into files: a TIFF and meshes per fruit, and a summary."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from brixel.errors import InputError
from brixel.formats.csv_writer import write_csv
from brixel.imaging.extract import Extract
from brixel.imaging.fruit_map import FruitMap, MapQuality, map_fruit
from brixel.imaging.spec import ImagingSpec
from brixel.imaging.view import FruitView
from brixel.model import Model
from brixel.pipelines.predict import predict
from brixel.pipelines.scans import for_each_view, spectra_of
from brixel.progress import Progress, silent
from brixel.scan import Scan
from brixel.spectra import BOTTOM, TOP, WHOLE
from brixel.surface.colours import model_scale
from brixel.surface.export import write_glb, write_ply, write_tiff
from brixel.surface.measures import (
    PROFILE_STEPS,
    Distribution,
    Size,
    measure_distribution,
    measure_size,
)
from brixel.surface.mesh import EXPORT_VERTICES, surface_of

_FIGURES = [field.name for kind in (MapQuality, Size) for field in fields(kind)]
_PROFILE = [f"profile_{step}" for step in range(1, PROFILE_STEPS + 1)]
SUMMARY_COLUMNS = [
    *("sample", "mean", "low", "high", "status", TOP, BOTTOM),
    *_FIGURES,
    *("validation_reliability", "area_mean", "area_sd", "cut_by_frame"),
    *_PROFILE,
    "grade",
]


@dataclass(frozen=True, eq=False)
class _Mapped:
    extract: Extract
    quality: MapQuality
    size: Size
    distribution: Distribution
    cut_by_frame: bool


def map_scans(
    model: Model,
    scans: Sequence[Scan],
    out: Path,
    progress: Progress = silent,
    extras: Sequence[str] = (),
    sigmas: float | None = None,
) -> list[dict[str, Any]]:
    """Returns the rows of summary.csv."""
    spec = ImagingSpec.of(model)
    out.mkdir(parents=True, exist_ok=True)
    namesakes: dict[str, list[Scan]] = {}
    for scan in scans:
        if "/" in scan.name or "\\" in scan.name:
            raise InputError(f"no file can be named '{scan.name}'; rename it", scan.cube.source)
        namesakes.setdefault(scan.name, []).append(scan)

    def map_one(view: FruitView) -> _Mapped:
        fruit_map = map_fruit(model, view, sigmas)
        repeat = namesakes[view.scan.name].index(view.scan)
        write_map_files(fruit_map, model_scale(model), out, extras, repeat)
        surface = surface_of(view)
        return _Mapped(
            fruit_map.extract,
            fruit_map.quality,
            measure_size(view, surface),
            measure_distribution(view, fruit_map.values, surface),
            view.cut_by_frame,
        )

    mapped = for_each_view(scans, map_one, progress)
    extracts = [each.extract for each in mapped]
    predictions = predict(model, spectra_of(extracts, spec.correction, extracts[0].source))
    sides: dict[str, list[dict[str, Any]]] = {}
    for each in mapped:
        sides.setdefault(each.extract.name, []).append(_figures(each))
    usual = {"validation_reliability": spec.usual_reliability, "grade": model.validation.grade}
    rows = {name: {"sample": name, **_mean_of_sides(each), **usual} for name, each in sides.items()}
    for found in predictions:
        interval = {
            "mean": found.value,
            "low": found.low,
            "high": found.high,
            "status": found.status,
        }
        rows[found.sample] |= interval if found.region == WHOLE else {found.region: found.value}
    table = ([row.get(column) for column in SUMMARY_COLUMNS] for row in rows.values())
    write_csv(out / "summary.csv", SUMMARY_COLUMNS, table)
    return list(rows.values())


def write_map_files(
    fruit_map: FruitMap,
    scale: tuple[float, float],
    out: Path,
    extras: Sequence[str] = (),
    repeat: int = 0,
) -> None:
    """The second side of a fruit on a tray gets `_B` after its name, and a second scan ` (2)`."""
    view = fruit_map.view
    stem = view.name + "_B" * (view.side == "B") + f" ({repeat + 1})" * (repeat > 0)
    write_tiff(out / f"{stem}.tif", view, fruit_map.values)
    if "uncertainty" in extras:
        write_tiff(out / f"{stem}_uncertainty.tif", view, fruit_map.uncertainty)
    if "unaveraged" in extras:
        write_tiff(out / f"{stem}_unaveraged.tif", view, fruit_map.unaveraged.values)
    if surface := surface_of(view, EXPORT_VERTICES):
        write_glb(out / f"{stem}.glb", surface, fruit_map.values, scale)
        if "ply" in extras:
            write_ply(out / f"{stem}.ply", surface, fruit_map.values, scale)


def _figures(mapped: _Mapped) -> dict[str, Any]:
    distribution = asdict(mapped.distribution)
    profile = dict(zip(_PROFILE, distribution.pop("profile"), strict=False))
    cut = {"cut_by_frame": int(mapped.cut_by_frame)}
    return asdict(mapped.quality) | asdict(mapped.size) | distribution | profile | cut


def _mean_of_sides(sides: list[dict[str, Any]]) -> dict[str, Any]:
    known = {key: [s[key] for s in sides if s.get(key) is not None] for key in sides[0]}
    return {key: sum(values) / len(values) for key, values in known.items() if values}

"""Hand a study's data to the calibration pipelines."""

import io
from typing import Any, NamedTuple

import numpy as np

from apps.acquisitions.models import View
from apps.acquisitions.opening import open_views
from apps.acquisitions.spectra import _view_spectra, batch_spectra, extract_of
from apps.files.models import StoredFile
from apps.files.services import store
from apps.registry.derived_traits import paired_by
from apps.registry.own_fruit import fruit_ids
from apps.registry.services import Draft, draft_of, load_model
from apps.studies.frozen import Frozen, thaw
from apps.studies.models import Result
from apps.studies.services import as_one_recipe
from brixel.errors import InputError
from brixel.imaging.contest import Contest, Showing
from brixel.model import Model
from brixel.pipelines.calibrate import calibrate, fit_row
from brixel.pipelines.calibration_set import scans_of_excluded_fruit
from brixel.pipelines.imaging_study import ScanSet, fit_imaging_row, imaging_study
from brixel.pipelines.photo_study import fit_photo_row, photo_study
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import fitted_on
from brixel.progress import Progress
from brixel.spectra import Spectra
from brixel.surface.colours import model_scale, palette
from brixel.surface.pictures import preview_picture

_SCALE_STOPS = 9


class Outcome(NamedTuple):
    draft: Draft
    report: dict[str, Any]
    previews: list[StoredFile]


def todays_data(result: Result) -> Frozen:
    study, trait = result.study, paired_by(result.trait)
    # Oldest first, however they were ticked: the order of the fruit decides their folds.
    batches = list(study.batches.order_by("pk"))
    if not batches:
        raise InputError("All of this study's batches have been deleted.")
    if study.is_of_scans:
        views, _, labelled = _view_spectra(batches, study.instrument, None, trait)
    else:
        views, labelled = [], batch_spectra(batches, study.instrument, trait=trait)
    return Frozen(labelled, fruit_ids(labelled, batches).tolist(), [view.pk for view in views])


def frozen_data(result: Result) -> Spectra | ScanSet:
    assert result.frozen, "a study is run only after it is frozen"
    spectra, _, ids = thaw(result.frozen)
    if not ids:
        return spectra
    views = View.objects.select_related("acquisition", "sample", "extract").in_bulk(ids)
    if len(views) < len(ids):
        raise InputError("Some of this study's scans have been deleted. Start a new study.")

    def revisit(indices: list[int], contest: Contest, stage: Progress) -> list[list[Showing]]:
        shown = {}
        for view, fruit in open_views([views[ids[index]] for index in indices]):
            shown[view.pk] = contest(fruit)
            stage(len(shown) / len(indices), f"Mapping {fruit.name}")
        return [shown[ids[index]] for index in indices]

    return ScanSet([extract_of(views[pk]) for pk in ids], spectra, revisit)


def fit_trait(result: Result, progress: Progress) -> Outcome:
    def titled(share: float, step: str) -> None:
        progress(share, f"{result.trait} · {step}")

    data, trait, plan = frozen_data(result), result.trait.key, Plan.from_json(result.study.plan)
    if isinstance(data, Spectra):
        fit = photo_study if result.study.is_of_photos else calibrate
        study = fit(data, trait, plan, titled)
        return Outcome(draft_for(result, study.model), study.report, [])
    mapped = imaging_study(data, trait, plan, titled, **result.study.map_options)
    scale = model_scale(mapped.model)
    pictures = [store(io.BytesIO(preview_picture(each, scale))) for each in mapped.previews]
    report = mapped.report | {"scale": _legend(scale)}
    return Outcome(draft_for(result, mapped.model), report, pictures)


def draft_for(result: Result, model: Model) -> Draft:
    """Fruit that were left out as wrong count as its own, since they are no check of it either."""
    assert result.frozen, "a study is run only after it is frozen"
    spectra, fruit, _ = thaw(result.frozen)
    own = fitted_on(model, spectra)
    for each in Plan.from_json(result.study.plan).exclusions:
        if each.trait in (None, model.trait):
            own |= scans_of_excluded_fruit(spectra, each)
    return draft_of(model, set(np.array(fruit)[own].tolist()))


def model_of_row(result: Result, row: int, progress: Progress) -> Model:
    assert result.version and result.report, "only a finished study has a leaderboard"
    data, trait, plan = frozen_data(result), result.trait.key, Plan.from_json(result.study.plan)
    own, entry = load_model(result.version), result.report["leaderboard"][row]
    entry = entry | {"recipe": as_one_recipe(entry["recipe"])}
    if isinstance(data, Spectra) and result.study.is_of_photos:
        return fit_photo_row(data, own, entry, progress).model
    if isinstance(data, Spectra):
        return fit_row(data, trait, plan, own, entry, progress).model
    return fit_imaging_row(data, trait, plan, own, entry, progress).model


def _legend(scale: tuple[float, float]) -> dict[str, Any]:
    """Kept with the pictures, which would outlast a change of palette."""
    stops = palette()[np.linspace(0, 255, _SCALE_STOPS).astype(int), :3]
    return {"low": scale[0], "high": scale[1], "colours": [f"#{bytes(c).hex()}" for c in stops]}

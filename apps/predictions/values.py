"""Predicting a run's values from stored spectra."""

from dataclasses import asdict
from typing import Any

from apps.predictions.inputs import Inputs
from apps.predictions.models import Prediction, Run
from apps.registry.own_fruit import knowing_own_fruit
from brixel.imaging.spec import ImagingSpec
from brixel.model import Model
from brixel.pipelines.photo_grades import class_limits, has_classes
from brixel.pipelines.predict import predict
from brixel.spectra import WHOLE
from brixel.surface.colours import model_scale


def predictions_of(run: Run, model: Model, inputs: Inputs, ids: dict[str, int]) -> list[Prediction]:
    """Unsaved. `ids` holds each fruit's id by name."""
    if not inputs.values:
        return []
    spectra = inputs.spectra(model, run.batch.name)
    found = predict(knowing_own_fruit(model, run.version, [run.batch], spectra), spectra)
    has_whole = {each.sample for each in found if each.region == WHOLE}
    return [
        Prediction(
            run=run,
            sample_id=ids[each.sample],
            is_reported=each.region == WHOLE or each.sample not in has_whole,
            **{
                name: value for name, value in vars(each).items() if name not in ("sample", "batch")
            },
        )
        for each in found
    ]


def settings_of(model: Model) -> dict[str, Any]:
    imaging = asdict(ImagingSpec.of(model)) if model.imaging else {}
    imaging.pop("reliabilities", None)
    return {
        "bands": str(model.axis),
        "scale": list(model_scale(model)),
        "imaging": imaging,
        "class_limits": list(class_limits(model)) if has_classes(model) else None,
    }

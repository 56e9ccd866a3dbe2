"""Predicting a run's values from stored spectra."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from apps.predictions.inputs import Inputs
from apps.predictions.models import Prediction, Run, Status
from brixel.imaging.spec import ImagingSpec
from brixel.model import Model
from brixel.pipelines.predict import predict
from brixel.spectra import WHOLE
from brixel.surface.colours import model_scale

_MOST_BINS = 30


def predictions_of(run: Run, model: Model, inputs: Inputs, ids: dict[str, int]) -> list[Prediction]:
    """Unsaved. `ids` holds each fruit's id by name."""
    found = predict(model, inputs.spectra(model, run.batch.name)) if inputs.values else []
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
    return {"bands": str(model.axis), "scale": list(model_scale(model)), "imaging": imaging}


def summary_of(predictions: list[Prediction]) -> dict[str, Any]:
    """Of the reported values. The mean and spread leave out those outside the model."""
    reported = [each for each in predictions if each.is_reported]
    known = [each for each in reported if each.value is not None]
    values = np.array([each.value for each in known], dtype=float)
    statuses = np.array([each.status for each in known], dtype=str)
    inside = values[statuses != Status.OUTSIDE]
    edges = np.histogram_bin_edges(values, min(_MOST_BINS, 4 + int(np.sqrt(len(values)))))
    return {
        "fruit": len({each.sample_id for each in reported}),
        "fitted": len({each.sample_id for each in reported if each.fitted}),
        "statuses": Counter(each.status for each in reported),
        "mean": float(inside.mean()) if len(inside) else None,
        "sd": float(inside.std(ddof=1)) if len(inside) > 1 else None,
        "edges": edges.tolist(),
        "bins": {s: np.histogram(values[statuses == s], edges)[0].tolist() for s in Status.values},
    }

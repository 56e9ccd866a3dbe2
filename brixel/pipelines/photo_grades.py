"""Sweetness classes for a photo model's predictions."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from brixel.errors import InputError
from brixel.model import OUTSIDE, Model
from brixel.photo.classes import DEFAULT_LIMITS, Limits, check_limits, class_name
from brixel.photo.outline import FLAGS
from brixel.pipelines.predict import Prediction
from brixel.spectra import Spectra
from brixel.traits import trait_key


def has_classes(model: Model) -> bool:
    return model.signal == "photo" and trait_key(model.trait) == "brix"


def class_limits(model: Model) -> Limits:
    """Those of the model's study."""
    low, high = model.provenance.get("plan", {}).get("class_limits", DEFAULT_LIMITS)
    return low, high


def sweetness_class(
    model: Model, value: float | None, status: str, limits: Limits | None = None
) -> str:
    """A class is a verdict, so it is empty for an unusable model and for a fruit outside it."""
    limits = limits or class_limits(model)
    if value is None or status == OUTSIDE or not (has_classes(model) and model.validation.usable):
        return ""
    return class_name(value, limits)


def check_class_limits(model: Model, limits: Limits) -> None:
    if not has_classes(model):
        raise InputError("only a model of Brix from photos has sweetness classes")
    check_limits(limits)


def photo_columns(
    model: Model, spectra: Spectra, rows: Sequence[Prediction], limits: Limits | None = None
) -> dict[str, list[str]]:
    """Each prediction's `class`, and in `flag` why any of its fruit's shots were left out."""
    reasons: dict[tuple[str, str], set[str]] = defaultdict(set)
    flags = spectra.descriptions["flag"]
    for shot in np.flatnonzero(flags != ""):
        reasons[spectra.batch[shot], spectra.sample[shot]].add(FLAGS[flags[shot]])
    return {
        "class": [sweetness_class(model, row.value, row.status, limits) for row in rows],
        "flag": ["; ".join(sorted(reasons[row.batch, row.sample])) for row in rows],
    }

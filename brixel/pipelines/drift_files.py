"""Drift reports for a table, a folder or a zip."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brixel.errors import InputError
from brixel.formats.choices import NO_CHOICES, Choices
from brixel.imaging.spec import ImagingSpec
from brixel.model import Model
from brixel.pipelines.drift import Report, drift_reports
from brixel.pipelines.drift_batch import has_trait, require_bands
from brixel.pipelines.load import find_scans, load_spectra, opened
from brixel.progress import Progress, silent, within
from brixel.scan import Scan


def drift_of_path(
    model: Model,
    path: Path,
    readings: Path | None = None,
    progress: Progress = silent,
    choices: Choices = NO_CHOICES,
) -> list[Report]:
    with opened(path) as data:
        # Only a model that was calibrated on scans knows what reliability to expect.
        folder = find_scans(data, choices) if ImagingSpec.of(model).reliabilities else None
        loaded = 0.5 if folder else 1
        spectra = load_spectra(data, readings, model, within(progress, 0, loaded), choices)
        require_bands(model, spectra)
        mapping = within(progress, loaded, 1)
        reliabilities = _reliabilities(model, folder.scans, mapping) if folder else None
    if readings and not has_trait(model, spectra):
        raise InputError(f"it has no readings of {model.trait}", readings.name)
    return drift_reports(model, spectra, reliabilities)


def _reliabilities(model: Model, scans: Sequence[Scan], progress: Progress) -> dict[str, float]:
    """By fruit, as the mean of its sides."""
    # Tables should not wait for the imaging code to load.
    from brixel.imaging.fruit_map import map_fruit
    from brixel.pipelines.scans import for_each_view

    sides: dict[str, list[float]] = {}
    for name, reliability in for_each_view(
        scans, lambda view: (view.name, map_fruit(model, view).quality.reliability), progress
    ):
        sides.setdefault(name, []).append(reliability)
    return {name: float(np.mean(values)) for name, values in sides.items()}

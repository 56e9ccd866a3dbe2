"""Calibrate on whatever a path holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from brixel.errors import InputError
from brixel.formats.choices import NO_CHOICES, Choices
from brixel.model import Model
from brixel.pipelines.calibrate import calibrate, trait_stages
from brixel.pipelines.load import find_scans, load_table, opened
from brixel.pipelines.plan import Plan
from brixel.progress import Progress, silent, within


class Calibrated(Protocol):
    @property
    def model(self) -> Model: ...

    @property
    def report(self) -> dict[str, Any]: ...


def calibrate_data(
    path: Path,
    traits: Sequence[str],
    plan: Plan,
    readings: Path | None = None,
    progress: Progress = silent,
    choices: Choices = NO_CHOICES,
    **map_options: Any,
) -> dict[str, Calibrated]:
    """A study per trait, by its name. `map_options` are `imaging_study`'s `choice` and `sigmas`."""
    choices = choices.with_traits(traits)
    with opened(path) as data:
        folder = find_scans(data, choices, readings)
        if folder is None:
            if map_options:
                raise InputError("it holds no scans, so there are no maps to choose by", path.name)
            spectra = load_table(data, readings, choices, progress=within(progress, 0, 0.8))
            if spectra.signal == "photo":
                from brixel.pipelines.photo_study import photo_study

                stages = trait_stages(spectra, traits, plan, within(progress, 0.8, 1))
                return {name: photo_study(spectra, name, plan, s) for name, s in stages.items()}
            stages = trait_stages(spectra, traits, plan, progress)
            return {name: calibrate(spectra, name, plan, stage) for name, stage in stages.items()}
        # Tables should not wait for the imaging code to load.
        from brixel.pipelines.imaging_study import imaging_study
        from brixel.pipelines.scan_set import scan_set

        scans = scan_set(folder, path.name, within(progress, 0, 0.4))
        stages = trait_stages(scans.labelled, traits, plan, within(progress, 0.4, 1))
        return {
            name: imaging_study(scans, name, plan, stage, **map_options)
            for name, stage in stages.items()
        }

"""Choose among an imaging study's candidates by the maps that they would draw.

It runs inside every fold, so it looks at a sample of the training fruit's pixels, never at a cube.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.space import ScoreSpace
from brixel.chemometrics.trials import Trial
from brixel.imaging.averaging import strongest_quieting
from brixel.imaging.extract import Extract
from brixel.imaging.noise import bend, deviation
from brixel.imaging.pixels import inlier_limit
from brixel.pipelines.calibration_set import CalibrationSet
from brixel.spectra import Array

CHOICES = {
    "quietest": "the quietest map among the models within one standard error of the best",
    "reliability": "the highest reliability, as in the strawberry paper",
}
_MOST_FRUIT = 24
_AS_QUIET = 1.03  # a smaller difference is chance, so the plainer candidate is taken


@dataclass(frozen=True)
class MapFlaws:
    """Standard deviations over the flesh, in the trait's unit."""

    pixel_noise: float
    shading: float  # what the light and shade that the correction leaves add to the map
    after_averaging: float  # both together, at the coarsest resolution


@dataclass(frozen=True, eq=False)
class MapJudge:
    data: CalibrationSet
    extracts: Sequence[Extract]
    extract_of_scan: Array
    sigmas: float

    def quietest(self, trials: list[Trial], training_scans: Array) -> Trial:
        best = min(trials, key=lambda trial: trial.rmsecv)
        close = [trial for trial in trials if trial.rmsecv <= best.rmsecv + best.standard_error]
        flaws = np.array([self.flaws(trial, training_scans).after_averaging for trial in close])
        if np.isnan(flaws).all():
            return best
        return close[int(np.argmax(flaws <= _AS_QUIET * np.nanmin(flaws)))]

    def most_reliable(self, trials: list[Trial], training_scans: Array) -> Trial:
        rows = np.unique(self.data.row_of_scan[training_scans])

        def reliability(trial: Trial) -> float:
            space = self.space_of(trial, rows)
            pixels = np.concatenate(self._pixels(trial, training_scans))
            distances, _ = space.distances(pixels[:, 1])
            return float(np.mean(distances <= inlier_limit(space, self.sigmas)))

        return max(trials, key=lambda trial: (reliability(trial), -trial.rmsecv))

    def space_of(self, trial: Trial, rows: Array) -> ScoreSpace:
        """The trial's own score space; for OLS and ridge, that of a PLS on the same features."""
        X, y = self.data.X[trial.candidate.variant][rows], self.data.y[rows]
        return ScoreSpace.fit(trial.steps[:-1], X, y, trial.components or max(len(y) // 10, 1))

    def flaws(self, trial: Trial, training_scans: Array) -> MapFlaws:
        by_fruit = self._pixels(trial, training_scans)
        if not by_fruit:
            return MapFlaws(np.nan, np.nan, np.nan)
        pixels = np.concatenate(by_fruit)
        left, middle, right = (trial.predict(pixels[:, place]) for place in range(3))
        evenly_lit = [
            fruit[:, 1] * fruit.mean() / fruit[:, 1].mean(axis=1, keepdims=True)
            for fruit in by_fruit
        ]
        noise = deviation(bend(left, middle, right))
        shading = float(np.std(middle - trial.predict(np.concatenate(evenly_lit))))
        quieting = strongest_quieting(self.extracts[0].pixel_area_mm2)
        return MapFlaws(noise, shading, float(np.hypot(noise / quieting, shading)))

    def _pixels(self, trial: Trial, training_scans: Array) -> list[Array]:
        """For some of the training fruit, (pixels, 3, bands) as the trial reads them."""
        indices = np.unique(self.extract_of_scan[training_scans])
        chosen = [self.extracts[index] for index in indices[:: -(-len(indices) // _MOST_FRUIT)]]
        samples = [
            each.corrected_pixels(trial.candidate.variant)[..., each.axis.locate(self.data.axis)]
            for each in chosen
        ]
        return [pixels for pixels in samples if len(pixels)]

"""Models applied to single pixels."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri

from brixel.chemometrics.space import ScoreSpace
from brixel.errors import InputError
from brixel.imaging.folding import SharedPass, fold
from brixel.imaging.reflectance import Block, Reflectance
from brixel.model import Member
from brixel.spectra import Array, Axis

DEFAULT_SIGMAS = 3.0


class PixelModel:
    """A model folded for blocks in which its bands stand at `bands`."""

    def __init__(self, members: Sequence[Member], space: ScoreSpace, bands: Array) -> None:
        self.space = space
        self.bands = bands
        self._weights = [member.weight for member in members]
        self.chains = [
            *(fold(m.steps[:-1], m.steps[-1].predict, bands, m.steps[-1].affine) for m in members),
            fold(space.steps, space.whitened, bands),
        ]

    def split(self, outputs: Sequence[Array]) -> tuple[Array, Array]:
        """From its chains' outputs, values (lines, samples) and scores (lines, scores, samples)."""
        parts = zip(self._weights, outputs[:-1], strict=True)
        return np.sum([weight * part[:, 0] for weight, part in parts], axis=0), outputs[-1]


class PixelPass:
    """Values and squared Mahalanobis distances of several models, from one read of the pixels."""

    def __init__(self, models: Sequence[PixelModel]) -> None:
        self._models = models
        self._shared = SharedPass([chain for model in models for chain in model.chains])

    def __call__(self, block: Array, gains: Sequence[Array | None]) -> list[tuple[Array, Array]]:
        pairs = zip(self._models, gains, strict=True)
        outputs = iter(self._shared(block, [gain for model, gain in pairs for _ in model.chains]))
        split = (model.split([next(outputs) for _ in model.chains]) for model in self._models)
        return [(values, squared_length(scores)) for values, scores in split]


class PixelMap:
    """Every pixel of a window on its own, as the paper maps them. A sweep fills it in."""

    def __init__(
        self, model: PixelModel, shape: tuple[int, ...], gain: Array | None = None
    ) -> None:
        self.values = np.empty(shape, np.float32)
        self.distances = np.empty(shape, np.float32)  # squared Mahalanobis
        self._pass, self._gain = PixelPass([model]), gain

    def __call__(self, block: Block) -> None:
        gain = None if self._gain is None else self._gain[block.rows]
        [(self.values[block.rows], self.distances[block.rows])] = self._pass(
            block.reflectance, [gain]
        )


def inlier_limit(space: ScoreSpace, sigmas: float) -> float:
    """The paper's chi-square limit on a pixel's squared distance."""
    return float(chdtri(space.components, math.erfc(sigmas / math.sqrt(2))))


def locate_bands(axis: Axis, reflectance: Reflectance) -> Array:
    """Where a model's bands stand in the scan's blocks."""
    bands = reflectance.axis.locate(axis, reflectance.scan.cube.source)
    if not (live := reflectance.live_bands[bands]).all():
        cause = f"it has no signal in bands that the model needs ({axis.take(~live)})"
        raise InputError(cause, reflectance.scan.white.source)
    return bands


def squared_length(vectors: Array) -> Array:
    """Over the middle axis of (lines, outputs, samples)."""
    return np.einsum("lks,lks->ls", vectors, vectors)

"""Steps that make a new instrument's spectra look like the old one's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from brixel.spectra import Array

PDS_WINDOW = 11
PDS_PENALTY = 0.01  # as a share of a window's variance
SST_EXPLAINED = 0.9999
PAIRS_PER_COMPONENT = 3


@dataclass(frozen=True, eq=False)
class BandMix:
    """Each band out is a weighted sum of a few bands in, plus an offset."""

    indices: Array  # (bands out, few)
    weights: Array
    offset: Array
    affine = True

    @classmethod
    def of(cls, matrix: Array) -> Self:
        """The compact form of `X @ matrix`, which every member of a model has to store."""
        few = np.count_nonzero(matrix, axis=0).max()
        indices = np.argsort(matrix.T == 0, axis=1, kind="stable")[:, :few].copy()
        return cls(indices, np.take_along_axis(matrix.T, indices, 1), np.zeros(matrix.shape[1]))

    def transform(self, X: Array) -> Array:
        pairs = zip(self.indices.T, self.weights.T, strict=True)
        return sum((X[:, bands] * weights for bands, weights in pairs), self.offset)


@dataclass(frozen=True, eq=False)
class ComponentShift:
    """Move each spectrum by an offset, and by an amount for each of its scores."""

    rotations: Array  # (bands, components)
    shifts: Array  # (components, bands)
    offset: Array
    affine = True

    def transform(self, X: Array) -> Array:
        return X + X @ self.rotations @ self.shifts + self.offset


def pds(new: Array, old: Array) -> BandMix:
    """Piecewise direct standardisation (Wang, Veltkamp and Kowalski, 1991), by local ridge.

    The ridge shrinks towards leaving each band as it is.
    """
    bands = np.arange(new.shape[1])
    width = min(PDS_WINDOW, len(bands))
    indices = (bands - width // 2).clip(0, len(bands) - width)[:, None] + np.arange(width)
    new_mean, old_mean = new.mean(axis=0), old.mean(axis=0)
    windows = (new - new_mean).T[indices]  # (bands, width, fruit)
    change = (old - old_mean - new + new_mean).T[..., None]
    squares = windows @ windows.mT
    penalty = PDS_PENALTY * np.trace(squares, axis1=1, axis2=2) / width
    ridge = np.where(penalty > 0, penalty, 1)[:, None, None] * np.eye(width)
    weights = np.linalg.solve(squares + ridge, windows @ change)[..., 0]
    weights += indices == bands[:, None]
    return BandMix(indices, weights, old_mean - (new_mean[indices] * weights).sum(axis=1))


def sst(new: Array, old: Array) -> ComponentShift:
    """Spectral space transformation (Du and others, 2011), of mean-centred spectra."""
    new_mean, old_mean = new.mean(axis=0), old.mean(axis=0)
    _, s, Vt = np.linalg.svd(np.hstack([old - old_mean, new - new_mean]), full_matrices=False)
    needed = int(np.searchsorted((s**2).cumsum(), SST_EXPLAINED * (s**2).sum())) + 1
    count = max(min(needed, len(new) // PAIRS_PER_COMPONENT, new.shape[1]), 1)
    old_loadings, new_loadings = np.hsplit(Vt[:count], 2)
    rotations, shifts = np.linalg.pinv(new_loadings), old_loadings - new_loadings
    return ComponentShift(rotations, shifts, old_mean - new_mean - new_mean @ rotations @ shifts)

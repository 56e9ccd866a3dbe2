"""What a fitted selector leaves in a model: plain arrays, without the search that found them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from brixel.chemometrics.estimator import Estimator
from brixel.spectra import Array


@dataclass(frozen=True, eq=False)
class ChosenBands:
    indices: Array
    affine = True

    def transform(self, X: Array) -> Array:
        return X[:, self.indices]


@dataclass(frozen=True, eq=False)
class Projection:
    matrix: Array
    offset: Array
    affine = True

    def transform(self, X: Array) -> Array:
        return X @ self.matrix + self.offset


@dataclass(frozen=True, eq=False)
class KernelProjection:
    """A projection of each spectrum's likeness to the landmarks, which are centred on `mean`."""

    mean: Array
    landmarks: Array
    gamma: float
    matrix: Array
    offset: Array
    basis: Array | None = None  # if given, the landmarks are scores on it
    affine = False

    def transform(self, X: Array) -> Array:
        X = X - self.mean if self.basis is None else (X - self.mean) @ self.basis
        return gaussian_kernel(X, self.landmarks, self.gamma) @ self.matrix + self.offset


def gaussian_kernel(X: Array, landmarks: Array, gamma: float) -> Array:
    exponents = X @ landmarks.T
    exponents *= 2 * gamma
    exponents -= gamma * np.einsum("ij,ij->i", X, X)[:, None]
    exponents -= gamma * np.einsum("ij,ij->i", landmarks, landmarks)
    return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)


def frozen(step: Any) -> Any:
    """A fitted step in the form that a model keeps."""
    if isinstance(step, Estimator):
        return step
    if hasattr(step, "get_support"):
        return ChosenBands(np.flatnonzero(step.get_support()))
    if not step.affine:
        matrix, offset = step.components_.T, -step.offset_
        return KernelProjection(step.mean_, step.landmarks_, step.gamma_, matrix, offset)
    bands = step.n_features_in_
    offset = step.transform(np.zeros((1, bands)))[0]
    return Projection(step.transform(np.eye(bands)) - offset, offset)

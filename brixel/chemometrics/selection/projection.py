"""Selectors that replace the bands by a few scores."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from brixel.chemometrics.reduction import gaussian_kernel
from brixel.chemometrics.selection.base import Selector
from brixel.chemometrics.selection.training import Training

MOST_LANDMARKS = 500
# Against the largest singular value or eigenvalue, whichever was computed.
NEGLIGIBLE = 1e-12


class Projection(ClassNamePrefixFeaturesOutMixin, Selector):
    """Keeps `n_components`, or as many as do best when the projection is repeated in each fold."""

    components_: np.ndarray

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def _fit(self, training: Training) -> None:
        trial = clone(self)

        def scores(part: Training, most: int) -> np.ndarray:
            trial._learn(part.X, most)
            return trial._project(training.X)

        self._learn(training.X, self.n_components or training.best_feature_count(scores))

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        with self._plain_errors():
            spectra = validate_data(self, X, dtype=np.float64, reset=False)
        return self._project(spectra)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _learn(self, X: np.ndarray, count: int) -> None:
        raise NotImplementedError

    def _project(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class SVD(Projection):
    """Scores on the leading singular vectors of the spectra as they stand."""

    label = "SVD"

    def _learn(self, X: np.ndarray, count: int) -> None:
        self.components_ = leading_directions(X, count)

    def _project(self, X: np.ndarray) -> np.ndarray:
        return X @ self.components_.T


class PCA(Projection):
    """Scores on the directions of most variance."""

    label = "PCA"

    def _learn(self, X: np.ndarray, count: int) -> None:
        self.mean_ = X.mean(axis=0)
        self.components_ = leading_directions(X - self.mean_, count)

    def _project(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) @ self.components_.T


class KernelPCA(Projection):
    """PCA under the kernel exp(-gamma d^2). Left out, gamma is 1 over the landmarks' mean d^2."""

    label = "Kernel PCA"
    affine = False

    def __init__(
        self, n_components: int | None = None, gamma: float | None = None, random_state: int = 0
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.random_state = random_state

    def _learn(self, X: np.ndarray, count: int) -> None:
        drawn = np.random.default_rng(self.random_state).permutation(len(X))[:MOST_LANDMARKS]
        landmarks = X[np.sort(drawn)]
        self.mean_ = landmarks.mean(axis=0)
        self.landmarks_ = landmarks - self.mean_
        self.gamma_ = float(self.gamma or 0.5 / (self.landmarks_.var(axis=0).sum() or 1.0))
        kernel = self._kernel(landmarks)
        means = kernel.mean(axis=0)
        values, vectors = leading_eigenvectors(
            kernel - means - means[:, None] + means.mean(), count
        )
        # Weights that sum to zero centre a new row's kernel values as they apply.
        vectors -= vectors.mean(axis=1, keepdims=True)
        self.components_ = vectors / np.sqrt(np.maximum(values, NEGLIGIBLE))[:, None]
        self.offset_ = self.components_ @ means

    def _project(self, X: np.ndarray) -> np.ndarray:
        return self._kernel(X) @ self.components_.T - self.offset_

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        return gaussian_kernel(X - self.mean_, self.landmarks_, self.gamma_)


def leading_directions(X: np.ndarray, count: int) -> np.ndarray:
    """Right singular vectors (count, bands), or fewer if the rank is lower."""
    if len(X) > max(1000, X.shape[1]):
        return leading_eigenvectors(X.T @ X, count)[1]
    vectors, values, _ = np.linalg.svd(X.T, full_matrices=False)
    return leading(values, vectors.T, count)[1]


def leading_eigenvectors(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return leading(values[::-1], vectors.T[::-1], count)


def leading(values: np.ndarray, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The first values above rounding and their vectors, each with its largest entry positive."""
    count = max(1, int((values[:count] > NEGLIGIBLE * values[0]).sum()))
    largest = vectors[np.arange(count), abs(vectors[:count]).argmax(axis=1)]
    return values[:count], np.ascontiguousarray(vectors[:count] * np.sign(largest)[:, None])

"""Other libraries' PLS behind the kernel's interface, so that they run the very same searches."""

from functools import cached_property

import numpy as np
from ikpls.numpy import PLS
from sklearn import config_context
from sklearn.cross_decomposition import PLSRegression

from brixel.chemometrics.selection.kernel import FoldedPLS
from brixel.chemometrics.selection.search import SearchSelector


class PeerPLS(FoldedPLS):
    """One fit per subset and fold gives all component counts. Folds are cut and centred once."""

    def path(self, X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
        """Coefficients (count, bands) for centred X and y."""
        raise NotImplementedError

    @cached_property
    def splits(self) -> list[tuple[np.ndarray, ...]]:
        splits: list[tuple[np.ndarray, ...]] = []
        for fold, held in enumerate(self.held_out):
            kept = self.folds != fold
            X, y = self.X - self.X[kept].mean(axis=0), self.y - self.y[kept].mean()
            splits.append((X[kept], y[kept], X[held], y[held]))
        return splits

    def errors(self, subsets: np.ndarray, count: int) -> np.ndarray:
        squares = np.zeros((len(subsets), count))
        for total, subset in zip(squares, subsets, strict=True):
            bands = np.flatnonzero(subset)
            fitted = min(count, len(bands))
            for X, y, held_X, held_y in self.splits:
                path = self.path(X.take(bands, axis=1), y, fitted)
                total[:fitted] += ((path @ held_X.take(bands, axis=1).T - held_y) ** 2).sum(axis=1)
            total[fitted:] = total[fitted - 1]
        return np.sqrt(squares / len(self.y)) * self.y_unit

    def coefficients(self, bands: np.ndarray, draws: np.ndarray, count: int) -> np.ndarray:
        X, count = self.X.take(bands, axis=1), min(count, len(bands))
        drawn = ((X[rows], self.y[rows]) for rows in draws)
        last = [self.path(X - X.mean(axis=0), y - y.mean(), count)[-1] for X, y in drawn]
        return np.array(last) * (self.y_unit / self.x_unit)


class ScikitLearnPLS(PeerPLS):
    def path(self, X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model = PLSRegression(count, scale=False).fit(X, y)
        return (model.x_rotations_ * model.y_loadings_).T.cumsum(axis=0)


class Ikpls(PeerPLS):
    """Its fast cross-validation class rebuilds its products per subset, and is slower here."""

    def path(self, X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
        # Algorithm 2 forms X'X, and is the faster one up to about this width.
        narrow = X.shape[1] < 0.85 * len(X)
        model = PLS(
            algorithm=2 if narrow else 1,
            center_X=False,
            center_Y=False,
            scale_X=False,
            scale_Y=False,
            copy=False,
        )
        return model.fit(X, y, count).B[:, :, 0]


def on_peer(selector: SearchSelector, peer: type[PeerPLS]) -> SearchSelector:
    """The same selector with the same settings, fitted by the peer's PLS."""
    return type(selector.label, (type(selector),), {"backend": peer})(**selector.get_params())

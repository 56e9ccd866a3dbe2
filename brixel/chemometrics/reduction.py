"""What a fitted selector leaves in a model: plain arrays, without the search that found them."""

from dataclasses import dataclass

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

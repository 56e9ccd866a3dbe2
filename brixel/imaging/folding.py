"""Fold a chain of fitted steps into one matrix, so that a block of pixels takes one product.

Affine steps are found by passing the identity through them. SNV and MSC centre a spectrum, which
is affine too, and divide it by one number, which can wait until after the product. Any other step
runs on each block as it stands, and only what follows it is folded.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from brixel.chemometrics.estimator import divided, transformed
from brixel.chemometrics.pretreatment import MSC, SNV, BandRange
from brixel.parallel import single_threaded_blas
from brixel.spectra import Array

Readout = Callable[[Array], Array]  # from (spectra, bands) to (spectra,) or (spectra, outputs)


@dataclass(frozen=True, eq=False)
class Folded:
    """outputs = matrix @ head(x[bands]) / divisor + offset"""

    bands: Array
    head: Readout | None
    scatter: str | None  # `snv`; or `msc`, whose divisor is the matrix's last row
    matrix: Array  # (outputs, bands)
    offset: Array  # (outputs, 1)


def fold(steps: Sequence[Any], readout: Readout, bands: Array, affine: bool = True) -> Folded:
    """The chain takes `bands` of a block. `affine` says whether the readout is."""
    steps = list(steps)
    while steps and isinstance(steps[0], BandRange):
        bands = steps.pop(0).transform(bands[None].astype(float))[0].astype(int)
    if not affine:
        return _folded(bands, lambda X: readout(transformed(steps, X))[:, None], lambda X: X, 1)
    cut = max((index + 1 for index, step in enumerate(steps) if not step.affine), default=0)

    def head(X: Array) -> Array:
        return transformed(steps[:cut], X)

    def tail(X: Array) -> Array:
        return readout(transformed(steps[cut:], X))

    if cut == 0:
        return _folded(bands, None, tail, len(bands))
    if cut == 1 and isinstance(steps[0], SNV):
        return _folded(bands, None, lambda X: tail(_centred(X)), len(bands), "snv")
    if cut == 1 and isinstance(steps[0], MSC):
        level, shape = steps[0].reference_.mean(), _centred(steps[0].reference_)

        def with_slope(X: Array) -> Array:
            return np.column_stack([tail(_centred(X) + level), X @ shape / (shape @ shape)])

        return _folded(bands, None, with_slope, len(bands), "msc")
    return _folded(bands, head, tail, head(np.ones((1, len(bands)))).shape[1])


class SharedPass:
    """Many folded chains at once. Those that read the same bands share a product."""

    def __init__(self, chains: Sequence[Folded]) -> None:
        self._chains = chains
        groups: dict[bytes | int, list[int]] = {}
        for index, chain in enumerate(chains):
            groups.setdefault(index if chain.head else chain.bands.tobytes(), []).append(index)
        self._groups = [
            (members, _as_slice(chains[members[0]].bands), _stacked(chains, members))
            for members in groups.values()
        ]

    def __call__(self, block: Array, gains: Sequence[Array | None]) -> list[Array]:
        """From (lines, bands, samples), each chain's (lines, outputs, samples).

        A chain's gain is a (lines, samples) factor on its input.
        """
        results: dict[int, Array] = {}
        for members, bands, matrix in self._groups:
            x, lead = block[:, bands], self._chains[members[0]]
            if lead.head:
                x = _through(lead.head, x, gains[members[0]])
            product = matrix @ x
            spread = None
            row = 0
            for index in members:
                chain, gain = self._chains[index], gains[index]
                outputs = product[:, row : row + len(chain.matrix)]
                row += len(chain.matrix)
                if chain.scatter == "snv":
                    spread = _spread(x, product[:, -1:]) if spread is None else spread
                    outputs /= spread
                elif chain.scatter == "msc":
                    outputs = divided(outputs[:, :-1], outputs[:, -1:])
                elif gain is not None and not chain.head:
                    outputs *= gain[:, None]
                outputs += chain.offset[: outputs.shape[1]]
                results[index] = outputs
        return [results[index] for index in range(len(self._chains))]


def _folded(
    bands: Array, head: Readout | None, tail: Readout, width: int, scatter: str | None = None
) -> Folded:
    with single_threaded_blas():
        probed = tail(np.eye(width + 1, width)).reshape(width + 1, -1)  # the last row is all zero
    matrix, offset = (probed[:-1] - probed[-1]).T, probed[-1][:, None]
    return Folded(bands, head, scatter, matrix.astype(np.float32), offset.astype(np.float32))


def _stacked(chains: Sequence[Folded], members: list[int]) -> Array:
    """The chains' matrices, then a row that takes the mean."""
    matrices = [chains[index].matrix for index in members]
    width = matrices[0].shape[1]
    return np.vstack([*matrices, np.full(width, 1 / width, dtype=np.float32)])


def _spread(x: Array, mean: Array) -> Array:
    # Squares of uncentred float32 would lose a nearly flat spectrum's spread in rounding.
    centred = x - mean
    spread = np.sqrt(np.einsum("lbs,lbs->ls", centred, centred) / x.shape[1])
    return np.where(spread == 0, 1, spread)[:, None]


def _through(head: Readout, x: Array, gain: Array | None) -> Array:
    lines, bands, samples = x.shape
    spectra = x.transpose(0, 2, 1).reshape(-1, bands).astype(float)
    if gain is not None:
        spectra *= gain.reshape(-1, 1)
    return head(spectra).reshape(lines, samples, -1).transpose(0, 2, 1)


def _centred(X: Array) -> Array:
    return X - X.mean(axis=-1, keepdims=True)


def _as_slice(bands: Array) -> slice | Array:
    return slice(bands[0], bands[-1] + 1) if (np.diff(bands) == 1).all() else bands

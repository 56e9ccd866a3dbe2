"""Putting spectra on another axis."""

import numpy as np

from brixel.errors import InputError
from brixel.spectra import SAME_BAND, Array, Axis

# A band this share of a step past the last one still lies well within that band's width.
END_TOLERANCE = 0.25
# A coarser grid has lost detail that interpolation cannot bring back.
COARSEST = 1.6


def resample(values: Array, axis: Axis, wanted: Axis, source: str = "") -> Array:
    """(rows, bands) values on the wanted axis, linearly interpolated and NaN beyond their ends.

    Wavelengths and wavenumbers convert into each other. Band numbers are only looked up.
    """
    if "band" in (axis.unit, wanted.unit) or len(axis) < 2:
        return values[:, axis.locate(wanted, source)]
    order, position = _positions(axis, wanted)
    nearest = np.rint(position)
    inside = np.abs(position - position.clip(0, len(axis) - 1)) <= END_TOLERANCE
    if (np.abs(position - nearest)[inside] <= SAME_BAND).all():
        position = nearest  # the same bands, rounded in an export
    position = position.clip(0, len(axis) - 1)
    below, above = order[np.floor(position).astype(int)], order[np.ceil(position).astype(int)]
    resampled = values[:, below].astype(float, copy=False)
    if (below != above).any():
        resampled += (values[:, above] - resampled) * (position % 1)
    resampled[:, ~inside] = np.nan
    return resampled


def align(values: Array, axis: Axis, wanted: Axis, source: str = "") -> Array:
    """`resample`, refusing an axis that lacks part of the range or is much coarser."""
    if "band" not in (axis.unit, wanted.unit) and len(axis) > 1:
        position = np.sort(_positions(axis, wanted)[1])
        if position[0] < -END_TOLERANCE or position[-1] > len(axis) - 1 + END_TOLERANCE:
            raise InputError(f"its spectra ({axis}) lack bands that are needed ({wanted})", source)
        if len(wanted) > 1 and np.median(np.diff(position)) < 1 / COARSEST:
            cause = f"its spectra ({axis}) lack bands: they are too coarse to align with {wanted}"
            raise InputError(cause, source)
    return resample(values, axis, wanted, source)


def _positions(axis: Axis, wanted: Axis) -> tuple[Array, Array]:
    """The order that sorts the axis, and each wanted band's fractional index in that order."""
    centres = axis.in_unit(wanted.unit).values
    order = np.argsort(centres)
    rising = centres[order]
    padded = np.r_[2 * rising[0] - rising[1], rising, 2 * rising[-1] - rising[-2]]
    return order, np.interp(wanted.values, padded, np.arange(-1, len(axis) + 1))

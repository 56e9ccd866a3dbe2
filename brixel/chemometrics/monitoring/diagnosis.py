"""Guess what changed, from how a batch's mean spectrum differs from the calibration's."""

import numpy as np

from brixel.spectra import Array, Axis

# With fewer, the bands may be colour features, and a few curves would fit any difference.
MIN_BANDS = 16
MOSTLY = 0.5
NEARLY_ALL = 0.95


def probable_cause(axis: Axis, old: Array, new: Array) -> str:
    if len(axis) < MIN_BANDS:
        return "The lighting, the instrument or the kind of fruit has probably changed."
    difference = new - old
    position = (axis.values - axis.values.mean()) / np.ptp(axis.values)
    lamp = [curve * position**power for curve in (np.ones(len(old)), old) for power in range(3)]
    _, after_lamp = _fit(lamp, difference)
    weights, after_slip = _fit([*lamp, np.gradient(old, axis.values)], difference)
    unit = "bands" if axis.unit == "band" else axis.unit
    if after_slip @ after_slip < (1 - MOSTLY) * (after_lamp @ after_lamp):
        return (
            f"The wavelengths seem to have slipped by about {abs(weights[-1]):.2g} {unit}, as "
            "after a knock, a service or a change of instrument. Check a wavelength standard."
        )
    if after_lamp @ after_lamp < (1 - NEARLY_ALL) * (difference @ difference):
        return (
            "Mostly their overall level or tilt has changed, which points to the lamp, the white "
            "reference, the distance to the fruit or another instrument. Take new references."
        )
    peak = axis.values[np.abs(after_lamp).argmax()]
    where = f"band {peak:g}" if axis.unit == "band" else f"{peak:.0f} {unit}"
    return (
        f"Their shape has changed, most near {where}, which points to another instrument, "
        "season, cultivar or fruit temperature."
    )


def _fit(curves: list[Array], difference: Array) -> tuple[Array, Array]:
    design = np.column_stack(curves)
    weights = np.linalg.lstsq(design, difference, rcond=None)[0]
    return weights, difference - design @ weights

"""The strawberry paper's corrections for a fruit's height and tilt."""

from dataclasses import dataclass

import numpy as np

from brixel.errors import InputError
from brixel.imaging.geometry import distance_gain
from brixel.imaging.view import FruitView
from brixel.spectra import Array

_LEAST_COVER = 0.5  # of the flesh, which a correction must reach


@dataclass(frozen=True)
class Correction:
    label: str
    height: str | None = None  # by `formula` or by white `stack`
    tilt: bool = False


# Models and stored spectra name these keys.
CORRECTIONS = {
    "none": Correction("no correction"),
    "tilt": Correction("tilt", tilt=True),
    "height": Correction("height by formula", "formula"),
    "height-tilt": Correction("height by formula and tilt", "formula", tilt=True),
    "stack": Correction("height by white stack", "stack"),
    "stack-tilt": Correction("height by white stack and tilt", "stack", tilt=True),
}


@dataclass(frozen=True, eq=False)
class Corrected:
    """A correction laid out over one fruit's window."""

    pixels: Array  # the flesh that it holds for
    gain: Array | None  # a factor on each pixel's reflectance; 1 where it is unknown
    stack_heights_mm: Array | None  # for `Reflectance.stream`


def lack(view: FruitView, key: str) -> str | None:
    """What the scan lacks for a correction, if anything."""
    correction, scan = CORRECTIONS[key], view.scan
    if key == "none":
        return None
    if view.heights_mm is None:
        return "a height map"
    if correction.height == "formula" and not (scan.settings.lamp_mm and scan.settings.lens_mm):
        return "the instrument's lamp_mm and lens_mm"
    if correction.height == "stack" and not scan.white_stack:
        return "white references at several heights"
    if _reached(view, correction).sum() < _LEAST_COVER * view.flesh.sum():
        return "heights over most of the fruit" + " and a white stack that spans them" * (
            correction.height == "stack"
        )
    return None


def supported(view: FruitView) -> list[str]:
    return [key for key in CORRECTIONS if lack(view, key) is None]


def correct(view: FruitView, key: str) -> Corrected:
    correction, settings = CORRECTIONS[key], view.scan.settings
    if missing := lack(view, key):
        cause = f"the model corrects for {correction.label}, which needs {missing}"
        raise InputError(cause, view.scan.cube.source)
    if view.heights_mm is None or view.cos_tilt is None or key == "none":
        return Corrected(view.flesh, None, None)
    gain = None
    if correction.height == "formula" and settings.lamp_mm and settings.lens_mm:
        gain = distance_gain(view.heights_mm, settings.lamp_mm, settings.lens_mm)
    if correction.tilt:
        gain = (1 if gain is None else gain) / np.where(view.facing, view.cos_tilt, np.nan)
    return Corrected(
        pixels=_reached(view, correction),
        gain=None if gain is None else np.nan_to_num(gain, copy=False, nan=1.0),
        stack_heights_mm=view.heights_mm if correction.height == "stack" else None,
    )


def _reached(view: FruitView, correction: Correction) -> Array:
    pixels = view.flesh & view.facing
    if correction.height == "stack" and view.heights_mm is not None:
        # A straight line through the last two panels holds for about one more step.
        levels = list(view.scan.white_stack)
        pixels &= view.heights_mm >= 2 * levels[0] - levels[1]
        pixels &= view.heights_mm <= 2 * levels[-1] - levels[-2]
    return pixels

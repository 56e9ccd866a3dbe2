"""The map of one trait over one fruit, with how far to trust it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import numpy as np

from brixel.errors import InputError
from brixel.formats.references import BRIGHTEST_REFLECTANCE
from brixel.imaging import averaging
from brixel.imaging.corrections import correct
from brixel.imaging.extract import Extract, Extractor
from brixel.imaging.noise import pixel_noise
from brixel.imaging.patches import Patches, PatchSummer, to_pixels
from brixel.imaging.pixels import PixelMap, PixelModel, inlier_limit, locate_bands
from brixel.imaging.reflectance import Block
from brixel.imaging.spec import ImagingSpec
from brixel.imaging.view import FruitView, Kind
from brixel.model import NORMAL_90, Model
from brixel.spectra import Array

_MOST_PATCHES = 8_000


class Cover(IntEnum):
    """Why a pixel has a value or has none. Stored masks hold these numbers."""

    OFF_FRUIT = 0
    MEASURED = 1
    FILLED = 2  # a small masked spot, from its neighbours
    UNSEEN = 3
    TOO_STEEP = 4
    OUTSIDE = 5  # the model, after averaging


@dataclass(frozen=True)
class MapQuality:
    reliability: float  # the paper's, on unaveraged pixels
    averaged_reliability: float  # the same limit, after averaging
    pixel_noise: float  # standard deviations, in the trait's unit
    averaged_noise: float
    resolution_mm: float | None  # None where the size of a pixel is not stated
    mapped_share: float  # of the flesh


@dataclass(frozen=True, eq=False)
class FruitMap:
    """Images cover the view's window, with NaN where there is no estimate."""

    view: FruitView
    values: Array  # averaged
    uncertainty: Array  # half the width of the 90% interval
    unaveraged: PixelMap
    cover: Array
    inlier_limit: float
    quality: MapQuality
    extract: Extract  # under the model's correction; the fruit's own value comes from it


def map_fruit(model: Model, view: FruitView, sigmas: float | None = None) -> FruitMap:
    spec = ImagingSpec.of(model)
    spec.check_scan_type(view.scan.settings.scan, view.scan.cube.source)
    if model.signal == "absorbance":
        raise InputError("scans give reflectance, but the model takes absorbance", view.scan.name)
    corrected = correct(view, spec.correction)
    measured = corrected.pixels & view.facing
    if not measured.any():
        raise InputError(f"all of {view.name} is past the tilt limit", view.scan.cube.source)
    folded = PixelModel(model.members, model.space, locate_bands(model.axis, view.reflectance))
    limit = inlier_limit(model.space, sigmas or spec.sigmas)

    gain = corrected.gain
    if np.median(model.calibration.spectra) > BRIGHTEST_REFLECTANCE:  # the model reads percent
        gain = np.full(measured.shape, 100, np.float32) * (1 if gain is None else gain)
    unaveraged = PixelMap(folded, measured.shape, gain)
    summer = PatchSummer(view, measured, _MOST_PATCHES)
    extractor = Extractor(view, {spec.correction: corrected})
    visitors: list[Callable[[Block], None]] = [unaveraged, summer, *extractor.visitors.values()]
    view.reflectance.sweep(visitors, view.window, corrected.stack_heights_mm, summer.tall)
    unaveraged.values[~measured] = unaveraged.distances[~measured] = np.nan
    patches = summer.result(gain)

    noise = pixel_noise(unaveraged.values, measured)
    area_mm2 = float(np.prod(averaging.nominal_pitch_mm(view)))
    resolution_mm = averaging.resolution_for(noise, model.trait_sd, area_mm2)
    averaged = averaging.average(view, patches, folded, resolution_mm)
    model_error = np.sqrt(max(model.validation.rmse**2 - spec.reading_error**2, 0))
    half_width = NORMAL_90 * np.hypot(model_error, averaged.error)
    values, uncertainty, cover = _at_pixels(view, measured, patches, averaged, half_width)
    quality = MapQuality(
        reliability=float((unaveraged.distances <= limit).sum() / measured.sum()),
        averaged_reliability=float(np.average(averaged.distances <= limit, weights=patches.pixels)),
        pixel_noise=noise,
        averaged_noise=float(np.median(averaged.noise[patches.pixels > 0])),
        resolution_mm=averaged.resolution_mm if view.pitch_mm else None,
        mapped_share=float((cover == Cover.MEASURED).sum() / view.flesh.sum()),
    )
    return FruitMap(
        view, values, uncertainty, unaveraged, cover, limit, quality, extractor.result()
    )


def _at_pixels(
    view: FruitView,
    measured: Array,
    patches: Patches,
    averaged: averaging.Averaged,
    half_width: Array,
) -> tuple[Array, Array, Array]:
    """Values, half widths and cover. A patch with no estimate lends nothing to its neighbours."""
    spread = partial(to_pixels, size=patches.size, shape=measured.shape, rotates=view.scan.rotates)
    usable = averaged.known & ~averaged.outside
    weight = spread(usable)
    cover = _cover(view, measured, spread(averaged.known) > 0.5, weight > 0.5)
    weight[(cover != Cover.MEASURED) & (cover != Cover.FILLED)] = np.nan
    values, uncertainty = (
        spread(np.where(usable, grid, 0)) for grid in (averaged.values, half_width)
    )
    values /= weight
    uncertainty /= weight
    return values, uncertainty, cover


def _cover(view: FruitView, measured: Array, known: Array, inside: Array) -> Array:
    cover = view.body * np.uint8(Cover.UNSEEN)
    if view.cos_tilt is not None:
        cover[view.body & ~view.facing & ~np.isnan(view.cos_tilt)] = Cover.TOO_STEEP
    filled = (view.kinds == Kind.SPOT) & view.facing & known
    cover[measured] = Cover.MEASURED
    cover[filled] = Cover.FILLED
    cover[(measured | filled) & ~inside] = Cover.OUTSIDE
    return cover

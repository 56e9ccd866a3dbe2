"""PNG pictures of what each step did to a scan."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

from brixel.imaging.averaging import nominal_pitch_mm
from brixel.imaging.corrections import CORRECTIONS, correct, supported
from brixel.imaging.reflectance import Block
from brixel.imaging.survey import Survey
from brixel.imaging.view import FruitView, Kind
from brixel.spectra import Array
from brixel.surface.colours import colourise

LONG_SIDE_PX = 240
_TRAY_SIDE_PX = 900
KIND_COLOURS = {
    Kind.BACKGROUND: (0, 0, 0, 0),
    Kind.CALYX: (0, 158, 115, 255),
    Kind.FLESH: (204, 68, 82, 255),
    Kind.SPOT: (240, 228, 66, 255),
    Kind.PATCH: (86, 180, 233, 255),
}
_OUTLINE, _CONTOUR = (255, 176, 0, 255), (0, 200, 255, 255)


def correction_steps(view: FruitView) -> dict[str, bytes]:
    """By caption. Each grey picture is scaled to its own flesh, so a flat one is well corrected."""
    bands = view.reflectance.band_strength > 0.5

    def counts(block: Block) -> Array:
        return block.counts[:, bands.argmax()].astype(np.float32)

    images = {"Raw counts": view.reflectance.image(counts, view.window)}
    flat = brightness(view)
    images["Reflectance"] = flat
    for key in supported(view)[1:]:
        each = correct(view, key)
        image = flat if each.stack_heights_mm is None else brightness(view, each.stack_heights_mm)
        image = image if each.gain is None else image * each.gain
        images[f"Corrected for {CORRECTIONS[key].label}"] = np.where(view.facing, image, np.nan)
    pictures = {
        caption: _grey(image, 1.6 * np.nanmedian(image[view.flesh]))
        for caption, image in images.items()
    }
    pictures["Flesh and what is left out"] = np.array(list(KIND_COLOURS.values()), np.uint8)[
        view.kinds
    ]
    return {caption: _png(rgba, _aspect(view)) for caption, rgba in pictures.items()}


def brightness(view: FruitView, stack_heights_mm: Array | None = None) -> Array:
    """Mean reflectance over the well-lit bands."""
    weights = view.reflectance.band_strength > 0.1
    weights = (weights / weights.sum()).astype(np.float32)
    return view.reflectance.image(
        lambda block: weights @ block.reflectance, view.window, stack_heights_mm
    )


def portrait(view: FruitView) -> bytes:
    """The fruit as the camera saw it, cut out."""
    image = np.where(view.kinds > Kind.BACKGROUND, brightness(view), np.nan)
    return _png(_grey(image, 1.1 * np.nanquantile(image[view.flesh], 0.99)), _aspect(view))


def map_picture(view: FruitView, values: Array, scale: tuple[float, float]) -> bytes:
    """Grey is fruit with no estimate."""
    rgba = colourise(values, scale)
    rgba[~view.body] = 0
    return _png(rgba, _aspect(view))


def preview_picture(values: Array, scale: tuple[float, float], aspect: float = 1.0) -> bytes:
    """One of a study's unaveraged thumbnails."""
    rgba = colourise(values, scale)
    rgba[~ndimage.binary_fill_holes(np.isfinite(values))] = 0
    return _png(rgba, aspect)


def scan_picture(survey: Survey) -> bytes:
    """The whole scan with each fruit outlined. It spans all lines and samples."""
    rgba = _grey(survey.brightness, np.quantile(survey.brightness, 0.995))
    outlines = survey.outlines
    rgba[(outlines > 0) & (ndimage.minimum_filter(outlines, 3) != outlines)] = _OUTLINE
    return _png(rgba, _scan_aspect(survey), _TRAY_SIDE_PX)


def height_contours(survey: Survey) -> bytes | None:
    """Lines of equal height on a clear ground, to lay over `scan_picture`."""
    if survey.height_map is None:
        return None
    cube = survey.scan.cube
    heights_mm = survey.height_map.over(
        (slice(0, cube.lines, survey.stride), slice(0, cube.samples, survey.stride))
    )
    low, high = np.nanmin(heights_mm), np.nanmax(heights_mm)
    share = (heights_mm - low) / max(high - low, 1e-6)
    level = np.where(np.isnan(share), 0, np.digitize(share, [0, 0.8, 0.95]))
    level = ndimage.grey_closing(level, 3)  # dropouts would each get a ring
    rgba = np.zeros((*level.shape, 4), np.uint8)
    rgba[ndimage.minimum_filter(level, 3) != level] = _CONTOUR
    return _png(rgba, _scan_aspect(survey), _TRAY_SIDE_PX)


def _aspect(view: FruitView) -> float:
    line_mm, pixel_mm = nominal_pitch_mm(view)
    return line_mm / pixel_mm


def _scan_aspect(survey: Survey) -> float:
    settings = survey.scan.settings
    return settings.line_mm / settings.pixel_mm if settings.line_mm and settings.pixel_mm else 1.0


def _grey(image: Array, white: float) -> Array:
    level = (255 * np.nan_to_num(image / white).clip(0, 1)).astype(np.uint8)
    return np.dstack([level, level, level, np.uint8(255) * np.isfinite(image)])


def _png(rgba: Array, aspect: float, long_side_px: int = LONG_SIDE_PX) -> bytes:
    """`aspect` is a pixel's height over its width."""
    size = np.array([rgba.shape[1], rgba.shape[0] * aspect])
    width, height = np.maximum(np.rint(size * long_side_px / size.max()), 1).astype(int).tolist()
    buffer = io.BytesIO()
    Image.fromarray(rgba).resize((width, height), Image.Resampling.BOX).save(buffer, "png")
    return buffer.getvalue()

"""What a height map says about the surface: its tilt, and its distance from lamp and lens."""

import numpy as np
from scipy import ndimage

from brixel.spectra import Array

_REACH_MM = 1.5  # slopes are taken over this distance, which evens out the profiler's noise
_STRIP_PIXELS = 200_000
_LARGEST_HOLE_MM2 = 12.0
_LEAST_POINTS = 30
_HOLLOW_MM = 1.0
_HOLLOW_CORRELATION = 0.8


def fill_small_holes(heights_mm: Array, fruit: Array, pixel_area_mm2: float) -> None:
    """Bridge small dropouts on the fruit with a quadric through the heights around them."""
    unknown = np.isnan(heights_mm)
    if not (unknown & fruit).any():
        return
    holes, _ = ndimage.label(unknown)
    largest = max(4, _LARGEST_HOLE_MM2 / pixel_area_mm2)
    for label, box in enumerate(ndimage.find_objects(holes), start=1):
        hole = holes[box] == label
        if hole.sum() > largest or not fruit[box][hole].all():
            continue
        margin = 2 + max(hole.shape) // 2
        around = tuple(slice(max(part.start - margin, 0), part.stop + margin) for part in box)
        known = ~unknown[around]
        y, x = np.indices(known.shape) / margin
        terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
        if known.sum() >= 2 * terms.shape[-1]:
            quadric = np.linalg.lstsq(terms[known], heights_mm[around][known])[0]
            gap = holes[around] == label
            heights_mm[around][gap] = terms[gap] @ quadric


def is_hollow(heights_mm: Array, rotates: bool) -> bool:
    """Whether heights rise steadily from the middle outwards, as those of no fruit do."""
    some = heights_mm[tuple(slice(None, None, 1 + size // 64) for size in heights_mm.shape)]
    known = np.isfinite(some)
    points, heights = np.argwhere(known)[:, int(rotates) :].astype(float), some[known]
    if len(heights) < _LEAST_POINTS:
        return False
    points = (points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1)
    plane = np.column_stack([np.ones(len(points)), points])
    both = np.column_stack([(points**2).sum(axis=1), heights])
    outwards, rise = (both - plane @ np.linalg.lstsq(plane, both)[0]).T  # a taper is no hollow
    least = _HOLLOW_CORRELATION * outwards.std() * rise.std()
    return bool(rise.std() > _HOLLOW_MM and np.mean(outwards * rise) > least)


def relief_cos_tilt(heights_mm: Array, line_mm: float, pixel_mm: float) -> Array:
    """The cosine of the angle between the surface normal and the camera, in a line scan."""
    squares = _slopes(heights_mm, line_mm) ** 2
    squares += _slopes(heights_mm.T, pixel_mm).T ** 2
    return _cosine(squares)


def rotation_cos_tilt(radius_mm: Array, pixel_mm: float) -> Array:
    """The same in a rotation scan, whose lines go once round the fruit."""
    step_rad = 2 * np.pi / len(radius_mm)
    reach = max(1, round(_REACH_MM / (np.nanmedian(radius_mm) * step_rad)))
    ahead, behind = np.roll(radius_mm, -reach, axis=0), np.roll(radius_mm, reach, axis=0)
    squares = ((ahead - behind) / np.float32(2 * reach * step_rad) / radius_mm) ** 2
    np.nan_to_num(squares, copy=False)  # beside a gap, the slope along the axis decides
    squares += _slopes(radius_mm.T, pixel_mm).T ** 2
    return _cosine(squares)


def distance_gain(heights_mm: Array, lamp_mm: float, lens_mm: float) -> Array:
    """The strawberry paper's equation 2, as a factor on reflectance."""
    return 1 / ((1 + heights_mm / lamp_mm) * (1 + heights_mm / lens_mm)) ** 2


def _cosine(squared_slopes: Array) -> Array:
    squared_slopes += 1
    return np.reciprocal(np.sqrt(squared_slopes, out=squared_slopes), out=squared_slopes)


def _slopes(heights_mm: Array, pitch_mm: float) -> Array:
    """The slope down each column, NaN where it has too few heights."""
    slopes = np.empty_like(heights_mm)
    width = max(1, _STRIP_PIXELS // len(heights_mm))
    for start in range(0, heights_mm.shape[1], width):
        strip = np.s_[:, start : start + width]
        slopes[strip] = _strip_slopes(heights_mm[strip], pitch_mm)
    return slopes


def _strip_slopes(heights_mm: Array, pitch_mm: float) -> Array:
    reach = max(1, round(_REACH_MM / pitch_mm))
    margin = 2 * reach
    padded = np.pad(heights_mm, ((margin, margin), (0, 0)), constant_values=np.nan)
    rises = [padded[margin + k :][: len(heights_mm)] - heights_mm for k in (-reach, reach)]
    slopes = _tangent(-reach * pitch_mm, rises[0], reach * pitch_mm, rises[1])
    # Near an edge, a shorter reach on one side is steadier than two points on the other.
    shorter = [(-reach, max(reach // 2, 1)), (-reach, 1), (-1, 1), (reach, margin), (1, 2)]
    for near, far in dict.fromkeys((a * way, b * way) for a, b in shorter for way in (1, -1)):
        rows, columns = np.nonzero(np.isnan(slopes) & np.isfinite(heights_mm))
        rises = [
            padded[rows + margin + k, columns] - heights_mm[rows, columns] for k in (near, far)
        ]
        slopes[rows, columns] = _tangent(near * pitch_mm, rises[0], far * pitch_mm, rises[1])
    return slopes


def _tangent(run_a: float, rise_a: Array, run_b: float, rise_b: Array) -> Array:
    """The slope at a point of the circle through it and two others.

    Unlike a finite difference this is exact on a round fruit, where the rim steepens without end.
    """
    a_squared, b_squared = run_a**2 + rise_a**2, run_b**2 + rise_b**2
    with np.errstate(divide="ignore", invalid="ignore"):
        return (rise_a * b_squared - rise_b * a_squared) / (run_a * b_squared - run_b * a_squared)

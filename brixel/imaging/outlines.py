"""Split a mask into single fruit."""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from brixel.spectra import Array

_LEAST_PIXELS = 12
_SPECK = 0.12  # of the usual fruit's area
_DEBRIS, _DEBRIS_ANGLE = 0.5, 0.08  # of that area; radians between spectra
_WAIST = 0.8  # touching fruit meet in a neck narrower than this share of the smaller one
_WIDEST_GAP = 3  # pixels


def across_gaps(mask: Array) -> Array:
    """Join what a dropped frame or a dead column has cut in two."""
    joined = mask.copy()
    for grid in joined, joined.T:
        filled = np.flatnonzero(grid.any(axis=1))
        for before, after in pairwise(filled.tolist()):
            if 1 < after - before <= _WIDEST_GAP + 1:
                grid[before + 1 : after] = grid[before] & grid[after]
    return joined


def largest_outline(mask: Array) -> Array:
    """Labels with the largest object as 1."""
    labels, count = ndimage.label(mask)
    areas = _areas(labels, count)
    return ((labels == areas.argmax()) & (areas.max() >= _LEAST_PIXELS)).astype(np.int32)


def separate_outlines(mask: Array, pitch: tuple[float, float]) -> Array:
    """Labels from 1, with specks left out and touching fruit parted. `pitch` is a pixel's shape."""
    labels, count = ndimage.label(mask)
    areas = _areas(labels, count)
    least = max(_LEAST_PIXELS, _SPECK * _usual(areas))
    parted = np.zeros_like(labels)
    found = 0
    for label, box in enumerate(ndimage.find_objects(labels), start=1):
        if areas[label] >= least:
            parts = _part_at_waists(ndimage.binary_fill_holes(labels[box] == label), pitch)
            parted[box][parts > 0] = parts[parts > 0] + found
            found += parts.max()
    return parted


def without_debris(labels: Array, pixels: Array) -> Array:
    """Drop loose leaves and stalks: objects that are both small and unlike the usual spectrum."""
    count = int(labels.max())
    if count < 2:
        return labels
    areas = _areas(labels, count)
    sums = np.column_stack(
        [np.bincount(labels.ravel(), band.ravel()) for band in np.moveaxis(pixels, -1, 0)]
    )
    shapes = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)
    large = areas >= _DEBRIS * _usual(areas)
    unlike = np.linalg.norm(shapes - np.median(shapes[large], axis=0), axis=1) > _DEBRIS_ANGLE
    kept = (areas > 0) & (large | ~unlike)
    return (np.cumsum(kept) * kept).astype(np.int32)[labels]


def _areas(labels: Array, count: int) -> Array:
    areas = np.bincount(labels.ravel(), minlength=count + 1)
    areas[0] = 0
    return areas


def _usual(areas: Array) -> float:
    """The area of the object that the median masked pixel is in, so that dust has no say."""
    ordered = np.sort(areas)
    return float(ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)])


def _part_at_waists(blob: Array, pitch: tuple[float, float]) -> Array:
    depth = ndimage.distance_transform_edt(np.pad(blob, 1), sampling=pitch)[1:-1, 1:-1]
    cores = np.zeros(blob.shape, dtype=np.int32)
    # A core is an island of depth that is still on its own well below its peak. Peaks under half
    # the deepest are leaves and stalks.
    for level in depth.max() * np.linspace(_WAIST, _WAIST / 2, 5):
        islands, count = ndimage.label(depth > level)
        tall = np.bincount(islands[depth * _WAIST >= level], minlength=count + 1) > 0
        tall[islands[cores > 0]] = False
        for island in np.flatnonzero(tall):
            cores[islands == island] = cores.max() + 1
    if cores.max() < 2:
        return blob.astype(np.int32)
    from skimage.segmentation import watershed  # slow to import, and only trays need it

    return watershed(-depth, cores, mask=blob)

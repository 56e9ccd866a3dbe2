"""Follow a fruit's edge near an ellipse: the closed, smooth path along which colour changes most.

Thresholds lose the shaded side of a fruit and take in its reflection on a plate. Edges do not.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import ndimage
from skimage.color import rgb2lab

from brixel.photo.ellipse import Ellipse
from brixel.photo.regions import in_frame
from brixel.spectra import Array

# Shadows change lightness alone, so it counts for less than colour.
LAB_WEIGHTS = np.array([0.5, 1, 1], dtype=np.float32)
# A step in weighted L*a*b* that is plain to the eye. Larger ones are hardly more of an edge.
CLEAR_STEP = 8.0


@dataclass(frozen=True, eq=False)
class Edge:
    points: Array  # (rays, 2) as (x, y); where the fruit is cut they lie past the frame
    clarity: float  # 0 for no edge, 1 for a clear one all the way round
    seen: Array  # a mask of the points that lie in the frame


def edge_colours(pixels: Array) -> Array:
    """Weighted L*a*b* of sRGB from 0 to 1."""
    return rgb2lab(pixels.astype(np.float32)) * LAB_WEIGHTS


def sample(image: Array, points: Array) -> Array:
    """Interpolated colours; past the frame, those at its border."""
    found = _interpolated(image, np.ascontiguousarray(points.reshape(-1, 2)))
    return found.reshape(*points.shape[:-1], -1)


@njit(cache=True, nogil=True)
def _interpolated(image: Array, points: Array) -> Array:
    rows, columns, planes = image.shape
    found = np.empty((len(points), planes), dtype=np.float32)
    for at in range(len(points)):
        x, y = min(max(points[at, 0], 0), columns - 1), min(max(points[at, 1], 0), rows - 1)
        left, top = int(x), int(y)
        right, bottom = min(left + 1, columns - 1), min(top + 1, rows - 1)
        across, down = x - left, y - top
        for plane in range(planes):
            above = (1 - across) * image[top, left, plane] + across * image[top, right, plane]
            below = (1 - across) * image[bottom, left, plane] + across * image[bottom, right, plane]
            found[at, plane] = (1 - down) * above + down * below
    return found


def trace(colours: Array, ellipse: Ellipse, rays: int, band: float, steps: int) -> Edge:
    """Search `band` of the radius to each side of the ellipse, in `steps` each way."""
    reaches = 1 + band * np.arange(-steps, steps + 1) / steps
    points = ellipse.points(rays, reaches)
    peel = np.median(sample(colours, ellipse.points(16, np.array([0.5, 0.7]))), axis=(0, 1))
    half_gap = max(1 / ellipse.radius, band / steps)
    inner, outer = (sample(colours, ellipse.points(rays, reaches + s * half_gap)) for s in (-1, 1))
    change = np.linalg.norm(outer - inner, axis=-1)
    inner_off, outer_off = (np.linalg.norm(side - peel, axis=-1) for side in (inner, outer))
    # Leaving the peel's colour counts in full, and returning to it, as from glare, hardly at all.
    step = np.maximum(change + (outer_off - inner_off) / 2, 0) / 1.5
    gain = np.log1p(step / CLEAR_STEP)
    # A plate's rim and a shadow's edge have no peel on their inner side.
    gain /= 1 + (inner_off / np.linalg.norm(peel)) ** 4
    gain = np.where(in_frame(points, colours.shape), gain, np.median(gain.max(axis=1)) / 2)
    gain -= 0.1 * np.abs(reaches - 1) / band
    slope_per_step = band / steps / (2 * np.pi / rays)
    path = _best_ring(gain, 1.5 * slope_per_step**2)
    on_path = np.arange(rays), path
    found = ellipse.points(rays, ndimage.gaussian_filter1d(reaches[path], 1, mode="wrap")[:, None])
    seen = in_frame(found[:, 0], colours.shape, margin=0.5)
    # Shading changes colour as fast beside the path as on it. An edge stands out.
    sharp = np.maximum(step[on_path] - np.median(step, axis=1), 0)[seen]
    clarity = float((sharp / (sharp + CLEAR_STEP / 2)).sum() / max(seen.sum(), rays / 2))
    return Edge(found[:, 0], clarity, seen)


@njit(cache=True, nogil=True)
def _best_ring(gain: Array, bend_cost: float) -> Array:
    """A step for each ray, by dynamic programming. Going round three times closes the path."""
    rays, steps = gain.shape
    total = np.zeros(steps)
    came_from = np.empty((3 * rays, steps), dtype=np.int64)
    for ray in range(3 * rays):
        before = total.copy()
        for step in range(steps):
            best = -np.inf
            for last in range(max(step - 3, 0), min(step + 4, steps)):
                value = before[last] - bend_cost * (step - last) ** 2
                if value > best:
                    best, came_from[ray, step] = value, last
            total[step] = best + gain[ray % rays, step]
    path = np.empty(3 * rays, dtype=np.int64)
    path[-1] = total.argmax()
    for ray in range(3 * rays - 1, 0, -1):
        path[ray - 1] = came_from[ray, path[ray]]
    return path[rays : 2 * rays]

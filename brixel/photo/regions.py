"""Round regions in a map of how much each pixel looks like peel, over a sweep of thresholds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from brixel.photo.ellipse import Ellipse
from brixel.spectra import Array

MIN_SHARE = 0.002  # of the frame
MAX_REGIONS = 24  # the largest at each threshold
MAX_ELONGATION = 2.0  # a long lemon is 1.7
MIN_OVERLAP = 0.85  # of a region and its ellipse
MAX_LOBES = 4
MIN_FREE_RIM = 0.55  # of a lobe


@dataclass(frozen=True, eq=False)
class Region:
    ellipse: Ellipse
    threshold: float
    area: float  # in pixels


def round_regions(likeness: Array, thresholds: Array) -> Iterator[Region]:
    for threshold in thresholds.tolist():
        labels, _ = ndimage.label(likeness > threshold)
        areas = np.bincount(labels.ravel())[1:]
        boxes = ndimage.find_objects(labels)
        for index in np.argsort(-areas)[:MAX_REGIONS]:
            if areas[index] >= MIN_SHARE * likeness.size:
                for ellipse in _ellipses(labels, index + 1, boxes[index]):
                    yield Region(ellipse, threshold, float(areas[index]))


def in_frame(points: Array, shape: tuple[int, ...], margin: float = 0) -> Array:
    limits = np.array(shape[1::-1]) - 0.5 - margin
    return np.asarray(((points >= margin - 0.5) & (points <= limits)).all(axis=-1))


def _ellipses(labels: Array, label: int, box: tuple[slice, slice]) -> list[Ellipse]:
    """The region's own ellipse or, where it is not round, its round lobes."""
    mask = _filled(np.pad(labels[box] == label, 1))
    if mask.sum() > 0.9 * labels.size:
        return []
    corner = np.array([box[1].start, box[0].start]) - 1
    ellipse = _own_ellipse(mask, corner, labels.shape)
    return [ellipse] if ellipse else list(_lobes(mask, corner, labels.shape))


def _filled(mask: Array) -> Array:
    """Glare, the calyx and blemishes leave holes. The mask's own border is outside it."""
    outside, _ = ndimage.label(~mask)
    return outside != outside[0, 0]


def _own_ellipse(mask: Array, corner: Array, shape: tuple[int, ...]) -> Ellipse | None:
    rim = np.concatenate(
        [
            np.argwhere(mask[1:] != mask[:-1])[:, ::-1] + (0, 0.5),
            np.argwhere(mask[:, 1:] != mask[:, :-1])[:, ::-1] + (0.5, 0),
        ]
    )
    rim += corner
    free = in_frame(rim, shape, margin=0.25)
    ellipse = Ellipse.fit(rim[free]) if free.mean() > 0.4 else None
    if ellipse is None or ellipse.elongation > MAX_ELONGATION:
        return None
    if ellipse.radius > max(mask.shape):
        return None
    # Rings of equal area sample the ellipse evenly.
    inside = ellipse.points(32, np.sqrt(np.linspace(0.05, 0.95, 10)))
    per_point = np.pi * ellipse.radius**2 / inside[..., 0].size
    shared = _on(mask, inside - corner).sum() * per_point
    either = in_frame(inside, shape).sum() * per_point + mask.sum() - shared
    return ellipse if shared >= MIN_OVERLAP * either else None


def _lobes(mask: Array, corner: Array, shape: tuple[int, ...]) -> Iterator[Ellipse]:
    """Fruit that touch each other, or a background of their own colour, still bulge from it."""
    depth = ndimage.distance_transform_edt(mask)
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    smallest = max(np.sqrt(MIN_SHARE * shape[0] * shape[1] / np.pi), depth.max() / 2)
    for _ in range(MAX_LOBES):
        y, x = np.unravel_index(depth.argmax(), depth.shape)
        radius = float(depth[y, x])
        if radius < smallest:
            return
        depth[(rows - y) ** 2 + (columns - x) ** 2 < (1.4 * radius) ** 2] = 0
        circle = Ellipse.circle(corner + np.array([x, y]), radius)
        around = circle.points(32, np.array([1.25]))
        if (in_frame(around, shape) & ~_on(mask, around - corner)).mean() >= MIN_FREE_RIM:
            yield circle


def _on(mask: Array, points: Array) -> Array:
    """Points past the mask fall on its empty border."""
    x, y = np.moveaxis(np.rint(points).astype(int), -1, 0)
    return mask[y.clip(0, mask.shape[0] - 1), x.clip(0, mask.shape[1] - 1)]

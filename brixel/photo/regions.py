"""Round regions in a map of how much each pixel looks like peel, over a sweep of thresholds."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import ndimage

from brixel.photo.ellipse import Ellipse
from brixel.spectra import Array

MIN_SHARE = 0.002  # of the frame
MAX_REGIONS = 24  # the largest at each threshold
MAX_ELONGATION = 2.0  # a long lemon is 1.7
MIN_OVERLAP = 0.85  # of a region and its ellipse
MIN_FILL = 0.15  # of the square on its longer side
MAX_LOBES = 4
MIN_FREE_RIM = 0.55  # of a lobe


Box = tuple[slice, slice]


def round_regions(sweeps: Iterable[tuple[Array, Array]]) -> Iterator[Ellipse]:
    """Each sweep is a map and its thresholds. Most regions recur, and are looked at only once."""
    seen = set()
    for likeness, thresholds in sweeps:
        for threshold in thresholds[thresholds < likeness.max()]:
            for labels, label, box, area in _compact_regions(likeness > threshold):
                corners = (end // 3 for side in box for end in (side.start, side.stop))
                if (key := (*corners, int(8 * math.log(area)))) not in seen:
                    seen.add(key)
                    yield from _ellipses(labels, label, box)


def stable_region(
    likeness: Array, thresholds: Array, seed: tuple[int, int]
) -> tuple[float, list[Ellipse]]:
    """The threshold at which the area around the seed changes least, and what is round there."""
    grown = []
    for threshold in thresholds.tolist():
        labels, _ = ndimage.label(likeness > threshold)
        mask = labels == labels[seed[::-1]]
        if labels[seed[::-1]] and _sides_touched(box := _box(mask), mask.shape) < 3:
            grown.append((threshold, mask, box))
    if len(grown) < 2:
        return 0.0, []
    changes = np.abs(np.diff(np.log([mask.sum() for _, mask, _ in grown])))
    threshold, mask, box = grown[changes.argmin()]
    return threshold, _ellipses(mask, 1, box)


def _box(mask: Array) -> Box:
    return ndimage.find_objects(mask.view(np.uint8))[0]


def _sides_touched(box: Box, shape: tuple[int, ...]) -> int:
    return sum((s.start == 0) + (s.stop == size) for s, size in zip(box, shape, strict=True))


def _compact_regions(mask: Array) -> Iterator[tuple[Array, int, Box, int]]:
    """Specks, streaks and the ground, which runs from side to side, are passed over."""
    labels, _ = ndimage.label(mask)
    areas = np.bincount(labels.ravel())[1:]
    largest = np.argsort(-areas)[:MAX_REGIONS]
    boxes = ndimage.find_objects(labels)
    for index in largest[areas[largest] >= MIN_SHARE * mask.size].tolist():
        box, area = boxes[index], int(areas[index])
        longest = max(side.stop - side.start for side in box)
        if area >= MIN_FILL * longest**2 and _sides_touched(box, mask.shape) < 3:
            yield labels, index + 1, box, area


def in_frame(points: Array, shape: tuple[int, ...], margin: float = 0) -> Array:
    limits = np.array(shape[1::-1]) - 0.5 - margin
    return np.asarray(((points >= margin - 0.5) & (points <= limits)).all(axis=-1))


def _ellipses(labels: Array, label: int, box: Box) -> list[Ellipse]:
    """The region's own ellipse or, where it is not round, its round lobes."""
    mask = _filled(np.pad(labels[box] == label, 1))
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

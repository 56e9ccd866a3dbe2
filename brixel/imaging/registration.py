"""Lay a profiler's height map over the cube."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array

from brixel.errors import InputError
from brixel.formats.heights import read_heights
from brixel.imaging.reflectance import Window
from brixel.scan import Scan
from brixel.spectra import Array

_LEAST_OVERLAP = 0.6
_WORTH_MOVING = 0.05  # the gain in overlap for which a less plain placement is believed
_LEAST_RELIEF_MM = 1.0
_COARSE_POINTS = 250_000


@dataclass(frozen=True)
class HeightMap:
    """Heights of whatever stands above the table. A cube pixel p lies at p * scale + origin."""

    heights_mm: Array
    scale: Array
    origin: Array
    wraps: bool

    @classmethod
    def register(cls, scan: Scan, silhouette: Array, stride: int) -> Self:
        """`silhouette` marks the fruit on every `stride`th line and sample of the cube."""
        assert scan.heights
        heights_mm = read_heights(scan.heights, settings=scan.settings)
        # A spreadsheet may add empty rows under a grid, which would stretch it.
        lines = scan.cube.lines
        is_padded = len(heights_mm) > lines and np.isnan(heights_mm[lines:]).all()
        grids = [heights_mm[:lines].copy(), heights_mm] if is_padded else [heights_mm]
        placed = [cls._placed(scan, grid, silhouette, stride) for grid in grids]
        overlap, best = max(placed, key=lambda each: each[0])
        if overlap < _LEAST_OVERLAP:
            cause = f"its shapes cover only {overlap:.0%} of those in {scan.cube.source}"
            raise InputError(f"{cause}; it may belong to another scan", scan.heights.name)
        return replace(best, origin=best.origin - best.scale * scan.height_offset_px)

    @classmethod
    def _placed(
        cls, scan: Scan, heights_mm: Array, silhouette: Array, stride: int
    ) -> tuple[float, Self]:
        """The plainest placement that is about as good as any, with its overlap."""
        if not scan.rotates:
            _drop_table(heights_mm)
        placements = [
            cls(heights_mm, scale, origin, scan.rotates)
            for scale, origin in _placements(scan, heights_mm, silhouette, stride)
        ]
        overlaps = np.array([each._overlap(silhouette, stride) for each in placements])
        plainest = int(np.argmax(overlaps >= overlaps.max() - _WORTH_MOVING))
        return float(overlaps[plainest]), placements[plainest]

    def over(self, window: Window) -> Array:
        """Heights at the window's pixels, NaN where unknown."""
        lines, samples = (
            np.arange(part.start, part.stop, part.step) * scale + origin
            for part, scale, origin in zip(window, self.scale, self.origin, strict=True)
        )
        if np.all(self.scale == 1) and np.all(self.origin % 1 == 0):
            return self._nearest(lines, samples)
        by_line = _resampling(lines, self.scale[0], self.heights_mm.shape[0], self.wraps)
        by_sample = _resampling(samples, self.scale[1], self.heights_mm.shape[1], False)
        touched = np.unique(by_line.indices)
        by_line, heights_mm = by_line[:, touched], self.heights_mm[touched]
        total = by_line @ np.nan_to_num(heights_mm) @ by_sample.T
        share = by_line @ np.isfinite(heights_mm).astype(np.float32) @ by_sample.T
        return np.divide(total, share, out=np.full_like(total, np.nan), where=share > 0.75)

    def _nearest(self, lines: Array, samples: Array) -> Array:
        length, width = self.heights_mm.shape
        rows, columns = np.rint(lines).astype(int), np.rint(samples).astype(int)
        rows = rows % length if self.wraps else rows
        heights_mm = self.heights_mm[np.ix_(rows.clip(0, length - 1), columns.clip(0, width - 1))]
        heights_mm[(rows < 0) | (rows >= length)] = np.nan
        heights_mm[:, (columns < 0) | (columns >= width)] = np.nan
        return heights_mm

    def _overlap(self, silhouette: Array, stride: int) -> float:
        lines, samples = (
            np.arange(count) * stride * scale + origin
            for count, scale, origin in zip(silhouette.shape, self.scale, self.origin, strict=True)
        )
        raised = np.isfinite(self._nearest(lines, samples))
        if self.wraps and raised.all():
            return 1.0
        near = ndimage.binary_dilation(silhouette, iterations=max(silhouette.shape) // 16)
        return float((raised & silhouette).sum() / ((raised & near) | silhouette).sum())


def _drop_table(heights_mm: Array) -> None:
    """Blank the table, so that no pixel mixes it with the rim of a fruit."""
    coarse, _ = _coarse(heights_mm)
    frame = np.concatenate([coarse[0], coarse[-1], coarse[:, 0], coarse[:, -1]])
    if np.isfinite(frame).mean() > 0.25:
        table_mm = np.nanmedian(frame)
        relief_mm = np.nanquantile(coarse, 0.999) - table_mm
        if relief_mm > _LEAST_RELIEF_MM:
            heights_mm[heights_mm < table_mm + 0.08 * relief_mm] = np.nan


def _coarse(heights_mm: Array) -> tuple[Array, int]:
    stride = int(np.ceil(np.sqrt(heights_mm.size / _COARSE_POINTS)))
    return heights_mm[::stride, ::stride], stride


def _placements(
    scan: Scan, heights_mm: Array, silhouette: Array, stride: int
) -> list[tuple[Array, Array]]:
    """Scales and origins to try, the plainest first."""
    same_field = np.divide(heights_mm.shape, (scan.cube.lines, scan.cube.samples))
    centred = (same_field - 1) / 2
    coarse, coarse_stride = _coarse(heights_mm)
    centre, spread = _moments(ndimage.binary_fill_holes(np.isfinite(coarse)), coarse_stride)
    seen_centre, seen_spread = _moments(silhouette, stride)

    settings = scan.settings
    camera = np.array([settings.line_mm, settings.pixel_mm], dtype=float)
    stated = camera / np.array([settings.height_line_mm, settings.height_pixel_mm], dtype=float)
    scales = [np.where(np.isnan(stated), same_field, stated)]
    if np.any(same_field != 1):
        scales.append(np.where(np.isnan(stated), spread / seen_spread, stated))
    placements = [(same_field, centred)] if np.allclose(scales[0], same_field, rtol=0.005) else []
    for scale in scales:
        origin = centre - seen_centre * scale
        if scan.rotates:  # both hold one full turn from the same start
            scale[0], origin[0] = same_field[0], centred[0]
        placements.append((scale, origin))
    return placements


def _moments(mask: Array, stride: int) -> tuple[Array, Array]:
    points = np.argwhere(mask) * stride
    return points.mean(axis=0), np.maximum(points.std(axis=0), 0.5)


def _resampling(centres: Array, width: float, size: int, wraps: bool) -> csr_array:
    """The (pixels, points) matrix that averages the points under each pixel."""
    half = max(width, 1) / 2
    points = np.floor(centres - half)[:, None] + np.arange(int(2 * half) + 3)
    ends = np.minimum(points + 0.5, centres[:, None] + half)
    covered = np.maximum(ends - np.maximum(points - 0.5, centres[:, None] - half), 0)
    points = points % size if wraps else points
    covered[(points < 0) | (points >= size)] = 0
    pixel, slot = np.nonzero(covered)
    weights = (covered[pixel, slot] / (2 * half)).astype(np.float32)
    return csr_array((weights, (pixel, points[pixel, slot].astype(int))), (len(centres), size))

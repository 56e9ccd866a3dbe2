"""A fruit's surface as triangles, in mm: x along the scan line, z towards the camera."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import trimesh

from brixel.imaging.view import FruitView
from brixel.spectra import Array

VIEWER_VERTICES = 40_000
EXPORT_VERTICES = 400_000  # a full-size scan of 1200 x 320 fits


@dataclass(frozen=True, eq=False)
class Surface:
    vertices_mm: Array
    faces: Array
    pixels: tuple[Array, Array]  # the line and sample in the window that each vertex shows
    closed: bool

    @cached_property
    def mesh(self) -> trimesh.Trimesh:
        return trimesh.Trimesh(self.vertices_mm, self.faces, process=False)

    def sample(self, image: Array) -> Array:
        return image[self.pixels]


def surface_of(view: FruitView, most_vertices: int = VIEWER_VERTICES) -> Surface | None:
    """None without heights, or with too few of them."""
    settings = view.scan.settings
    if view.heights_mm is None or settings.pixel_mm is None:
        return None
    if view.scan.rotates:
        mirrored = (settings.turn == "ccw") != (view.apex == "left")
        return revolved(view.heights_mm, settings.pixel_mm, mirrored, most_vertices)
    line_mm = settings.line_mm or settings.pixel_mm
    return relief(view.heights_mm, line_mm, settings.pixel_mm, most_vertices)


def relief(
    heights_mm: Array, line_mm: float, pixel_mm: float, most_vertices: int = VIEWER_VERTICES
) -> Surface | None:
    """The open surface that a line scan sees."""
    steps = _steps(np.isfinite(heights_mm).sum() / most_vertices, line_mm / pixel_mm)
    coarse = heights_mm[:: steps[0], :: steps[1]]
    known = np.isfinite(coarse)
    index = np.where(known, known.cumsum(dtype=np.int32).reshape(known.shape) - 1, -1)
    faces = _triangles(index)
    if not len(faces):
        return None
    lines, samples = (part * step for part, step in zip(np.nonzero(known), steps, strict=True))
    x, y = (samples - samples.mean()) * pixel_mm, (lines.mean() - lines) * line_mm
    return Surface(np.column_stack([x, y, coarse[known]]), faces, (lines, samples), closed=False)


def revolved(
    radius_mm: Array, pixel_mm: float, mirrored: bool = False, most_vertices: int = VIEWER_VERTICES
) -> Surface | None:
    """The closed surface from one turn: a meridian per line, meeting the axis at both ends."""
    known = np.isfinite(radius_mm)
    seen = np.flatnonzero(known.sum(axis=1) >= 2)
    if len(seen) < max(3, 0.9 * len(radius_mm)):
        return None
    length = int(np.ptp(np.flatnonzero(known.any(axis=0)))) + 1
    ring_mm = 2 * np.pi * np.nanmax(radius_mm) / len(radius_mm)
    steps = _steps(len(seen) * length / (most_vertices - 2), ring_mm / pixel_mm)
    seen, points = seen[:: steps[0]], max(2, length // steps[1])
    at, radius = np.empty((2, len(seen), points))
    for row, line in enumerate(seen):
        measured = np.flatnonzero(known[line])
        at[row] = np.linspace(measured[0], measured[-1], points)
        radius[row] = np.interp(at[row], measured, radius_mm[line, measured])

    angle = (-2 if mirrored else 2) * np.pi * seen[:, None] / len(radius_mm)
    rings = np.stack([at * pixel_mm, -radius * np.sin(angle), radius * np.cos(angle)], axis=-1)
    poles = [((at[:, end].mean() + half) * pixel_mm, 0, 0) for end, half in ((0, -0.5), (-1, 0.5))]
    vertices = np.vstack([rings.reshape(-1, 3), poles]) - (at.mean() * pixel_mm, 0, 0)
    # Each pole stands in the grid as a column of one vertex, and the first meridian comes twice.
    index = np.arange(at.size).reshape(at.shape)
    index = np.pad(index, ((0, 0), (1, 1)), constant_values=((0, 0), (at.size, at.size + 1)))
    faces = _triangles(np.vstack([index, index[:1]]))
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    samples = np.rint(at).astype(int)
    pixels = np.append(seen.repeat(points), seen[[0, 0]]), np.append(samples, samples[0, [0, -1]])
    return Surface(vertices, faces[:, ::-1] if mirrored else faces, pixels, closed=True)


def _steps(excess: float, aspect: float) -> tuple[int, int]:
    """Strides along lines and samples that thin a grid `excess` times, keeping its cells square."""
    by_line, by_sample = 1, 1
    while by_line * by_sample < excess:
        if by_line * aspect < by_sample:
            by_line += 1
        else:
            by_sample += 1
    return by_line, by_sample


def _triangles(index: Array) -> Array:
    """Two triangles for each whole cell of a grid of vertex numbers, and one for three corners."""
    a, b, c, d = (
        corner.ravel()
        for corner in (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:])
    )
    has_a, has_b, has_c, has_d = (corner >= 0 for corner in (a, b, c, d))
    choices = [
        ((a, b, c), has_a & has_b & has_c),
        ((a, c, d), has_a & has_c & has_d),
        ((a, b, d), has_a & has_b & has_d & ~has_c),
        ((b, c, d), has_b & has_c & has_d & ~has_a),
    ]
    return np.vstack([np.column_stack([v[where] for v in corners]) for corners, where in choices])

"""A fruit's size, and its map summed up over the surface."""

from dataclasses import dataclass

import numpy as np

from brixel.imaging.view import FruitView
from brixel.spectra import Array
from brixel.surface.mesh import Surface

PROFILE_STEPS = 10
_WIDTH_DIRECTIONS = 36


@dataclass(frozen=True)
class Size:
    """None where the scan cannot tell."""

    length_mm: float | None = None  # from apex to base, or else the longer way
    width_mm: float | None = None
    area_mm2: float | None = None  # of the surface that was seen
    volume_mm3: float | None = None


@dataclass(frozen=True)
class Distribution:
    area_mean: float | None
    area_sd: float | None
    profile: list[float | None]  # means over equal steps of length, from apex to base


def measure_size(view: FruitView, surface: Surface | None) -> Size:
    if view.pitch_mm is None or view.cut_by_frame:
        return Size()
    tall, wide = (
        float((np.ptp(np.flatnonzero(view.body.any(axis=other))) + 1) * pitch_mm)
        for other, pitch_mm in zip((1, 0), view.pitch_mm, strict=True)
    )
    area_mm2 = float(surface.mesh.area) if surface else None
    if surface and surface.closed:
        angles = np.linspace(0, np.pi, _WIDTH_DIRECTIONS, endpoint=False)
        across = surface.vertices_mm[:, 1:] @ [np.cos(angles), np.sin(angles)]
        return Size(wide, float(np.ptp(across, axis=0).max()), area_mm2, float(surface.mesh.volume))
    if view.scan.rotates:
        return Size(wide)
    along_lines = view.apex in ("up", "down") or (view.apex is None and tall > wide)
    return Size(*((tall, wide) if along_lines else (wide, tall)), area_mm2)


def measure_distribution(view: FruitView, values: Array, surface: Surface | None) -> Distribution:
    """Weighted by area on the surface; by pixel where there is none."""
    pixels: tuple[Array, ...]
    areas: Array
    if surface:
        pixels = surface.pixels
        areas = np.bincount(
            surface.faces.ravel(), surface.mesh.area_faces.repeat(3), len(pixels[0])
        )
    else:
        pixels = np.nonzero(np.isfinite(values))
        areas = np.ones(len(pixels[0]))
    shown = values[pixels].astype(float)
    areas, shown = areas * np.isfinite(shown), np.nan_to_num(shown)
    if not areas.any():
        return Distribution(None, None, [])
    mean = float(np.average(shown, weights=areas))
    sd = float(np.sqrt(np.average((shown - mean) ** 2, weights=areas)))
    if view.from_apex is None:
        return Distribution(mean, sd, [])
    from_apex = np.broadcast_to(view.from_apex, values.shape)[pixels]
    step = (from_apex * PROFILE_STEPS).astype(int).clip(0, PROFILE_STEPS - 1)
    sums, totals = (np.bincount(step, each, PROFILE_STEPS) for each in (areas * shown, areas))
    profile = [float(s / total) if total else None for s, total in zip(sums, totals, strict=True)]
    return Distribution(mean, sd, profile)

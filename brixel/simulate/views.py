"""Which point of a strawberry each pixel sees, from above or as the fruit turns."""

from dataclasses import dataclass

import numpy as np

from brixel.simulate.settings import TABLE_MM, Rig
from brixel.simulate.strawberry import STALK_MM, Strawberry


@dataclass(frozen=True)
class Grid:
    """Pixel centres from the middle of the camera's frame."""

    down: np.ndarray  # per line: mm, or for a rotation scan radians turned
    across_mm: np.ndarray  # per sample


@dataclass(frozen=True)
class View:
    """Arrays of (lines, samples). `x` and `angle` mean something only where `seen`."""

    seen: np.ndarray
    x: np.ndarray
    angle: np.ndarray
    height_mm: np.ndarray


def centres(count: int, pitch: float) -> np.ndarray:
    return (np.arange(count) - (count - 1) / 2) * pitch


def camera_grid(rig: Rig) -> Grid:
    line_pitch = 2 * np.pi / rig.lines if rig.scan == "rotation" else rig.line_mm
    return Grid(centres(rig.lines, line_pitch), centres(rig.samples, rig.pixel_mm))


def look(berry: Strawberry, rig: Rig, offset_mm: np.ndarray, grid: Grid) -> View:
    """`offset_mm` moves the fruit's middle off the frame's, along and across its axis."""
    sign = 1 if rig.apex in ("right", "down") else -1
    middle_mm = berry.length_mm / 2 - offset_mm[0]
    if rig.scan == "rotation":
        # Turning the fruit clockwise brings the skin that lies anticlockwise under the camera.
        angle = grid.down if rig.turn == "cw" else -grid.down
        return _turning(berry, middle_mm + sign * grid.across_mm, angle)
    if rig.apex in ("right", "left"):
        x, side_mm = middle_mm + sign * grid.across_mm, sign * grid.down - offset_mm[1]
        return _from_above(berry, x, side_mm)
    view = _from_above(berry, middle_mm + sign * grid.down, -sign * grid.across_mm - offset_mm[1])
    return View(view.seen.T, view.x.T, view.angle.T, view.height_mm.T)


def facing(berry: Strawberry, rig: Rig, x: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Cosine of the angle between the surface normal and the line to the camera."""
    step = 1e-4
    radius = berry.radius_mm(x, angle)
    slope_along = (berry.radius_mm(x + step, angle) - radius) / step
    slope_round = (berry.radius_mm(x, angle + step) - radius) / (step * np.maximum(radius, step))
    upward = 1.0 if rig.scan == "rotation" else np.cos(angle) + slope_round * np.sin(angle)
    return np.clip(upward / np.sqrt(1 + slope_along**2 + slope_round**2), 0, 1)


def _turning(berry: Strawberry, x: np.ndarray, angle: np.ndarray) -> View:
    x, angle = np.meshgrid(x, angle)
    radius = berry.radius_mm(x, angle)
    return View(radius > 0, x, angle, np.where(radius > 0, radius, np.nan))


def _from_above(berry: Strawberry, x: np.ndarray, side_mm: np.ndarray) -> View:
    """Cast parallel rays down onto each cross-section of a fruit whose axis is level."""
    sweep = np.linspace(-1.9, 1.9, 2 * int(np.clip(side_mm.size, 48, 200)) + 1)
    columns = np.flatnonzero((x > -STALK_MM) & (x < berry.length_mm))
    sections = berry.radius_mm(x[columns, None], sweep) * np.sin(sweep)
    angle = np.full((side_mm.size, x.size), np.nan)
    for column, section in zip(columns, sections, strict=True):
        lit = _unshaded(section)
        if lit.sum() > 1:
            angle[:, column] = np.interp(side_mm, section[lit], sweep[lit], np.nan, np.nan)
    seen, x = np.isfinite(angle), np.broadcast_to(x, angle.shape)
    underside_mm = berry.body_mm(np.linspace(0, berry.length_mm, 60), np.array(np.pi)).max()
    height_mm = np.full(angle.shape, TABLE_MM)
    height_mm[seen] += underside_mm + berry.radius_mm(x[seen], angle[seen]) * np.cos(angle[seen])
    return View(seen, x, angle, height_mm)


def _unshaded(side_mm: np.ndarray) -> np.ndarray:
    """Going down either flank from the top, the points that stick out past all before them."""
    top = side_mm.size // 2
    right = np.diff(np.maximum.accumulate(side_mm[top:])) > 0
    left = np.diff(np.minimum.accumulate(side_mm[top::-1])) < 0
    return np.concatenate([left[::-1], [True], right])

"""Round subjects: a tray of berries, and a matt sphere for checking shape corrections."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from brixel.simulate import optics
from brixel.simulate.folder import ScanFolder
from brixel.simulate.harvest import Fruit, Row, pick_fruit, take_reading, write_table
from brixel.simulate.scene import Scene
from brixel.simulate.settings import CROP, TABLE_MM, Crop, Rig
from brixel.simulate.views import Grid, camera_grid, centres

TRAY_RIG = Rig(lines=120, samples=140, background="white", heights=None)
SPHERE_RIG = Rig(lines=96, samples=96, white_stack=True, noise=0)
WELL_MM = 22.0
SIDE_SD_BRIX = 0.3  # a berry's sunny side is sweeter than its other side
SPECK_RADIUS_MM = 1.2


@dataclass(frozen=True)
class SphereTruth:
    reflectance: np.ndarray  # (bands,), the same all over
    sphere: np.ndarray  # this and the rest are (lines, samples)
    tilt_deg: np.ndarray
    height_mm: np.ndarray


@dataclass(frozen=True)
class TrayTruth:
    """One side of a tray. Berries are listed in the reading order of side A."""

    labels: np.ndarray  # (lines, samples): 0 for the board, n for the berry `names[n - 1]`
    dirt: np.ndarray
    names: list[str]
    centres: np.ndarray  # (berries, 2): line, sample
    diameter_mm: np.ndarray
    brix: np.ndarray  # of each whole berry
    side_brix: np.ndarray  # of the side in view


@dataclass(frozen=True)
class _Balls:
    """Spheres that rest on the table."""

    centres_mm: np.ndarray  # (n, 2): down, across
    radii_mm: np.ndarray

    def look(self, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Labels from 1, height in mm and tilt in degrees."""
        labels = np.zeros((grid.down.size, grid.across_mm.size), int)
        height_mm, tilt_deg = np.full(labels.shape, TABLE_MM), np.full(labels.shape, np.nan)
        for number, (down, across) in enumerate(self.centres_mm):
            radius = self.radii_mm[number]
            off_centre = np.hypot(grid.down[:, None] - down, grid.across_mm - across) / radius
            inside = off_centre < 1
            tilt = np.arcsin(off_centre[inside])
            labels[inside], tilt_deg[inside] = number + 1, np.degrees(tilt)
            height_mm[inside] = TABLE_MM + radius * (1 + np.cos(tilt))
        return labels, height_mm, tilt_deg

    def heights_on(self, grid: Grid) -> np.ndarray:
        return self.look(grid)[1]


def write_sphere(
    folder: Path | str, rig: Rig = SPHERE_RIG, radius_mm: float = 18.0, seed: int = 0
) -> SphereTruth:
    """Write a scan named `sphere` of a Lambertian ball, the colour of fruit flesh all over."""
    rig = rig.framing(3 * radius_mm, 3 * radius_mm)
    ball = _Balls(np.zeros((1, 2)), np.array([radius_mm]))
    look = ball.look if rig.scan == "line" else partial(_turning_sphere, radius_mm)
    labels, height_mm, tilt_deg = look(camera_grid(rig))
    tissue = optics.Tissue(0.8, 20.0, 4.0, 0.6, 0.025)
    reflectance = optics.flesh(rig.true_wavelengths_nm, tissue, np.array([10.0]), np.zeros(1))[0]
    scene = Scene.table(rig)
    scene.paint(labels > 0, reflectance)
    scene.illuminate(labels > 0, height_mm, tilt_deg)
    scans = ScanFolder(folder, rig, seed, apex=rig.apex)
    scans.add("sphere", scene, height_mm, lambda grid: look(grid)[1])
    return SphereTruth(reflectance, labels > 0, tilt_deg, height_mm)


def _turning_sphere(radius_mm: float, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    off_centre = np.tile(np.abs(grid.across_mm) / radius_mm, (grid.down.size, 1))
    tilt = np.arcsin(np.where(off_centre < 1, off_centre, np.nan))
    return off_centre < 1, radius_mm * np.cos(tilt), np.degrees(tilt)


def write_tray(
    folder: Path | str,
    rows: int = 5,
    columns: int = 6,
    rig: Rig = TRAY_RIG,
    crop: Crop = CROP,
    seed: int = 0,
    *,
    trays: tuple[str, ...] = ("T1",),
    flip: Literal["in-place", "left-right", "up-down"] = "in-place",
    touching: bool = False,
    dirt: bool = False,
) -> dict[str, TrayTruth]:
    """Write `<tray>_A` and `<tray>_B` for each tray, and readings named `<tray>-01` onwards."""
    if rig.scan != "line":
        raise ValueError("a tray is scanned from above: use scan='line'")
    rig = rig.framing((rows + 0.6) * WELL_MM, (columns + 0.6) * WELL_MM)
    scans = ScanFolder(folder, rig, seed, flip=flip)
    rng, count = np.random.default_rng(seed), rows * columns
    mirror = {"in-place": (1, 1), "left-right": (1, -1), "up-down": (-1, 1)}[flip]
    truths: dict[str, TrayTruth] = {}
    readings: list[Row] = []
    for tray in trays:
        berries = {
            f"{tray}-{n + 1:02d}": pick_fruit(crop, len(readings) + n, rng) for n in range(count)
        }
        radii_mm, sunny_brix = rng.uniform(6, 8, count), rng.normal(0, SIDE_SD_BRIX, count)
        for side, sign, axes in (("A", 1, (1, 1)), ("B", -1, mirror)):
            balls, speck_mm = _lay_out(rows, columns, radii_mm, touching, rng)
            balls = replace(balls, centres_mm=balls.centres_mm * axes)
            speck = _speck(rig, speck_mm * axes) & dirt
            scene, height_mm, truth = _stage_tray(rig, balls, berries, sign * sunny_brix, speck)
            scans.add(f"{tray}_{side}", scene, height_mm, balls.heights_on)
            truths[f"{tray}_{side}"] = truth
        for name, berry in berries.items():
            readings.append({"sample": name, **take_reading(berry, berry.brix, crop, rng)})
    write_table(scans.path / "readings.csv", readings)
    return truths


def _lay_out(
    rows: int, columns: int, radii_mm: np.ndarray, touching: bool, rng: np.random.Generator
) -> tuple[_Balls, np.ndarray]:
    """Berries placed by hand on a board that lies askew, and a spot between the first four."""
    wells = np.meshgrid(centres(rows, WELL_MM), centres(columns, WELL_MM), indexing="ij")
    places = np.stack(wells, -1).reshape(-1, 2)
    gap = places[0] + WELL_MM / 2
    places += rng.uniform(-1.2, 1.2, places.shape)
    if touching:
        first = rows // 2 * columns + (columns - 1) // 2
        pair = slice(first, first + 2)
        apart = places[first + 1] - places[first]
        # Soft berries press together a little, so that their outlines really join.
        closing = 1 - 0.96 * radii_mm[pair].sum() / np.linalg.norm(apart)
        places[pair] += np.outer([0.5, -0.5], apart * closing)
    skew = np.radians(rng.uniform(1, 3) * rng.choice([-1, 1]))
    turn = np.array([[np.cos(skew), np.sin(skew)], [-np.sin(skew), np.cos(skew)]])
    return _Balls(places @ turn, radii_mm), gap @ turn


def _speck(rig: Rig, place_mm: np.ndarray) -> np.ndarray:
    radius_mm = max(SPECK_RADIUS_MM, 0.75 * rig.pixel_mm)
    return _Balls(place_mm[None], np.array([radius_mm])).look(camera_grid(rig))[0] > 0


def _stage_tray(
    rig: Rig, balls: _Balls, berries: dict[str, Fruit], extra_brix: np.ndarray, speck: np.ndarray
) -> tuple[Scene, np.ndarray, TrayTruth]:
    labels, height_mm, tilt_deg = balls.look(camera_grid(rig))
    brix = np.array([berry.brix for berry in berries.values()])
    side_brix, nm = brix + extra_brix, rig.true_wavelengths_nm
    scene = Scene.table(rig)
    scene.paint(speck, optics.dirt(nm))
    for n, berry in enumerate(berries.values()):
        scene.paint(labels == n + 1, optics.flesh(nm, berry.tissue, side_brix[[n]], np.zeros(1)))
    scene.illuminate(labels > 0, height_mm, tilt_deg)
    places = balls.centres_mm / [rig.line_mm, rig.pixel_mm] + (np.array(labels.shape) - 1) / 2
    truth = TrayTruth(labels, speck, list(berries), places, 2 * balls.radii_mm, brix, side_brix)
    return scene, height_mm, truth

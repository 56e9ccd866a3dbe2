"""Folders of single strawberries, scanned from above or in one turn, and their truth."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from brixel.simulate import optics
from brixel.simulate.folder import ScanFolder
from brixel.simulate.harvest import Fruit, Row, pick_fruit, take_reading, write_table
from brixel.simulate.scene import Scene
from brixel.simulate.settings import CROP, RIG, Crop, Rig
from brixel.simulate.strawberry import Strawberry, to_points
from brixel.simulate.views import Grid, View, camera_grid, facing, look

FIELD_MM = 56.0
TEXTURE_SD = 0.02  # how much scattering varies over one fruit
VISIBLE_GLARE = 0.05


@dataclass(frozen=True)
class Truth:
    """One strawberry. Images are (lines, samples), on the camera's grid."""

    brix: np.ndarray  # NaN off `fruit`
    fruit: np.ndarray  # flesh and achenes, without the calyx
    flesh: np.ndarray
    calyx: np.ndarray
    top: np.ndarray  # the apex half of `fruit`, by length
    disc: np.ndarray
    glare: np.ndarray  # highlights over 5% of the white panel; they may lie on `flesh`
    dead: np.ndarray  # (samples, bands): the detector's dead elements
    tilt_deg: np.ndarray  # NaN on the background
    height_mm: np.ndarray
    points_mm: np.ndarray  # (lines, samples, 3), right-handed, x from the base towards the apex
    means: dict[str, float]  # Brix of the flesh pixels in `top`, `bottom` and `whole`
    ta_percent: float
    volume_mm3: float
    length_mm: float
    width_mm: float
    centre: tuple[float, float]  # (line, sample) centroid of `fruit`
    disc_centre: tuple[int, int]  # the pixel nearest the middle of the disc
    genotype: str | None


def write_scans(
    folder: Path | str,
    fruit: int = 30,
    rig: Rig = RIG,
    crop: Crop = CROP,
    seed: int = 0,
    prefix: str = "S",
) -> dict[str, Truth]:
    """Write a scan per strawberry, named `<prefix>-000` onwards, with top and bottom readings."""
    rig = rig.framing(FIELD_MM, FIELD_MM)
    scans = ScanFolder(folder, rig, seed, apex=rig.apex)
    truths: dict[str, Truth] = {}
    readings: list[Row] = []
    for number, rng in enumerate(np.random.default_rng(seed).spawn(fruit)):
        name = f"{prefix}-{number:03d}"
        picked = pick_fruit(crop, number, rng)
        berry = Strawberry(crop, picked.brix, rng)
        offset_mm = rng.uniform(-1, 1, 2) * [1, 2] + [1.5 * crop.calyx, 0]
        view = look(berry, rig, offset_mm, camera_grid(rig))
        scene, truths[name] = _stage(berry, picked, view, rig, scans.camera.dead)
        scans.add(name, scene, view.height_mm, partial(_heights, berry, rig, offset_mm))
        for region in ("top", "bottom"):
            reading = take_reading(picked, truths[name].means[region], crop, rng)
            readings.append({"sample": name, "region": region, **reading})
    write_table(scans.path / "readings.csv", readings)
    return truths


def _heights(berry: Strawberry, rig: Rig, offset_mm: np.ndarray, grid: Grid) -> np.ndarray:
    return look(berry, rig, offset_mm, grid).height_mm


def _image(seen: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Spread the seen pixels' values over the frame, with False or NaN elsewhere."""
    shape = seen.shape + values.shape[1:]
    image = np.zeros(shape, bool) if values.dtype == bool else np.full(shape, np.nan, np.float32)
    image[seen] = values
    return image


def _stage(
    berry: Strawberry, picked: Fruit, view: View, rig: Rig, dead: np.ndarray
) -> tuple[Scene, Truth]:
    image = partial(_image, view.seen)
    x, angle = view.x[view.seen], view.angle[view.seen]
    points = to_points(x, angle, berry.radius_mm(x, angle))
    calyx = image(berry.is_calyx(x, angle))
    fruit = view.seen & ~calyx
    flesh = fruit & ~image(berry.is_achene(x, angle))
    top = fruit & (view.x > berry.length_mm / 2)
    brix = np.where(fruit, image(berry.brix(points)), np.nan)
    tilt_deg = image(np.degrees(np.arccos(facing(berry, rig, x, angle))))

    scene = Scene.table(rig)
    scene.paint(calyx, optics.leaf(rig.true_wavelengths_nm))
    scene.paint(fruit & ~flesh, optics.achene(rig.true_wavelengths_nm))
    texture = image(TEXTURE_SD * berry.texture(points))
    scene.paint_flesh(flesh, picked.tissue, brix[flesh], texture[flesh])
    scene.illuminate(view.seen, view.height_mm, tilt_deg)

    regions = {"top": flesh & top, "bottom": flesh & ~top, "whole": flesh}
    volume_mm3, width_mm = berry.volume_and_width()
    return scene, Truth(
        brix=brix,
        fruit=fruit,
        flesh=flesh,
        calyx=calyx,
        top=top,
        disc=fruit & image(berry.in_disc(points)),
        glare=scene.glare > VISIBLE_GLARE,
        dead=dead,
        tilt_deg=tilt_deg,
        height_mm=view.height_mm.astype(np.float32),
        points_mm=image(points),
        means={region: float(brix[where].mean()) for region, where in regions.items()},
        ta_percent=picked.tissue.ta_percent,
        volume_mm3=volume_mm3,
        length_mm=berry.length_mm,
        width_mm=width_mm,
        centre=tuple(np.argwhere(fruit).mean(0).tolist()),
        disc_centre=tuple(np.argwhere(view.seen)[berry.disc_distance_mm(points).argmin()].tolist()),
        genotype=picked.trial.get("genotype"),
    )

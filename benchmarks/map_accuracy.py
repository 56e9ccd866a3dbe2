"""How close default maps come to the truth, on simulated fruit."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from brixel.chemometrics.metrics import rmse
from brixel.formats.scan_folder import read_scan_folder
from brixel.imaging.corrections import correct
from brixel.imaging.fruit_map import Cover, FruitMap, map_fruit
from brixel.model import Model
from brixel.pipelines.imaging_study import imaging_study
from brixel.pipelines.scan_set import scan_set
from brixel.pipelines.scans import for_each_view
from brixel.simulate import SPHERE_RIG, Crop, Profiler, Rig, Truth, write_scans, write_sphere
from brixel.surface.pictures import brightness

SEEDS = range(5)
DISC = Crop(disc_mm=6, disc_brix=3)
# At this noise the paper's unaveraged map of the chosen model has about 1 Brix of error.
NOISE = 0.8
RIGS = {
    "line, 1.17 mm pixels": Rig(noise=NOISE, bands=200),
    "line, 0.58 mm pixels": Rig(noise=NOISE, bands=200, lines=96, samples=96),
    "rotation, 1.17 mm pixels": Rig("rotation", 96, noise=NOISE, bands=200, white_stack=True),
}


def mapped(
    model: Model, folder: Path, rig: Rig, crop: Crop, seed: int
) -> list[tuple[FruitMap, Truth]]:
    truths = write_scans(folder, 12, rig, crop, seed=100 + seed)
    scans = read_scan_folder(folder).scans
    return for_each_view(scans, lambda view: (map_fruit(model, view), truths[view.name]))


def figures(folder: Path, rig: Rig, seed: int) -> list[float]:
    write_scans(folder / "calibration", 40, rig, seed=seed)
    model = imaging_study(scan_set(read_scan_folder(folder / "calibration")), "brix").model
    pixels, shares, kept = [], [], []
    pairs = (mapped(model, folder / "new", rig, crop, seed) for crop in (Crop(), DISC))
    for (plain, truth), (sweet, disc) in zip(*pairs, strict=True):
        window = plain.view.window
        images = plain.values, plain.unaveraged.values, plain.uncertainty, truth.brix[window]
        pixels.append(np.stack(images)[:, plain.cover == Cover.MEASURED])
        shares.append(np.isfinite(plain.values[truth.flesh[window]]).sum() / truth.flesh.sum())
        with_disc, without = (
            each.values[tuple(np.subtract(disc.disc_centre, [p.start for p in each.view.window]))]
            for each in (sweet, plain)
        )
        kept.append((with_disc - without) / DISC.disc_brix)
    values, unaveraged, half_width, brix = np.hstack(pixels)
    covered = float(np.mean(np.abs(values - brix) <= half_width))
    return [
        rmse(unaveraged - brix),
        rmse(values - brix),
        min(shares),
        float(np.mean(kept)),
        covered,
    ]


def sphere(folder: Path, noise_mm: float) -> None:
    truth = write_sphere(folder, replace(SPHERE_RIG, heights=Profiler(noise_mm=noise_mm)))
    [view] = for_each_view(read_scan_folder(folder).scans, lambda view: view)
    for key in ("stack-tilt", "height-tilt"):
        corrected = correct(view, key)
        level = brightness(view, corrected.stack_heights_mm) * corrected.gain
        level = level[truth.tilt_deg[view.window] <= 70] / truth.reflectance.mean()
        uneven = np.abs(level / level.mean() - 1).max()
        print(
            f"Sphere to 70 degrees, heights ±{noise_mm} mm, {key}: "
            f"flat within {uneven:.1%}, level {level.mean() - 1:+.1%}"
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for number, (name, rig) in enumerate(RIGS.items()):
            runs = np.array([figures(Path(scratch, str(number)), rig, seed) for seed in SEEDS])
            columns = ("unaveraged error", "map error", "least flesh mapped", "disc", "coverage")
            print(f"{name}: mean (range) over {len(SEEDS)} calibrations")
            for column, found in zip(columns, runs.T, strict=True):
                print(f"  {column}: {found.mean():.3f} ({found.min():.3f} to {found.max():.3f})")
        for noise_mm in (0.002, 0.02):
            sphere(Path(scratch, "sphere"), noise_mm)


if __name__ == "__main__":
    main()

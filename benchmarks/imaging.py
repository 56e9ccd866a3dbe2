"""Pixel maps against the plain script, on simulated scans of 1200 x 320 x 256.

`python -m benchmarks.imaging [pixels] [reliabilities] [batch] [memory]`; memory writes 4 GB.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import tifffile
from scipy.stats import chi2

from benchmarks import plain_imaging as plain
from benchmarks.timing import best_time, process_usage, report_ratio
from brixel.chemometrics.recipe import Recipe
from brixel.chemometrics.space import ScoreSpace
from brixel.formats.model_file import write_model
from brixel.formats.scan_folder import read_scan_folder
from brixel.imaging.contest import Contest, Entrant
from brixel.imaging.corrections import correct
from brixel.imaging.pixels import PixelMap, PixelModel
from brixel.imaging.reflectance import Reflectance
from brixel.imaging.survey import Survey
from brixel.model import Member
from brixel.pipelines.imaging_study import ScanSet, imaging_study
from brixel.pipelines.plan import Plan
from brixel.pipelines.scan_set import scan_set
from brixel.simulate import Rig, write_scans
from brixel.spectra import Array

COMPONENTS = 8
FULL_SIZE = Rig(lines=1200, samples=320, bands=256, pixel_mm=0.15, line_mm=0.04)
HUGE = replace(FULL_SIZE, lines=6400, samples=1280, pixel_mm=0.0375, line_mm=0.0075)
BRIXEL = str(Path(sys.executable).with_name("brixel"))


@dataclass(frozen=True)
class Bench:
    folder: Path
    training: ScanSet

    def rows(self, correction: str) -> tuple[Array, Array]:
        spectra = self.training.variants[correction]
        read = np.isfinite(spectra.traits["brix"])
        return spectra.values[read], spectra.traits["brix"][read]

    def pair(
        self, correction: str, snv: bool, order: int | None
    ) -> tuple[Entrant, plain.PlainModel]:
        """The same model, fitted by each side."""
        X, y = self.rows(correction)
        axis = self.training.labelled.axis
        words = ["snv"] * snv + ([] if order is None else [("smooth", "d1", "d2")[order]])
        steps = Recipe.parse("+".join([*words, f"pls(components={COMPONENTS})"])).build(axis.values)
        treated = X
        for step in steps:
            treated = step.fit_transform(treated, y)
        space = ScoreSpace.fit(steps[:-1], X, y, COMPONENTS)
        ours = Entrant(correction, [Member(1.0, steps)], space, axis)
        return ours, plain.PlainModel(snv, order, COMPONENTS).fit(X, y)

    def scans(self, count: int, rig: Rig = FULL_SIZE) -> Path:
        folder = self.folder / f"{count}-{rig.lines}"
        if not folder.exists():
            write_scans(folder, count, rig, seed=1)
        return folder

    def map_command(self, scans: Path) -> list[str | Path]:
        plan = Plan(f"snv+d1+pls(components={COMPONENTS})")
        write_model(imaging_study(self.training, "brix", plan).model, self.folder / "m.brixel")
        return [BRIXEL, "map", self.folder / "m.brixel", scans, "--out", self.folder / "maps"]


def pixels(bench: Bench) -> None:
    folder = bench.scans(1)
    entrant, peer = bench.pair("none", snv=True, order=1)

    def ours() -> Array:
        reflectance = Reflectance(read_scan_folder(folder).scans[0])
        model = PixelModel(entrant.members, entrant.space, np.arange(FULL_SIZE.bands))
        found = PixelMap(model, (FULL_SIZE.lines, FULL_SIZE.samples))
        reflectance.sweep([found], (slice(None), slice(None)))
        return found.values

    def theirs() -> Array:
        cube = plain.reflectance(folder / "S-000.hdr", *plain.references(folder))
        return peer.values_and_distances(cube.reshape(-1, FULL_SIZE.bands))[0]

    (ours_s, found), (peer_s, expected) = best_time(ours, 5), best_time(theirs)
    report_ratio("Values and distances of every pixel", ours_s, "plain script", peer_s)
    print(f"  largest difference {np.abs(found.ravel() - expected).max():.1e} Brix")


def reliabilities(bench: Bench) -> None:
    """Both sides are given the flesh mask and the geometry, and work on flesh pixels only."""
    folder = bench.scans(1)
    survey = Survey(read_scan_folder(folder).scans[0])
    view = survey.view(survey.places[0])
    grid = product(bench.training.variants, (False, True), (None, 0, 1, 2))
    entrants, peers = zip(*(bench.pair(*choice) for choice in grid), strict=True)
    flesh, limit = view.flesh & view.facing, chi2.ppf(0.9973, COMPONENTS)

    def theirs() -> list[float]:
        white, dark = plain.references(folder)
        shares = []
        for entrant, peer in zip(entrants, peers, strict=True):
            X = plain.reflectance(folder / "S-000.hdr", white, dark)[view.window][flesh]
            gain = correct(view, entrant.correction).gain
            _, distances = peer.values_and_distances(X if gain is None else X * gain[flesh, None])
            shares.append(float(np.mean(distances <= limit)))
        return shares

    ours_s, found = best_time(lambda: [each.reliability for each in Contest(entrants, 3)(view)])
    peer_s, expected = best_time(theirs, 1)
    report_ratio(f"{len(entrants)} reliabilities", ours_s, "32 plain passes", peer_s)
    print(f"  largest difference {np.abs(np.subtract(found, expected)).max():.1e}")


def batch(bench: Bench) -> None:
    folder, training = bench.scans(12), bench.folder / "training.npz"
    X, y = bench.rows("none")
    np.savez(training, X=X, y=y, components=COMPONENTS)
    theirs: list[str | Path] = [
        sys.executable,
        "-m",
        plain.__name__,
        training,
        folder,
        bench.folder / "plain",
    ]
    ours = bench.map_command(folder)
    os.sync()
    ours_s, _ = best_time(lambda: subprocess.run(ours, check=True, capture_output=True))
    peer_s, _ = best_time(lambda: subprocess.run(theirs, check=True, capture_output=True), 2)
    report_ratio("brixel map on 12 scans, whole process", ours_s, "plain script", peer_s)


def memory(bench: Bench) -> None:
    folder = bench.scans(1, HUGE)
    usage = process_usage(bench.map_command(folder))
    mapped = np.isfinite(tifffile.imread(bench.folder / "maps" / "S-000.tif")).sum()
    print(
        f"brixel map on a cube of {(folder / 'S-000.raw').stat().st_size / 1e9:.1f} GB "
        f"({mapped:,} pixels mapped): {usage.seconds:.1f} s, {usage.private_mb:.0f} MB private, "
        f"{usage.with_mapped_files_mb:.0f} MB with mapped files"
    )


def main(names: list[str] | None = None) -> None:
    parts = {part.__name__: part for part in (pixels, reliabilities, batch, memory)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_scans(folder / "training", 40, Rig(bands=FULL_SIZE.bands))
        bench = Bench(folder, scan_set(read_scan_folder(folder / "training")))
        for name in names or parts:
            parts[name](bench)


if __name__ == "__main__":
    main(sys.argv[1:])

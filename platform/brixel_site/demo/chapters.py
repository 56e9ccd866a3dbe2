"""What the demo holds. To add to it, write a function and name it in CHAPTERS.

A demo folder from an earlier release gains a new chapter at its next start.
"""

import csv
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from apps.catalog.models import Instrument
from brixel.pipelines.plan import Plan
from brixel.simulate import Crop, Rig, write_point_spectra, write_scans
from brixel.simulate.harvest import write_table
from brixel_site.demo.citrus import citrus_photos
from brixel_site.demo.decisions import decisions
from brixel_site.demo.lab import DemoLab
from brixel_site.demo.second_season import second_season

STRAWBERRIES = Crop(calyx=True, brix_sd=1.2, gradient_brix=5, patchiness_brix=0.4)
HULLED = replace(STRAWBERRIES, calyx=False)
TRIAL = Crop(genotypes=8, brix_sd=0.8)
TURNTABLE = Rig(scan="rotation", lines=72, samples=56, bands=48, noise=0.5)
LINE_SCANNER = Rig(lines=72, samples=72, bands=64, noise=0.7, serial=1)
HANDHELD = Rig(bands=200, serial=2)
CHECK_READINGS = 12


def whole_fruit(lab: DemoLab) -> None:
    """It comes first and is small, so that a newcomer soon has a fruit to turn."""
    camera = lab.instrument("Rotation scanner", Instrument.Kind.HYPERSPECTRAL)
    write = partial(write_scans, fruit=24, rig=TURNTABLE, crop=HULLED, seed=1, prefix="RC")
    first = lab.batch("Rotation calibration", camera, write, file_name="scans", days_ago=28)
    lab.model(first, camera, "brix", Plan("pls"))
    fine = replace(TURNTABLE, lines=480, samples=240)
    write = partial(write, fruit=3, rig=fine, seed=7, prefix="R")
    lab.batch("Whole fruit", camera, write, file_name="scans", days_ago=0)


def line_scans(lab: DemoLab) -> None:
    camera = lab.instrument("Line scanner", Instrument.Kind.HYPERSPECTRAL)
    write = partial(write_scans, fruit=40, rig=LINE_SCANNER, crop=STRAWBERRIES, seed=3, prefix="C")
    first = lab.batch("Line calibration", camera, write, file_name="scans", days_ago=21)
    lab.model(first, camera, "brix", Plan())
    fine = replace(LINE_SCANNER, lines=220, samples=220)
    picked = replace(STRAWBERRIES, genotypes=4, brix_sd=0.7)
    write = partial(write, fruit=12, rig=fine, crop=picked, seed=4, prefix="S")
    lab.batch("This week's pick", camera, write, file_name="scans", days_ago=1)


def genotype_trial(lab: DemoLab) -> None:
    handheld = lab.instrument("Handheld spectrometer", Instrument.Kind.SPECTROMETER)
    write = partial(write_point_spectra, fruit=96, rig=HANDHELD, crop=TRIAL, seed=5, repeats=2)
    first = lab.batch("Trial, first pick", handheld, write, file_name="pick-1.csv", days_ago=14)
    lab.predict_earlier(lab.model(first, handheld, "brix", Plan("pls")))
    lab.batch("Trial, second pick", handheld, _write_lot, file_name="pick-2.csv", days_ago=7)


def _write_lot(path: Path) -> None:
    """All are scanned but only a few are cut, so that predictions decide the lot."""
    names = write_point_spectra(path, fruit=72, rig=HANDHELD, crop=TRIAL, seed=6, repeats=2)
    cut = list(names)[:CHECK_READINGS]
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    unread = {"brix": "", "ta": ""}
    write_table(path, [row if row["sample"] in cut else row | unread for row in rows])


# A demo folder records these names, so they must not change.
CHAPTERS: dict[str, Callable[[DemoLab], None]] = {
    "whole fruit": whole_fruit,
    "line scans": line_scans,
    "genotype trial": genotype_trial,
    "decisions": decisions,
    "second season": second_season,
    "citrus photos": citrus_photos,
}

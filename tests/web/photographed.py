"""Simulated photos of citrus, written once and uploaded through the ordinary jobs."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from apps.catalog.models import Instrument
from apps.catalog.services import save_instrument
from brixel.pipelines.load import load_spectra
from brixel.pipelines.photo_study import photo_study
from brixel.pipelines.plan import Plan
from brixel.simulate import Booth, Citrus, render_citrus, write_citrus

BOOTH = Booth("blue", size=(200, 150))
LEFT, RIGHT = Citrus(26, 66, centre=(0.28, 0.5)), Citrus(42, 74, centre=(0.72, 0.5))
CUT = Citrus(centre=(0.06, 0.5))


def photo_camera(lab):
    camera = Instrument(project=lab.project, name="Booth", kind=Instrument.Kind.PHOTO)
    return save_instrument(camera, lab.admin)


def write_photo(path, *fruit, booth=BOOTH):
    """Returns each fruit's true share of the frame, in percent."""
    pixels, covers = render_citrus(fruit, booth, np.random.default_rng(0))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=90)
    return [100 * cover.mean() for cover in covers]


def write_calibration(folder):
    write_citrus(folder, 24, BOOTH, seed=1)
    return folder


@cache
def calibration_spectra():
    with tempfile.TemporaryDirectory() as folder:
        return load_spectra(write_calibration(Path(folder)))


@cache
def photo_model(method="eq9"):
    return photo_study(calibration_spectra(), "brix", Plan(method, folds=3)).model

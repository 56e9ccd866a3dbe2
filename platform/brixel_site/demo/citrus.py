"""A packhouse with a camera and a scale: a study of photos, and a batch graded by it."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from apps.catalog.models import Instrument
from brixel.pipelines.plan import Plan
from brixel.simulate import Booth, Citrus, render_citrus, write_citrus
from brixel_site.demo.lab import DemoLab

BOOTH = Booth("blue", size=(320, 240))
GRADED_FRUIT = 18


def citrus_photos(lab: DemoLab) -> None:
    camera = lab.instrument("Photo booth", Instrument.Kind.PHOTO)
    batch = partial(lab.batch, instrument=camera, file_name="photos", crop="mandarin")
    write = partial(write_citrus, fruit=40, booth=BOOTH, seed=8)
    first = batch("Mandarin calibration", write=write, days_ago=10)
    lab.model(first, camera, "brix", Plan("citrus"))
    batch("Mandarin delivery", write=_write_delivery, days_ago=2)


def _write_delivery(folder: Path) -> None:
    """Weighed but not juiced. A neighbour has rolled into one photo, for a visitor to correct."""
    truths = write_citrus(folder, GRADED_FRUIT, BOOTH, seed=9)
    weights = [f"{name},{truth.weight_g}\n" for name, truth in truths.items()]
    (folder / "readings.csv").write_text("".join(["sample,weight_g\n", *weights]))
    pair = [Citrus(34, 68, centre=(0.33, 0.5)), Citrus(40, 66, centre=(0.7, 0.45))]
    pixels, _ = render_citrus(pair, BOOTH, np.random.default_rng(0))
    Image.fromarray(pixels).save(folder / f"{max(truths)}.jpg", quality=90)

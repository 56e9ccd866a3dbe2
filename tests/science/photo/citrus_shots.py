"""Simulated photos, and simulated features for tests that need no pixels."""

import colorsys
from dataclasses import replace

import numpy as np

from brixel.formats.photo import Photo
from brixel.photo.features import FEATURES, colour_features
from brixel.photo.outline import Outline
from brixel.pipelines.photos import Shot, spectra_of_shots
from brixel.simulate import Booth, render_citrus

WHOLE_FRUIT = Outline(np.array([[40.0, 40], [60, 40], [50, 60]]), (100, 100), (50, 50), None)


def photo_of(fruit, booth=None, seed=0):
    pixels, covers = render_citrus(fruit, booth or Booth(), np.random.default_rng(seed))
    return Photo(pixels, pixels.shape[1], pixels.shape[0]), covers


def shot_of(rgb, share=5.0):
    values = [*colour_features(np.array([rgb], dtype=float)), share]
    return Shot(100, 100, [WHOLE_FRUIT], [dict(zip(FEATURES, values, strict=False))])


def featured(fruit=40, seed=0, brix_from="share"):
    """Brix follows hue and either the share of the frame or, independent of it, the weight."""
    rng = np.random.default_rng(seed)
    hue, share, weight = (rng.uniform(*span, fruit) for span in ((20, 50), (3, 9), (90, 260)))
    shots = [
        shot_of(255 * np.array(colorsys.hsv_to_rgb(h / 360, *rng.uniform(0.7, 0.95, 2))), s)
        for h, s in zip(hue, share, strict=True)
    ]
    size = 20 / share if brix_from == "share" else 600 / weight
    brix = 3.5 + 160 / hue + size + rng.normal(0, 0.3, fruit)
    names = [f"F{seed}-{number}" for number in range(fruit)]
    spectra = spectra_of_shots(shots, names, [""] * fruit, weight)
    return replace(spectra, traits={"brix": brix, "weight_g": weight})

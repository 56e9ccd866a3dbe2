"""Shortcuts from simulated folders to views, and back to arrays that an oracle can use."""

import numpy as np
import spectral

from brixel.formats.scan_folder import read_scan_folder
from brixel.imaging.survey import Survey
from brixel.pipelines.imaging_study import imaging_study
from brixel.pipelines.scan_set import scan_set
from brixel.pipelines.scans import for_each_view


def views(folder):
    return for_each_view(read_scan_folder(folder).scans, lambda view: view)


def survey(folder, **overrides):
    return Survey(read_scan_folder(folder, overrides=overrides).scans[0])


def study(folder, *plan, **options):
    return imaging_study(scan_set(read_scan_folder(folder)), "brix", *plan, **options)


def whole_scan(view, image, blank=0):
    whole = np.full((view.scan.cube.lines, view.scan.cube.samples), blank, image.dtype)
    whole[view.window] = image
    return whole


def counts(folder, name):
    """(lines, samples, bands), read by another library."""
    return np.asarray(spectral.open_image(str(folder / f"{name}.hdr")).load(), dtype=float)


def plain_reflectance(folder, name):
    white, dark = (counts(folder, each).mean(axis=0) for each in ("WHITEREF", "DARKREF"))
    return (counts(folder, name) - dark) / (white - dark)


def f1(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))

"""Simulated fruit, written as real files with known truth, for the demo, tests and benchmarks.

    from brixel.simulate import Crop, Profiler, Rig, write_scans

    truths = write_scans("batch", fruit=30, seed=0)
    truths["S-000"].brix, truths["S-000"].flesh, truths["S-000"].means["top"]

    write_scans("turned", 8, Rig(scan="rotation", lines=96, white_stack=True), Crop(calyx=True))
    write_scans("hard", 8, Rig(glare=3, heights=Profiler(finer=2.5, dropouts=0.01)))
    write_tray("tray", rows=5, columns=6, touching=True, dirt=True)
    write_sphere("sphere")
    write_citrus("photos", 60, Booth("plate"), shots=2)
    write_point_spectra("spectra.csv", 60, crop={"old": Crop(), "new": Crop(season=1)}, repeats=3)

It imports nothing from the rest of Brixel, so it cannot share a mistake with the code it tests.
"""

from brixel.simulate.citrus import CitrusTruth, write_citrus
from brixel.simulate.citrus_photo import Booth, Citrus, render_citrus
from brixel.simulate.harvest import genotype_means
from brixel.simulate.point_spectra import write_point_spectra
from brixel.simulate.round_fruit import (
    SPHERE_RIG,
    TRAY_RIG,
    SphereTruth,
    TrayTruth,
    write_sphere,
    write_tray,
)
from brixel.simulate.scans import Truth, write_scans
from brixel.simulate.settings import Crop, Profiler, Rig

__all__ = [
    "SPHERE_RIG",
    "TRAY_RIG",
    "Booth",
    "Citrus",
    "CitrusTruth",
    "Crop",
    "Profiler",
    "Rig",
    "SphereTruth",
    "TrayTruth",
    "Truth",
    "genotype_means",
    "render_citrus",
    "write_citrus",
    "write_point_spectra",
    "write_scans",
    "write_sphere",
    "write_tray",
]

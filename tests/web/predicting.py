"""Simulated scans, tables and models for the tests of predictions. Models are fitted once."""

import tempfile
from functools import cache
from pathlib import Path

from apps.acquisitions.services import upload_file
from apps.jobs import leases
from apps.jobs.execution import run_handler
from apps.jobs.models import Queue
from apps.registry.services import draft_of, promote, register
from brixel.formats.scan_folder import read_scan_folder
from brixel.formats.table import read_spectra
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.imaging_study import imaging_study
from brixel.pipelines.plan import Plan
from brixel.pipelines.scan_set import scan_set
from brixel.progress import silent
from brixel.simulate import Rig, write_point_spectra, write_scans

RIG = Rig(lines=40, samples=40, bands=32, noise=0.5)
PLAN = Plan("grid", pretreatments=("snv",), max_components=6)


@cache
def scan_model():
    with tempfile.TemporaryDirectory() as folder:
        write_scans(folder, 22, RIG, seed=1, prefix="C")
        return imaging_study(scan_set(read_scan_folder(Path(folder))), "brix", PLAN).model


def write_calibration_table(path):
    return write_point_spectra(path, 40, RIG, seed=1, prefix="C")


@cache
def point_model():
    with tempfile.TemporaryDirectory() as folder:
        write_calibration_table(Path(folder) / "first.csv")
        return calibrate(read_spectra(Path(folder) / "first.csv"), "brix", PLAN).model


def candidate(lab, model, instrument):
    trait = lab.project.traits.get(key="brix")
    return register(draft_of(model), lab.batch.crop, trait, instrument, lab.breeder)


def in_production(lab, model, instrument):
    version = candidate(lab, model, instrument)
    promote(version, "To test with", lab.admin, although_unusable=True)
    return version


def work(*queues, most=1000):
    while most and (job := leases.claim_next(*queues or Queue.values)):
        run_handler(job, silent)
        most -= 1


def upload(lab, path, instrument, *queues):
    upload_file(lab.batch, instrument, path, lab.breeder)
    work(*queues)
    assert not lab.project.jobs.exclude(error="").values_list("error")
    return lab.batch.runs.first()

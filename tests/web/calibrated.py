"""Simulated batches, studies and model versions, made through the ordinary jobs."""

import csv
from datetime import date

from apps.acquisitions.services import upload_file
from apps.catalog.models import Batch
from apps.catalog.services import save_batch
from apps.files.services import scratch_folder
from apps.jobs import leases
from apps.jobs.execution import run_handler
from apps.jobs.models import Queue
from apps.registry.models import Origin
from apps.registry.services import Draft, register
from apps.studies.models import Result
from apps.studies.services import start_study
from brixel.pipelines.plan import Plan
from brixel.progress import silent
from brixel.simulate import Rig, write_point_spectra, write_scans

QUICK = Plan("snv+pls", folds=3)
SPECTROMETER = Rig(bands=40)
CAMERA = Rig(bands=32)


def finish_jobs():
    while job := leases.claim_next(*Queue.values):
        run_handler(job, silent)


def write_table(path, fruit=30, seed=0, edit=None):
    """Its only readings are of Brix. `edit` changes the list of rows, which are dicts, in place."""
    write_point_spectra(path, fruit, SPECTROMETER, seed=seed)
    with path.open(encoding="utf-8") as table:
        rows = [{k: v for k, v in row.items() if k != "ta"} for row in csv.DictReader(table)]
    if edit:
        edit(rows)
    with path.open("w", newline="", encoding="utf-8") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def mistype(rows):
    rows[3]["brix"] = 28.2


def new_batch(lab, name, crop="strawberry"):
    batch = Batch(project=lab.project, name=name, crop=crop, harvest_date=date(2026, 6, 8))
    return save_batch(batch, lab.admin)


def measure(lab, batch=None, **table):
    batch = batch or lab.batch
    with scratch_folder() as folder:
        upload_file(batch, lab.spectrometer, write_table(folder / "t.csv", **table), lab.breeder)
    finish_jobs()
    assert batch.samples.exists(), lab.project.jobs.first().error
    return batch


def scan(lab):
    with scratch_folder() as folder:
        write_scans(folder / "scans", 12, CAMERA)
        upload_file(lab.batch, lab.camera, folder / "scans", lab.breeder)
    finish_jobs()


def study(lab, plan=QUICK, batches=None, instrument=None):
    """The finished result of a study of Brix."""
    instrument = instrument or lab.spectrometer
    started = start_study(batches or [lab.batch], instrument, ["brix"], lab.breeder, plan)
    finish_jobs()
    result = Result.objects.get(study=started)
    assert result.version, lab.project.jobs.first().error
    return result


def copy_of(version, **changes):
    """Another candidate with the same file."""
    purpose = {"crop": version.crop, "trait": version.trait, "instrument": version.instrument}
    draft = Draft(version.file, version.card)
    return register(draft, by=None, origin=Origin.TRANSFER, **purpose | changes)

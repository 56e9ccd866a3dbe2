"""Simulated batches of a first and a second season, with their drift reports."""

import csv

from apps.acquisitions.services import upload_file
from apps.catalog.readings import NewReading, add_readings
from apps.files.services import scratch_folder
from apps.monitoring.alerts import current_reports
from apps.monitoring.tables import sheet_parts
from apps.monitoring.transfers import transfer_from_report
from brixel.formats.csv_writer import write_csv
from brixel.simulate import Crop, write_point_spectra
from tests.web.calibrated import finish_jobs, new_batch
from tests.web.predicting import RIG, in_production, point_model

NEW_SEASON = Crop(season=1.5)


def write_unread(path, fruit=40, crop=NEW_SEASON, seed=2, rig=RIG, **naming):
    """A table of spectra alone. Returns the readings of Brix that it leaves out, by fruit."""
    write_point_spectra(path, fruit, rig, crop, seed, **naming)
    with path.open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    header = [name for name in rows[0] if name not in ("brix", "ta")]
    write_csv(path, header, [[row[name] for name in header] for row in rows])
    return {row["sample"]: float(row["brix"]) for row in rows}


def live_model(lab):
    return in_production(lab, point_model(), lab.spectrometer)


def arrive(lab, name="Week 2", batch=None, instrument=None, **table):
    """The batch has its readings, which are not entered, as `brix`."""
    batch = batch or new_batch(lab, name)
    with scratch_folder() as folder:
        batch.brix = write_unread(folder / "t.csv", **table)
        upload_file(batch, instrument or lab.spectrometer, folder / "t.csv", lab.breeder)
    finish(lab)
    return batch


def read(lab, batch, names=None, bias=0):
    new = [NewReading("brix", batch.brix[name] + bias, name) for name in names or batch.brix]
    add_readings(batch, new, lab.qa)
    finish(lab)


def finish(lab):
    finish_jobs()
    assert not lab.project.jobs.exclude(error="").values_list("error")


def report_of(batch, version=None):
    return current_reports().filter(batch=batch, **{"version": version} if version else {}).get()


def started_transfer(lab, batch):
    transfer = transfer_from_report(report_of(batch), lab.qa)
    finish(lab)
    transfer.refresh_from_db()
    return transfer


def suggested(transfer):
    return [fruit.name for fruit, _ in sheet_parts(transfer)]

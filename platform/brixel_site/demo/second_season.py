"""A model goes stale in its second season, and a transfer from 20 readings repairs it."""

import csv
from functools import partial
from pathlib import Path

from apps.accounts.permissions import Role
from apps.catalog.models import Batch, Instrument
from apps.catalog.readings import NewReading, add_readings
from apps.files.services import scratch_folder
from apps.monitoring.alerts import current_reports
from apps.monitoring.models import Transfer
from apps.monitoring.services import acknowledge
from apps.monitoring.tables import sheet_parts
from apps.monitoring.transfers import start_fit, suggest_fruit, transfer_from_report
from apps.predictions.services import predict_batch
from apps.registry.comparing import start_comparison
from apps.registry.models import Comparison, ModelVersion
from apps.registry.services import promote
from brixel.formats.csv_writer import write_csv
from brixel.pipelines.plan import Plan
from brixel.simulate import Crop, Rig, write_point_spectra
from brixel_site.demo.lab import DemoLab

BENCH = Rig(bands=80, serial=3)
OLD_CROP, NEW_CROP = Crop(), Crop(season=1)

_write = partial(write_point_spectra, rig=BENCH)
_write_week_one = partial(_write, fruit=60, crop=NEW_CROP, seed=24)


def second_season(lab: DemoLab) -> None:
    """Week 2's alert is left open, for a visitor to acknowledge."""
    bench = lab.instrument("Bench spectrometer", Instrument.Kind.SPECTROMETER)
    batch = partial(lab.batch, instrument=bench, file_name="spectra.csv")
    write = partial(_write, fruit=90, crop=OLD_CROP, seed=21)
    first = batch("Last season, calibration", write=write, days_ago=380)
    old = lab.model(first, bench, "brix", Plan("snv+pls"))
    for name, seed, days_ago in ("mid", 22, 350), ("late", 23, 320):
        write_check = partial(write, fruit=24, seed=seed)
        batch(f"Last season, {name}", write=write_check, days_ago=days_ago)

    week_one = batch("Second season, week 1", write=_write_unread, days_ago=16)
    write = partial(_write, fruit=30, crop=NEW_CROP, seed=25)
    week_two = batch("Second season, week 2", write=write, days_ago=9)
    new = _repair(lab, old, week_one)
    admin = lab.members[Role.ADMIN]
    if not Comparison.objects.filter(first=new).exists():
        start_comparison(new, old, [week_two], admin)
    if not new.changes.exists():
        promote(new, "Transferred to the second season's fruit.", admin)
    for each in week_one, week_two:
        if not each.runs.filter(version=new).exists():
            predict_batch(each, new, admin)
    batch("Second season, week 3", write=partial(write, seed=26), days_ago=2)


def _repair(lab: DemoLab, old: ModelVersion, batch: Batch) -> ModelVersion:
    qa = lab.members[Role.QA]
    reports = current_reports().filter(version=old, batch=batch)
    lab.expect(reports.exists, f"{batch} got no drift report")
    transfer = transfer_from_report(reports.get(), qa)
    if not transfer.fits.exists():
        _measure(lab, transfer, batch)
        start_fit(transfer, lab.members[Role.BREEDER])
        lab.expect(transfer.fits.exists, f"the {transfer} gave no candidate")
    if (report := reports.get()).awaits_note:
        acknowledge(report, "The refractometer checks out, so it is the fruit. Transferring.", qa)
    return transfer.fits.earliest("pk").candidate


def _measure(lab: DemoLab, transfer: Transfer, batch: Batch) -> None:
    qa, chosen = lab.members[Role.QA], Transfer.objects.filter(pk=transfer.pk, sheet__isnull=False)
    lab.wait()
    if not chosen.exists():  # a visitor cancelled its job
        suggest_fruit(transfer, 20, qa)
        lab.expect(chosen.exists, f"the {transfer} got no sheet")
    brix = {row["sample"]: float(row["brix"]) for row in _week_one_rows()}
    names = [fruit.name for fruit, _ in sheet_parts(chosen.get())]
    add_readings(batch, [NewReading("brix", brix[name], name) for name in names], qa)
    lab.wait()


def _week_one_rows() -> list[dict[str, str]]:
    with scratch_folder() as folder:
        _write_week_one(folder / "read.csv")
        with (folder / "read.csv").open(encoding="utf-8") as table:
            return list(csv.DictReader(table))


def _write_unread(path: Path) -> None:
    rows = _week_one_rows()
    header = [name for name in rows[0] if name not in ("brix", "ta")]
    write_csv(path, header, [[row[name] for name in header] for row in rows])

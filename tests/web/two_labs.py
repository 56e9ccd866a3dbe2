"""Two simulated projects with a row of every kind, built once for a module of tests.

Each member of `ours` is also an admin of `theirs`, so only the scope of a token or a form keeps the
two apart. The `stranger` belongs to `theirs` alone.
"""

import io
from contextlib import contextmanager
from datetime import date
from types import SimpleNamespace

import pytest
from django.db import connection, transaction
from django.test import override_settings
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.accounts.permissions import Role
from apps.accounts.services import add_member, create_user
from apps.acquisitions import services as uploads
from apps.acquisitions import transfer
from apps.acquisitions.moving import delete_fruit
from apps.api.tokens import issue
from apps.catalog.editing import delete_batch
from apps.catalog.models import Batch, Instrument
from apps.catalog.readings import readings_of
from apps.catalog.services import NewSample, save_batch, save_instrument, start_project
from apps.files.services import scratch_folder
from apps.jobs.services import jobs_of
from apps.monitoring.transfers import start_fit, start_transfer
from apps.predictions.services import export_map, predict_batch
from apps.registry.services import promote
from apps.reports.models import Specification
from apps.reports.services import judge_batch, save_specification
from apps.reports.trials import start_ranking
from brixel.pipelines.plan import Plan
from brixel.simulate import write_scans
from tests.web import calibrated, predicting
from tests.web.fruit import added_fruit
from tests.web.routes.table import PASSWORD

FOREIGN = "Faraway"  # in the names of their instruments, batches and specification
TABLE = b"sample,900,910,920,930,940\nA,.1,.2,.3,.4,.3\n"
TWO_RECIPES = Plan("grid", pretreatments=("snv", "none"), folds=3)


@pytest.fixture(scope="module")
def labs(django_db_setup, django_db_blocker, tmp_path_factory):
    files = override_settings(MEDIA_ROOT=tmp_path_factory.mktemp("files"))
    with django_db_blocker.unblock(), files, undone():
        stranger = create_user("outsider", PASSWORD)
        members = {role: create_user(f"our-{role}", PASSWORD) for role in Role.values}
        theirs = _lab(FOREIGN, dict.fromkeys(Role.values, stranger))
        ours = _lab("Home", members)
        for user in members.values():
            add_member(theirs.project, user, Role.ADMIN, stranger)
        tokens = {
            who: issue(user.memberships.order_by("pk").first(), who)
            for who, user in (members | {"stranger": stranger}).items()
        }
        yield SimpleNamespace(ours=ours, theirs=theirs, tokens=tokens)


@pytest.fixture
def own_file_store():
    """In place of the usual one, which would give each test an empty store."""


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@contextmanager
def writes():
    """Afterwards, the statements that changed anything but a session or a token's last use."""
    found = []
    with undone(), CaptureQueriesContext(connection) as queries:
        yield found
    found += [
        sql
        for sql in (query["sql"] for query in queries)
        if sql.startswith(("INSERT", "UPDATE", "DELETE"))
        and not any(word in sql for word in ("django_session", "last_used_on"))
    ]


def _lab(label, members):
    lab = SimpleNamespace(**members, label=label)
    lab.project = start_project(f"Orchard {len(label)}", lab.admin, simulated=True)
    for role in (Role.BREEDER, Role.QA):
        if members[role] != lab.admin:
            add_member(lab.project, members[role], role, lab.admin)
    lab.camera, lab.spectrometer, lab.second_spectrometer = (
        save_instrument(Instrument(project=lab.project, name=f"{label} {n}", kind=kind), lab.admin)
        for n, kind in enumerate(["hyperspectral", "spectrometer", "spectrometer"])
    )
    lab.batch, lab.later, lab.scanned = (
        save_batch(
            Batch(
                project=lab.project,
                name=f"{label} {day}",
                crop="strawberry",
                harvest_date=date(2026, 6, day),
            ),
            lab.admin,
        )
        for day in (1, 2, 3)
    )
    for add in (_calibrate, _delete, _drift, _map, _decide, _begin_uploads):
        add(lab)
    assert not lab.project.jobs.exclude(state="done").values_list("title", "error")
    return lab


def _calibrate(lab):
    def name_genotypes(rows):
        for number, row in enumerate(rows):
            row["genotype"] = f"G{number % 3}"

    calibrated.measure(lab, edit=name_genotypes)
    lab.result = calibrated.study(lab, TWO_RECIPES)
    lab.study, lab.retired = lab.result.study, lab.result.version
    lab.job = jobs_of(lab.study).first()
    lab.live = calibrated.copy_of(lab.retired)
    for version in lab.retired, lab.live:
        promote(version, "To test with", lab.admin, although_unusable=True)
    lab.retired.refresh_from_db()
    lab.sample, lab.reading = lab.batch.samples.last(), readings_of(lab.batch).first()
    lab.trait = lab.live.trait
    lab.pool = added_fruit(lab.batch, [NewSample("P1", pool="P")], lab.admin)["P1"].pool


def _drift(lab):
    def sweeten(rows):
        for row in rows:
            row["brix"] = float(row["brix"]) + 3

    calibrated.measure(lab, lab.later, seed=1, edit=sweeten)
    lab.imported, lab.later_sample = lab.batch.uploads.get(), lab.later.samples.first()
    lab.drift = lab.later.drift_reports.get(is_current=True)
    lab.earlier_run = predict_batch(lab.later, lab.retired, lab.qa)
    lab.transfer = start_transfer(lab.live, lab.spectrometer, [lab.later], lab.qa)
    start_fit(lab.transfer, lab.breeder, "auto")
    calibrated.finish_jobs()
    lab.fit = lab.transfer.fits.get()


def _map(lab):
    predicting.in_production(lab, predicting.scan_model(), lab.camera)
    with scratch_folder() as folder:
        write_scans(folder / "scans", 1, predicting.RIG)
        uploads.upload_file(lab.scanned, lab.camera, folder / "scans", lab.breeder)
    calibrated.finish_jobs()
    lab.run = lab.scanned.runs.get()
    lab.map = lab.run.maps.get()
    export_map(lab.map, lab.qa)
    calibrated.finish_jobs()
    lab.scanned.acquisitions.update(tray="T", confirmed_at=timezone.now())
    lab.scan = lab.scanned.acquisitions.get()


def _decide(lab):
    terms = Specification(project=lab.project, name=lab.label, crop="strawberry", brix_low=5)
    lab.specification = save_specification(terms, lab.qa)
    lab.lot = judge_batch(lab.batch, lab.specification, lab.qa)
    lab.ranking = start_ranking(lab.trait, "strawberry", lab.breeder, batches=[lab.batch])
    calibrated.finish_jobs()


def _delete(lab):
    lab.deleted_batch = calibrated.new_batch(lab, f"{lab.label} deleted")
    delete_batch(lab.deleted_batch, lab.admin)
    lab.deleted_sample = added_fruit(lab.batch, [NewSample("Deleted")], lab.admin)["Deleted"]
    delete_fruit([lab.deleted_sample], lab.admin)
    calibrated.finish_jobs()


def _begin_uploads(lab):
    def sent(name):
        offered = [transfer.Offered(name, len(TABLE))]
        upload = transfer.begin_upload(lab.batch, offered, lab.admin, lab.spectrometer)
        transfer.put_chunk(upload.files.get(), 0, io.BytesIO(TABLE))
        return upload

    lab.sending, lab.previewed = sent("a.csv"), sent("b.csv")
    lab.file = lab.sending.files.get()
    uploads.finish_upload(lab.previewed, lab.admin)
    calibrated.finish_jobs()

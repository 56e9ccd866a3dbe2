"""A small simulated lab with rows in every app, made through the ordinary services and jobs."""

from types import SimpleNamespace

from django.core.management import call_command
from django.utils import timezone

from apps.accounts.models import Project, User
from apps.accounts.services import create_user
from apps.api.tokens import issue
from apps.catalog.models import Batch, Instrument
from apps.catalog.readings import correct_reading, readings_of
from apps.catalog.services import save_instrument, save_sample, start_project
from apps.files.collection import collect
from apps.files.services import scratch_folder
from apps.jobs.models import Job, State
from apps.monitoring.transfers import start_fit, start_transfer
from apps.predictions.models import Map
from apps.predictions.services import export_map
from apps.registry.comparing import start_comparison
from apps.registry.services import promote
from apps.reports.models import Decision, Specification
from apps.reports.services import decide, judge_batch, save_specification
from apps.reports.trials import start_ranking
from brixel.simulate import write_scans
from tests.web import calibrated, predicting
from tests.web.routes.table import PASSWORD


def the_lab():
    admin, project = User.objects.get(username="admin"), Project.objects.get()
    spectrometer, camera = project.instruments.order_by("pk")
    return SimpleNamespace(
        admin=admin, breeder=admin, project=project, spectrometer=spectrometer, camera=camera
    )


def fill_lab():
    call_command("migrate", verbosity=0)
    admin = create_user("admin", PASSWORD, "Ngā Hua 苺")
    project = start_project("Simulated orchard", admin, simulated=True)
    for kind in Instrument.Kind.SPECTROMETER, Instrument.Kind.HYPERSPECTRAL:
        save_instrument(Instrument(project=project, name=kind.label, kind=kind), admin)
    issue(project.memberships.get(), "Sorting line", days=30)
    for step in _study_and_predict, _map_a_scan, _transfer, _decide, _delete:
        step(the_lab())
        calibrated.finish_jobs()
    assert not Job.objects.exclude(state=State.DONE), list(Job.objects.values_list("name", "error"))
    collect(timezone.now())


def _study_and_predict(lab):
    lab.batch = calibrated.measure(lab, calibrated.new_batch(lab, "Calibration"))
    promote(calibrated.study(lab).version, "The first.", lab.admin, although_unusable=True)
    calibrated.measure(lab, calibrated.new_batch(lab, "Second pick"), fruit=12, seed=1)


def _map_a_scan(lab):
    lab.batch = calibrated.new_batch(lab, "Scanned")
    predicting.in_production(lab, predicting.scan_model(), lab.camera)
    with scratch_folder() as folder:
        write_scans(folder / "scans", 1, predicting.RIG)
        predicting.upload(lab, folder / "scans", lab.camera)
    export_map(Map.objects.get(), lab.admin)


def _transfer(lab):
    version, batches = lab.spectrometer.model_versions.get(), [_batch("Second pick")]
    transfer = start_transfer(version, lab.spectrometer, batches, lab.admin, count=5)
    start_fit(transfer, lab.admin)
    start_comparison(version, calibrated.copy_of(version), batches, lab.admin)


def _decide(lab):
    batch = _batch("Second pick")
    correct_reading(readings_of(batch).first(), 9.5, lab.admin, "Mistyped.")
    for fruit in batch.samples.all():
        fruit.genotype = f"G{fruit.pk % 3}"
        save_sample(fruit, lab.admin)
    calibrated.finish_jobs()
    terms = Specification(project=lab.project, name="Sweet", crop=batch.crop, brix_low=7)
    report = judge_batch(batch, save_specification(terms, lab.admin), lab.admin)
    start_ranking(lab.project.traits.get(key="brix"), batch.crop, lab.admin, batches=[batch])
    calibrated.finish_jobs()
    decide(report, Decision.HELD, lab.admin, "Awaits the buyer.")


def _batch(name):
    return Batch.objects.get(name=name)


def _delete(lab):
    """Rows that the default managers hide, with a file of their own; and an id left unused."""
    batch = calibrated.measure(lab, calibrated.new_batch(lab, "Deleted", "pear"), fruit=3, seed=2)
    batch.samples.filter(pk=batch.samples.first().pk).update(deleted_at=timezone.now())
    Batch.objects.filter(pk=batch.pk).update(deleted_at=timezone.now())
    calibrated.new_batch(lab, "Erased").delete()

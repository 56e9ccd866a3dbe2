"""A version's own fruit are never a check of it. All fruit are simulated."""

from dataclasses import replace

from apps.acquisitions.moving import move_fruit
from apps.acquisitions.services import withdraw
from apps.catalog.services import save_batch
from apps.predictions.services import predict_batch
from apps.registry.comparing import start_comparison
from apps.studies.services import start_study
from tests.web.calibrated import QUICK, copy_of, finish_jobs, measure, new_batch, study
from tests.web.drifting import report_of
from tests.web.predicting import work


def in_percent(rows):
    for row in rows:
        row.update({name: f"{float(row[name]) * 100:.2f}" for name in row if name[0].isdigit()})


def test_they_are_known_after_a_new_name_new_scans_and_a_move(lab):
    measure(lab)
    started = start_study([lab.batch], lab.spectrometer, ["brix"], lab.breeder, QUICK)
    work(most=1)
    lab.batch.name = "Renamed after the data was gathered"
    save_batch(lab.batch, lab.breeder)
    finish_jobs()
    version = started.results.get().version
    withdraw(lab.batch.acquisitions.get(), lab.breeder)
    measure(lab, edit=in_percent)
    moved = new_batch(lab, "Moved")
    move_fruit(list(lab.batch.samples.all()), moved, lab.breeder)

    child = copy_of(version, parent=version)
    run = predict_batch(moved, child, lab.qa)
    start_comparison(version, child, [moved], lab.qa)
    finish_jobs()
    assert run.predictions.exists() and not run.predictions.filter(fitted=False).exists()
    assert (report_of(moved).counts["fitted"], report_of(moved).counts["readings"]) == (30, 0)
    assert "have 0, besides 30" in lab.project.jobs.get(name="registry.compare").error


def test_held_out_fruit_are_not_among_them(lab):
    measure(lab)
    version = study(lab, replace(QUICK, split="stratified")).version
    assert version.own_fruit.count() == version.card["fruit"] == 21

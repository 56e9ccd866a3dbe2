"""Simulated lots and trials for the tests of decisions."""

import numpy as np

from apps.acquisitions.services import upload_file
from apps.catalog.readings import NewReading, add_readings
from apps.catalog.services import NewSample, add_samples
from apps.files.services import scratch_folder
from apps.monitoring.models import DriftReport
from apps.reports import services, trials
from apps.reports.models import Specification
from brixel.simulate import Crop, write_point_spectra
from tests.web.calibrated import new_batch
from tests.web.predicting import RIG, in_production, point_model, work
from tests.web.routes.table import MARKUP


def specification(lab, name=f"Class I {MARKUP}", **limits):
    limits = limits or {"brix_low": 9}
    new = Specification(project=lab.project, name=name, crop="Strawberry", **limits)
    return services.save_specification(new, lab.qa)


def read(lab, batch, values, trait="brix", unit="", names=None, **facts):
    """Fruit named from 0 with these readings. Each of `facts` has an entry per fruit."""
    names = names or [str(at) for at in range(len(values))]
    fruit = [
        NewSample(name, **{fact: column[at] for fact, column in facts.items()})
        for at, name in enumerate(names)
    ]
    add_samples(batch, fruit, lab.breeder)
    readings = [
        NewReading(trait, float(value), name, unit=unit)
        for name, value in zip(names, values, strict=True)
    ]
    add_readings(batch, readings, lab.breeder)
    return batch


def sweet(count=30, mean=11.0):
    return np.random.default_rng(0).normal(mean, 0.5, count).round(2)


def scanned(lab, batch=None, fruit=30, seed=2, crop=None, keep=0):
    """Predicted by a production model. Returns the true Brix by name; `keep` readings stay."""
    batch = batch or lab.batch
    if not lab.project.model_versions.exists():
        in_production(lab, point_model(), lab.spectrometer)
    with scratch_folder() as folder:
        write_point_spectra(folder / "lot.csv", fruit, RIG, crop=crop or Crop(), seed=seed)
        upload_file(batch, lab.spectrometer, folder / "lot.csv", lab.breeder)
        work(most=1)
        while not batch.samples.exists():
            assert lab.project.jobs.filter(state="queued").exists()
            work(most=1)
    readings = lab.project.traits.get(key="brix").readings.filter(sample__batch=batch)
    truth = dict(readings.values_list("sample__name", "value"))
    for sample in batch.samples.all()[keep:]:
        sample.readings.all().delete()
    work()
    return truth


def judged(lab, against, batch=None):
    report = services.judge_batch(batch or lab.batch, against, lab.qa)
    work()
    report.refresh_from_db()
    assert report.verdict, lab.project.jobs.first().error
    return report


def alarm(run):
    """A drift alert on the run, whatever its spectra say."""
    DriftReport.objects.filter(batch=run.batch, version=run.version).update(is_current=False)
    return DriftReport.objects.create(
        run=run,
        batch=run.batch,
        version=run.version,
        verdict="drift",
        is_alert=True,
        reasons=["The spectra have shifted."],
        counts={"fruit": 30},
    )


def trial(lab, name, means, fruit=6):
    """A batch with readings of each genotype about its mean, in two plots."""
    genotypes = np.repeat(list(means), fruit).tolist()
    noise = np.random.default_rng(len(name)).normal(0, 0.2, len(genotypes))
    values = np.repeat(list(means.values()), fruit) + noise
    plots = [f"P{at % 2}" for at in range(len(genotypes))]
    return read(lab, new_batch(lab, name), values.round(2), genotype=genotypes, plot=plots)


def ranked(lab, **options):
    brix = lab.project.traits.get(key="brix")
    ranking = trials.start_ranking(brix, "strawberry", lab.breeder, **options)
    work()
    ranking.refresh_from_db()
    assert ranking.result, lab.project.jobs.first().error
    return ranking

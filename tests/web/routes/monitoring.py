from apps.monitoring.services import acknowledge
from apps.monitoring.transfers import start_fit
from tests.web import drifting
from tests.web.routes.table import BREEDER, MARKUP, MEMBERS, QA, Route, batch, project


def drifted(lab):
    drifting.live_model(lab)
    drifting.arrive(lab, batch=lab.batch, fruit=14)
    drifting.read(lab, lab.batch, list(lab.batch.brix)[:6])
    lab.batch.samples.filter(name="S-013").update(name=MARKUP)
    return drifting.report_of(lab.batch)


def report(lab):
    row = drifted(lab)
    acknowledge(row, MARKUP, lab.qa)
    return [row.pk]


def version(lab):
    return [drifted(lab).version_id]


def transfer(lab):
    drifted(lab)
    return [drifting.started_transfer(lab, lab.batch).pk]


def fit(lab):
    drifted(lab)
    started = drifting.started_transfer(lab, lab.batch)
    start_fit(started, lab.breeder, "bias")
    drifting.finish(lab)
    return [started.fits.get().pk]


def after(make, arguments):
    return lambda lab: make(lab) and arguments(lab)


ROUTES = [
    Route("monitoring:timeline", MEMBERS, after(drifted, project)),
    Route("monitoring:transfers", MEMBERS, after(transfer, project)),
    Route("monitoring:control_chart", MEMBERS, version),
    Route("monitoring:panel", MEMBERS, after(drifted, batch)),
    Route("monitoring:check_again", MEMBERS, batch, get=405),
    Route("monitoring:report", MEMBERS, report),
    Route("monitoring:acknowledge", QA, report, get=405),
    Route("monitoring:transfer_from_report", MEMBERS, report, get=405),
    Route("monitoring:transfer_new", MEMBERS, version),
    Route("monitoring:transfer", MEMBERS, transfer),
    Route("monitoring:save_sheet", MEMBERS, transfer, get=405),
    Route("monitoring:suggest", MEMBERS, transfer, get=405),
    Route("monitoring:start_fit", BREEDER, transfer, get=405),
    Route("monitoring:fit", MEMBERS, fit),
]

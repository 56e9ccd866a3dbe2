from tests.web import deciding
from tests.web.predicting import in_production, point_model
from tests.web.routes.table import MARKUP, MEMBERS, QA, Route, batch, project


def lot_report(lab):
    deciding.read(lab, lab.batch, [10, 11, 12], names=["1", "2", MARKUP])
    return [deciding.judged(lab, deciding.specification(lab)).pk]


def ranking(lab):
    deciding.trial(lab, f"Trial {MARKUP}", {MARKUP: 9, "B": 10})
    deciding.trial(lab, "Unlinked", {f"{MARKUP}2": 9})
    return [deciding.ranked(lab, check_variety=MARKUP).pk]


def busy_project(lab):
    lot_report(lab)
    ranking(lab)
    return project(lab)


def drift_report(lab):
    deciding.scanned(lab, fruit=12)
    return [lab.batch.drift_reports.first().pk]


ROUTES = [
    Route("reports:home", MEMBERS, busy_project),
    Route("reports:rankings", MEMBERS, busy_project),
    Route("reports:new_ranking", MEMBERS, busy_project),
    Route("reports:ranking", MEMBERS, ranking),
    Route("reports:lots", MEMBERS, busy_project),
    Route("reports:judge", QA, batch, get=405),
    Route("reports:lot_report", MEMBERS, lot_report),
    Route("reports:decide", QA, lot_report, get=302),
    Route("reports:specifications", MEMBERS, busy_project),
    Route("reports:new_specification", QA, project),
    Route("reports:specification", QA, lambda lab: [deciding.specification(lab).pk]),
    Route("reports:batch_pdf", MEMBERS, batch),
    Route("reports:lot_pdf", MEMBERS, lot_report),
    Route("reports:drift_pdf", MEMBERS, drift_report),
    Route(
        "reports:model_pdf",
        MEMBERS,
        lambda lab: [in_production(lab, point_model(), lab.spectrometer).pk],
    ),
]

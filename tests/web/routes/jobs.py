from apps.jobs.services import enqueue
from tests.web.background import handlers
from tests.web.routes.table import BREEDER, MARKUP, MEMBERS, Route, project


def study_job(lab):
    return [enqueue(handlers.LONG_WAIT, lab.batch, title=MARKUP, by=lab.breeder).pk]


def project_with_job(lab):
    study_job(lab)
    return project(lab)


ROUTES = [
    Route("jobs:list", MEMBERS, project_with_job),
    Route("jobs:job", MEMBERS, study_job),
    Route("jobs:progress", MEMBERS, study_job),
    Route("jobs:cancel", BREEDER, study_job, get=405),
    Route("jobs:retry", BREEDER, study_job, get=405),
]

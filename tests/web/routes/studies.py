import io

from apps.files.services import store
from apps.studies.services import exclude
from brixel.pipelines.plan import Exclusion
from tests.web import calibrated
from tests.web.routes.table import BREEDER, MARKUP, MEMBERS, Route, project


def finished(lab):
    """With markup in a suspect's name and in the reason for an exclusion."""

    def edit(rows):
        calibrated.mistype(rows)
        rows[3]["sample"] = MARKUP

    calibrated.measure(lab, edit=edit)
    study = exclude(calibrated.study(lab).study, [Exclusion("S-001", MARKUP)], lab.breeder)
    calibrated.finish_jobs()
    return study.results.get()


def result(lab):
    return [finished(lab).pk]


def project_with_studies(lab):
    finished(lab)
    return project(lab)


def preview(lab):
    return [finished(lab).previews.create(row=0, picture=store(io.BytesIO(b"a picture"))).pk]


ROUTES = [
    Route("studies:list", MEMBERS, project_with_studies),
    Route("studies:new", BREEDER, project_with_studies),
    Route("studies:size", BREEDER, lambda lab: [lab.camera.pk], get=405),
    Route("studies:study", MEMBERS, lambda lab: [finished(lab).study_id]),
    Route("studies:result", MEMBERS, result),
    Route("studies:leaderboard", MEMBERS, result),
    Route("studies:candidate", BREEDER, result, get=405),
    Route("studies:exclude", BREEDER, result, get=405),
    Route("studies:preview", MEMBERS, preview),
]

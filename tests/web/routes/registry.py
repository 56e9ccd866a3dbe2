from apps.registry.comparing import start_comparison
from apps.registry.services import promote
from tests.web import calibrated
from tests.web.routes.table import ADMIN, BREEDER, MARKUP, MEMBERS, Route, project


def versions(lab):
    """One that was replaced, and its child in production."""
    calibrated.measure(lab)
    old = calibrated.study(lab).version
    new = calibrated.copy_of(old, parent=old)
    for version in old, new:
        promote(version, MARKUP, lab.admin)
    return old, new


def retired(lab):
    return [versions(lab)[0].pk]


def live(lab):
    return [versions(lab)[1].pk]


def project_with_versions(lab):
    versions(lab)
    return project(lab)


def comparison(lab):
    old, new = versions(lab)
    later = calibrated.measure(lab, calibrated.new_batch(lab, MARKUP), seed=1)
    started = start_comparison(old, new, [lab.batch, later], lab.qa)
    calibrated.finish_jobs()
    return [started.pk]


ROUTES = [
    Route("registry:versions", MEMBERS, project_with_versions),
    Route("registry:history", MEMBERS, project_with_versions),
    Route("registry:import", BREEDER, project),
    Route("registry:version", MEMBERS, live),
    Route("registry:export", MEMBERS, live),
    Route("registry:promote", ADMIN, retired),
    Route("registry:roll_back", ADMIN, live),
    Route("registry:retire", ADMIN, live),
    Route("registry:compare", MEMBERS, live),
    Route("registry:comparison", MEMBERS, comparison),
]
